"""A real model, through a server of your own. docs/providers.md says how to start one."""

import os

import pytest

from support.launching import marketsim, study

pytestmark = pytest.mark.local_model


def test_a_real_model_makes_decisions_that_replay(tmp_path):
    url, model = (os.environ.get(f"MARKETSIM_LOCAL_{name}") for name in ("URL", "MODEL"))
    if not (url and model):
        pytest.skip("set MARKETSIM_LOCAL_URL and MARKETSIM_LOCAL_MODEL")
    settings = [f"provider.base_url={url}", f"provider.model='{model}'", "name=real"]
    print(marketsim(tmp_path, "run", "+design=pilot_local", *settings))

    decisions = study(tmp_path, "real").run("dose_003", 1001).decisions
    print(decisions[["valid", "reason", "action", "input_tokens", "output_tokens", "latency_s"]])
    assert len(decisions) == 12
    assert (set(decisions["returned_model"]), decisions["billed_usd"].sum()) == ({model}, 0)
    assert (decisions["output_tokens"] > 0).all()
    assert decisions["valid"].all()
    assert "all 3 runs match" in marketsim(tmp_path, "verify", "real")
