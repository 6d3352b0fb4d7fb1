"""Gives a run that has ended its outcomes and its manifest."""

import uuid
from datetime import UTC, datetime
from typing import Any, NamedTuple

import pandas as pd

from marketsim.compiled import COMPILED
from marketsim.config.providers import EmbeddedProvider, PricedProvider, provider_names
from marketsim.experiments.launch.answer_facts import about_answers
from marketsim.experiments.planning.identity import outcomes_version, own_code_digest
from marketsim.kind import Outcomes, RunInProgress, kind_of
from marketsim.kind.outcomes import outcomes_of
from marketsim.release import release_digest
from marketsim.store import Manifest
from marketsim.store.manifest import FORMAT_VERSION
from marketsim.store.provenance import git_revision, package_versions


class Measured(NamedTuple):
    frames: dict[str, pd.DataFrame]
    outcomes: Outcomes
    manifest: Manifest


def measured(run: RunInProgress, *, with_events: bool, **place: Any) -> Measured:
    """`place` has the manifest's keys that say where the run belongs, such as `cell`."""
    finished, settings = run.finished, run.settings
    frames, outcomes = dict(finished.frames), outcomes_of(finished.frames, settings)
    if with_events and finished.event_log:
        frames["events"] = finished.event_log()
    providers, labels = settings.providers.values(), kind_of(settings).labels(settings)
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        run_id=uuid.uuid4().hex,
        finished_at=datetime.now(UTC).isoformat(timespec="seconds"),
        kind=settings.kind,
        seed=run.seed,
        **place,
        release=release_digest(),
        own_code=own_code_digest(settings),
        config_hash=settings.hash,
        outcomes_version=outcomes_version(settings),
        git_revision=git_revision(),
        packages=package_versions(embedded=any(isinstance(one, EmbeddedProvider) for one in providers)),
        compiled=COMPILED,
        labels=labels,
        providers=provider_names(providers),
        prompt_version=labels.get("prompt_version"),
        price_assumptions={
            str(one.model): one.prices
            for one in providers
            if isinstance(one, PricedProvider) and one.prices.input is not None
        },
        model_revisions={str(one.model): one.revision for one in providers if isinstance(one, EmbeddedProvider)},
        **about_answers(frames.get("decisions") if settings.calls_model else None),
        **(finished.facts(outcomes) if finished.facts else {}),
    )
    return Measured(frames, outcomes, manifest)
