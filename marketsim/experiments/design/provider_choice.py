"""Which provider a cell or a cohort gets.

1. The design's provider is the option that its `defaults` choose, or the extended study's, or else the mock. Whatever
   a design file writes under `provider` then changes it.
2. A cell's own `provider` changes the design's, and a cohort's changes its cell's.
3. `provider=NAME` on the command line overrules all of these, so `provider=mock` never spends. Their settings survive
   only if they were meant for that same provider.
"""

from typing import Any

from marketsim.config.trees import merged
from marketsim.errors import InputError
from marketsim.experiments.design.composition import Composer, Tree


class ProviderChoice:
    def __init__(
        self, composer: Composer, start: Tree, files: list[tuple[bool, Any]], command_line: str | None
    ) -> None:
        """`start` is the option that the design begins with, and `command_line` the name after `provider=`.

        `files` has a pair for each design file: whether its `defaults` chose that option, and its `provider` section.
        """
        self._composer = composer
        self._command_line = command_line
        self.designed = self._of_design(start, files)
        # Naming the design's own provider on the command line changes nothing.
        keeps_design = command_line is None or command_line == self.designed.get("name")
        self.shared = self.designed if keeps_design else composer.option("provider", str(command_line))

    def _of_design(self, chosen: Tree, files: list[tuple[bool, Any]]) -> Tree:
        """The files' settings merge, except that a turn to the mock drops those that were for another provider."""
        start, written = chosen, Tree()
        for chose_it, patch in files:
            names_mock = isinstance(patch, dict) and patch.get("name") == "mock"
            turns_to_mock = names_mock or (chose_it and chosen.get("name") == "mock")
            if turns_to_mock and self.changed(start, written).get("name") != "mock":
                start, written = chosen, {}
            if isinstance(patch, dict):
                written = merged(written, patch)
            else:
                start, written = self.changed(start, patch), {}
        return self.changed(start, written)

    def changed(self, current: Tree, patch: Any) -> Tree:
        """A string, or a mapping with `name` or `_target_`, selects a provider. Any other changes the current one."""
        if isinstance(patch, str):
            return current if patch == current.get("name") else self._composer.option("provider", patch)
        if not isinstance(patch, dict):
            raise InputError(f"provider is {patch!r}; it must be a name, or settings as in {{key: value}}")
        name = "custom" if "_target_" in patch else patch.get("name", current.get("name"))
        adjusted: Tree = merged(still_applying(self.changed(current, str(name)), patch), patch)
        return adjusted

    def overrules(self, own: Any, *, from_command_line: bool = False) -> bool:
        """Whether `provider=` takes the place of what a cell or a cohort says about its provider."""
        if self._command_line is None or not own:
            return False
        meant_for = self.changed(self.designed, own)["name"]
        names_no_provider = isinstance(own, dict) and not {"name", "_target_"} & own.keys()
        # Settings that name no provider belong to the design's. Those from the command line, or with keys that it
        # lacks, belong to the command line's, and are dropped only if that is `mock` or `library` and lacks them too.
        if names_no_provider and (from_command_line or not own.keys() <= self.designed.keys()):
            return self._command_line in ("mock", "library") and not own.keys() <= self.shared.keys()
        return bool(meant_for != self._command_line)


def still_applying(provider: Tree, patch: Tree) -> Tree:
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
