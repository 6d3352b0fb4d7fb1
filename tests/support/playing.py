"""Whole runs of the order-book market, answered by a script and without a gateway."""

import json
from types import SimpleNamespace

import yaml

from marketsim.config.contradictions import contradictions
from marketsim.config.run import RunConfig
from marketsim.config.trees import merged
from marketsim.kind import kind_of
from marketsim.kind.outcomes import outcomes_of

from support.orders import rendered


def changed(config, *settings):
    """Composing is most of a small run's time, so `KEY=VALUE` settings are laid over a run's that exist."""
    tree = config.model_dump(mode="json")
    for key, _, value in (setting.partition("=") for setting in settings):
        tree = merged(tree, {key: yaml.safe_load(value)})
    for cohort in (tree["llm"]["cohorts"] or {}).values():
        cohort.setdefault("provider", tree["provider"])
    config = RunConfig.model_validate(tree)
    assert list(contradictions(config)) == []
    return config


def play(config, script=None, seed=1):
    """`script` turns a request into an answer's fields; without one the mock answers. The event log is audited."""
    running, asked = kind_of(config).start(config, seed), {}
    requests = running.advance()
    while requests:
        asked |= {(one.draw.tick, one.draw.slot): rendered(one) for one in requests}
        texts = [written(script(one)) if script else one.mock_text(one.provider) for one in requests]
        requests = running.advance([one.free_answer(text) for one, text in zip(requests, texts, strict=True)])
    done = running.finished
    assert done.audit() is None
    outcomes = outcomes_of(done.frames, config)
    assert set(outcomes) <= set(kind_of(config).outcome_names(config))
    return SimpleNamespace(**done.frames, outcomes=outcomes, asked=asked, events=done.event_log())


def written(fields):
    form = {} if fields and "action" in fields else {"cancel": [], "orders": []}
    return json.dumps({"rationale": "So.", "confidence": 1, **form, **(fields or {})})


def order(side, quantity, price=None, **more):
    kind = "market" if price is None else "limit"
    return {"side": side, "order_type": kind, "quantity": quantity, "limit_price": price, **more}


def by_turn(answers):
    """A script from answers by tick and slot. Every other turn passes."""
    return lambda request: answers.get((request.draw.tick, request.draw.slot))


def section(request, heading):
    """The entries of a list in the snapshot."""
    lines = request.user.partition(heading)[2].partition("\n\n")[0].splitlines()
    return [line.removeprefix("- ") for line in lines if line.startswith("- ")]
