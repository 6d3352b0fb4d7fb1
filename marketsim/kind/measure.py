"""The words and the unit in which a report shows an outcome."""

from typing import NamedTuple

NO_UNIT = "no unit"


class Measure(NamedTuple):
    words: str
    unit: str = NO_UNIT

    @property
    def scale(self) -> int:
        """An outcome that is shown in percent is saved as a fraction."""
        return 100 if self.unit == "%" else 1

    @property
    def heading(self) -> str:
        return self.words if self.unit == NO_UNIT else f"{self.words} ({self.unit})"

    @property
    def difference_unit(self) -> str:
        return "% points" if self.unit == "%" else self.unit
