"""The method of simulated moments: SciPy's trust-region least squares, on means over common seeds.

The search is a pure function of the runs' outcomes. Given those that were saved, it retraces its steps exactly.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from marketsim.analysis.series_moments import Moment
from marketsim.experiments.fitting.markets import Markets, Settings
from marketsim.outcomes.series import Floats

Simulate = Callable[[Sequence[tuple[Settings, int]]], pd.DataFrame]
"""Given free settings and a seed for each run, returns a row of outcomes for each, with NaN for the undefined."""

_SEEDS_PER_SLOPE_SEED = 6
_SLOPE_STEP = 0.15  # Of a parameter's range, to each side. A run is chaotic, so a small step would measure noise.
_PULL = 1.0  # A whole range away from its start, a parameter costs as much as a gap of this many standard errors.
_FIRST_STEP = 0.6
_CLOSE_ENOUGH = 0.5  # Standard errors. The mean of a few dozen seeds is no more exact than that.
_UNDEFINED_GAP = 1000.0
MOST_ONE_SIDED = 0.02
"""The share of ticks without a bid or an ask above which the search counts a market as worse."""


@dataclass(frozen=True)
class Trial:
    positions: tuple[float, ...]
    free: Settings
    means: dict[str, float]
    distance: float  # The root of the summed squares of the gaps, in the data's standard errors.
    cost: float  # What the search minimises: the distance with the penalties.


class Search:
    def __init__(
        self,
        markets: Markets,
        moments: Sequence[Moment],
        simulate: Simulate,
        seeds: Sequence[int],
        most_trials: int,
        on_trial: Callable[[Sequence[Trial]], None] = lambda _: None,
    ) -> None:
        self.trials: list[Trial] = []
        self._most_trials, self._on_trial = most_trials, on_trial
        self._markets, self._moments, self._simulate, self._seeds = markets, moments, simulate, list(seeds)
        self._start = np.array([one.start_position for one in markets.parameters])
        self._slopes_taken = 0

    @property
    def best(self) -> Trial:
        return min(self.trials, key=lambda trial: trial.cost)

    def run(self) -> None:
        """Noise shrinks the trust region too early, so the optimiser starts anew from its best until that is close."""
        self._residuals(self._start)
        while (tried := len(self.trials)) < self._most_trials and self.best.distance > _CLOSE_ENOUGH:
            self._descend(np.array(self.best.positions), self._most_trials - tried)
            if len(self.trials) == tried:
                return

    def _descend(self, origin: Floats, trials: int) -> None:
        """It works on moves from the origin, because SciPy's first trust region is `x_scale` only at zero."""
        least_squares(  # type: ignore[operator]  # The stubs take it for the module of the same name.
            lambda move: self._residuals(origin + move),
            np.zeros(len(origin)),
            lambda move: self._jacobian(origin + move),
            bounds=(-origin, 1 - origin),
            x_scale=_FIRST_STEP,
            xtol=0.2,
            ftol=None,
            max_nfev=trials + 1,  # The first is of the origin, which is known.
        )

    def gap_slopes(self, positions: Floats, seeds: Sequence[int]) -> Floats:
        """A row for each moment and one for the book, and a column for each parameter.

        The gaps are those of single runs, mostly in logs, so that one run's huge kurtosis does not set the direction.
        """
        moves = np.eye(len(positions)) * _SLOPE_STEP
        above, below = np.clip(positions + moves, 0, 1), np.clip(positions - moves, 0, 1)
        runs = self._simulate([(self._markets.free(one.tolist()), seed) for one in (*above, *below) for seed in seeds])
        gaps = np.array([self._gaps(run) for _, run in runs.iterrows()]).reshape(2, len(positions), len(seeds), -1)
        slopes: Floats = (gaps[0] - gaps[1]).mean(axis=1).T / (above - below).diagonal()
        return slopes

    def _residuals(self, positions: Floats) -> Floats:
        free = self._markets.free(positions.tolist())
        means = self._simulate([(free, seed) for seed in self._seeds]).mean()
        gaps = self._gaps(means)
        residuals: Floats = np.r_[gaps, _PULL * (positions - self._start)]
        if all(trial.free != free for trial in self.trials):
            distance, cost = (float(np.linalg.norm(part)) for part in (gaps[:-1], residuals))
            self.trials.append(
                Trial(
                    tuple(positions.tolist()), free, {str(name): mean for name, mean in means.items()}, distance, cost
                )
            )
            self._on_trial(self.trials)
        return residuals

    def _jacobian(self, positions: Floats) -> Floats:
        """A few seeds show the direction. They take turns, so that no accident of theirs misleads twice."""
        if len(self.trials) >= self._most_trials:  # SciPy asks after its last step too, and then makes no use of it.
            return np.eye(len(self._moments) + 1 + len(positions), len(positions))
        count = max(len(self._seeds) // _SEEDS_PER_SLOPE_SEED, 1)
        seeds = np.roll(self._seeds, -self._slopes_taken * count)[:count].tolist()
        self._slopes_taken += 1
        return np.vstack([self.gap_slopes(positions, seeds), _PULL * np.eye(len(positions))])

    def _gaps(self, outcomes: pd.Series) -> Floats:
        gaps = [moment.gap(outcomes[moment.name]) for moment in self._moments]
        thin_book = max(outcomes["one_sided_share"] / MOST_ONE_SIDED - 1, 0)
        return np.array([_UNDEFINED_GAP if math.isnan(gap) else gap for gap in (*gaps, thin_book)])
