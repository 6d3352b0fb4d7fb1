"""What the installed marketsim would calculate differently from the release that made a study's tables."""

import math
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from importlib import metadata

import numpy as np
import pandas as pd
from packaging.version import Version

from marketsim.config.run_settings import is_own_kind
from marketsim.kind import Outcomes
from marketsim.kind.outcomes import built_in_outcomes
from marketsim.kind.saved_run import NotReplayableError
from marketsim.messages import BOOKKEEPING_OUTCOMES
from marketsim.store import Manifest, RunFolder, Study
from marketsim.store.twins import readable_twins

_TOLERANCE = 1e-9  # Another machine's sums may differ in their last digits.
_REBUILT_SEEDS = 20
_ROW = ["hypothesis", "status", "cell", "versus", "outcome"]
_FIGURES = ["estimate", "ci_low", "ci_high", "p"]


@dataclass(frozen=True)
class Redefinitions:
    outcomes: list[str] = field(default_factory=list)
    inference: bool = False  # Whether the stored outcomes would get other intervals or tests.
    hypotheses: list[str] = field(default_factory=list)  # Those that would.
    is_uncertain: bool = False  # Too much is damaged to compare, so anything may have changed.

    def __bool__(self) -> bool:
        return bool(self.outcomes or self.inference or self.is_uncertain)

    def __str__(self) -> str:
        parts = [f"the outcomes {', '.join(self.outcomes)}"] if self.outcomes else []
        if self.is_uncertain:
            return ", and ".join([*parts, "perhaps figures that are too damaged to compare"])
        return ", and ".join([*parts, "intervals or tests"] if self.inference else parts)


def redefinitions(study: Study) -> Redefinitions:
    """An outcome is redefined if the saved frames now give another value, or if its kind says that it is."""
    folder, state = study.folder, study.folder.readable_state()
    if state.is_of_this_release:
        return Redefinitions()
    runs = [run for run in folder.runs() if run.cell in study.design.cells]
    whole = {run: manifest for run in runs if (manifest := run.whole_manifest())}
    older = {run: manifest for run, manifest in whole.items() if manifest.recomputed or not manifest.is_of_this_release}
    if not (older or state.stamp):
        return Redefinitions()
    if is_own_kind(study.design.kind_name):
        study.use_own_files()
    changed, declared = set[str](), _declared(study, state.version, older.values())
    compared = _to_compare(whole)
    for run in (run for run in older if (run.cell, run.seed) in compared):
        changed |= declared & (saved := run.outcomes()).keys()
        with suppress(NotReplayableError):
            changed |= _differing(saved, built_in_outcomes(study.frames(run), study.config.cells[run.cell].config))

    if state.release and not state.stamp:  # A launch was cut off while it was replacing the tables.
        return Redefinitions(sorted(changed))
    if not folder.has_whole_tables():
        return Redefinitions(sorted(changed), is_uncertain=bool(state.stamp or folder.damaged_files()))
    changed |= _differing_pairs(study, compared)
    retested = _retested_rows(study)
    hypotheses = sorted(set(retested["hypothesis"].dropna()))
    return Redefinitions(
        sorted(changed), not retested.empty, hypotheses, is_uncertain=len(study.outcomes) > 0 and not whole
    )


def _to_compare(whole: dict[RunFolder, Manifest]) -> set[tuple[str, int]]:
    """Frames that were not saved cost a replay, so only the first seeds of such runs are compared."""
    chosen, rebuilt = set(), Counter[str]()
    for run, manifest in whole.items():
        rebuilt[run.cell] += bool(manifest.frame_digests)
        if not manifest.frame_digests or rebuilt[run.cell] <= _REBUILT_SEEDS:
            chosen.add((run.cell, run.seed))
    return chosen


def _declared(study: Study, measured_by: str | None, manifests: Iterable[Manifest]) -> set[str]:
    """Those that the kind lists for the versions after the one which last measured the runs."""
    installed = Version(metadata.version("marketsim"))
    versions = [measured_by] if measured_by else [one.packages["marketsim"] for one in manifests]
    since = min(map(Version, versions), default=installed)
    listed = study.kind.redefined_in.items()
    return {name for version, names in listed if since < Version(version) <= installed for name in names}


def _differing(saved: Outcomes, fresh: Outcomes) -> set[str]:
    def same(old: float | None, new: float | None) -> bool:
        if old is None or new is None:
            return old is new
        return math.isclose(old, new, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE**2)

    compared = (saved.keys() & fresh.keys()).difference(BOOKKEEPING_OUTCOMES)
    return {name for name in compared if not same(saved[name], fresh[name])}


def _differing_pairs(study: Study, whole: set[tuple[str, int]]) -> set[str]:
    """An outcome that needs two runs is stored in the study's table alone."""
    changed: set[str] = set()
    for row in study.outcomes.to_dict("records"):
        name, seed = row["cell"], row["seed"]
        if (name, seed) in whole and ((cell := study.config.cells[name]).versus, seed) in whole:
            frames = (partial(study.frame, study.folder.run(str(one), seed)) for one in (name, cell.versus))
            stored = {str(key): None if pd.isna(value) else value for key, value in row.items()}
            with suppress(NotReplayableError):
                changed |= _differing(stored, study.kind.measure_pair(cell.config, *frames))
    return changed


def _retested_rows(study: Study) -> pd.DataFrame:
    """The stored effects for which the stored outcomes now give other figures, or another status."""
    from marketsim.analysis.inference.adjustment import WITHOUT_TWINS
    from marketsim.analysis.inference.effects import effects_table

    stored = study.effects
    fresh = effects_table(study.outcomes, study.config, study.plan, readable_twins(study.path, study.plan))
    if study.plan.adjust and fresh["adjustment"].eq(WITHOUT_TWINS).any():  # The loss of a file redefines nothing.
        stored = stored[stored["hypothesis"].isna()]
    fresh = fresh.drop_duplicates(_ROW).assign(is_known=True)
    again = stored[_ROW].merge(fresh, how="left", on=_ROW)
    is_planned, is_known = stored["hypothesis"].notna().to_numpy(), again["is_known"].notna().to_numpy()

    def differ(columns: list[str]) -> np.ndarray:
        close = np.isclose(stored[columns], again[columns], rtol=_TOLERANCE, atol=_TOLERANCE**2, equal_nan=True)
        return np.asarray(~close.all(axis=1))

    # The adjustment of an exploratory p depends on how many outcomes there are, which is no change of method.
    return pd.DataFrame(stored[(is_known & differ(_FIGURES)) | (is_planned & (~is_known | differ(["p_adjusted"])))])
