"""What a launch has to do: the runs that are still to be made, in each of its studies."""

from dataclasses import dataclass, field

from marketsim.analysis.redefinitions import Redefinitions, redefinitions
from marketsim.config.run_settings import is_own_kind
from marketsim.config.study import StudyConfig
from marketsim.experiments.planning.calls_to_buy import count_calls_to_buy
from marketsim.experiments.planning.identity import cell_identity
from marketsim.experiments.planning.jobs import CallProfile, Control, Job
from marketsim.experiments.planning.name_clashes import refuse_other_case, refuse_other_design, refuse_other_providers
from marketsim.experiments.planning.processes import in_another_process
from marketsim.experiments.planning.saved_runs import SavedRuns, sort_saved_runs
from marketsim.experiments.planning.study_work import StudyWork
from marketsim.gateway import FirstAnswers
from marketsim.gateway.cache_check import require_whole_cache
from marketsim.kind import kind_of
from marketsim.store import SavedDesign, Study, StudyFolder, Workspace
from marketsim.store.free_runs import is_free
from marketsim.user_folders import use_folders


@dataclass
class Workload:
    workspace: Workspace
    studies: list[StudyWork]
    first_answers: FirstAnswers = field(default_factory=FirstAnswers)  # The unfinished runs have these already.

    @property
    def jobs(self) -> list[Job]:
        return [job for study in self.studies for job in study.jobs]

    @property
    def left_out(self) -> list[Job]:
        return [job for study in self.studies for job in study.left_out]

    @property
    def needs_workers(self) -> bool:
        return any(study.jobs or study.twin_work.is_due for study in self.studies)


def plan_work(configs: list[StudyConfig], workspace: Workspace, only: set[tuple[str, int]] | None = None) -> Workload:
    """`only` narrows the runs further than the settings can, by cell and seed."""
    use_folders(folder for config in configs for folder in config.search_path)
    work = Workload(workspace, [_study_work(config, workspace, only) for config in configs])
    for number, job in enumerate([*work.jobs, *work.left_out]):
        job.number = number
    if any(job.waits_for_a_server for job in (*work.jobs, *work.left_out)):
        require_whole_cache(workspace)
    expected = {(one.config.study, cell): calls for one in work.studies for cell, calls in one.expected_calls.items()}
    work.first_answers = count_calls_to_buy(work.jobs, expected, workspace)
    count_calls_to_buy(work.left_out, expected, workspace)
    return work


def _study_work(config: StudyConfig, workspace: Workspace, only: set[tuple[str, int]] | None) -> StudyWork:
    refuse_other_case(config, workspace)
    identities = {name: cell_identity(cell.config) for name, cell in config.cells.items()}
    folder = StudyFolder(workspace, config.study)
    design = folder.design()
    saved = sort_saved_runs(config, folder, design, identities)
    refuse_other_providers(config, saved.providers)
    refuse_other_design(config, design, saved)
    work = StudyWork(config, folder, design, identities, saved, _redefinitions(folder, design, saved))
    profiles = {cell: CallProfile.of(calls) for cell, calls in work.expected_calls.items()}
    free = {cell: Control(one.config, identities[cell]) for cell, one in config.cells.items() if is_free(one.config)}
    # Bought answers are not left to a replay, and numbers that may differ on another machine can have no digest.
    frameless = () if config.output.frames or kind_of(config.run).tolerance else free

    def job(cell: str, seed: int) -> Job:
        settings, before = config.cells[cell].config, saved.paid.get((cell, seed)) or saved.paid.get((None, seed))
        with_events = config.output.events or (
            (cell, seed) in saved.damaged and (folder.run(cell, seed).path / "events.parquet").exists()
        )
        place = 0, config.study, cell, seed, settings, identities[cell]
        control = free.get(config.cells[cell].versus or "")
        return Job(*place, with_events, profiles[cell], 0, before, cell not in frameless, control)

    cells = config.chosen_cells
    to_do = [(cell, seed) for seed in config.seed_list for cell in cells if (cell, seed) not in saved.current]
    # A damaged run is redone even if this launch was narrowed to others.
    redone = dict.fromkeys([*(run for run in to_do if only is None or run in only), *saved.damaged])
    work.jobs = [job(*run) for run in redone]
    work.left_out = [
        job(cell, seed)
        for (cell, seed), run in saved.paid.items()
        if cell and run.in_place and (cell, seed) not in redone
    ]
    return work


def _redefinitions(folder: StudyFolder, design: SavedDesign | None, saved: SavedRuns) -> Redefinitions:
    is_all_replaced = bool(saved.older) and saved.superseded == len(saved.older)
    if is_all_replaced or folder.readable_state().is_of_this_release:
        return Redefinitions()
    if not design:
        return Redefinitions(is_uncertain=bool(saved.older))
    study = Study(folder.workspace, folder.name)
    # A study of the user's own kind is opened with its saved code, which must not replace what this launch runs.
    return in_another_process(redefinitions, study) if is_own_kind(design.kind_name) else redefinitions(study)
