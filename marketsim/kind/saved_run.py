"""A finished run, as `simulate` and `Study.run` return it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from marketsim.kind.running import Outcomes


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """Each frame is also an attribute, as in `run.decisions`. A kind may add what follows from them in a subclass."""

    frames: Mapping[str, pd.DataFrame]
    config: Any
    """The run's settings, in its kind's own class."""
    seed: int
    outcomes: Outcomes
    manifest: dict[str, Any]
    """The content of `manifest.json`."""

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("frames", ()):
            raise AttributeError(f"a run has no frame or attribute {name}")
        return self.frames[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.frames]

    def __repr__(self) -> str:
        return f"Run(seed={self.seed}, {', '.join(f'{len(frame)} {name}' for name, frame in self.frames.items())})"
