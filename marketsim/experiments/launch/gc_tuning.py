"""Keeps Python's cycle collector from walking a large population again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS = 200_000  # By default it starts after 700. Accounts and orders form no cycles, so it would find nothing.


@contextmanager
def less_garbage_collection() -> Iterator[None]:
    before = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS)
    try:
        yield
    finally:
        gc.set_threshold(*before)
