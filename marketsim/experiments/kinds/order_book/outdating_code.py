"""Which edits of marketsim's own source outdate a market's saved runs. `planning/identity.py` takes their digests."""

SIMULATING_CODE = (
    "exchange", "economy", "traders", "llm", "messages", "simulation", "streams.py", "config/assets.py",
    "config/market.py", "config/population.py", "config/run.py", "config/shocks",
)  # fmt: skip
"""An edit of these files and folders makes every run outdated."""

MEASURING_CODE = ("outcomes",)
"""After an edit of these, the runs stay and a launch computes their outcomes again."""
