"""The outcomes that compare a run with its control. A worker takes them while it has both runs in memory."""

import functools
from collections.abc import Iterable

import pandas as pd

from marketsim.config.run_settings import RunSettings
from marketsim.config.study import StudyConfig
from marketsim.data_files import declare
from marketsim.experiments.planning import Job
from marketsim.experiments.planning.processes import mapped
from marketsim.experiments.planning.run_summary import Pairing, RunSummary
from marketsim.kind import kind_of
from marketsim.store import StudyFolder, Workspace
from marketsim.store.free_runs import finish_free_run
from marketsim.store.unsaved_frames import Frames


class Controls:
    """Keeps the frames of one seed's controls in a batch."""

    def __init__(self, jobs: Iterable[Job], workspace: Workspace) -> None:
        self._workspace = workspace
        self._wanted = {job.control.identity for job in jobs if job.control}
        self._seed: int | None = None
        self._frames: dict[str, Frames] = {}

    def in_order(self, jobs: Iterable[Job]) -> list[Job]:
        """The same jobs, seed by seed, with the controls before the others."""
        return sorted(jobs, key=lambda job: (job.seed, job.identity not in self._wanted))

    def pairing(self, job: Job, frames: Frames) -> Pairing | None:
        """Returns None to leave it to `pair_the_rest`, which reads a control's frames for less than a run costs."""
        if job.seed != self._seed:
            self._seed, self._frames = job.seed, {}
        if job.identity in self._wanted:
            self._frames[job.identity] = frames
        if not (control := job.control):
            return None

        def read_control(name: str, columns: list[str]) -> pd.DataFrame:
            if control.identity not in self._frames and not job.with_frames:
                self._frames[control.identity] = finish_free_run(control.config, job.seed, self._workspace).frames
            return self._frames[control.identity][name][columns]

        try:
            outcomes = kind_of(job.config).measure_pair(job.config, lambda name, keys: frames[name][keys], read_control)
        except Exception:  # The control is not here, or it fails, which must not cost this run.
            return None
        return Pairing(control.identity, tuple(outcomes.items()))


def pair_the_rest(config: StudyConfig, folder: StudyFolder, current: dict[tuple[str, int], RunSummary]) -> None:
    """Leaves each run with the pairing of its present control, or with none if that has no run."""
    to_pair = []
    for (cell, seed), run in current.items():
        versus = config.cells[cell].versus
        if not (versus and (control := current.get((versus, seed)))):
            current[cell, seed] = run._replace(pairing=None) if run.pairing else run
        elif not run.pairing or run.pairing.control not in (control.run_id, control.traits.identity):
            to_pair.append((config.cells[cell].config, cell, versus, seed))
    measured = mapped(functools.partial(_paired_outcomes, folder), to_pair)
    for (_, cell, versus, seed), outcomes in zip(to_pair, measured, strict=True):
        current[cell, seed] = current[cell, seed]._replace(pairing=Pairing(current[versus, seed].run_id, outcomes))


def _paired_outcomes(
    folder: StudyFolder, pair: tuple[RunSettings, str, str, int]
) -> tuple[tuple[str, float | None], ...]:
    settings, cell, versus, seed = pair
    declare(settings.data_digests)  # This may be a new process, in which no run has done so.
    readers = (functools.partial(folder.frame, folder.run(one, seed)) for one in (cell, versus))
    return tuple(kind_of(settings).measure_pair(settings, *readers).items())
