"""Checks that the cells which a study inherits from another still come out as they did."""

import functools
from collections.abc import Callable

from marketsim.config.providers import provider_names
from marketsim.config.run_settings import RunSettings
from marketsim.errors import InputError
from marketsim.experiments.planning import Job
from marketsim.experiments.planning.differences import replay_difference
from marketsim.experiments.planning.identity import code_fingerprint
from marketsim.experiments.planning.processes import mapped
from marketsim.experiments.planning.replay import replay
from marketsim.store import RunFolder, Study, Workspace


def require_reproduced(workspace: Workspace, name: str, jobs: list[Job], say: Callable[[str], None]) -> None:
    """`name` is that of the extended study."""
    if not (workspace.runs / name).exists():  # A replication package holds the inherited cells' answers itself.
        return
    parent = Study(workspace, name)
    same = set()
    for cell, config in {job.cell: job.config for job in jobs}.items():
        before = parent.config.cells[cell].config
        if config.hash == before.hash:
            same.add(cell)
        elif provider_names(config.providers.values()) == provider_names(before.providers.values()):
            raise InputError(f"{name}/{cell} cannot be replayed: its provider's own code or library has changed since")
    old = [
        (run, job.config)
        for job in jobs
        if job.cell in same and (run := parent.folder.run(job.cell, job.seed)).path.exists()
    ]
    say(f"Replaying {len(old)} runs of {name}, to check that the installed code still reproduces them.")
    if problem := next(filter(None, mapped(functools.partial(_problem, workspace, name), old)), None):
        raise InputError(problem)


def _problem(workspace: Workspace, name: str, old: tuple[RunFolder, RunSettings]) -> str | None:
    run, config = old
    if damage := run.damage():
        return f"{name}/{run.name} is damaged: {damage}; launch {name} again, which redoes it"
    manifest, again = run.manifest(), replay(config, run.seed, workspace)
    difference = replay_difference(run.frames(manifest), manifest.frame_digests, again, allow_new_columns=True)
    if not difference:
        return None
    is_recoded = manifest.code_fingerprint != code_fingerprint(config)
    cause = f"; the code has changed since, so install {manifest.made_by}" if is_recoded else ""
    return f"{name}/{run.name} is not reproduced: {difference}{cause}"
