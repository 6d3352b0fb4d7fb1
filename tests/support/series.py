"""Price files for the tests of fitting."""

from pathlib import Path

import numpy as np
import pandas as pd

from marketsim.analysis.comparison import file_facts


def saved_prices(returns, path="prices.csv"):
    """Saves the prices with these log returns, and returns what `compare` reads from them."""
    pd.DataFrame({"close": 100 * np.exp(np.cumsum([0, *returns]))}).to_csv(path, index=False)
    return file_facts(Path(path))


def normal_returns(count, volatility_bp=100, seed=1):
    return np.random.default_rng(seed).normal(0, volatility_bp / 1e4, count)
