"""A study: its cells, its seeds, and how it is run."""

import math
from collections import Counter
from typing import Annotated

from pydantic import Discriminator, Field, SerializeAsAny, Tag, field_validator

from marketsim.config.fields import (
    FolderName,
    Fraction,
    Listed,
    NonNegative,
    Number,
    Positive,
    PositiveCount,
    Section,
    Text,
    Whole,
)
from marketsim.config.providers import BaseUrl
from marketsim.config.run_settings import RunSettings
from marketsim.config.trees import within
from marketsim.errors import InputError, nearest

MAX_SEEDS = 100_000
CODE = "code/"
Seed = Annotated[Whole, Field(ge=0, lt=2**63)]
SeedCount = Annotated[Whole, Field(ge=1, le=MAX_SEEDS), Tag("count")]
SeedList = Annotated[tuple[Seed, ...], Field(min_length=1, max_length=MAX_SEEDS), Tag("list")]


class Output(Section):
    events: bool
    """Whether each run also saves its event log."""
    frames: bool = True
    """False keeps only a free run's outcomes and the digests of its frames, which are rebuilt when asked for."""


class TwinSettings(Section):
    redraws: Annotated[Whole, Field(ge=1, le=100)] = 4
    """With `adjust`, the runs of a twin on each of the study's seeds."""
    free_seeds: Annotated[Whole, Field(ge=2, le=1000)] = 32
    """For each of the study's seeds, the free seeds that give a twin's mean."""
    fitting_seeds: Annotated[Whole, Field(ge=20, le=2000)] = 150
    """The free seeds on which the coefficients are fitted."""


class GatewaySettings(Section):
    ceiling_usd: Annotated[NonNegative, Field(le=10**6)]
    """The most that all launches on this `results/` may spend, together."""
    requests_per_minute: PositiveCount | None
    """Null follows the limit that the provider announces."""
    tokens_per_minute: PositiveCount | None
    """Input and output together. Null follows the limit that the provider announces."""
    concurrency: Annotated[PositiveCount, Field(le=1000)]
    """Calls in flight at once."""
    max_attempts: PositiveCount
    """Failed attempts at one call before it is given up. Being throttled is not a failure."""
    replay_only: bool
    """Answer from the cache alone: no key is needed, and a miss leaves the run unfinished."""
    min_valid_rate: Fraction
    """Buying stops if fewer of a model's first 50 answers to a prompt are valid."""


class RaySettings(Section):
    address: str | None
    """A running cluster's `host:port`, or `auto` on one of its nodes; null starts a private Ray on this machine."""
    workers: Annotated[PositiveCount, Field(le=100_000)] | None
    """Worker processes; null uses every core."""


class Tracking(Section):
    uri: BaseUrl | None
    """An MLflow server's URL; null logs to `mlruns/`."""


class Hypothesis(Section):
    outcome: str
    """What is measured."""
    weights: dict[str, Number]
    """Signed weights of cells, which sum to 0. One cell alone is tested against 0."""
    margin: Positive | None = None
    """Makes it a claim of no effect: that the contrast lies within this distance of 0."""
    effect: Positive | None = None
    """The size that would matter. `marketsim budget` says how many seeds it needs."""

    @field_validator("weights")
    @classmethod
    def _is_a_contrast(cls, weights: dict[str, float]) -> dict[str, float]:
        used = {cell: weight for cell, weight in weights.items() if weight}
        if not used:
            raise ValueError("give the cells signed weights, as in {treated: 1, control: -1}")
        total = math.fsum(used.values())
        if len(used) > 1 and abs(total) > 1e-9 * max(map(abs, used.values())):
            raise ValueError(
                f"the weights sum to {total:.10g} and must sum to 0, or the outcome's level counts as an effect"
            )
        return used


class Target(Section):
    low: Number | None = None
    """The lowest acceptable mean."""
    high: Number | None = None
    """The highest acceptable mean."""


