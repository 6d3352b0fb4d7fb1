"""The start of a launch: its locks, its checks and its user's consent. `execution.py` does the work."""

import logging
from contextlib import ExitStack, nullcontext

from marketsim.config.study import StudyConfig
from marketsim.errors import InputError, UnfinishedError, described
from marketsim.experiments.launch import consent
from marketsim.experiments.launch.cluster import joined_cluster
from marketsim.experiments.launch.execution import Execution
from marketsim.experiments.launch.inherited_runs import require_reproduced
from marketsim.experiments.launch.local_ray import local_ray
from marketsim.experiments.launch.log import logging_to, new_log_file
from marketsim.experiments.launch.preflight import obtain_access
from marketsim.experiments.launch.reporting import Observer, Summary
from marketsim.experiments.planning import StudyWork, estimate, notices, plan_work
from marketsim.experiments.planning.processes import usable_cores
from marketsim.gateway.purchasing import SPEND_LOCK
from marketsim.store import Workspace

log = logging.getLogger(__name__)


def launch(
    configs: list[StudyConfig], workspace: Workspace, observer: Observer, only: set[tuple[str, int]] | None = None
) -> Summary:
    """Nothing is written until the input has passed every check."""
    first = configs[0]
    if len({(config.gateway, config.ray, config.tracking) for config in configs}) > 1:
        raise InputError("the studies of a sweep share their gateway.*, ray.* and tracking.*, so these must not differ")
    workspace.require_writable()
    with ExitStack() as held:

        def lock(studies: list[str]) -> None:
            for study in studies:
                held.enter_context(workspace.study_lock(study))

        # A new study is locked only once its input has passed, since taking a lock writes a file.
        new = [config.study for config in configs if not (workspace.runs / config.study).exists()]
        lock([config.study for config in configs if config.study not in new])
        work = plan_work(configs, workspace, only)
        for study in work.studies:
            _check_history(study, observer)
        costs = estimate(work)
        told = list(notices(work))
        observer.planned(work, costs, told)
        buying = [] if first.gateway.replay_only else [job for job in work.jobs if job.calls_to_buy]
        access = obtain_access([one.provider for job in buying for one in job.calls.demands], workspace, observer.say)
        invalid = work.first_answers.any_failure(first.gateway.min_valid_rate) if buying else None
        if refusal := consent.refusal(work, buying, costs, observer.agrees) or invalid:
            if not (jobs := work.jobs or work.left_out):
                raise UnfinishedError(refusal)
            return Summary(work, unfinished={job.name: refusal for job in jobs}, rest=costs)
        if buying and workspace.spend.exists():
            with workspace.lock(*SPEND_LOCK):
                pass
        joined = None
        run_count = len(work.jobs) + costs.twin_runs
        if work.needs_workers and first.ray.address:
            joined = nullcontext(held.enter_context(joined_cluster(first.ray.address, first.ray.workers)))
        workspace.create()
        lock(new)
        log_file = new_log_file(workspace, first.study)
        held.enter_context(logging_to(log_file))
        log.info("Launching %s with the overrides %s: %s", first.design, list(first.overrides), costs)
        for notice in told:
            log.info("%s", notice)
        workers = first.ray.workers or min(usable_cores(), max(run_count, 1))
        try:
            ray = joined or local_ray(workers, log_file.with_name(f"{log_file.stem}-ray"))
            return Execution(work, access, observer, log_file).run(ray)
        except Exception as error:
            log.exception("The launch failed.")
            if isinstance(error, InputError | UnfinishedError):
                kind = InputError if isinstance(error, InputError) else UnfinishedError
                raise kind(f"{error} (the log is {log_file})") from None
            raise UnfinishedError(
                f"the launch failed with {described(error)}; finished runs are kept, the same command resumes, and "
                f"the log is {log_file}"
            ) from error


def _check_history(study: StudyWork, observer: Observer) -> None:
    consent.refuse_change_of_sealed(study)
    if inherited := [job for job in study.jobs if study.config.cells[job.cell].inherited]:
        require_reproduced(study.folder.workspace, str(study.config.extends), inherited, observer.say)
