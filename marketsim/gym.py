"""A Gymnasium environment in which one slot is the learner. It needs the extra `gym`."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marketsim.config.contradictions import contradictions
from marketsim.config.market import CASH_PER_STEP
from marketsim.config.run import RunConfig, as_order_book
from marketsim.config.study import StudyConfig
from marketsim.errors import InputError
from marketsim.experiments.launch.in_process import gateway_here
from marketsim.llm.decision import Decision
from marketsim.llm.features import Features
from marketsim.llm.request import OrderRequest
from marketsim.llm.rules import Wish, renewing
from marketsim.messages import Answer
from marketsim.simulation.run import Simulation
from marketsim.store.workspace import Workspace
from marketsim.user_folders import use_folders

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("marketsim.gym needs Gymnasium: pip install 'marketsim[gym]'") from error

Vector = NDArray[np.float32]
FEATURE_BOUND = 100.0


class MarketEnv(gymnasium.Env[Vector, Vector]):
    """The learner decides in a replaced slot, at the cadence and within the limits of an LLM trader.

    An observation is each asset's `Features`, then the share of the run that is left. An action is, for each asset, a
    signed size as a share of `llm.max_lots`, and a limit as a share of `price_range` from the midpoint towards the
    other side; the largest is sent. The reward is the change in wealth, as a share of the initial wealth.
    """

    def __init__(self, config: StudyConfig, cell: str | None = None, price_range: float = 0.02) -> None:
        if not 0 < price_range < 1:
            raise InputError(f"price_range is {price_range}; it is a fraction of the midpoint, above 0 and below 1")
        self._run = _with_learner(config, cell)
        self._gateway = config.gateway
        self._search_path = config.search_path
        self._price_range = price_range
        self._held = ExitStack()
        self._ask: Callable[[list[OrderRequest]], list[Answer]] | None = None
        self._round: list[OrderRequest] = []
        assets = self._run.market.assets
        features = assets * len(Features._fields) + 1
        self.observation_space = gymnasium.spaces.Box(-FEATURE_BOUND, FEATURE_BOUND, (features,), np.float32)
        self.action_space = gymnasium.spaces.Box(-1.0, 1.0, (2 * assets,), np.float32)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Vector, dict[str, Any]]:
        """A seed gives the market of the run with that seed."""
        super().reset(seed=seed)
        if seed is not None and seed >= 2**63:
            raise InputError(f"seed is {seed}; it must be from 0 to 2**63 - 1")
        use_folders(self._search_path)
        self._simulation = Simulation(self._run, int(self.np_random.integers(2**63)) if seed is None else seed)
        self._slot = min(slot for slot, role in self._simulation.replaced.items() if role.batch == 0)
        self._initial_wealth = self._wealth()
        self._advance(None)
        self._last_wealth = self._wealth()
        return self._observation(), self._info()

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        if not self._round:
            raise gymnasium.error.ResetNeeded("no run is under way; call reset")
        own = Answer(self._request.form.write(self._decision(action)), "complete", "learner")
        others = iter(self._answers([request for request in self._round if request is not self._request]))
        self._advance([own if request is self._request else next(others) for request in self._round])
        before, self._last_wealth = self._last_wealth, self._wealth()
        reward = (self._last_wealth - before) / self._initial_wealth
        return self._observation(), reward, not self._round, False, self._info()

    def close(self) -> None:
        self._ask = None
        self._held.close()

    def _advance(self, answers: list[Answer] | None) -> None:
        """To the learner's next decision, or to the end of the run."""
        self._round = self._simulation.advance(answers)
        while self._round:
            for request in self._round:
                if request.draw.slot == self._slot:
                    self._request = request
                    return
            self._round = self._simulation.advance(self._answers(self._round))

    def _answers(self, requests: list[OrderRequest]) -> list[Answer]:
        """For the other LLM traders, through the same cache and ceiling as a launch."""
        if not requests:
            return []
        use_folders(self._search_path)
        if self._ask is None:
            gateway = gateway_here(self._run.providers.values(), self._gateway, Workspace.find())
            self._ask = self._held.enter_context(gateway)
        return self._ask(requests)

    def _decision(self, action: Vector) -> Decision:
        numbers = np.asarray(action, np.float64)
        if numbers.shape != self.action_space.shape or not np.isfinite(numbers).all():
            raise InputError(f"the action is {action!r}; it must be {self.action_space.shape} finite numbers")
        pairs, limits = numbers.clip(-1, 1).reshape(-1, 2), self._request.limits
        asset = int(np.abs(pairs[:, 0]).argmax())
        size, reach = pairs[asset].tolist()
        price = limits[asset].mid * (1 + np.sign(size) * reach * self._price_range)
        lots = round(abs(size) * limits[asset].max_lots)
        decision = renewing(limits, [Wish(asset, "buy" if size > 0 else "sell", lots, float(price))])
        return replace(decision, forecast=limits[asset].mid)  # In case `llm.forecast` asks for one.

    def _observation(self) -> Vector:
        """After the last decision it repeats that one's features, with no time left."""
        left = 1 - self._request.draw.tick / self._run.market.ticks if self._round else 0.0
        return np.append(np.ravel(self._request.features), left).clip(-FEATURE_BOUND, FEATURE_BOUND).astype(np.float32)

    def _info(self) -> dict[str, Any]:
        ledger = self._simulation.exchange.ledger
        lots = ledger.accounts[self._slot].lots
        return {"slot": self._slot, "tick": ledger.log.tick, "wealth": self._last_wealth, "lots": lots}

    def _wealth(self) -> float:
        ledger = self._simulation.exchange.ledger
        return ledger.equity(ledger.accounts[self._slot]) * self._run.market.price_step / CASH_PER_STEP


def _with_learner(config: StudyConfig, cell: str | None) -> RunConfig:
    """The learner takes one of the LLM traders' slots; a market without any gets one replaced slot."""
    run = as_order_book(config.run_config(cell)[1])
    if run.llm.policy != "llm":
        raise InputError(f"llm.policy is {run.llm.policy}; the learner takes an LLM trader's slot, so it must be llm")
    if any(cap is not None for cap in (run.llm.decision_cap, run.llm.token_cap, run.llm.usd_cap)):
        raise InputError("llm.decision_cap, llm.token_cap and llm.usd_cap would halt the learner too; set them to null")
    if run.llm.fields or run.market.repeats > 1:
        raise InputError("the learner answers no llm.fields and trades in one market; unset those and market.repeats")
    if not run.replaced_count:
        alone = run.llm.model_copy(update={"share": 1 / run.population.size, "cohorts": {}})
        run = run.model_copy(update={"llm": alone})
        if problem := next(contradictions(run), None):
            raise InputError(problem)
    return run
