"""A study: its cells, its seeds, and how it is run."""

from collections import Counter
from typing import Annotated, Any

from pydantic import BeforeValidator, Discriminator, Field, Tag, field_validator

from marketsim.config.fields import FolderName, Fraction, NonNegative, Number, PositiveCount, Section, Whole
from marketsim.config.run import RunConfig

MAX_SEEDS = 100_000
Seed = Annotated[Whole, Field(ge=0, lt=2**63)]
SeedCount = Annotated[Whole, Field(ge=1, le=MAX_SEEDS), Tag("count")]
SeedList = Annotated[tuple[Seed, ...], Field(min_length=1), Tag("list")]


class Output(Section):
    events: bool
    """Whether each run also saves its event log."""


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
    """Buying stops if fewer of a model's first 50 answers are valid."""


class RaySettings(Section):
    workers: Annotated[PositiveCount, Field(le=1024)] | None
    """Worker processes; null uses every core."""


class Target(Section):
    low: Number | None = None
    """The lowest acceptable mean."""
    high: Number | None = None
    """The highest acceptable mean."""


class Cell(Section):
    config: RunConfig
    versus: str | None
    keys: tuple[str, ...]
    """The settings that the cell itself gives, dotted."""


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


class Config(RunConfig):
    """The run settings here are those that every cell starts from."""

    name: FolderName | None
    """The study's name; null derives it from the design and the overrides."""
    seeds: Annotated[
        SeedCount | SeedList, Discriminator(lambda seeds: "list" if isinstance(seeds, list | tuple) else "count")
    ]
    """A count from `first_seed`, or a list."""
    first_seed: Annotated[Seed, Field(lt=2**62)]
    """The first seed of a count."""
    only: Annotated[Annotated[tuple[str, ...], Field(min_length=1)] | None, BeforeValidator(_listed)]
    """The cells to run in this launch; null runs all."""
    targets: dict[str, Target]
    """Ranges for outcomes' means. With any, a launch ranks its cells in `results/calibration/`."""
    output: Output
    gateway: GatewaySettings
    ray: RaySettings
    # Composition fills in the rest.
    study: str = ""
    design: str | None = None
    overrides: tuple[str, ...] = ()
    search_path: tuple[str, ...] = ()
    cells: dict[str, Cell] = Field(default_factory=dict, repr=False)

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

    @property
    def chosen_cells(self) -> dict[str, Cell]:
        return {name: cell for name, cell in self.cells.items() if self.only is None or name in self.only}
