"""Settings at the ends of their ranges give finite or null outcomes, or are refused before anything runs."""

import math

import pytest

import marketsim
from marketsim.traders.loading import parameter_schema, trader_class

from support.market import config_with

pytestmark = pytest.mark.filterwarnings("ignore:The exchange rejected")


@pytest.mark.parametrize(
    ("overrides", "key"),
    [
        (("market.value.volatility_bp=5000", "market.ticks=8000"), "market.value.volatility_bp"),
        (("market.value.jump_bp=5000", "market.value.jump_probability=1"), "market.value.volatility_bp"),
        (("population.endowments=[{cash: 1e-300, lots: 0}]",), "population.endowments.0"),
        (("population.types.noise.lots_log_sd=500",), "population.types.noise.lots_log_sd"),
        (("population.types.fundamentalist.lots_per_percent=1e308",), "lots_per_percent"),
        (("market.opening_price=0.001",), "market.opening_price"),
        (("baseline=ssw", "population.types.trend.opening_loan=1"), "population.types.trend.opening_loan"),
    ],
)
def test_what_could_only_overflow_is_refused_by_its_key(overrides, key):
    with pytest.raises(marketsim.InputError, match=key):
        marketsim.load_config(*overrides)


def assert_finite_or_null(config):
    outcomes = marketsim.simulate(config, 1).outcomes
    assert [name for name, value in outcomes.items() if value is not None and not math.isfinite(value)] == []


@pytest.mark.parametrize(
    "override",
    [
        "market.value.volatility_bp=1500",
        "population.endowments=[{cash: 1e-300, lots: 1}]",
        "population.endowments=[{cash: 0.01, lots: 0}]",
        "population.types.noise.lots_log_sd=5",
        "market.opening_price=0.01",
    ],
)
def test_what_is_just_allowed_has_finite_or_null_outcomes(override):
    assert_finite_or_null(marketsim.load_config(override))


@pytest.mark.parametrize("baseline", ["default", "ssw"])
def test_every_parameter_of_a_shipped_trader_can_be_as_small_or_large_as_it_may(baseline):
    shares = ["population.types.trend.share=0.5", "population.types.fundamentalist.share=0.5"] * (baseline == "ssw")
    config = config_with(f"baseline={baseline}", "market.ticks=120", *shares)
    cell = config.cells["default"]
    for name, kind in cell.config.population.types.items():
        for parameter, schema in parameter_schema(trader_class(kind.target)).model_json_schema()["properties"].items():
            smallest = schema.get("minimum", schema.get("ge", 1e-300))
            for value in (smallest, schema.get("maximum", schema.get("le", 1e308))):
                types = cell.config.population.types | {name: kind.model_copy(update={parameter: value})}
                population = cell.config.population.model_copy(update={"types": types})
                changed = cell.model_copy(update={"config": cell.config.model_copy(update={"population": population})})
                assert_finite_or_null(config.model_copy(update={"cells": {"default": changed}}))