class Cell(Section):
    config: SerializeAsAny[RunSettings]
    versus: str | None
    keys: tuple[str, ...]
    """The settings that the cell itself gives, dotted."""
    levels: dict[str, str] = Field(default_factory=dict)
    """In a factorial, the name of each factor's value."""
    inherited: bool = False
    """Whether it comes from the study that this one extends."""

    def sets(self, key: str) -> bool:
        """Whether the cell's own value for this dotted key hides the study's."""
        return any(within(key, own) for own in self.keys if own != "provider")


class StudySettings(Section):
    """The settings that belong to a whole study, and that no cell can change."""

    name: FolderName | None
    """The study's name; null derives it from the design and the overrides."""
    seeds: Annotated[
        SeedCount | SeedList, Discriminator(lambda seeds: "list" if isinstance(seeds, list | tuple) else "count")
    ] = 1
    """A count from `first_seed`, or a list."""
    first_seed: Annotated[Seed, Field(lt=2**62)]
    """The first seed of a count."""
    only: Annotated[Annotated[tuple[Text, ...], Field(min_length=1)] | None, Listed]
    """The cells to run in this launch; null runs all."""
    hypotheses: Annotated[dict[str, Hypothesis], Field(max_length=200)]
    """The confirmatory family, by name."""
    alpha: Annotated[Fraction, Field(ge=0.001, le=0.5)]
    """The family's error rate. Intervals have the confidence 1 - alpha."""
    adjust: bool = False
    """Whether free twins of each seed take its luck out of the hypotheses about a model."""
    twins: TwinSettings = TwinSettings()
    extends: FolderName | None
    """A finished study, whose settings, seeds and cells this one starts from."""
    targets: dict[str, Target]
    """Ranges for outcomes' means. With any, a launch ranks its cells in `results/calibration/`."""
    output: Output
    gateway: GatewaySettings
    ray: RaySettings
    tracking: Tracking

    @field_validator("seeds")
    @classmethod
    def _distinct(cls, seeds: int | tuple[int, ...]) -> int | tuple[int, ...]:
        if isinstance(seeds, tuple) and len(set(seeds)) < len(seeds):
            repeated = Counter(seeds).most_common(1)[0][0]
            raise ValueError(f"seed {repeated} is repeated, and one run would count twice")
        return seeds

    @property
    def seed_list(self) -> list[int]:
        if isinstance(self.seeds, int):
            return list(range(self.first_seed, self.first_seed + self.seeds))
        return list(self.seeds)


class StudyConfig(StudySettings):
    """A study as it has been composed from its design, its overrides and the defaults."""

    run: SerializeAsAny[RunSettings]
    """The settings that every cell starts from."""
    cells: dict[str, Cell] = Field(default_factory=dict, repr=False)
    study: str = ""
    """The name of its folder."""
    design: str | None = None
    overrides: tuple[str, ...] = ()
    planned_seeds: tuple[int, ...] = ()
    """Those of the design file, whatever the command line chose. It is empty if the file names none."""
    search_path: tuple[str, ...] = ()
    """The folders in which the user's own code is looked for."""
    inputs: dict[str, str] = Field(default_factory=dict, repr=False)
    """The text of the user's files, by their path as `conf/...` or `code/...`."""
    definitions: dict[str, str] = Field(default_factory=dict, repr=False)
    """Digests of the user's code, by its `_target_`."""

    def run_config(self, cell: str | None) -> tuple[str, RunSettings]:
        """That of the cell, which need not be named if there is only one."""
        if cell is None and len(self.chosen_cells) == 1:
            (cell,) = self.chosen_cells
        if cell is None or cell not in self.cells:
            raise InputError(f"cell is {cell!r}, which is not one of {self.study}; {nearest(cell or '', self.cells)}")
        return cell, self.cells[cell].config

    @property
    def data_digests(self) -> dict[str, str]:
        """Those of every cell's data files, by their path."""
        return {path: sha256 for cell in self.cells.values() for path, sha256 in cell.config.data_digests.items()}

    @property
    def chosen_cells(self) -> dict[str, Cell]:
        return {name: cell for name, cell in self.cells.items() if self.only is None or name in self.only}


def code_among(inputs: dict[str, str]) -> dict[str, str]:
    """The text of the user's Python files, by their importable path."""
    return {path.removeprefix(CODE): text for path, text in inputs.items() if path.startswith(CODE)}
