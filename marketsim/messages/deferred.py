"""A prompt that is rendered only if somebody reads it, which the mock and a library never do."""

import functools
from collections.abc import Callable
from typing import Any

from marketsim.config.providers import Provider

FREE_PROVIDERS = ("mock", "library")


def reads_prompts(provider: Provider) -> bool:
    return provider.name not in FREE_PROVIDERS


class Deferred:
    """A text that is written when it is first wanted. It is pickled as that text, without what it was written from."""

    __slots__ = ("_text", "_write")

    def __init__(self, write: Callable[[], str]) -> None:
        self._write = write
        self._text: str | None = None

    def text(self) -> str:
        if self._text is None:
            self._text = self._write()
        return self._text

    def __reduce__(self) -> tuple[Any, ...]:
        return Deferred, (functools.partial(str, self.text()),)


class TextField:
    """A field of a dataclass that is given a text or a `Deferred`, and always reads as the text."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, record: object, owner: type) -> str:
        if record is None:
            raise AttributeError(self._name)  # As for any field without a default.
        given: str | Deferred = vars(record)[self._name]
        return given.text() if isinstance(given, Deferred) else given

    def __set__(self, record: object, given: str | Deferred) -> None:
        vars(record)[self._name] = given
