"""The command line's overrides, read by Hydra's parser and expanded into a sweep by Hydra's sweeper."""

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser import types as grammar
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from marketsim.config.written_numbers import with_spellings
from marketsim.errors import InputError
from marketsim.experiments.design.yaml_checks import CURLY_QUOTES, odd_space_in

MAX_SWEEP = 1000


@dataclass(frozen=True)
class Override:
    key: str
    value: Any
    swept: bool = False


def parse_overrides(lines: Sequence[str], multirun: bool, loader: ConfigLoader) -> list[list[Override]]:
    """Returns the overrides of each point of the sweep. Of two for the same key, the later wins.

    `loader` lists the options of a group for `glob(...)`.
    """
    parser = OverridesParser.create(loader)
    by_key: dict[str, grammar.Override] = {}
    for line in lines:
        parsed = _parsed(parser, line)
        by_key.pop(parsed.key_or_group, None)
        by_key[parsed.key_or_group] = parsed
    if math.prod(_value_count(one, multirun) for one in by_key.values()) > MAX_SWEEP:
        raise InputError(f"the sweep has more than {MAX_SWEEP} studies")
    sweeps = [one for one in by_key.values() if one.is_sweep_override()]
    (points,) = BasicSweeper.split_arguments(sweeps, max_batch_size=None)
    chosen = ({one.key_or_group: one for one in parser.parse_overrides(point)} for point in points)
    return [[_override(typed, point.get(key, typed)) for key, typed in by_key.items()] for point in chosen]


def _parsed(parser: OverridesParser, line: str) -> grammar.Override:
    if "=" not in line and not line.startswith("~"):
        raise InputError(
            f"{line!r} is not key=value, with no spaces around =; a design is chosen as +design={Path(line).stem}"
        )
    try:
        (parsed,) = parser.parse_overrides([line])
    except HydraException:
        raise InputError(_grammar_problem(line)) from None
    if parsed.is_delete():
        raise InputError(f"{line} would delete a setting; give it another value instead")
    if parsed.is_hydra_override():
        raise InputError(
            f"{line} would have no effect: all studies of a launch share one gateway and its ceiling, so Hydra "
            "composes them and starts no job itself (docs/designs.md lists what that rules out)"
        )
    if parsed.key_or_group == "provider.name":
        parsed.key_or_group = "provider"
    return parsed


def _grammar_problem(line: str) -> str:
    if set(line) & set(CURLY_QUOTES):
        return f"the override {line!r} has curly quotes; use straight ones"
    if name := odd_space_in(line):
        return f"the override {line!r} has a {name}; type an ordinary space in its place"
    return (
        f"cannot read the override {line!r}; write key=value, with no spaces around =, "
        "and put a value with other characters in inner quotes: \"key='a value'\""
    )


def _value_count(parsed: grammar.Override, multirun: bool) -> int:
    if not parsed.is_sweep_override():
        return 1
    if not multirun:
        raise InputError(
            f"{parsed.input_line} is a sweep, which needs -m; a list is written key=[1,2], "
            "and a number with a decimal point"
        )
    if not parsed.is_discrete_sweep():
        raise InputError(f"{parsed.input_line} needs a sweeper that chooses values; list them, or use range(...)")
    if not (count := len(list(itertools.islice(parsed.sweep_iterator(), MAX_SWEEP + 1)))):
        raise InputError(f"{parsed.input_line} is a sweep over no values at all")
    return count


def _override(typed: grammar.Override, point: grammar.Override) -> Override:
    words = re.split(r"[\s,:=()\[\]{}]+", str(typed.input_line))
    return Override(typed.key_or_group, with_spellings(point.value(), words), typed.is_sweep_override())
