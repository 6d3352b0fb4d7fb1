"""The rationales of a study's runs."""

from dataclasses import dataclass

import pandas as pd

from marketsim.errors import InputError
from marketsim.hashing import digest
from marketsim.store import RunFolder, Study
from marketsim.store.codings import model_runs, runs_digest


@dataclass(frozen=True)
class Rationales:
    places: pd.DataFrame  # The `cell`, `seed`, `slot`, `tick` and `id` of each.
    texts: dict[str, str]  # By id, and in the order of the ids, which is a random one that favours no cell.
    runs: list[RunFolder]  # Also those in which a model gave none.
    runs_digest: str


def read_rationales(study: Study, per_run: int | None) -> Rationales:
    """All of them, or up to `per_run` of each run, chosen at random."""
    runs, made_from = model_runs(study), runs_digest(study)
    listed = set(study.outcomes[["cell", "seed"]].itertuples(index=False, name=None))
    if listed != {(run.cell, run.seed) for run in study.folder.runs()}:
        raise InputError(f"the tables of {study.name} do not cover its runs; launch it again, and then code it")
    texts: dict[str, str] = {}
    places = []
    for run in runs:
        if damage := run.damage():
            raise InputError(f"{study.name}/{run.name}: {damage}; launch the study again, which redoes that run")
        given = _of_run(study, run, per_run)
        ids = ["r" + digest(text)[:16] for text in given["rationale"]]  # The letter keeps it text in a spreadsheet.
        texts.update(zip(ids, given["rationale"], strict=True))
        places.append(given[["slot", "tick"]].assign(cell=run.cell, seed=run.seed, id=pd.array(ids, "str")))
    if not texts:
        raise InputError(f"no model gave a rationale in {study.name}, so there is nothing to label")
    table = pd.concat(places, ignore_index=True)[["cell", "seed", "slot", "tick", "id"]]
    return Rationales(table, dict(sorted(texts.items())), runs, made_from)


def _of_run(study: Study, run: RunFolder, most: int | None) -> pd.DataFrame:
    """The forecast market's period counts as the tick."""
    decisions = study.frame(run, "decisions")
    decisions = decisions if "tick" in decisions else decisions.rename(columns={"period": "tick"})
    if lacking := [name for name in ("slot", "tick", "rationale") if name not in decisions]:
        raise InputError(f"the decisions of {run.name} have no column {lacking[0]}, so they cannot be labelled")
    given = decisions.loc[decisions["rationale"].fillna("").str.strip() != "", ["slot", "tick", "rationale"]]
    if most is None:
        return given
    # The lot falls on a slot and a tick, so the cells of a seed are sampled alike, and a larger sample holds a smaller.
    lots = [digest([run.seed, *place]) for place in zip(given["slot"].tolist(), given["tick"].tolist(), strict=True)]
    return given.assign(lot=lots).sort_values("lot").head(most).sort_index()
