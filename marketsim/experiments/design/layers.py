"""Stacks the settings of one study. Later wins: config.yaml, baseline, design, command line, cell."""

from typing import Any

from marketsim.config.providers import OPERATIONAL
from marketsim.config.run import RunConfig
from marketsim.config.trees import leaves, lookup, merged, within
from marketsim.errors import InputError
from marketsim.experiments.design.composition import Composer, Override, Tree
from marketsim.experiments.design.conf_files import GROUPS
from marketsim.store.studies import Study
from marketsim.store.workspace import Workspace

RUN_KEYS = tuple(RunConfig.model_fields)
_OPTIONS = ("provider", "prompt")


class Layers:
    def __init__(self, composer: Composer, design: str | None, overrides: list[Override], workspace: Workspace) -> None:
        self.source = f"{design}.yaml" if design else "the defaults"
        self._composer = composer
        self._choices = {o.key: str(o.value) for o in overrides if o.key in GROUPS and not isinstance(o.value, dict)}
        self._values = [override for override in overrides if override.key not in self._choices]

        written, names = composer.design(design)
        self.layout: Tree = {key: written.pop(key) for key in ("cells", "factors") if key in written}
        self._written = merged({}, written)
        chosen = {group: composer.option(group, name) for group, name in names.items()}
        extends = next((o.value for o in self._values if o.key == "extends"), self._written.get("extends"))
        self.parent = None if extends is None else Study(workspace, str(extends))
        if self.parent:
            named = composer.files.groups_named(design) if design else set()
            chosen |= {group: tree for group, tree in _inheritance(self.parent).items() if group not in named}

        self._designed = {group: self._choose(group, chosen[group], self._written.pop(group)) for group in GROUPS}
        self._groups = self._designed | {group: composer.option(group, name) for group, name in self._choices.items()}
        if self._designed["provider"].get("name") == self._choices.get("provider"):
            self._groups["provider"] = self._designed["provider"]  # Naming the design's own provider changes nothing.
        self._changed_groups = {group for group in GROUPS if self._groups[group] != self._designed[group]}

    def designed(self) -> Tree:
        """Before the settings on the command line."""
        return self._stack(self._groups["baseline"], [])

    def shared(self) -> Tree:
        return self._with_cohorts(self._stack(self._groups["baseline"], self._values))

    def cell(self, patch: Tree) -> tuple[Tree, list[str]]:
        """A cell's settings, and the dotted keys by which it takes effect."""
        patch, keys = dict(patch), [key for key, _ in leaves(patch)]
        baseline = self._composer.option("baseline", str(patch.pop("baseline"))) if "baseline" in patch else None
        shared = self._stack(baseline or self._groups["baseline"], self._values)
        options = merged({}, {key: patch.pop(key) for key in list(patch) if key.partition(".")[0] in _OPTIONS})
        if "provider" in options and self._is_replaced(options["provider"]):
            del options["provider"]
            keys = [key for key in keys if not within(key, "provider")]
        own = {group: self._choose(group, shared[group], value) for group, value in options.items()}
        return self._with_cohorts(merged(shared, patch) | own), keys

    def inherited(self, settings: Tree) -> Tree:
        """A cell of the extended study stays as it was, unless provider= on the command line replaces its provider."""
        provider = self._stack(self._groups["baseline"], self._values)["provider"]
        cohorts = {
            name: cohort | ({"provider": provider} if self._is_replaced(cohort["provider"]) else {})
            for name, cohort in settings["llm"]["cohorts"].items()
        }
        replaced = {"provider": provider} if self._is_replaced(settings["provider"]) else {}
        return {**settings, **replaced, "llm": settings["llm"] | {"cohorts": cohorts}}

    def changes_results(self, override: Override) -> bool:
        """To be asked once the cells are made, since provider= may change only a cell's own provider."""
        if override.key in self._choices:
            return override.key in self._changed_groups
        before = self.designed()
        return any(
            key.partition(".")[0] in (*RUN_KEYS, "extends")
            and key.partition(".")[0] != "outcomes"
            and not any(within(key, f"provider.{name}") for name in OPERATIONAL)
            and lookup(before, key) != value
            for key, value in leaves(override.value, override.key)
        )

    def origin(self, key: str) -> str:
        given = any(within(key, o.key) or within(o.key, key) for o in self._values)
        return "command line" if given else self.source

    def _stack(self, baseline: Tree, values: list[Override]) -> Tree:
        tree: Tree = merged(merged(self._composer.defaults, baseline), self._written)
        tree |= {group: self._groups[group] for group in _OPTIONS}
        if models := [override.value for override in values if override.key == "provider.model"]:
            tree["provider"] = _still_applying(tree["provider"], {"model": models[-1]})
        for override in values:
            tree = merged(tree, {override.key: override.value})
        return tree

    def _choose(self, group: str, current: Tree, patch: Any) -> Tree:
        """A name chooses another option of the group, and a mapping adjusts the current one."""
        if isinstance(patch, str):
            same = group == "provider" and patch == current.get("name")
            return current if same else self._composer.option(group, patch)
        if not isinstance(patch, dict):
            raise InputError(
                f"{group} is {patch!r}; it must be a name, or settings as in {{key: value}} ({self.source})"
            )
        if group == "provider":
            name = "custom" if "_target_" in patch else patch.get("name", current.get("name"))
            current = current if name == current.get("name") else self._composer.option(group, str(name))
            current = _still_applying(current, patch)
        adjusted: Tree = merged(current, patch)
        return adjusted

    def _with_cohorts(self, tree: Tree) -> Tree:
        """Completes each cohort's provider from the cell's."""
        cohorts = lookup(tree, "llm.cohorts")
        if not isinstance(cohorts, dict) or not all(isinstance(cohort, dict) for cohort in cohorts.values()):
            return tree
        complete = {}
        for name, cohort in cohorts.items():
            own = cohort.get("provider", {})
            typed = self.origin(f"llm.cohorts.{name}.provider") == "command line"
            replaced = self._is_replaced(own, from_command_line=typed)
            provider = self._choose("provider", tree["provider"], {} if replaced else own)
            complete[name] = cohort | {"provider": provider}
        return tree | {"llm": tree["llm"] | {"cohorts": complete}}

    def _is_replaced(self, own_provider: Any, *, from_command_line: bool = False) -> bool:
        """provider= on the command line reaches every cell and cohort, so that provider=mock never spends."""
        if (chosen := self._choices.get("provider")) is None:
            return False
        meant_for = self._choose("provider", self._designed["provider"], own_provider)["name"]
        if isinstance(own_provider, dict) and not {"name", "_target_"} & own_provider.keys():
            # Settings that name no provider are the design's provider's, unless it has no such settings.
            fits = own_provider.keys() <= self._groups["provider"].keys()
            if from_command_line or not own_provider.keys() <= self._designed["provider"].keys():
                meant_for = chosen if fits or chosen not in ("mock", "library") else None
        replaced = bool(own_provider) and meant_for != chosen
        if replaced:
            self._changed_groups.add("provider")
        return replaced


def _still_applying(provider: Tree, patch: Tree) -> Tree:
    """A provider's settings, without those that belong to a model or a host which the patch replaces.

    A Chat Completions host's prices are for one model, and its key must not be sent to another host.
    """
    old_host, new_host = (str(one.get("base_url")).split("/")[:3] for one in (provider, provider | patch))
    new_model = provider.get("model") not in (None, (provider | patch).get("model"))
    if provider.get("name") == "embedded" and new_model:
        return provider | {"revision": None}
    if provider.get("name") != "local":
        return provider
    if old_host != new_host and provider.get("key_variable"):
        return provider | {"key_variable": None, "prices": {}}
    prices = provider.get("prices")
    paid = provider.get("key_variable") and isinstance(prices, dict) and any(prices.values())
    return provider | {"prices": {}} if new_model and paid else provider


def _inheritance(parent: Study) -> dict[str, Tree]:
    """The extended study's shared settings, as options of the three groups."""
    settings = parent.design["settings"]
    baseline = {key: settings[key] for key in RUN_KEYS if key not in _OPTIONS}
    return {"baseline": baseline | {"seeds": parent.plan.seeds}, **{group: settings[group] for group in _OPTIONS}}
