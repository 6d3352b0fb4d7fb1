"""Turns a run that has ended into its folder. The worker writes it if it has the driver's disk."""

import errno
import os
from dataclasses import dataclass, replace
from pathlib import Path

from marketsim.experiments.launch.finishing import measured
from marketsim.experiments.planning import Job
from marketsim.experiments.planning.identity import code_fingerprint
from marketsim.experiments.planning.run_summary import Pairing, RunSummary
from marketsim.experiments.tracking import Steps, run_steps
from marketsim.kind import RunInProgress, kind_of
from marketsim.store import RunFolder
from marketsim.store.files import write_folder
from marketsim.store.runs import run_files


@dataclass(frozen=True, slots=True)
class Result:
    """Either the summary of a job's run, or the cause of its failure."""

    job: int
    summary: RunSummary | None = None
    files: dict[str, bytes] | None = None  # Those of its folder, until they have been written.
    steps: Steps | None = None  # For MLflow. They are taken here so that the driver need not read the frames again.
    cause: str | None = None
    traceback: str | None = None
    full_disk: OSError | None = None  # No later run could be written either, so this ends the launch.


def result_of(job: Job, run: RunInProgress, seconds: float, pairing: Pairing | None) -> Result:
    place = {"study": job.study, "cell": job.cell, "identity": job.identity, "wall_s": round(seconds, 3)}
    frames, outcomes, manifest = measured(
        run, with_events=job.with_events, **place, code_fingerprint=code_fingerprint(job.config)
    )
    files, manifest = run_files(frames, job.config, outcomes, manifest, with_frames=job.with_frames)
    summary = RunSummary.of(manifest, outcomes, signature="")._replace(pairing=pairing)
    return Result(job.number, summary, files, _steps(job, run) if job.with_frames else None)


def written(result: Result, job: Job, folder: RunFolder) -> Result:
    """A worker may die between writing a run and reporting it. The second try then keeps the run that is there.

    Waiting for the disk takes longer than a free run does, and its digests show if a power cut has damaged it.
    """
    if not (result.files and result.summary):
        return result
    try:
        write_folder(folder.path, result.files, durably=job.waits_for_a_server)
        return replace(result, files=None, summary=result.summary._replace(signature=folder.signature()))
    except OSError as error:
        if (there := RunSummary.read(folder)) and there.traits == result.summary.traits:
            return Result(result.job, there)
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        full_disk = OSError(error.errno, error.strerror, str(folder.path)) if is_full else None
        return Result(result.job, cause=f"it could not be written ({error.strerror})", full_disk=full_disk)


def has_drivers_disk(log_file: Path) -> bool:
    """The log's name is that of this launch alone, so a node that can append to it has the same `results/`."""
    return os.access(log_file, os.W_OK)


def _steps(job: Job, run: RunInProgress) -> Steps | None:
    frames = run.finished.frames
    try:
        return run_steps(kind_of(job.config), job.config.model_dump(mode="json"), lambda name, keys: frames[name][keys])
    except Exception:  # A chart must not cost a run. The tracker tries again, and reports the error.
        return None
