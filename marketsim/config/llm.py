"""LLM traders: which slots they take, what they are told, and who answers."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field, HttpUrl

from marketsim.config.fields import Count, Fraction, NonNegative, Positive, PositiveCount, Section, Whole
from marketsim.hashing import digest

Policy = Literal["llm", "inactive", "original", "zero_intelligence", "value_rule"]


class Llm(Section):
    share: Fraction
    """Share of all slots whose occupants are replaced."""
    policy: Policy
    """Who replaces them: a model, or one of the matched controls."""
    every: PositiveCount
    """Ticks between one trader's decisions."""
    batches: PositiveCount
    """The replaced traders decide in this many staggered groups."""
    latency_ticks: Count | None
    """Ticks from a decision to its order's arrival; null keeps each slot's own."""
    max_lots: PositiveCount
    """The largest order."""
    memory: Annotated[Whole, Field(ge=0, le=50)]
    """How many of its own past decisions, with their fills, a trader is shown."""
    replace_makers: bool
    """Whether market makers may be replaced."""
    replicate: Count
    """Another number buys fresh answers on the same seed."""


class Prompt(Section):
    name: str
    """A label for tables."""
    system: str
    """Jinja template of the rules and the persona."""
    user: str
    """Jinja template of the market snapshot."""
    personas: Annotated[dict[str, str], Field(min_length=1)]
    """Texts that are dealt evenly among the LLM traders, by name."""

    @property
    def version(self) -> str:
        return digest([self.system, self.user, self.personas])[:12]


class Prices(Section):
    """USD per million tokens. Null takes the price from genai-prices."""

    input: NonNegative | None = None
    """Fresh input."""
    cached_input: NonNegative | None = None
    """Input read from the provider's prompt cache."""
    cache_write: NonNegative | None = None
    """Input written to the provider's prompt cache."""
    output: NonNegative | None = None
    """Output, reasoning included."""


def _base_url(text: str) -> str:
    try:
        url = HttpUrl(text)
    except ValueError:
        raise ValueError("it must be a URL such as http://127.0.0.1:8080/v1") from None
    if url.username or url.password or url.query:
        raise ValueError("it is saved with every run, so it must hold no password or query; put the key in .env")
    return text.rstrip("/")


BaseUrl = Annotated[str, AfterValidator(_base_url)]


class MockProvider(Section):
    name: Literal["mock"]
    model: ClassVar[str] = "mock"
    malformed_share: Fraction
    """Share of answers that are malformed on purpose."""
    herd_bias: Fraction
    """Standard deviation of a tilt, drawn each tick, that all mock traders add to the mispricing they see."""


class ServerProvider(Section):
    """A model behind an HTTP server."""

    model: str | None
    """The model's name at the provider."""
    base_url: BaseUrl
    """Where requests go."""
    max_output_tokens: Annotated[Whole, Field(ge=1, le=200_000)]
    """Cap on an answer, reasoning included."""
    temperature: Annotated[NonNegative, Field(le=2)] | None
    """Null sends none; reasoning models refuse one."""
    timeout_s: Positive
    """Deadline of one attempt."""


class LocalProvider(ServerProvider):
    name: Literal["local"]
    concurrency: PositiveCount
    """Calls in flight at this server, which queues what it cannot serve."""


class HostedProvider(ServerProvider):
    """A model that costs money."""

    name: Literal["openai"]
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None
    """Reasoning effort; null sends none, for models that have no such setting."""
    prices: Prices


Provider = Annotated[MockProvider | LocalProvider | HostedProvider, Field(discriminator="name")]
RemoteProvider = LocalProvider | HostedProvider

OPERATIONAL = frozenset({"prices", "timeout_s", "concurrency"})
"""Provider settings that cannot change an answer."""


def answer_settings(provider: Provider) -> dict[str, Any]:
    return provider.model_dump(exclude=set(OPERATIONAL))
