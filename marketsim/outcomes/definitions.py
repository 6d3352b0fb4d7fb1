"""Digests of the built-in outcomes' definitions, for a frozen plan to hold."""

import functools
from pathlib import Path

from marketsim.definition_digests import logic_digest
from marketsim.outcomes import decisions, efficiency, forecasts, fragility, liquidity, returns, shock

_FILES = {
    name: Path(str(module.__file__)).name
    for module in (decisions, efficiency, forecasts, fragility, liquidity, returns, shock)
    for name in module.NAMES
}
_SHARED_FILES = ("run.py", "schedule.py", "series.py")


def built_in_definition(outcome: str) -> str:
    if outcome.startswith("cohort_"):
        return _digest_of("cohorts.py", "decisions.py", "wealth.py")
    return _digest_of(_FILES.get(outcome, "wealth.py"))


@functools.cache
def _digest_of(*files: str) -> str:
    paths = [Path(__file__).with_name(name) for name in (*files, *_SHARED_FILES)]
    return logic_digest(paths, entry=(Path(__file__).with_name("run.py"), "run_outcomes"))
