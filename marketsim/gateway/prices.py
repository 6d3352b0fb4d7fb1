"""What tokens cost. The ledger counts in whole picodollars, so that sums are exact."""

import functools

from marketsim.config.providers import HostedProvider, PricedProvider, Prices, RemoteProvider
from marketsim.errors import InputError
from marketsim.llm.messages import Usage

PICO = 10**12


def with_prices(provider: PricedProvider) -> PricedProvider:
    """The provider with all four prices filled in."""
    given, listed = provider.prices, _listed_prices(provider) if isinstance(provider, HostedProvider) else Prices()
    fresh = listed.input if given.input is None else given.input
    output = listed.output if given.output is None else given.output
    if fresh is None or output is None:
        raise InputError(
            f"no price is known for provider.model={provider.model} at {provider.name}; check its name, or set "
            "provider.prices.input and provider.prices.output in USD per million tokens"
        )

    def related(override: float | None, price: float | None, unlisted_ratio: float) -> float:
        """Cache prices are multiples of the input price, and follow it when it is overridden."""
        if override is not None:
            return override
        return round(fresh * ((price or listed.input) / listed.input if listed.input else unlisted_ratio), 9)

    prices = Prices(
        input=fresh,
        cached_input=related(given.cached_input, listed.cached_input, 1.0),
        cache_write=related(given.cache_write, listed.cache_write, 1.25),
        output=output,
    )
    return provider.model_copy(update={"prices": prices})


@functools.cache
def _listed_prices(provider: HostedProvider) -> Prices:
    import genai_prices

    try:
        listed = genai_prices.calc_price(
            genai_prices.Usage(), str(provider.model), provider_id=provider.name
        ).model_price
    except LookupError:
        return Prices()

    def base(name: str) -> float | None:
        price = getattr(listed, name, None)  # Higher tiers begin far above any request of ours.
        return None if price is None else float(getattr(price, "base", price))

    return Prices(
        input=base("input_mtok"),
        cached_input=base("cache_read_mtok"),
        cache_write=base("cache_write_mtok"),
        output=base("output_mtok"),
    )


def cost(provider: RemoteProvider, usage: Usage) -> int:
    fresh, read, write, output = _per_token(provider)
    return usage.input * fresh + usage.cached_input * read + usage.cache_write * write + usage.output * output


def worst_case(provider: RemoteProvider, request_bytes: int) -> int:
    """A token is at least a byte; each is taken at the dearest input price, and the whole output cap is used."""
    *inputs, output = _per_token(provider)
    return request_bytes * max(inputs) + provider.max_output_tokens * output


def _per_token(provider: RemoteProvider) -> list[int]:
    if not isinstance(provider, PricedProvider):
        return [0, 0, 0, 0]
    prices = provider.prices
    per_million = [prices.input, prices.cached_input, prices.cache_write, prices.output]
    assert None not in per_million, "with_prices comes first"
    return [round((price or 0) * 10**6) for price in per_million]
