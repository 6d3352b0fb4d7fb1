"""What can be found wrong with a study once all of its cells are known."""

from collections.abc import Iterator

from marketsim.config.messages import Origin
from marketsim.config.run import RunConfig
from marketsim.config.study import Cell, Config
from marketsim.errors import InputError, nearest
from marketsim.experiments.composition import Override
from marketsim.experiments.trees import leaves, within
from marketsim.outcomes import BOOKKEEPING_OUTCOMES, outcome_names
from marketsim.outcomes.run import always_null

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
                "check llm.share and llm.policy"
            )
    factorial = [cell for cell in cells.values() if cell.levels and not cell.inherited]
    for factor in factorial[0].levels if factorial else ():
        others = [repr({**cell.levels, factor: None}) for cell in factorial]
        results = {(rest, repr(cell.config.result_settings())) for rest, cell in zip(others, factorial, strict=True)}
        if not within(factor, "provider") and len(results) == len(set(others)) < len(factorial):
            yield f"factors.{factor} cannot take effect in any cell; check its values, llm.share and llm.policy"
    planted = [cell.config for cell in cells.values() if any(shock.channel == "feed" for shock in cell.config.shocks)]
    if planted and not any(run.calls_model for run in planted):
        yield "shocks plants a rumour on the feed, and no cell with it has LLM traders to read it"


def _idle_keys(cell: RunConfig, control: RunConfig) -> str:
    """A provider that no cell uses is no error, and neither are two cells that are meant to be the same."""
    if cell.result_settings() != control.result_settings():
        return ""
    own, other = (run.llm.model_dump(exclude={"cohorts"}) for run in (cell, control))
    keys = [f"llm.{key}" for key in own if own[key] != other[key]]
    return ", ".join(keys + ["prompt"] * (cell.prompt.version != control.prompt.version))


def _shadowed(config: Config, overrides: list[Override]) -> Iterator[str]:
    def shadows(cell: Cell, key: str) -> bool:
        if within(key, "provider") and cell.config.provider.name != config.provider.name:
            return True
        return any(within(key, own) for own in cell.keys if own != "provider")

    for override in overrides:
        for key, _ in leaves(override.value, override.key):
            if key != "provider" and all(shadows(cell, key) for cell in config.cells.values() if not cell.inherited):
                yield f"{key} has no effect: every cell of {config.design}.yaml sets it"


def _outcomes(config: Config) -> set[str]:
    return {name for cell in config.cells.values() for name in outcome_names(cell.config)}
