"""The part of a frozen plan that says how free twins adjust each hypothesis."""

from typing import Self

from pydantic import BaseModel, ConfigDict

from marketsim.hashing import digest
from marketsim.release import release_digest


class Term(BaseModel):
    """One twin's part in an adjustment: `coefficient` times its luck on a seed is taken from the seed's difference."""

    model_config = ConfigDict(frozen=True)

    cell: str
    policy: str | None  # It takes the place of the cell's models. None stands for a cell without a model, as it is.
    coefficient: float
    typical: float  # The twin's mean in the fitting. It stands in for a null outcome, on every seed alike.


class Adjustment(BaseModel):
    terms: dict[str, list[Term]] = {}  # By hypothesis.
    reasons: dict[str, str] = {}  # Why each other hypothesis about a model is not adjusted.
    release: str = ""  # The digest of the marketsim that fitted it.
    checksum: str = ""

    @classmethod
    def of(cls, terms: dict[str, list[Term]], reasons: dict[str, str]) -> Self:
        fitted = cls(terms=terms, reasons=reasons, release=release_digest())
        return fitted.model_copy(update={"checksum": fitted._content_digest()})

    @property
    def was_edited(self) -> bool:
        return self.checksum != self._content_digest()

    def _content_digest(self) -> str:
        listed = {
            name: [[one.cell, one.policy, one.coefficient, one.typical] for one in terms]
            for name, terms in self.terms.items()
        }
        return digest([listed, self.reasons])
