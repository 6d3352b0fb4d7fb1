"""Outcomes, computed from a run's frames. docs/outcomes.md defines each."""

from marketsim.messages import BOOKKEEPING_OUTCOMES
from marketsim.outcomes.run import outcome_names, outcomes_version, run_outcomes
from marketsim.outcomes.series import Outcomes

__all__ = ["BOOKKEEPING_OUTCOMES", "Outcomes", "outcome_names", "outcomes_version", "run_outcomes"]
