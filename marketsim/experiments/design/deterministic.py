"""A deterministic kind of experiment has one run a cell and asks no model, so some settings cannot apply to it."""

from collections.abc import Iterator

from marketsim.config.error_messages import Origin
from marketsim.errors import InputError
from marketsim.experiments.design.composition import Tree

ONLY_SEED = 0
"""Every run is filed under a seed, and this is that of a run without chance."""

WITHOUT_EFFECT = ("seeds", "first_seed", "hypotheses", "alpha", "adjust", "twins", "provider", "gateway")


def refuse_chance_and_models(tree: Tree, defaults: Tree, origin: Origin) -> None:
    """`tree` has the stacked settings of a study or a cell, and `defaults` those of the lowest layer."""
    if problem := next(_problems(tree, defaults), None):
        key, reason = problem
        raise InputError(f"{key} does not apply: the kind {tree['kind']} {reason} ({origin(key)})")


def _problems(tree: Tree, defaults: Tree) -> Iterator[tuple[str, str]]:
    one_run = "has no chance in it, so each cell is one run; leave it out, and vary a setting with factors or -m"
    no_test = "has no chance in it, so nothing is tested; leave it out, and give each cell a versus to be compared with"
    no_model = "asks no model; leave it out"
    if tree.get("seeds", 1) not in (1, [ONLY_SEED]):
        yield "seeds", one_run
    if tree.get("first_seed", ONLY_SEED) != ONLY_SEED:
        yield "first_seed", one_run
    yield from ((key, no_test) for key in ("hypotheses", "alpha") if tree.get(key, defaults[key]) != defaults[key])
    if "provider" in tree and not (isinstance(tree["provider"], dict) and tree["provider"].get("name") == "mock"):
        yield "provider", no_model
    yield from ((key, no_model) for key in ("llm", "prompt") if key in tree)
