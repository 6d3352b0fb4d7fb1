"""A frozen library: recorded decisions, replayed for observations that are like theirs."""

import json
import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from marketsim.config.providers import MockProvider
from marketsim.errors import InputError
from marketsim.llm.decision import Decision, FieldValue
from marketsim.llm.features import Features
from marketsim.llm.order_feasibility import Limits, resting_ids
from marketsim.llm.own_fields import OwnField
from marketsim.llm.request import OrderRequest
from marketsim.llm.rules import Wish, fitted
from marketsim.messages import Answer
from marketsim.streams import Stream

NEIGHBOURS = 10
COLUMNS = (*Features._fields, "action", "side", "quantity", "limit_offset", "confidence", "forecast_offset")
SOURCE = "source_provider"
"""A further column: who made each decision."""

# A library has each of these columns only if its study had the feature.
ORDERS = "orders"  # A JSON list with the side, the lots and the limit's offset from the midpoint of each order.
CANCELLED_SHARE = "cancelled_share"  # Of the orders that were open.
FIELDS = "fields"  # A JSON object of the values of `llm.fields`, with a forecast as its offset from the midpoint.


class Library:
    """Distances are Euclidean, with each feature in units of its standard deviation in the library."""

    def __init__(self, decisions: pd.DataFrame) -> None:
        from scipy.spatial import KDTree

        features = decisions[list(Features._fields)].to_numpy(np.float64)
        spread = features.std(axis=0)
        self._scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-12)
        self._tree = KDTree(features * self._scale)
        self._columns: dict[str, Any] = {str(name): column.to_numpy() for name, column in decisions.items()}
        self._mock = bool((decisions[SOURCE] == MockProvider.model).any())
        self._neighbours = list(range(1, min(NEIGHBOURS, len(decisions)) + 1))

    def neighbours(self, features: NDArray[np.float64]) -> NDArray[np.intp]:
        """For each row of features, the positions of the nearest recorded decisions."""
        return np.asarray(self._tree.query(features * self._scale, self._neighbours)[1], np.intp)

    def answer(self, request: OrderRequest) -> Answer:
        """One neighbour's decision, drawn from the seed, and cut down to what this trader can do."""
        seed, slot, tick, replicate = request.draw
        random = Stream(seed, f"library {replicate}").at(slot, tick)
        # A list was recorded for one asset, so each asset gets a neighbour of its own.
        count, limits = len(request.features), request.limits
        assets = range(count) if limits[0].max_orders > 1 else [random.below(count)]
        nearest = self.neighbours(np.array([request.features[asset] for asset in assets]))
        positions = [row[random.below(len(row))] for row in nearest]
        drawn = [{name: column[position] for name, column in self._columns.items()} for position in positions]
        wishes = [
            wish for asset, one in zip(assets, drawn, strict=True) for wish in _wishes(one, asset, limits[asset].mid)
        ]
        position, recorded, mid = positions[0], drawn[0], limits[assets[0]].mid
        answer = replace(
            _decision(recorded, wishes, limits, random),
            confidence=_number(recorded["confidence"], 0.0),
            rationale=f"{'mock ' if self._mock else ''}library decision {position}",
            forecast=mid * (1 + _number(recorded["forecast_offset"], 0.0)),
            fields={own.name: _field(recorded, own, mid) for own in request.form.fields},
        )
        return request.written_answer(answer, MockProvider.model if self._mock else str(request.provider.model))


def _number(recorded: float, if_missing: float) -> float:
    return if_missing if math.isnan(recorded) else float(recorded)


def _wishes(recorded: dict[str, Any], asset: int, mid: float) -> list[Wish]:
    if isinstance(recorded.get(ORDERS), str):
        orders = json.loads(recorded[ORDERS])
    else:
        offset = None if math.isnan(recorded["limit_offset"]) else recorded["limit_offset"]
        orders = [(recorded["side"], recorded["quantity"], offset)] if recorded["action"] == "order" else []
    return [Wish(asset, side, int(lots), None if gap is None else float(mid * (1 + gap))) for side, lots, gap in orders]


def _decision(recorded: dict[str, Any], wishes: list[Wish], limits: tuple[Limits, ...], random: Stream) -> Decision:
    """It cancels the same share of the open orders, oldest first, or all if the recorded trader had none."""
    while len(wishes) > limits[0].max_orders:
        del wishes[random.below(len(wishes))]
    resting = resting_ids(limits)
    share = _number(recorded.get(CANCELLED_SHARE, 1.0), 1.0)
    decision = fitted(limits, wishes, resting[: round(share * len(resting))])
    cancels_all = recorded["action"] == "cancel" and limits[0].max_orders == 1
    return replace(decision, cancel_all=True) if cancels_all else decision


def _field(recorded: dict[str, Any], own: OwnField, mid: float) -> FieldValue:
    given = json.loads(recorded[FIELDS]) if isinstance(recorded.get(FIELDS), str) else {}
    if own.name not in given:
        raise InputError(f"llm.fields.{own.name} is not in the library; build one from a study that has this field")
    value: FieldValue = mid * (1 + given[own.name]) if own.horizon else given[own.name]
    return value
