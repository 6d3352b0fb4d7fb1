"""What a kind of experiment supplies. Design, planning, the launch, tracking and replication know no more of it."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType, SimpleNamespace
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

import pandas as pd
from typing_extensions import TypeVar

from marketsim.config.error_messages import Origin
from marketsim.config.providers import CalledProvider, MockProvider, provider_names
from marketsim.config.run_settings import RunSettings
from marketsim.config.study import Cell, StudyConfig
from marketsim.kind.measure import Measure
from marketsim.kind.running import ExpectedCalls, Outcomes, Rounds, RunInProgress
from marketsim.kind.saved_run import Run
from marketsim.messages import Request

if TYPE_CHECKING:
    from marketsim.analysis.report.results import Results, Section

Settings = TypeVar("Settings", bound=RunSettings, default=Any)

FrameReader = Callable[[str, list[str]], pd.DataFrame]
"""Returns the given columns of the run's frame with the given name."""

STEADY_MOCK = MockProvider(name="mock", malformed_share=0, herd_bias=0)


class Comparison(NamedTuple):
    """Two cells that are compared on every outcome, apart from those that are left out."""

    cell: str
    versus: str
    left_out: frozenset[str] = frozenset()


class Kind(ABC, Generic[Settings]):
    """A kind must give `settings`, `run`, `outcome_names` and `outcomes`. Everything else has a default.

    It keeps no state: one is made whenever it is needed.
    """

    # The run.

    settings: type[Settings]
    frames_class: Callable[..., Any] = SimpleNamespace
    """What outcomes are computed from. It is called with the frames, by name."""
    run_class: type[Run] = Run
    has_event_log = False

    deterministic = False
    """Whether a run has no chance in it and asks no model. A cell is then one run, and no difference is tested."""

    tolerance = 0.0
    """How far a number in a frame or an outcome may move on another machine, both absolutely and relative to itself."""

    @abstractmethod
    def run(self, settings: Settings, seed: int) -> Rounds:
        """A generator. What it does must follow from the settings, the seed and the answers alone."""

    def start(self, settings: Settings, seed: int) -> RunInProgress:
        return RunInProgress(self.run(settings, seed), settings, seed)

    # The settings.

    defaults_file: str | None = None
    """The name of a file in the shipped `conf/`, whose settings lie under those of every baseline."""

    default_prompt: str | None = None
    """The kind's own prompt pack, if it cannot use the order book's. Each of its packs then has the key `kind`."""

    misplaced_settings: Mapping[str, str] = MappingProxyType({})
    """For a key that the kind lacks and that a user is likely to try, what to do instead."""

    def cell_settings(self, written: dict[str, Any]) -> dict[str, Any]:
        """What a design writes under one cell, with any name that stands for several settings spelled out."""
        return written

    def completed(self, settings: Settings, origin: Origin, folders: list[Path]) -> Settings:
        """Checks a cell beyond its schema, and reads in any file that it names, which is looked for in `folders`."""
        return settings

    def study_problems(self, config: StudyConfig) -> Iterator[str]:
        """What is wrong with a study as a whole. Each sentence starts with the key that it blames."""
        yield from ()

    def notices(self, settings: Settings) -> list[str]:
        """What the user should know before answers are bought for such a run."""
        return []

    def outside_data(self, settings: Settings) -> list[tuple[str, str | None]]:
        """The name and the SHA-256 of each data file that was read into the settings."""
        return []

    # The cost.

    stand_in = "the mock provider"
    """What `stand_ins` puts in a model's place, in words."""

    def expected_calls(self, settings: Settings) -> ExpectedCalls:
        """By default they are counted in one run that the mock answers."""
        if not settings.calls_model:
            return ExpectedCalls()
        asked: list[Request] = []
        running = self.start(settings, 0)
        requests = running.advance()
        while requests:
            asked += requests
            requests = running.advance([one.free_answer(one.mock_text(STEADY_MOCK)) for one in requests])
        by_tick = dict(sorted(Counter(one.draw.tick for one in asked).items()))
        counts = Counter(one.provider for one in asked if isinstance(one.provider, CalledProvider))
        longest = {one.provider: one for one in sorted(asked, key=lambda one: len(one.system + one.user))}
        examples = [(longest[provider], count / len(asked)) for provider, count in counts.items()]
        return ExpectedCalls(by_tick, examples, dict.fromkeys(by_tick, settings.hash))

    def stand_ins(self, config: StudyConfig, cells: list[str], seeds: int) -> dict[str, Settings]:
        """Free versions of these cells, from which `budget` takes a spread. It is empty if they would take too long."""
        runs: dict[str, Any] = {name: config.cells[name].config for name in cells}
        return {name: run.with_providers(lambda _: STEADY_MOCK) for name, run in runs.items()}

    # The free twins.

    twin_policies: tuple[str, ...] = ()
    """The free policies whose runs measure a seed's luck. A kind without any refuses `adjust`."""

    stand_in_policies: tuple[str, ...] = ()
    """The coefficients of the twins help a model most if it acts like the first, and harm none of the others much."""

    def twin(self, settings: Settings, policy: str, redraw: int) -> Settings:
        """With that policy in place of every model. Another `redraw` changes the policy's own draws, and no others."""
        raise NotImplementedError

    # The outcomes.

    paired_outcomes: tuple[str, ...] = ()
    """Those that set a run against the same seed of its cell's control. Each is a contrast by itself."""

    redefined_in: Mapping[str, Collection[str]] = MappingProxyType({})
    """By version of marketsim, the outcomes whose meaning changed, even if saved frames still give the same values."""

    @abstractmethod
    def outcome_names(self, settings: Settings) -> list[str]:
        """In the order of the table's columns, the paired ones included."""

    @abstractmethod
    def outcomes(self, frames: Any, settings: Settings) -> Outcomes:
        """From an instance of `frames_class`. An outcome that is undefined is None."""

    def measure_pair(self, settings: Settings, run: FrameReader, control: FrameReader) -> Outcomes:
        """Gives the paired outcomes."""
        return {}

    # The tables.

    labelled_settings: tuple[str, ...] = ()
    """Keys that `labels` covers. Any other that a cell sets gets a column of its own."""

    def labels(self, settings: Settings) -> dict[str, Any]:
        """The settings by which runs are most often told apart. An override must keep these three."""
        providers = settings.providers.values()
        schemas = {
            "per_request" if one.constrained else "fixed" for one in providers if isinstance(one, CalledProvider)
        }
        return {
            "provider": "+".join(provider_names(providers)) or None,
            "model": "+".join(sorted({str(provider.model) for provider in providers})) or None,
            "llm_schema": "+".join(sorted(schemas)) or None,
        }

    def meaning(self, column: str) -> str | None:
        """What an outcome or a label means, for the export's data dictionary."""
        return None

    def column_meaning(self, table: str, column: str) -> str | None:
        """The same for a column of one of the tables that `Run.tables` gives."""
        return None

    def stepped_metrics(self, settings: Mapping[str, Any], read: FrameReader) -> pd.DataFrame:
        """A run's course for MLflow's charts: a column for each metric, indexed by step. `settings` is plain data."""
        return pd.DataFrame()

    # The contrasts.

    contrast_explanations: Mapping[str, str] = MappingProxyType({})
    """A sentence for each value that `contrast_kind` can return."""

    def comparisons(self, cells: Mapping[str, Cell]) -> list[Comparison]:
        return [Comparison(name, cell.versus) for name, cell in cells.items() if cell.versus]

    def contrast_kind(self, weights: Mapping[str, float], cells: Mapping[str, Cell]) -> str | None:
        """What a contrast shows, in a few words."""
        return None

    def contrast_cautions(self, outcome: str, labels: Sequence[Mapping[str, str]]) -> list[str]:
        """Given the labels of the cells that are compared, as far as they are text."""
        return []

    # The report.

    summary_formats: Mapping[str, str] = MappingProxyType({})
    """The outcomes whose means a launch prints, with their formats. By default they are the headline outcomes."""

    def report_sections(self, results: "Results") -> list["Section"]:
        """They stand between the hypotheses and the table of all contrasts."""
        return []

    def takes_human_table(self, results: "Results") -> bool:
        """Whether a section would show `results.human_table`."""
        return False

    def headline_outcomes(self, settings: Settings) -> Sequence[str]:
        return self.outcome_names(settings)

    def measure(self, outcome: str) -> Measure:
        return Measure(outcome.replace("_", " "))

    def warnings(self, outcomes: pd.DataFrame) -> list[str]:
        """Sentences that a reader of a study with these outcomes must see first."""
        return []
