"""A fit from its start to its end: the checks, the search, the verdict and the files."""

import functools
import hashlib
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from marketsim.analysis.comparison import FileFacts
from marketsim.analysis.series_moments import data_moments
from marketsim.config.run import as_order_book
from marketsim.config.study import StudyConfig
from marketsim.errors import InputError, UnfinishedError
from marketsim.experiments.design import load_studies
from marketsim.experiments.fitting.baseline_file import baseline_path, baseline_text, require_replaceable
from marketsim.experiments.fitting.markets import Markets, markets_for
from marketsim.experiments.fitting.results import entries, result_files
from marketsim.experiments.fitting.runs import Observer, Runs
from marketsim.experiments.fitting.saved_search import SavedSearch, Task
from marketsim.experiments.fitting.search import Search, Trial
from marketsim.experiments.fitting.verdict import Verdict, judged
from marketsim.experiments.launch.cluster import joined_cluster
from marketsim.experiments.launch.free_runs import FreeRuns
from marketsim.experiments.launch.local_ray import local_ray
from marketsim.experiments.launch.user_code import UserCode
from marketsim.experiments.planning.processes import usable_cores
from marketsim.experiments.tracking.search_log import log_search
from marketsim.hashing import digest
from marketsim.release import release_digest
from marketsim.store import Workspace
from marketsim.store.files import write_whole

_OPERATIONAL = ("ray.workers=", "ray.address=", "tracking.uri=")


@dataclass(frozen=True)
class Fitted:
    baseline: Path
    folder: Path  # It holds the search, its tables and its figure.
    markets: Markets
    verdict: Verdict
    trials: int
    runs: int
    tracking_failure: str | None


def fit(
    facts: FileFacts,
    name: str,
    observer: Observer,
    *,
    config_dir: Path,
    seeds: int,
    trials: int,
    restart: bool = False,
    overrides: Sequence[str] = (),
) -> Fitted:
    """Every run is saved as it ends, so after an interruption the same call goes on, and to the same result."""
    path, workspace, config = baseline_path(config_dir, name), Workspace.find(), _default_study(overrides)
    moments = data_moments(facts)
    markets = markets_for(facts, as_order_book(config.run))
    code = digest([release_digest(), config.run.hash, metadata.version("scipy")])[:16]
    task = Task(series=facts.series_digest, seeds=seeds, trials=trials, code=code)

    with workspace.lock(f"fit-{name}", f"another command is fitting {name}"):
        saved = SavedSearch(workspace.results / "fits" / name, task, restart=restart)
        require_replaceable(path, saved.written)
        workspace.create()
        saved.save()
        observer.say(_plan(facts, markets, saved))

        def on_trial(so_far: Sequence[Trial]) -> None:
            observer.say(f"Trial {len(so_far)} of at most {trials}: {so_far[-1].distance:.2f} standard errors away.")

        try:
            with ExitStack() as session:
                workers = functools.cache(lambda: _workers(config, saved.folder, session))
                runs = Runs(markets, saved, workers, observer)
                search = Search(markets, moments, runs, range(1, seeds + 1), trials, on_trial)
                search.run()
                observer.say(f"Checking trial {search.trials.index(search.best) + 1} on fresh seeds.")
                verdict = judged(search, markets, moments, runs)
        except KeyboardInterrupt:
            raise UnfinishedError(
                f"the fit was interrupted; {len(saved.runs):,} runs are saved, and the same command goes on from them"
            ) from None

        text, files = (
            baseline_text(facts, markets.fixed | search.best.free, verdict),
            result_files(facts, search, verdict),
        )
        for file, content in files.items():
            write_whole(saved.folder / file, content)
        require_replaceable(path, saved.written)  # The user may have saved one during the search.
        saved.will_write(hashlib.sha256(text).hexdigest())
        write_whole(path, text)
        rows = entries(facts, search, verdict, files | {path.name: text})
        failure = log_search(workspace, config.tracking.uri, name, rows)
    return Fitted(path, saved.folder, markets, verdict, len(search.trials), len(runs.used), failure)


def _default_study(overrides: Sequence[str]) -> StudyConfig:
    for line in overrides:
        if not line.startswith(_OPERATIONAL):
            raise InputError(
                f"fit takes one file and no settings but {', '.join(_OPERATIONAL)}, so it cannot use {line}; change "
                "the market afterwards, in the baseline or a design"
            )
    (config,) = load_studies(overrides)
    return config


def _workers(config: StudyConfig, folder: Path, session: ExitStack) -> FreeRuns:
    address, workers = config.ray.address, config.ray.workers
    ray = joined_cluster(address, workers) if address else local_ray(workers or usable_cores(), folder / "ray-logs")
    return FreeRuns(session.enter_context(ray), UserCode((), {}, {}))


def _plan(facts: FileFacts, markets: Markets, saved: SavedSearch) -> str:
    said = f"{facts.path}: {facts.reading}.\nA tick stands for one {facts.step}, and a run has "
    if markets.returns == facts.returns:
        said += f"the series' {facts.returns:,} returns."
    else:
        said += f"{markets.returns:,} returns, the limit at this volatility. It is judged on all {facts.returns:,}."
    return said + (f"\n{len(saved.runs):,} runs are saved from before." if saved.runs else "")
