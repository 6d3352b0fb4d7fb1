"""Everything that is saved in `results/`, apart from the cache and the ledger."""

from marketsim.store.frozen_plan import FrozenPlan
from marketsim.store.manifest import Manifest
from marketsim.store.runs import RunFolder
from marketsim.store.saved_design import SavedDesign
from marketsim.store.studies import Study, study_names
from marketsim.store.study_folder import StudyFolder
from marketsim.store.workspace import Workspace

__all__ = ["FrozenPlan", "Manifest", "RunFolder", "SavedDesign", "Study", "StudyFolder", "Workspace", "study_names"]
