"""What `adjust` does to an interval, for scripted policies in a model's place. `python -m benchmarks.adjustment`.

The coefficients are fitted as a launch fits them. Studies are then resampled from a pool of other seeds, whose mean is
the truth: each draws its seeds, and for each seed its free seeds, with replacement.
"""

import functools
import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

import marketsim
from marketsim.analysis.inference.adjustment import seed_luck
from marketsim.analysis.inference.statistics import Floats, sign_flip_bounds
from marketsim.config.run_settings import RunSettings
from marketsim.config.study import StudyConfig
from marketsim.exchange.orders import BUY, SELL
from marketsim.experiments.planning.processes import mapped
from marketsim.experiments.planning.twin_fitting import Fitting
from marketsim.experiments.planning.twin_runs import TwinRuns, Variant, on_this_machine
from marketsim.kind import Outcomes, kind_of
from marketsim.kind.outcomes import outcomes_of
from marketsim.llm import rules
from marketsim.llm.decision import Decision
from marketsim.llm.request import OrderRequest
from marketsim.store import FrozenPlan
from marketsim.store.adjustment import Term
from marketsim.store.twins import TwinKey, TwinOutcomes
from marketsim.streams import Stream
from marketsim.traders.inventory import holds_back
from marketsim.traders.trend import Trend

HYPOTHESES = ("efficiency", "amplification", "efficiency_beyond_rule", "amplification_beyond_rule")
POOL_SEEDS, FIRST_POOL_SEED = 400, 70_001
STUDIES, PAIRS = 2000, 12


def value(request: OrderRequest, random: Stream, _: float) -> Decision:
    """The value rule, with draws of its own."""
    return rules.value_rule(request.features, request.limits, random)


def looser_value(request: OrderRequest, random: Stream, _: float) -> Decision:
    """Follows value too, but with other weights, sizes and threshold, and with a slip in each judgement."""
    seen = request.features[0]
    gap = (seen.private_gap + seen.public_gap + seen.news_gap) / 3 + 0.002 * random.normal()
    price = None if random.chance(0.5) else request.limits[0].mid * (1 + gap / 2)
    wish = rules.Wish(0, "buy" if gap > 0 else "sell", round(abs(gap) * 1500), price)
    return rules.renewing(request.limits, [wish] if abs(gap) > 0.004 else [])


def trend(request: OrderRequest, random: Stream, stretch: float) -> Decision:
    """Trades with the last 20 ticks' move, with the threshold, size and restraint of the market's trend followers."""
    move = request.features[0].past_return
    wish = rules.Wish(0, "buy" if move > 0 else "sell", Trend.order_lots, None)
    is_held_back = holds_back(BUY if move > 0 else SELL, stretch, Trend.max_stretch, random)
    return rules.renewing(request.limits, [wish] if abs(move) * 1e4 > Trend.threshold_bp and not is_held_back else [])


def unrestrained_trend(request: OrderRequest, random: Stream, _: float) -> Decision:
    """The same, however large its position has grown. Now and then that carries the price far from value."""
    return trend(request, random, 0.0)


def at_random(request: OrderRequest, random: Stream, _: float) -> Decision:
    """Buys, sells or holds, each as often, with a market order of up to 20 lots."""
    choice = random.below(3)
    wish = rules.Wish(0, "buy" if choice else "sell", 1 + random.below(20), None)
    return rules.renewing(request.limits, [wish] if choice < 2 else [])


def hold(request: OrderRequest, random: Stream, _: float) -> Decision:
    return rules.renewing(request.limits, [])


POLICIES = {one.__name__: one for one in (value, trend, at_random, looser_value, unrestrained_trend, hold)}
"""Each is given its stretch: 0 with the lots that it began with, 1 with twice as many, and -1 with none."""


class Pool(NamedTuple):
    """Of one hypothesis, with a row for each seed."""

    terms: list[Term]
    twins: list[Floats]  # For each term, with a column for each redraw.
    differences: dict[str, Floats]  # By policy.


def scripted_outcomes(policy: str, run: tuple[RunSettings, int]) -> Outcomes:
    settings, seed = run
    running, random = kind_of(settings).start(settings, seed), Stream(seed, f"scripted {policy}")

    endowments: dict[int, int] = {}

    def text(request: OrderRequest) -> str:
        slot, lots = request.draw.slot, request.limits[0].sellable_lots
        stretch = lots / endowments.setdefault(slot, max(lots, 1)) - 1
        return request.form.write(POLICIES[policy](request, random.at(slot, request.draw.tick), stretch))

    requests = running.advance()
    while requests:
        requests = running.advance([one.free_answer(text(one)) for one in requests if isinstance(one, OrderRequest)])
    return outcomes_of(running.finished.frames, settings)


