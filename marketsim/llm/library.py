"""A frozen library: recorded decisions, replayed for observations that are like theirs."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from marketsim.config.providers import MockProvider
from marketsim.llm.decision import HOLD
from marketsim.llm.features import Features
from marketsim.llm.request import OrderRequest
from marketsim.llm.rules import sized_order
from marketsim.messages import Answer
from marketsim.streams import Stream

NEIGHBOURS = 10
COLUMNS = (*Features._fields, "action", "side", "quantity", "limit_offset", "confidence", "forecast_offset")
SOURCE = "source_provider"
"""A further column: who made each decision."""


class Library:
    """Distances are Euclidean, with each feature in units of its standard deviation in the library."""

    def __init__(self, decisions: pd.DataFrame) -> None:
        from scipy.spatial import KDTree

        features = decisions[list(Features._fields)].to_numpy(np.float64)
        spread = features.std(axis=0)
        self._scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-12)
        self._tree = KDTree(features * self._scale)
        self._columns: dict[str, Any] = {name: decisions[name].to_numpy() for name in COLUMNS}
        self._mock = bool((decisions[SOURCE] == MockProvider.model).any())
        self._neighbours = list(range(1, min(NEIGHBOURS, len(decisions)) + 1))

    def neighbours(self, features: NDArray[np.float64]) -> NDArray[np.intp]:
        """For each row of features, the positions of the nearest recorded decisions."""
        return np.asarray(self._tree.query(features * self._scale, self._neighbours)[1], np.intp)

    def answer(self, request: OrderRequest) -> Answer:
        """One neighbour's decision, drawn from the seed, and cut down to what this trader can do."""
        seed, slot, tick, replicate = request.draw
        random = Stream(seed, f"library {replicate}").at(slot, tick)
        asset = random.below(len(request.features))
        (nearest,) = self.neighbours(np.array([request.features[asset]]))
        position = nearest[random.below(len(nearest))]
        recorded = {name: column[position] for name, column in self._columns.items()}
        mid = request.limits[asset].mid
        decision = HOLD.model_copy(update={"action": recorded["action"]})
        if recorded["action"] == "order":
            price = None if np.isnan(recorded["limit_offset"]) else float(mid * (1 + recorded["limit_offset"]))
            decision = sized_order(request.limits, asset, recorded["side"], int(recorded["quantity"]), price)
        words = {
            "confidence": float(np.nan_to_num(recorded["confidence"])),
            "rationale": f"{'mock ' if self._mock else ''}library decision {position}",
            "forecast": float(mid * (1 + np.nan_to_num(recorded["forecast_offset"]))),
        }
        answer = request.free_answer(request.form.write(decision.model_copy(update=words)))
        return replace(answer, model=MockProvider.model) if self._mock else answer
