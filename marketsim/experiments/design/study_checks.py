"""What can be found wrong with a study once all of its cells are known."""

from collections.abc import Iterator

from marketsim.config.run import RunConfig
from marketsim.config.study import Cell, Config
from marketsim.config.trees import leaves, within
from marketsim.config.validation import Origin
from marketsim.errors import InputError, nearest
from marketsim.experiments.design.composition import Override
from marketsim.messages import BOOKKEEPING_OUTCOMES
from marketsim.outcomes import outcome_names
from marketsim.outcomes.run import always_null
from marketsim.outcomes.shock import WINDOW_TICKS
from marketsim.outcomes.wealth import TWIN

MAX_RUNS = 1_000_000


def check_size(cells: int, seeds: int, earlier_runs: int) -> None:
    if earlier_runs + cells * seeds > MAX_RUNS:
        swept = ", with the rest of the sweep," if earlier_runs else ""
        raise InputError(f"{cells:,} cells x {seeds:,} seeds{swept} is over the limit of {MAX_RUNS:,} runs")


def check_study(config: Config, overrides: list[Override], origin: Origin) -> None:
    """Every problem starts with the key that it blames."""
    for problem in (*_names(config), *_hypotheses(config), *_idle_treatments(config), *_shadowed(config, overrides)):
        raise InputError(f"{problem} ({origin(problem.split()[0].rstrip(':'))})")


def _names(config: Config) -> Iterator[str]:
    for name in config.only or ():
        if name not in config.cells:
            yield f"only names {name}, which is not a cell; {nearest(name, config.cells)}"
    known = _outcomes(config)
    for name in config.targets.keys() - known:
        yield f"targets.{name} is not an outcome; {nearest(name, known)}"
    if config.extends == config.study:
        yield f"extends is {config.extends}, the study's own name; give the new one another name="


def _hypotheses(config: Config) -> Iterator[str]:
    known = _outcomes(config) - set(BOOKKEEPING_OUTCOMES)
    for name, hypothesis in config.hypotheses.items():
        key, outcome = f"hypotheses.{name}", hypothesis.outcome
        if outcome not in known:
            yield f"{key}.outcome is {outcome!r}, which is not an outcome; {nearest(outcome, known)}"
        for cell in hypothesis.weights:
            if cell not in config.cells:
                yield f"{key}.weights names {cell}, which is not a cell; {nearest(cell, config.cells)}"
            elif reason := always_null(outcome, config.cells[cell].config):
                yield f"{key}: {outcome} is always null in the cell {cell}, because {reason}"
            elif outcome.endswith("pass_through") and (ticks := _ticks_to_measure(outcome, config.cells[cell].config)):
                yield f"{key}: {outcome} needs {ticks} market.ticks in the cell {cell}, or its window is cut short"
        controls = {config.cells[cell].versus for cell in hypothesis.weights if cell in config.cells}
        if outcome == TWIN and (None in controls or len(controls) > 1):
            yield f"{key}: {TWIN} is measured against a cell's control, so its cells need one and the same versus"


def _ticks_to_measure(outcome: str, run: RunConfig) -> int | None:
    """None if the run has them."""
    ticks = (run.first_shock.end if run.first_shock else 0) + WINDOW_TICKS * outcome.startswith("residual")
    return ticks if ticks > run.market.ticks else None


def _idle_treatments(config: Config) -> Iterator[str]:
    cells = config.cells
    for name, cell in cells.items():
        if (
            cell.versus
            and not (cell.levels or cell.inherited)
            and (keys := _idle_keys(cell.config, cells[cell.versus].config))
        ):
            yield (
                f"cells.{name} differs from {cell.versus} only in {keys}, which cannot take effect; "
                "check the setting that switches it on, such as llm.share"
            )
        if "llm.hide" in cell.keys and not cell.levels and cell.config.replaced_count and not cell.config.calls_model:
            yield f"cells.{name} sets llm.hide, which hides nothing from a matched control; only a model has a prompt"
    factorial = [cell for cell in cells.values() if cell.levels and not cell.inherited]
    for factor in factorial[0].levels if factorial else ():
        others = [repr({**cell.levels, factor: None}) for cell in factorial]
        results = {(rest, repr(_in_force(cell.config))) for rest, cell in zip(others, factorial, strict=True)}
        if not within(factor, "provider") and len(results) == len(set(others)) < len(factorial):
            yield f"factors.{factor} cannot take effect in any cell; check its values and what switches it on"
    planted = [cell.config for cell in cells.values() if any(shock.channel == "feed" for shock in cell.config.shocks)]
    if planted and not any(run.calls_model for run in planted):
        yield "shocks plants a rumour on the feed, and no cell with it has LLM traders to read it"


def _idle_keys(cell: RunConfig, control: RunConfig) -> str:
    """A provider that no cell uses is no error, and neither are two cells that are meant to be the same."""
    if _in_force(cell) != _in_force(control):
        return ""
    own, other = (dict(leaves(run.model_dump(include={"market", "population", "llm"}))) for run in (cell, control))
    keys = [key for key in own if own[key] != other.get(key) and not within(key, "llm.cohorts")]
    return ", ".join(keys + ["prompt"] * (cell.prompt.version != control.prompt.version))


def _in_force(run: RunConfig) -> dict[str, object]:
    """The settings that change results, less those that another one switches off."""
    market, value = run.market, run.market.value
    off = {
        ("market.auction.every_ticks",): market.mechanism != "auction",
        ("market.auction.collar",): market.mechanism != "auction" and not market.halts.band,
        ("market.halts",): not market.halts.band,
        ("market.credit.borrow_fee_per_tick",): not market.credit.short_sales,
        ("market.value.correlation",): market.assets == 1 or value.lifetime,
        ("market.value.volatility_bp", "market.value.jump_probability", "market.value.jump_bp"): value.lifetime
        or value.file,
        ("market.value.announced_share", "market.value.dividend_noise"): value.lifetime,
        ("population.endowment_log_sd",): run.population.endowments,
        ("llm.post_chars",): not run.llm.feed_posts,
    }
    idle = [key for keys, switched_off in off.items() if switched_off for key in keys]
    return {key: one for key, one in leaves(run.result_settings()) if not any(within(key, part) for part in idle)}


def _shadows(cell: Cell, key: str) -> bool:
    return any(within(key, own) for own in cell.keys if own != "provider")


def _shadowed(config: Config, overrides: list[Override]) -> Iterator[str]:
    cells = [cell for cell in config.cells.values() if not cell.inherited]
    for override in overrides:
        for key, _ in leaves(override.value, override.key):
            elsewhere = [
                within(key, "provider") and cell.config.provider.name != config.provider.name for cell in cells
            ]
            if key != "provider" and all(
                other or _shadows(cell, key) for cell, other in zip(cells, elsewhere, strict=True)
            ):
                yield f"{key} has no effect: every cell of {config.design}.yaml sets it"


def partly_shadowed(config: Config) -> Iterator[str]:
    """Overrides that miss most cells: `llm.share=0.5` on a design of doses changes nothing but its control."""
    for key in (line.partition("=")[0] for line in config.overrides):
        reached = [name for name, cell in config.cells.items() if not _shadows(cell, key)]
        if key != "provider" and 0 < 2 * len(reached) <= len(config.cells):
            yield f"{key} on the command line reaches only {', '.join(reached[:8])}: the other cells set it themselves."


def _outcomes(config: Config) -> set[str]:
    return {name for cell in config.cells.values() for name in outcome_names(cell.config)}
