"""What a run records about how it came to be."""

import contextlib
import functools
import json
import math
import platform
import shutil
import subprocess
import uuid
from datetime import UTC, datetime
from importlib import metadata
from pathlib import PurePath
from typing import Any

import numpy as np

from marketsim.compiled import COMPILED, PACKAGE
from marketsim.config.providers import CalledProvider, EmbeddedProvider, PricedProvider, provider_names
from marketsim.config.run import RunConfig
from marketsim.outcomes import Outcomes, outcomes_version
from marketsim.simulation.tables import Frames
from marketsim.store.runs import FORMAT_VERSION

REJECTED_SHARE = 0.9
_PACKAGES = (
    "marketsim",
    "numpy",
    "pandas",
    "pyarrow",
    "pydantic",
    "jinja2",
    "ray",
    "openai",
    "anthropic",
    "genai-prices",
)
_EMBEDDED_PACKAGES = ("torch", "transformers", "llguidance")
_STREAMS = (
    "value", "jumps", "dividends", "news", "signals", "types", "slots", "replacement", "personas", "waking", "choices",
    "arrival", "withdrawal", "matched control", "mock", "herd", "library", "cohorts", "feed", "shocks",
    "opening",
)  # fmt: skip


def treatment_labels(config: RunConfig) -> dict[str, Any]:
    """The settings by which runs are most often told apart; None where one does not apply."""
    model, shock, providers = config.calls_model, config.first_shock, config.providers.values()
    schemas = {"per_request" if one.constrained else "fixed" for one in providers if isinstance(one, CalledProvider)}
    return {
        "llm_share": config.llm.share,
        "llm_policy": config.llm.policy if config.replaced_count else None,
        "llm_memory": config.llm.memory if model else None,
        "provider": "+".join(provider_names(providers)) or None,
        "model": "+".join(sorted({str(provider.model) for provider in providers})) or None,
        "llm_schema": "+".join(sorted(schemas)) or None,
        "prompt": config.prompt.name if model else None,
        "prompt_version": config.prompt.version if model else None,
        "mechanism": config.market.mechanism,
        "shock": shock.kind if shock else None,
        "shock_size": shock.size if shock else None,
    }


def build_manifest(config: RunConfig, seed: int, frames: Frames, outcomes: Outcomes, **facts: Any) -> dict[str, Any]:
    providers, model, file = config.providers.values(), config.calls_model, config.market.value.file
    replaced = frames.agents["replaced_type"].notna().to_numpy()
    return {
        "format_version": FORMAT_VERSION,
        "run_id": uuid.uuid4().hex,
        "finished_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "seed": seed,
        **facts,
        "config_hash": config.hash,
        "outcomes_version": outcomes_version(config),
        **provenance(embedded=any(isinstance(one, EmbeddedProvider) for one in providers)),
        "compiled": COMPILED,
        "streams": _STREAMS,
        "labels": treatment_labels(config),
        "realised_share": {
            "traders": float(replaced.mean()),
            "orders": _share(frames.agents["orders"].to_numpy(), replaced),
            "volume": _share(frames.agents["volume"].to_numpy(), replaced),
        },
        "providers": provider_names(providers),
        "prompt_version": config.prompt.version if model else None,
        "price_assumptions": {
            str(provider.model): provider.prices.model_dump()
            for provider in providers
            if isinstance(provider, PricedProvider) and provider.prices.input is not None
        },
        "model_revisions": {str(one.model): one.revision for one in providers if isinstance(one, EmbeddedProvider)},
        "llm_usage": _usage_by_model(frames) if model else {},
        "llm_valid_rate": outcomes["llm_valid_rate"],
        "snapshots": _snapshots(frames) if model else {},
        "value_file": {"name": PurePath(file.path).name, "sha256": file.sha256} if file else None,
        "shocks": [shock.model_dump() for shock in config.shocks],
        "counts": {name: outcomes[name] for name in ("orders", "trades", "halts", "bankruptcies")},
        "rejected_types": (rejected := _rejected_types(frames)),
        "flags": [name for name in ("no_trades", "lost_value") if outcomes[name]] + (["rejected"] if rejected else []),
        "final_conservation_ok": True,  # A simulation that fails the check raises, and leaves no run.
    }


@functools.cache
def provenance(embedded: bool = False) -> dict[str, Any]:
    packages = {"python": platform.python_version(), **{name: metadata.version(name) for name in _PACKAGES}}
    for name in _EMBEDDED_PACKAGES if embedded else ():
        with contextlib.suppress(metadata.PackageNotFoundError):  # A replay from the cache does without them.
            packages[name] = metadata.version(name)
    return {"git_revision": _git_revision(), "packages": packages}


def is_of_this_release(manifest: dict[str, Any]) -> bool:
    return bool(manifest["packages"]["marketsim"] == metadata.version("marketsim"))


def version_that_made(manifest: dict[str, Any]) -> str:
    commit = f" at commit {manifest['git_revision']}" if manifest["git_revision"] else ""
    return (
        f"the version that made it: marketsim {manifest['packages']['marketsim']}{commit}, with the code fingerprint "
        f"{manifest['code_fingerprint']} (an export of the study holds its source)"
    )


def _git_revision() -> str | None:
    """Of the checkout that is running, or of the commit that pip installed; a wheel has none."""
    if (PACKAGE.parent / ".git").exists() and shutil.which("git"):
        command = ["git", "-C", str(PACKAGE.parent), "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip() or None
    source = json.loads(metadata.distribution("marketsim").read_text("direct_url.json") or "{}")
    revision: str | None = source.get("vcs_info", {}).get("commit_id")
    return revision


def _share(amounts: Any, replaced: Any) -> float | None:
    return float(amounts[replaced].sum() / amounts.sum()) if amounts.any() else None


def _rejected_types(frames: Frames) -> dict[str, str]:
    """The types, or policies, that hardly took part because the exchange rejected their orders; with the reason."""
    agents = frames.agents
    (policy, names), rejected = agents["policy"].array.factorize(), agents["rejected_orders"].to_numpy()
    shares = np.bincount(policy, rejected) / np.maximum(np.bincount(policy, agents["orders"].to_numpy()), 1)
    return {
        str(name): str(agents["last_rejection"][policy == code].mode()[0])
        for code, name in enumerate(names)
        if shares[code] >= REJECTED_SHARE
    }


def _snapshots(frames: Frames) -> dict[str, list[str]]:
    """The names that answers came back under, for each model that was asked for."""
    return {str(model): sorted(set(names)) for model, names in frames.decisions.groupby("model")["returned_model"]}


def _usage_by_model(frames: Frames) -> dict[str, Any]:
    return {
        str(model): {
            "calls": len(rows),
            "cached_hits": int(rows["cached_hit"].sum()),
            **{column: int(rows[column].sum()) for column in rows.columns if column.endswith("_tokens")},
            **{column: math.fsum(rows[column]) for column in ("cost_usd", "billed_usd")},
        }
        for model, rows in frames.decisions.groupby("model")
    }
