"""What a study set out to test, as its first launch recorded it, and how later launches departed from that."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, Self

from pydantic import BaseModel

from marketsim.config.study import Config, Hypothesis
from marketsim.config.trees import leaves
from marketsim.hashing import digest

FORMAT_VERSION = 1


class PlannedCell(BaseModel):
    config_hash: str
    versus: str | None
    settings: dict[str, Any]  # Those that change results.


class Deviation(BaseModel):
    noticed_at: str
    change: str


class FrozenPlan(BaseModel):
    format_version: int = FORMAT_VERSION
    frozen_at: str
    hash: str = ""  # Of the next four.
    cells: dict[str, PlannedCell]
    seeds: list[int]
    hypotheses: dict[str, Hypothesis]
    alpha: float
    deviations: list[Deviation] = []  # They stay on record even if the change is undone.

    @classmethod
    def of(cls, config: Config) -> Self:
        plan = cls(
            frozen_at=datetime.now(UTC).isoformat(timespec="seconds"),
            cells={
                name: PlannedCell(
                    config_hash=cell.config.hash, versus=cell.versus, settings=cell.config.result_settings()
                )
                for name, cell in config.cells.items()
            },
            seeds=sorted(config.planned_seeds or config.seed_list),
            hypotheses=config.hypotheses,
            alpha=config.alpha,
        )
        plan = cls.model_validate_json(plan.model_dump_json())  # As it will be when it is read back.
        content = plan.model_dump(mode="json", include={"cells", "seeds", "hypotheses", "alpha"})
        return plan.model_copy(update={"hash": digest(content)})

    def was_a_rehearsal_for(self, config: Config) -> bool:
        """The mock is no evidence, so a design that now names a real provider has not been tried yet."""
        before = {one["name"] for cell in self.cells.values() for one in cell.settings.get("providers", {}).values()}
        now = {provider.name for cell in config.cells.values() for provider in cell.config.providers.values()}
        return before == {"mock"} and bool(now) and "mock" not in now

    def noting(self, config: Config) -> Self:
        """This plan, with the ways in which `config` differs from it added to its deviations."""
        now, known = self.of(config), {deviation.change for deviation in self.deviations}
        changes = [*self._cell_changes(now), *self._hypothesis_changes(now)]
        if config.planned_seeds and now.seeds != self.seeds:
            changes.append(f"The design's seeds changed from {_span(self.seeds)} to {_span(now.seeds)}.")
        if now.alpha != self.alpha:
            changes.append(f"alpha changed from {self.alpha:g} to {now.alpha:g}; the planned one is used.")
        new = [Deviation(noticed_at=now.frozen_at, change=change) for change in changes if change not in known]
        return self.model_copy(update={"deviations": [*self.deviations, *new]})

    def _cell_changes(self, now: Self) -> Iterator[str]:
        for name in {**self.cells, **now.cells}:
            before, after = self.cells.get(name), now.cells.get(name)
            if not (before and after):
                yield f"The cell {name} was {'added' if after else 'removed'}."
                continue
            if before.config_hash != after.config_hash:
                yield f"The settings of the cell {name} changed: {_changes(before.settings, after.settings)}."
            if before.versus != after.versus:
                yield f"The control of the cell {name} changed from {before.versus} to {after.versus}."

    def _hypothesis_changes(self, now: Self) -> Iterator[str]:
        for name in {**self.hypotheses, **now.hypotheses}:
            before, after = self.hypotheses.get(name), now.hypotheses.get(name)
            if not after:
                yield f"The hypothesis {name} was removed; it is still tested as planned."
            elif not before or not same_test(before, after):
                terms = ", ".join(f"{cell} {weight:+g}" for cell, weight in after.weights.items())
                verb = "changed to" if before else "added as"
                yield f"The hypothesis {name} was {verb} {after.outcome} of {terms}; that is reported as unplanned."


def same_test(one: Hypothesis, other: Hypothesis) -> bool:
    return (one.outcome, one.weights, one.margin) == (other.outcome, other.weights, other.margin)


def _changes(before: dict[str, Any], after: dict[str, Any]) -> str:
    old, new = (
        {key.replace("providers..", "provider."): json.dumps(one) for key, one in leaves(tree)}
        for tree in (before, after)
    )
    changes = [
        f"{key} from {old.get(key, 'null'):.150} to {new.get(key, 'null'):.150}"
        for key in old | new
        if old.get(key) != new.get(key)
    ]
    return "; ".join(changes[:6]) + f"; and {len(changes) - 6} more, now {digest(after)[:16]}" * (len(changes) > 6)


def _span(seeds: list[int]) -> str:
    return f"{len(seeds)} ({seeds[0]} to {seeds[-1]})"
