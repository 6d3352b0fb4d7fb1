"""What the gateway needs from a provider."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from marketsim.llm.messages import Answer, Request, Usage
from marketsim.llm.validation import Stop

FollowLimits = Callable[[int | None, int | None], None]
"""Takes the requests and the tokens per minute that a server announces."""


@dataclass
class AttemptError(Exception):
    """Unless it is marked otherwise, the attempt may have been billed and is worth repeating."""

    message: str
    unbilled: bool = False
    fatal: bool = False
    throttled: bool = False
    unreachable: bool = False
    retry_after_s: float | None = None

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Reply:
    text: str
    stop: Stop
    model: str
    usage: Usage | None
    request_id: str | None = None

    def __post_init__(self) -> None:
        counts = vars(self.usage or Usage()).values()
        if not (isinstance(self.text, str) and isinstance(self.model, str)):
            raise TypeError("the text and the model's name must be strings")
        if not all(isinstance(count, int) and 0 <= count < 2**31 for count in counts):
            raise ValueError(f"impossible token counts: {self.usage}")

    @property
    def answer(self) -> Answer:
        return Answer(self.text, self.stop, self.model, self.usage or Usage(), self.request_id)


class Adapter(ABC):
    home_url: ClassVar[str | None] = None
    key_variable: ClassVar[str | None] = None
    place: str  # Where requests go, for messages.

    @abstractmethod
    def __init__(self, provider: Any, key: str) -> None: ...

    @staticmethod
    @abstractmethod
    def body(provider: Any, request: Request) -> dict[str, Any]:
        """Everything that is sent. It is part of the cache key, so changing it makes stored answers miss."""

    @abstractmethod
    async def send(self, body: dict[str, Any], follow_limits: FollowLimits) -> Reply:
        """One request, never repeated. Raises AttemptError unless the model itself answered."""

    @abstractmethod
    async def close(self) -> None: ...