def pools(config: StudyConfig, policies: Sequence[str], seeds: range) -> dict[str, Pool]:
    """For each of the design's hypotheses that a launch would adjust."""
    terms, twin_runs = Fitting(config, FrozenPlan.of(config)).fit(on_this_machine).terms, TwinRuns(config)
    tested = {name: config.hypotheses[name] for name in terms}
    redraws = {
        name: [
            twin_runs.redraws(Variant(one.cell, one.policy, tested[name].outcome), config.twins.redraws) for one in own
        ]
        for name, own in terms.items()
    }
    cells = {(cell, one.outcome) for one in tested.values() for cell in one.weights}
    variants = {variant for own in redraws.values() for draws in own for variant in draws}
    variants |= {Variant(cell, None, outcome) for cell, outcome in cells if not config.cells[cell].config.calls_model}
    free = twin_runs.measure([(variant, seed) for seed in seeds for variant in variants], on_this_machine)

    @functools.cache
    def scripted(cell: str, policy: str) -> list[Outcomes]:
        runs = [(config.cells[cell].config, seed) for seed in seeds]
        return list(mapped(functools.partial(scripted_outcomes, policy), runs))

    def column(variant: Variant) -> Floats:
        return np.array([free[variant, seed] for seed in seeds], np.float64)

    def of_cell(cell: str, outcome: str, policy: str) -> Floats:
        if not config.cells[cell].config.calls_model:
            return column(Variant(cell, None, outcome))
        return np.array([outcomes[outcome] for outcomes in scripted(cell, policy)], np.float64)

    return {
        name: Pool(
            terms[name],
            [np.column_stack([column(variant) for variant in draws]) for draws in redraws[name]],
            {
                policy: np.sum([weight * of_cell(cell, one.outcome, policy) for cell, weight in one.weights.items()], 0)
                for policy in policies
            },
        )
        for name, one in tested.items()
    }


def resampled_luck(pool: Pool, chosen: Sequence[int], free_seeds: int, random: np.random.Generator) -> Floats:
    """A free seed gets one redraw, picked at random so that its expectation is exactly the pool's mean."""
    twins, size = {}, len(pool.twins[0])
    for place, row in enumerate(chosen):
        rows, draws = random.integers(size, size=free_seeds), random.random(free_seeds)
        for term, values in zip(pool.terms, pool.twins, strict=True):
            elsewhere = values[rows, (draws * values.shape[1]).astype(int)].tolist()
            found = TwinOutcomes(on_seed=values[row].tolist(), on_free_seeds=elsewhere, release="")
            twins[TwinKey(term.cell, term.policy, "", place)] = found
    return seed_luck(pool.terms, "", range(len(chosen)), twins)


def measured(pool: Pool, config: StudyConfig, studies: int = STUDIES) -> pd.DataFrame:
    """By policy. Widths are means, over that of the unadjusted interval with `PAIRS` seeds."""
    random, size, rows = np.random.default_rng(0), len(pool.twins[0]), {}
    chosen = random.integers(size, size=(PAIRS, studies))
    luck = np.column_stack([resampled_luck(pool, one, config.twins.free_seeds, random) for one in chosen.T])
    tripled = random.integers(size, size=(3 * PAIRS, studies))
    for policy, differences in pool.differences.items():
        samples = differences[chosen], differences[chosen] - luck, differences[tripled]
        bounds, truth = [sign_flip_bounds(sample, config.alpha) for sample in samples], differences.mean()
        widths = [np.mean(high - low) for low, high in bounds]
        covered = [np.mean((low <= truth) & (truth <= high)) for low, high in bounds]
        rows[policy] = {
            "coverage": covered[1],
            "unadjusted_coverage": covered[0],
            "width": widths[1] / widths[0],
            "width_of_tripled_seeds": widths[2] / widths[0],
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def design(hypotheses: Sequence[str], *overrides: str) -> StudyConfig:
    config = marketsim.load_config("+design=confirmatory_openai", "provider=mock", "adjust=true", *overrides)
    return config.model_copy(update={"hypotheses": {name: config.hypotheses[name] for name in hypotheses}})


def main() -> None:
    config = design(HYPOTHESES, *sys.argv[1:])
    found = pools(config, list(POLICIES), range(FIRST_POOL_SEED, FIRST_POOL_SEED + POOL_SEEDS))
    print(f"{STUDIES:,} studies of {PAIRS} seeds, resampled from {POOL_SEEDS} seeds of confirmatory_openai.")
    for name in HYPOTHESES:
        print(f"\n{name}, on {config.hypotheses[name].outcome}")
        print(measured(found[name], config).round(3).to_string() if name in found else "It would not be adjusted.")


if __name__ == "__main__":
    main()
