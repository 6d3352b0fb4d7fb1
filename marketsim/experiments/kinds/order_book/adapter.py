"""Joins the market's settings, simulation, outcomes and report to the interface of a kind."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import pandas as pd

from marketsim.analysis.inference import controls
from marketsim.config.error_messages import Origin
from marketsim.config.run import RunConfig
from marketsim.config.study import Cell, StudyConfig
from marketsim.experiments.kinds.order_book import (
    calls,
    cell_checks,
    columns,
    dictionary,
    finishing,
    measures,
    study_checks,
)
from marketsim.experiments.kinds.order_book.redefined import REDEFINED_IN
from marketsim.experiments.kinds.order_book.run import OrderBookRun
from marketsim.experiments.kinds.order_book.stepped_metrics import price_and_value
from marketsim.kind import Comparison, ExpectedCalls, FrameReader, Kind, Measure, Outcomes, Rounds
from marketsim.llm.prompt_checks import untold_rules
from marketsim.messages import LOW_VALID_RATE
from marketsim.outcomes import outcome_names, run_outcomes
from marketsim.outcomes.efficiency import LOST_GAP
from marketsim.outcomes.order_lists import UNPLACED
from marketsim.outcomes.wealth import TWIN, twin_excess_return
from marketsim.simulation.rounds import Carried
from marketsim.simulation.run import Simulation
from marketsim.simulation.tables import Frames

if TYPE_CHECKING:
    from marketsim.analysis.report import Results, Section

_TWIN_COLUMNS = ["replaced_type", "stratum", "initial_wealth", "final_wealth", "holding_wealth"]
_NAMED_RUNS = 6


class OrderBook(Kind[RunConfig]):
    settings = RunConfig
    frames_class = Frames
    run_class = OrderBookRun
    has_event_log = True
    defaults_file = "order_book"
    redefined_in = REDEFINED_IN
    stand_in = "the value rule"
    twin_policies = ("value_rule", "inactive")
    stand_in_policies = ("value_rule", "original", "zero_intelligence", "inactive")
    paired_outcomes = (TWIN,)
    labelled_settings = ("llm.share", "llm.policy", "llm.memory", "market.mechanism")
    contrast_explanations = controls.EXPLANATIONS
    summary_formats = MappingProxyType(
        {
            "volatility_bp": ".1f", "quoted_spread_bp": ".1f", "tracking_error": ".2%", "max_drawdown": ".1%",
            "pass_through": ".2f", "llm_valid_rate": ".0%", "llm_cost_usd": ".4f",
        }
    )  # fmt: skip

    def run(self, settings: RunConfig, seed: int) -> Rounds:
        markets, carried = [], Carried(seed)
        for _ in range(settings.market.repeats):
            markets.append(simulation := Simulation(settings, seed, carried))
            requests = simulation.advance()
            while requests:
                requests = simulation.advance((yield requests))
        return finishing.finished(settings, markets)

    def completed(self, settings: RunConfig, origin: Origin, folders: list[Path]) -> RunConfig:
        return cell_checks.completed(settings, origin, folders)

    def study_problems(self, config: StudyConfig) -> Iterator[str]:
        return study_checks.study_problems(config)

    def notices(self, settings: RunConfig) -> list[str]:
        untold = [
            f"The prompt {settings.prompt.name} does not tell a model of {rule}, which bind it; "
            "see `parts` in docs/prompts.md."
            for rule in untold_rules(settings)
        ]
        return [*untold, *(f"{problem}." for _, problem in cell_checks.short_output_caps(settings))]

    def outside_data(self, settings: RunConfig) -> list[tuple[str, str | None]]:
        return [(file.path, file.sha256)] if (file := settings.market.value.file) else []

    def expected_calls(self, settings: RunConfig) -> ExpectedCalls:
        return calls.expected_calls(settings) if settings.calls_model else ExpectedCalls()

    def stand_ins(self, config: StudyConfig, cells: list[str], seeds: int) -> dict[str, RunConfig]:
        return calls.stand_ins(config, cells, seeds)

    def twin(self, settings: RunConfig, policy: str, redraw: int) -> RunConfig:
        changes = {"policy": policy, "redraw": 0 if policy == "inactive" else redraw}  # That policy draws nothing.
        return settings.model_copy(update={"llm": settings.llm.model_copy(update=changes)})

    def outcome_names(self, settings: RunConfig) -> list[str]:
        return outcome_names(settings)

    def outcomes(self, frames: Frames, settings: RunConfig) -> Outcomes:
        return run_outcomes(frames, settings)

    def measure_pair(self, settings: RunConfig, run: FrameReader, control: FrameReader) -> Outcomes:
        if not settings.replaced_count:
            return {}
        return {TWIN: twin_excess_return(run("agents", _TWIN_COLUMNS), control("agents", _TWIN_COLUMNS))}

    def labels(self, settings: RunConfig) -> dict[str, Any]:
        llm, model, shock = settings.llm, settings.calls_model, settings.first_shock
        return {
            "llm_share": settings.replaced_share,
            "llm_policy": llm.policy if settings.replaced_count else None,
            "llm_memory": llm.memory if model else None,
            **super().labels(settings),
            "prompt": settings.prompt.name if model else None,
            "prompt_version": settings.prompt.version if model else None,
            "mechanism": settings.market.mechanism,
            "shock": shock.kind if shock else None,
            "shock_size": shock.size if shock else None,
        }

    def meaning(self, column: str) -> str | None:
        return dictionary.meaning(column)

    def column_meaning(self, table: str, column: str) -> str | None:
        return columns.column_meaning(table, column)

    def stepped_metrics(self, settings: Mapping[str, Any], read: FrameReader) -> pd.DataFrame:
        return price_and_value(settings, read)

    def comparisons(self, cells: Mapping[str, Cell]) -> list[Comparison]:
        return list(controls.comparisons(cells))

    def contrast_kind(self, weights: Mapping[str, float], cells: Mapping[str, Cell]) -> str | None:
        return controls.contrast_kind(weights, cells)

    def contrast_cautions(self, outcome: str, labels: Sequence[Mapping[str, str]]) -> list[str]:
        return controls.cautions(outcome, labels)

    def report_sections(self, results: "Results[RunConfig]") -> list["Section"]:
        from marketsim.analysis.report.sections.order_book import market_sections  # A worker draws no report.

        return market_sections(results)

    def takes_human_table(self, results: "Results[RunConfig]") -> bool:
        from marketsim.analysis.report.sections.order_book import laboratory_cells

        return bool(laboratory_cells(results))

    def headline_outcomes(self, settings: RunConfig) -> Sequence[str]:
        return settings.market.asset.headline_outcomes

    def measure(self, outcome: str) -> Measure:
        return measures.built_in_measure(outcome)

    def warnings(self, outcomes: pd.DataFrame) -> list[str]:
        found = []
        if idle := int(outcomes["no_trades"].sum()):
            found.append(f"Nobody traded in {idle} of the runs; their trade-based outcomes are null.")
        if UNPLACED in outcomes and (often := outcomes[outcomes[UNPLACED] > 1 - LOW_VALID_RATE]["cell"].unique()).size:
            found.append(
                f"Over {1 - LOW_VALID_RATE:.0%} of the replaced traders' orders were left out or rejected in runs of "
                f"{', '.join(often[:_NAMED_RUNS])}{', ...' if often[_NAMED_RUNS:].size else ''}; "
                "orders.parquet gives the reasons."
            )
        lost = [f"{cell} seed {seed}" for cell, seed in outcomes[outcomes["lost_value"] == 1][["cell", "seed"]].values]
        if lost:
            found.append(
                f"The price lost its value for good in {len(lost):,} of the runs: it stayed over {LOST_GAP:.0%} away "
                f"until the end ({', '.join(lost[:_NAMED_RUNS])}{', ...' if lost[_NAMED_RUNS:] else ''}). "
                "Such runs can dominate a cell's mean; the outcome lost_value marks them."
            )
        return found
