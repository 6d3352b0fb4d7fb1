"""Builds a frozen library from a study's decisions, and measures how well it predicts seeds that it has not seen."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from marketsim.config.fields import FolderName
from marketsim.config.providers import MOCK_PREFIX, LibraryProvider, MockProvider, answer_settings
from marketsim.config.run import RunConfig, as_order_book
from marketsim.errors import InputError, nearest
from marketsim.hashing import digest
from marketsim.llm.features import Features
from marketsim.llm.library import CANCELLED_SHARE, COLUMNS, FIELDS, ORDERS, SOURCE, Library
from marketsim.store.files import read_parquet
from marketsim.store.libraries import library_path, save_library
from marketsim.store.runs import RunFolder
from marketsim.store.studies import Study

FOLDS = 5
_ASKED = {
    "every", "max_lots", "max_orders", "order_life", "hide", "history", "tape", "memory", "note_chars", "feed_posts",
    "forecast", "fields",
}  # fmt: skip


@dataclass(frozen=True)
class HeldOut:
    """Shares of held-out decisions whose action (buy, sell, cancel or hold) was named."""

    folds: int
    majority: float  # This guess is the commonest action among the neighbours.
    replayed: float  # This one is a neighbour's, drawn at random as provider=library does.
    commonest: float  # This one is always the commonest action of the other seeds.


@dataclass(frozen=True)
class Built:
    name: str
    path: Path
    model: str
    mock: bool
    cells: list[str]
    seeds: int
    decisions: int
    held_out: HeldOut | None  # With a single seed, none can be held out.


def build_library(study: Study, name: str | None = None, cells: Sequence[str] = (), model: str | None = None) -> Built:
    chosen, model = _choose(study, cells, model)
    decisions = _recorded(study, chosen, model)
    mock = bool((decisions[SOURCE] == MockProvider.model).any())
    name, workspace = _library_name(name or study.name, mock), study.folder.workspace
    path = library_path(workspace, name)
    if not path.exists():
        save_library(workspace, name, decisions)
    elif not read_parquet(path).reindex(columns=decisions.columns).equals(decisions):
        raise InputError(f"{path} holds other decisions, and runs may depend on it; choose another --name")
    return Built(name, path, model, mock, chosen, decisions["seed"].nunique(), len(decisions), held_out(decisions))


def held_out(decisions: pd.DataFrame) -> HeldOut | None:
    """Whole seeds are held out in turn: decisions of one seed share a value path, and would give each other away."""
    seeds, ranks = np.unique(decisions["seed"].to_numpy(), return_inverse=True)
    if (folds := min(len(seeds), FOLDS)) < 2:
        return None
    actions, kinds = pd.factorize(decisions["side"].where(decisions["action"] == "order", decisions["action"]), True)
    features, hits = decisions[list(Features._fields)].to_numpy(np.float64), np.zeros(3)
    for fold in range(folds):
        held = ranks % folds == fold
        known, true = actions[~held], actions[held]
        near = known[Library(decisions[~held]).neighbours(features[held])]
        majority = (near[:, :, None] == np.arange(len(kinds))).sum(axis=1).argmax(axis=1)
        guess = np.bincount(known).argmax()
        hits += [(majority == true).sum(), (near == true[:, None]).mean(axis=1).sum(), (true == guess).sum()]
    return HeldOut(folds, *(hits / len(decisions)).tolist())


def _choose(study: Study, named: Sequence[str], model: str | None) -> tuple[list[str], str]:
    """Doses and shocks are pooled. Models never are, and different ways of asking only if the cells are named."""
    for cell in named:
        if cell not in study.config.cells:
            raise InputError(
                f"--cell is {cell}, which is not a cell of {study.name}; {nearest(cell, study.config.cells)}"
            )
        if not _models(as_order_book(study.config.cells[cell].config)):
            raise InputError(f"--cell is {cell}, in which no model decides")
    configs = {
        name: as_order_book(cell.config) for name, cell in study.config.cells.items() if name in named or not named
    }
    models = sorted({name for config in configs.values() for name in _models(config)})
    if not models:
        raise InputError(f"no model decides in {study.name}; matched controls and libraries leave nothing to record")
    if model is None and len(models) > 1:
        raise InputError(f"{study.name} mixes the models {', '.join(models)}; choose one with --model")
    if (model := model or models[0]) not in models:
        raise InputError(f"--model is {model}, which decides in none of these cells; {nearest(model, models)}")
    ways: dict[str, list[str]] = {}
    for name, config in configs.items():
        if model in _models(config):
            ways.setdefault(_way_of_asking(config, model), []).append(name)
    if len(ways) > 1 and not named:
        groups = " | ".join(", ".join(names) for names in ways.values())
        raise InputError(f"{study.name} asks {model} in different ways ({groups}); choose with --cell, once for each")
    return [name for names in ways.values() for name in names], model


def _models(config: RunConfig) -> set[str]:
    return {str(provider.model) for provider in config.providers.values() if not isinstance(provider, LibraryProvider)}


def _way_of_asking(config: RunConfig, model: str) -> str:
    settings = {digest(answer_settings(provider)) for provider in config.providers.values() if provider.model == model}
    roles = sorted({digest(cohort.model_settings()) for cohort in config.cohorts.values() if cohort.model_settings()})
    return digest([config.prompt.version, config.llm.model_dump(include=_ASKED), sorted(settings), roles])


def _recorded(study: Study, cells: list[str], model: str) -> pd.DataFrame:
    configs = {cell: as_order_book(study.config.cells[cell].config) for cell in cells}
    frames = [_decisions(study, run, configs[run.cell]) for run in study.folder.runs() if run.cell in cells]
    if not frames:
        raise InputError(f"{study.name} has no finished run of {', '.join(cells)}")
    log = pd.concat(frames, ignore_index=True)
    log = log[log["valid"] & (log["model"] == model) & (log["provider"] != "library")]
    if log.empty:
        raise InputError(f"{model} made no valid decision in {', '.join(cells)}")
    log = log.assign(forecast_offset=log["forecast"] / log["mid"] - 1, source_model=model, **{SOURCE: log["provider"]})
    # Cells that are alike until a shock share their decisions before it, and each must count once.
    columns = [*COLUMNS, *(name for name in (ORDERS, CANCELLED_SHARE, FIELDS) if name in log)]
    log = log.drop_duplicates(["seed", "slot", "tick", "prompt_hash", *columns])
    return log[[*columns, "seed", SOURCE, "source_model"]].reset_index(drop=True)


def _decisions(study: Study, run: RunFolder, config: RunConfig) -> pd.DataFrame:
    """A run's decisions, with the further columns that its settings call for."""
    log, llm = study.frame(run, "decisions").assign(seed=run.seed), config.llm
    further: dict[str, Any] = {}
    if llm.manages_orders:
        further[CANCELLED_SHARE] = log["cancels"] / log["open_orders"]
    if llm.max_orders > 1:
        # The features are those of asset 0.
        orders = study.frame(run, "orders").query("status != 'left_out' and asset == 0")
        listed = defaultdict(list)
        for one in orders.to_dict("records"):
            offset = one["limit_price"] / one["mid"] - 1 if one["order_type"] == "limit" else None
            listed[one["tick"], one["slot"]].append((one["side"], one["quantity"], offset))
        keys = list(zip(log["tick"], log["slot"], strict=True))
        further[ORDERS] = [json.dumps(listed[key]) for key in keys]
        further["side"] = [" and ".join(sorted({side for side, _, _ in listed[key]})) or "none" for key in keys]
    if llm.fields:
        values = pd.DataFrame(
            {name: log[name] / log["mid"] - 1 if one.horizon else log[name] for name, one in llm.fields.items()}
        )
        further[FIELDS] = [json.dumps(row) for row in values.to_dict("records")]
    return log.drop(columns=list(llm.fields)).assign(**further)


def _library_name(name: str, mock: bool) -> str:
    """Tables show a library by its name, so that of a mock's decisions has to say so."""
    name = MOCK_PREFIX + name if mock and not name.startswith(MOCK_PREFIX) else name
    try:
        return str(TypeAdapter(FolderName).validate_python(name))
    except ValueError:
        raise InputError(f"--name is {name!r}; it names a file, so use up to 120 letters, digits and _") from None
