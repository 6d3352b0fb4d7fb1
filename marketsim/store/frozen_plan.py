"""The frozen plan, or preregistration: what a study's first launch set out to test, and how later ones departed."""

import json
from collections.abc import Container, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, Self

from pydantic import BaseModel

from marketsim.config.fields import Extension
from marketsim.config.run_settings import RunSettings
from marketsim.config.study import Hypothesis, StudyConfig, TwinSettings
from marketsim.config.trees import ABSENT, differences
from marketsim.hashing import digest
from marketsim.kind import kind_of
from marketsim.store.adjustment import Adjustment

FORMAT_VERSION = 1
_FROZEN = {"cells", "seeds", "hypotheses", "alpha", "definitions"}
_FROZEN_IF_ADJUSTED = {"twins", "adjustment"}


class PlannedCell(BaseModel):
    config_hash: str
    versus: str | None
    settings: dict[str, Any]  # Those that change results.
    outcomes: dict[str, Extension] | None = None  # The user's own. A plan of version 0.1.0 did not record them.


class Deviation(BaseModel):
    noticed_at: str
    change: str


class FrozenPlan(BaseModel):
    format_version: int = FORMAT_VERSION
    frozen_at: str
    hash: str = ""  # This is the digest of the fields in _FROZEN, and with `adjust` also of _FROZEN_IF_ADJUSTED.
    cells: dict[str, PlannedCell]
    seeds: list[int]
    hypotheses: dict[str, Hypothesis]
    alpha: float
    definitions: dict[str, str] = {}  # Digests of the user's code, by its `_target_`.
    adjust: bool | None = None  # It is None in a plan that is older than this setting.
    twins: TwinSettings | None = None  # Only an adjusted plan has these.
    adjustment: Adjustment | None = None  # The first launch fits it before it starts any of the study's runs.
    pilot_seeds: list[int] = []  # Other seeds that were run before the planned ones were complete.
    deviations: list[Deviation] = []  # They stay on record even if the change is undone.
    replayed_as: dict[str, dict[str, Any]] = {}  # By cell, the settings under which a later release replayed its runs.
    superseded: dict[str, list[str]] = {}  # By hypothesis, how a later release replaced what it rested on.

    @classmethod
    def of(cls, config: StudyConfig) -> Self:
        plan = cls(
            frozen_at=_now(),
            cells={
                name: PlannedCell(
                    config_hash=cell.config.hash,
                    versus=cell.versus,
                    settings=cell.config.result_settings(),
                    outcomes=cell.config.outcomes,
                )
                for name, cell in config.cells.items()
            },
            seeds=sorted(config.planned_seeds or config.seed_list),
            hypotheses=config.hypotheses,
            alpha=config.alpha,
            definitions=config.definitions,
        )
        plan = cls.model_validate_json(plan.model_dump_json())  # This is how it will be read back.
        return plan.adjusted_as(config)

    def adjusted_as(self, config: StudyConfig) -> Self:
        """With the design's `adjust`, frozen now. Only a study without results may change that."""
        chosen = {"adjust": config.adjust, "twins": config.twins if config.adjust else None, "frozen_at": _now()}
        return self.model_copy(update=chosen).with_adjustment(None)

    def with_adjustment(self, adjustment: Adjustment | None) -> Self:
        plan = self.model_copy(update={"adjustment": adjustment})
        frozen = _FROZEN | _FROZEN_IF_ADJUSTED if plan.adjust else _FROZEN
        content = plan.model_dump(mode="json", include=frozen, exclude={"adjustment": {"release"}})
        return plan.model_copy(update={"hash": digest(content)})

    def adjustment_change(self, config: StudyConfig) -> str | None:
        """How the design's `adjust` differs from the planned one. No user chose that of a plan that is older."""
        if self.adjust is not None and self.adjust != config.adjust:
            state, analysis = ("on", "unadjusted") if config.adjust else ("off", "adjusted")
            return f"adjust was switched {state}; the planned analysis, which is {analysis}, is used."
        if self.twins and self.twins != config.twins:
            changes = _changes(*({"twins": one.model_dump()} for one in (self.twins, config.twins)))
            return f"The twins changed: {changes}; the planned ones and their coefficients are used."
        return None

    def was_a_rehearsal_for(self, config: StudyConfig) -> bool:
        """The mock is no evidence, so a design that now names a real provider has not been tried yet."""
        before = {one["name"] for cell in self.cells.values() for one in cell.settings.get("providers", {}).values()}
        now = {provider.name for cell in config.cells.values() for provider in cell.config.providers.values()}
        return before == {"mock"} and bool(now) and "mock" not in now

    def departures(self, name: str, config: StudyConfig) -> list[str]:
        """How the things that one of the planned hypotheses rests on differ in `config`."""
        hypothesis, found = self.hypotheses[name], list(self.superseded.get(name, ()))
        if self.adjustment and self.adjustment.was_edited:
            found.append("the coefficients of the twins are not those of the frozen plan")
        if hypothesis.outcome in kind_of(config.run).paired_outcomes:
            cells = [cell for cell in hypothesis.weights if cell in config.cells]
            moved = [cell for cell in cells if config.cells[cell].versus != self.cells[cell].versus]
            found += [f"the control of {cell} is not that of the frozen plan" for cell in moved]
        runs = {cell: config.cells[cell].config for cell in self.cells_of(name, config) if cell in config.cells}
        if edited := [cell for cell, run in runs.items() if not self.has_settings(cell, run)]:
            found.append(f"the settings of {', '.join(edited)} are not those of the frozen plan")
        targets = dict.fromkeys(target for run in runs.values() for target in run.simulating_targets())
        found += [f"the code of {one} is not that of the frozen plan" for one in targets if self._recoded(one, config)]
        if any(self._redefinitions(hypothesis, config)):
            found.append(f"the definition of {hypothesis.outcome} is not that of the frozen plan")
        return found

    def cells_of(self, name: str, config: StudyConfig) -> list[str]:
        """Those that a hypothesis rests on. A paired outcome also rests on each cell's control."""
        cells = list(self.hypotheses[name].weights)
        is_paired = self.hypotheses[name].outcome in kind_of(config.run).paired_outcomes
        return [*cells, *filter(None, (self.cells[cell].versus for cell in cells if is_paired))]

    def has_settings(self, cell: str, settings: RunSettings) -> bool:
        """Whether they are the planned ones, also if a later release has added a setting."""
        if settings.hash == self.cells[cell].config_hash:
            return True
        known = (self.cells[cell].settings, self.replayed_as.get(cell))
        return any(planned and settings.as_planned(planned) == planned for planned in known)

    def with_deviation(self, change: str, falling: Iterable[str] = (), reason: str = "") -> Self:
        """The hypotheses that are `falling` lose their status for good, for that reason."""
        fallen = {name: list(dict.fromkeys([*self.superseded.get(name, ()), reason])) for name in falling}
        is_known = any(one.change == change for one in self.deviations)
        new = [] if is_known else [Deviation(noticed_at=_now(), change=change)]
        return self.model_copy(update={"deviations": [*self.deviations, *new], "superseded": self.superseded | fallen})

    def noting_pilot(self, config: StudyConfig, finished: Container[tuple[str, int]]) -> Self:
        """A launch on other seeds than the planned ones is a pilot, unless those are complete. It then stays one."""
        cells = {cell for one in self.hypotheses.values() for cell in one.weights}
        complete = all((cell, seed) in finished for cell in cells for seed in self.seeds)
        if complete or set(self.seeds) <= set(config.seed_list):
            return self
        others = set(config.seed_list) - set(self.seeds)
        new = {seed for seed in others if not any((cell, seed) in finished for cell in cells)}
        return self.model_copy(update={"pilot_seeds": sorted({*self.pilot_seeds, *new})})

    def noting(self, config: StudyConfig) -> Self:
        """This plan, with the ways in which `config` differs from it added to its deviations."""
        now, known = self.of(config), {deviation.change for deviation in self.deviations}
        changes = [*self._cell_changes(now, config), *self._hypothesis_changes(now), *self._code_changes(config)]
        if config.planned_seeds and now.seeds != self.seeds:
            changes.append(f"The design's seeds changed from {_span(self.seeds)} to {_span(now.seeds)}.")
        if now.alpha != self.alpha:
            changes.append(f"alpha changed from {self.alpha:g} to {now.alpha:g}; the planned one is used.")
        if change := self.adjustment_change(config):
            changes.append(change)
        if self.adjustment and self.adjustment.was_edited:
            changes.append("The coefficients of the twins were edited in plan.json.")
        new = [
            Deviation(noticed_at=now.frozen_at, change=change)
            for change in dict.fromkeys(changes)
            if change not in known
        ]
        return self.model_copy(update={"deviations": [*self.deviations, *new]})

    def _cell_changes(self, now: Self, config: StudyConfig) -> Iterator[str]:
        for name in {**self.cells, **now.cells}:
            before, after = self.cells.get(name), now.cells.get(name)
            if not (before and after):
                yield f"The cell {name} was {'added' if after else 'removed'}."
                continue
            if not self.has_settings(name, settings := config.cells[name].config):
                planned = self.replayed_as.get(name, before.settings)
                yield f"The settings of the cell {name} changed: {_changes(planned, settings.as_planned(planned))}."
            if before.versus != after.versus:
                yield f"The control of the cell {name} changed from {before.versus} to {after.versus}."

    def _code_changes(self, config: StudyConfig) -> Iterator[str]:
        planned = [cell.config for name, cell in config.cells.items() if name in self.cells]
        for target in (target for run in planned for target in run.simulating_targets()):
            if self._recoded(target, config) and target in self.definitions:
                yield f"The code of {target} changed; its digest is now {config.definitions.get(target)}."
        for hypothesis in self.hypotheses.values():
            for change in self._redefinitions(hypothesis, config):
                yield f"The definition of the outcome {hypothesis.outcome} changed: {change}."

    def _redefinitions(self, hypothesis: Hypothesis, config: StudyConfig) -> Iterator[str]:
        name = hypothesis.outcome
        for cell in (cell for cell in hypothesis.weights if cell in config.cells):
            own, planned = config.cells[cell].config.outcomes.get(name), self.cells[cell].outcomes
            if planned is not None and planned.get(name) != own:
                yield _changes(*(one.model_dump() if one else {} for one in (planned.get(name), own)))
            elif own and self._recoded(own.target, config):
                yield f"the digest of its code is now {config.definitions.get(own.target)}"

    def _recoded(self, key: str, config: StudyConfig) -> bool:
        return self.definitions.get(key) != config.definitions.get(key)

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


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _changes(before: dict[str, Any], after: dict[str, Any]) -> str:
    changes = [f"{key} from {_shown(old)} to {_shown(new)}" for key, (old, new) in differences(before, after).items()]
    if len(changes) > 6:
        changes[6:] = [f"and {len(changes) - 6} more, now {digest(after)[:16]}"]
    return "; ".join(changes)


def _shown(value: Any) -> str:
    return json.dumps(None if value is ABSENT else value)[:150]


def _span(seeds: list[int]) -> str:
    return f"{len(seeds)} ({seeds[0]} to {seeds[-1]})"
