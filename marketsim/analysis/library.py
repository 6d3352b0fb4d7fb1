"""Builds a frozen library from a study's decisions, and measures how well it predicts seeds that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from marketsim.config.fields import FolderName
from marketsim.config.providers import MOCK_PREFIX, LibraryProvider, MockProvider, answer_settings
from marketsim.config.run import RunConfig, as_order_book
from marketsim.errors import InputError, nearest
from marketsim.hashing import digest
from marketsim.llm.features import Features
from marketsim.llm.library import COLUMNS, SOURCE, Library
from marketsim.store.files import read_parquet
from marketsim.store.libraries import library_path, save_library
from marketsim.store.studies import Study

FOLDS = 5
_ASKED = {"every", "max_lots", "hide", "history", "memory", "note_chars", "feed_posts", "forecast"}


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
    return digest([config.prompt.version, config.llm.model_dump(include=_ASKED), sorted(settings)])


def _recorded(study: Study, cells: list[str], model: str) -> pd.DataFrame:
    frames = [run.frame("decisions").assign(seed=run.seed) for run in study.folder.runs() if run.cell in cells]
    if not frames:
        raise InputError(f"{study.name} has no finished run of {', '.join(cells)}")
    log = pd.concat(frames, ignore_index=True)
    log = log[log["valid"] & (log["model"] == model) & (log["provider"] != "library")]
    if log.empty:
        raise InputError(f"{model} made no valid decision in {', '.join(cells)}")
    log = log.assign(forecast_offset=log["forecast"] / log["mid"] - 1, source_model=model, **{SOURCE: log["provider"]})
    # Cells that are alike until a shock share their decisions before it, and each must count once.
    log = log.drop_duplicates(["seed", "slot", "tick", "prompt_hash", *COLUMNS])
    return log[[*COLUMNS, "seed", SOURCE, "source_model"]].reset_index(drop=True)


def _library_name(name: str, mock: bool) -> str:
    """Tables show a library by its name, so that of a mock's decisions has to say so."""
    name = MOCK_PREFIX + name if mock and not name.startswith(MOCK_PREFIX) else name
    try:
        return str(TypeAdapter(FolderName).validate_python(name))
    except ValueError:
        raise InputError(f"--name is {name!r}; it names a file, so use up to 120 letters, digits and _") from None
