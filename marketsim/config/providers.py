"""Who answers the LLM traders' requests."""

from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, HttpUrl, model_validator

from marketsim.config.fields import (
    Extension,
    FolderName,
    Fraction,
    NonNegative,
    Positive,
    PositiveCount,
    Section,
    Text,
    Whole,
)

MOCK_PREFIX = "mock_"  # Of a library that holds the mock's decisions.

Price = Annotated[NonNegative, Field(le=10**6)]


class Prices(Section):
    """USD per million tokens. Null takes the price from genai-prices."""

    input: Price | None = None
    """Fresh input."""
    cached_input: Price | None = None
    """Input read from the provider's prompt cache."""
    cache_write: Price | None = None
    """Input written to the provider's prompt cache."""
    output: Price | None = None
    """Output, reasoning included."""


def _base_url(text: str) -> str:
    try:
        url = HttpUrl(text)
    except ValueError:
        raise ValueError("it must be a URL such as http://127.0.0.1:8080/v1") from None
    if url.username or url.password or url.query:
        raise ValueError(
            "it is saved and published, so it must hold no password or query; put a secret in the environment"
        )
    return text.rstrip("/")


BaseUrl = Annotated[str, AfterValidator(_base_url)]


class MockProvider(Section):
    name: Literal["mock"]
    model: ClassVar[str] = "mock"
    malformed_share: Fraction
    """Share of answers that are malformed on purpose."""
    herd_bias: Fraction
    """Standard deviation of a tilt, drawn each tick, that all mock traders add to the mispricing they see."""


class LibraryProvider(Section):
    name: Literal["library"]
    model: FolderName | None
    """A library in `results/library/`; null takes the only one."""
    sha256: str | None = None
    """Filled in: the library's digest."""


class CalledProvider(Section):
    """A model whose answers are asked for once, and then kept in the cache."""

    model: Text | None
    """The model's name at the provider."""
    max_output_tokens: Annotated[Whole, Field(ge=1, le=200_000)]
    """Cap on an answer, reasoning included."""
    timeout_s: Positive
    """Deadline of one attempt."""


class ServerProvider(CalledProvider):
    base_url: BaseUrl
    """Where requests go."""
    temperature: Annotated[NonNegative, Field(le=2)] | None
    """Null sends none; reasoning models refuse one."""


class LocalProvider(ServerProvider):
    name: Literal["local"]
    concurrency: PositiveCount
    """Calls in flight at this server, which queues what it cannot serve."""


class HostedProvider(ServerProvider):
    name: Literal["openai", "anthropic"]
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None
    """Reasoning effort; null sends none, for models that have no such setting."""
    prices: Prices

    @model_validator(mode="after")
    def _api_takes_them(self) -> Self:
        if self.name == "anthropic" and self.temperature is not None:
            raise ValueError("Anthropic's API has no temperature; set provider.temperature=null")
        if self.name == "anthropic" and self.effort in ("none", "minimal"):
            raise ValueError(f"Anthropic's API has no effort {self.effort}; use low, or null to send none")
        return self


class CustomProvider(CalledProvider, Extension):
    name: Literal["custom"]
    prices: Prices
    code: str | None = None
    """Filled in: the digest of the function's source."""


Provider = Annotated[
    MockProvider | LibraryProvider | LocalProvider | HostedProvider | CustomProvider, Field(discriminator="name")
]
RemoteProvider = LocalProvider | HostedProvider | CustomProvider
PricedProvider = HostedProvider | CustomProvider

OPERATIONAL = frozenset({"prices", "timeout_s", "concurrency"})
"""Provider settings that cannot change an answer."""


def answer_settings(provider: Provider) -> dict[str, Any]:
    return provider.model_dump(exclude=set(OPERATIONAL))


def is_paid(provider: Provider) -> bool:
    return isinstance(provider, PricedProvider) and bool(provider.prices.input or provider.prices.output)


def provider_names(providers: Iterable[Provider]) -> list[str]:
    """A library that was built from the mock's decisions counts as the mock too."""
    names: set[str] = set()
    for provider in providers:
        of_mock = isinstance(provider, LibraryProvider) and str(provider.model).startswith(MOCK_PREFIX)
        names |= {provider.name, "mock"} if of_mock else {provider.name}
    return sorted(names)


def names_mock(label: object) -> bool:
    """Of a run's `provider` label, which joins those names with +."""
    return "mock" in str(label).split("+")
