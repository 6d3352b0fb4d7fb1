"""Says now and then how far the free runs of twins have come, since they may take many minutes."""

import math
import time
from collections.abc import Callable, Iterator, Sequence

from marketsim.config.run_settings import RunSettings
from marketsim.experiments.planning.twin_runs import Mapper, Measuring
from marketsim.kind import Outcomes

_SAY_EVERY_S = 30


class TwinProgress:
    """A `Mapper` that counts the runs of all its calls together."""

    def __init__(self, mapper: Mapper, study: str, most_runs: int, say: Callable[[str], None]) -> None:
        self._mapper, self._study, self._most_runs, self._say = mapper, study, most_runs, say
        self._done = 0
        self._started = self._said_at = time.monotonic()

    def __call__(self, function: Measuring, runs: Sequence[tuple[RunSettings, int]]) -> Iterator[Outcomes]:
        for outcomes in self._mapper(function, runs):
            self._done += 1
            if time.monotonic() - self._said_at >= _SAY_EVERY_S:
                self._said_at = time.monotonic()
                self._say(self._report())
            yield outcomes

    def _report(self) -> str:
        minutes = math.ceil((self._said_at - self._started) * max(self._most_runs / self._done - 1, 0) / 60)
        return (
            f"{self._study}: {self._done:,} of at most {self._most_runs:,} free runs of twins, with about "
            f"{minutes:,} min left."
        )
