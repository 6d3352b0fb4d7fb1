"""`manifest.json`: what a run records about how it came to be. docs/files.md explains each key."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from marketsim.config.providers import Prices
from marketsim.config.run_settings import ORDER_BOOK
from marketsim.release import release_digest
from marketsim.store.files import json_bytes, read_record

FORMAT_VERSION = 1
FRAMELESS_VERSION = 2
"""That of a run without frames, which a release that knows only the first would take for a broken one."""


class Manifest(BaseModel):
    """A kind of experiment adds keys of its own. A key that an earlier release did not write has a default."""

    model_config = ConfigDict(extra="allow", frozen=True, serialize_by_alias=True)

    format_version: int
    run_id: str
    finished_at: str
    kind: str = ORDER_BOOK
    seed: int
    cell: str
    # A run that `simulate` makes belongs to no study, and lacks the next four keys.
    study: str | None = None
    identity: str | None = None
    code_fingerprint: str | None = None
    wall_s: float | None = None
    release: str | None = None
    own_code: str | None = None
    config_hash: str
    outcomes_version: str
    recomputed: int = 0
    git_revision: str | None
    packages: dict[str, str]
    compiled: bool
    labels: dict[str, Any]
    providers: list[str]
    prompt_version: str | None
    price_assumptions: dict[str, Prices]
    model_revisions: dict[str, str | None] = {}
    llm_usage: dict[str, dict[str, int | float]]
    llm_valid_rate: float | None
    returned_models: dict[str, list[str]] = Field(alias="snapshots")
    warnings: list[str] = []
    files: dict[str, str] = {}
    frame_digests: dict[str, dict[str, str]] = {}

    @classmethod
    def read(cls, content: bytes, place: object) -> Self:
        return read_record(cls, content, FRAMELESS_VERSION, place)

    def content(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)

    def to_bytes(self) -> bytes:
        return json_bytes(self.content())

    @property
    def is_of_this_release(self) -> bool:
        return self.release == release_digest()

    @property
    def made_by(self) -> str:
        """In words that follow "use" or "install"."""
        commit = f" at commit {self.git_revision}" if self.git_revision else ""
        return (
            f"the version that made it: marketsim {self.packages['marketsim']}{commit}, with the code fingerprint "
            f"{self.code_fingerprint} (an export of the study holds its source)"
        )
