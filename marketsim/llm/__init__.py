"""Traders that ask a model, and the matched controls that stand in for it. No I/O."""
