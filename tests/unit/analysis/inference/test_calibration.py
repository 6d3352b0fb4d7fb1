import pandas as pd

from marketsim.analysis.inference.calibration import ranked_cells
from marketsim.config.study import Target


def test_two_near_misses_rank_above_one_wide_miss():
    outcomes = pd.DataFrame(
        {"cell": ["wide", "near", "inside", "centred"], "a": [9, 1.05, 0.9, 0.5], "b": [0.5, 1.05, 0.9, 0.5]}
    )
    ranking = ranked_cells(outcomes, dict.fromkeys("ab", Target(low=0, high=1)))
    assert ranking["cell"].tolist() == ["centred", "inside", "near", "wide"]
    assert ranking["missed"].tolist() == [0, 0, 2, 1]
