"""The outcomes of an order-book market, computed from a run's frames. docs/outcomes.md defines each."""

from marketsim.outcomes.run import outcome_names, run_outcomes
from marketsim.outcomes.series import Outcomes

__all__ = ["Outcomes", "outcome_names", "run_outcomes"]
