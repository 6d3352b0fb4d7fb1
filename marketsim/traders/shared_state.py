"""Refuses a trader that keeps state in its class. Every run in a process would share it, whatever its seed."""

import pickle
from collections.abc import Iterable

from marketsim.errors import InputError

_OURS = ("marketsim", "builtins", "abc")
_caught: dict[type, str] = {}  # Such a class stays changed, so a later run might change it no further and pass.


class SharedStateGuard:
    """Notes the attributes of the user's own classes as a run starts."""

    def __init__(self, classes: Iterable[type]) -> None:
        own = (base for cls in classes for base in cls.__mro__ if base.__module__.partition(".")[0] not in _OURS)
        self._before = {cls: _attributes(cls) for cls in own}

    def check(self) -> None:
        for cls, before in self._before.items():
            now = _attributes(cls)
            if changed := [name for name in before | now if before.get(name) != now.get(name)]:
                _caught.setdefault(cls, changed[0])
            if cls in _caught:
                raise InputError(
                    f"{cls.__module__}.{cls.__name__} changes its class attribute {_caught[cls]}, which all runs in a "
                    f"process share, so a seed would not give one result; set self.{_caught[cls]} in __init__ instead"
                )


def _attributes(cls: type) -> dict[str, bytes | str]:
    return {
        name: _content(value)
        for name, value in vars(cls).items()
        if not name.startswith(("__", "_abc_")) and not hasattr(value, "__get__")
    }


def _content(value: object) -> bytes | str:
    if isinstance(value, type) and "." in value.__qualname__:  # A nested class would be pickled by its name alone.
        return repr({name: _content(one) for name, one in vars(value).items() if not isinstance(one, type)})
    try:
        return pickle.dumps(value)
    except Exception:  # What cannot be pickled raises errors of many kinds.
        return repr(value)
