"""Whatever is done to a design, it loads and simulates, or is refused with a message."""

import random
import re
from pathlib import Path

import pytest

import marketsim

from support.launching import write

DESIGN = """defaults:
  - override /provider: mock
seeds: [1, 2]
market: {ticks: 60, warmup: 20, assets: 2, fees: {taker_bp: 1}, halts: {band: 0.1}, value: {volatility_bp: 15}}
population: {size: 20, activity: 1.0, types: {noise: {median_lots: 8, activity: 0.3}}}
cells:
  control: {}
  dose:
    llm: {share: 0.25, memory: 2, every: 10, hide: [depth], cohorts: {a: {share: 1, provider: mock}}}
    prompt: personas_mixed
    provider: {herd_bias: 0.01}
    shocks: [{kind: rumour, tick: 30, size: 0.1, duration: 10}]
    versus: control
hypotheses:
  h: {outcome: tracking_error, weights: {dose: 1, control: -1}, margin: 0.1}
"""
WORDS = [
    "", "null", "0", "-1", "1e999", ".nan", "99999999999999999999", "0,5", "5%", "yes", "[]", "{}", "[1, [2]]",
    "'x'", "${x}", "${seeds}", "???", "../..", "*a", "!!binary x", "\u201c1\u201d", "\u00a0", "1e-9",
    "2026-01-01", "control", "{a: b}", "llm", "provider", "cells", "factors", "defaults", "_target_",
    "baseline", "name", "a.b",
]  # fmt: skip


def mutated(draws):
    pieces = re.split(r"([\w.]+)", DESIGN)
    for _ in range(draws.choice([1, 1, 2])):
        at = draws.randrange(len(pieces))
        cut = draws.randrange(len(pieces[at]) + 1)
        pieces[at] = (
            draws.choice(WORDS) if at % 2 else pieces[at][:cut] + draws.choice(" \n\t:,-{]#") + pieces[at][cut + 1 :]
        )
    return "".join(pieces)


@pytest.mark.parametrize("seeds", [range(60), pytest.param(range(60, 1000), marks=pytest.mark.slow)])
def test_a_mutated_design_never_gives_a_traceback(seeds):
    loaded = 0
    for seed in seeds:
        text = mutated(random.Random(seed))
        write(Path.cwd(), "conf/design/mine.yaml", text)
        try:
            config = marketsim.load_config("+design=mine", config_dir="conf")
            for cell in config.cells:
                marketsim.simulate(config, 1, cell)
            loaded += 1
        except marketsim.InputError:
            continue
        except Exception as error:
            pytest.fail(f"seed {seed}: {error!r} from\n{text}")
    assert 0 < loaded < len(seeds) / 2
