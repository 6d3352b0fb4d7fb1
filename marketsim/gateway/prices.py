"""What tokens cost. The ledger counts in whole picodollars, so that sums are exact."""

import functools
from fractions import Fraction

from marketsim.config.providers import HostedProvider, LocalProvider, PricedProvider, Prices, RemoteProvider
from marketsim.errors import InputError
from marketsim.messages import Usage

PICO = 10**12

# Multiples of the standard price.
STANDARD = Fraction(1)
FLEX = Fraction(1, 2)
PRIORITY = Fraction(2)
US_ONLY = Fraction(11, 10)  # An Anthropic workspace can be set to infer in the US alone, and only a reply shows it.


def with_prices(provider: PricedProvider) -> PricedProvider:
    """The provider with all four prices filled in. A server that takes no key and has no prices stays without any."""
    given, listed = provider.prices, Prices()
    if isinstance(provider, LocalProvider) and not provider.key_name and given == Prices():
        return provider
    uses_official_address = isinstance(provider, HostedProvider) and provider.uses_official_address
    if uses_official_address:
        listed = _listed_prices(provider.name, str(provider.model))
    fresh = listed.input if given.input is None else given.input
    output = listed.output if given.output is None else given.output
    if fresh is None or output is None:
        place, check = (
            (provider.name, "check its name, or ") if uses_official_address else (getattr(provider, "base_url", ""), "")
        )
        raise InputError(
            f"no price is known for provider.model={provider.model} at {place}; {check}set provider.prices.input and "
            "provider.prices.output in USD per million tokens, to 0 if it is free"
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
def _listed_prices(name: str, model: str) -> Prices:
    import genai_prices

    try:
        listed = genai_prices.calc_price(genai_prices.Usage(), model, provider_id=name).model_price
    except LookupError:
        return Prices()

    def base(kind: str) -> float | None:
        price = getattr(listed, kind, None)  # Higher tiers begin far above any request of ours.
        return None if price is None else float(getattr(price, "base", price))

    return Prices(
        input=base("input_mtok"),
        cached_input=base("cache_read_mtok"),
        cache_write=base("cache_write_mtok"),
        output=base("output_mtok"),
    )


def cost(provider: RemoteProvider, usage: Usage, rate: Fraction = STANDARD) -> int:
    fresh, read, write, output = _per_token(provider)
    standard = usage.input * fresh + usage.cached_input * read + usage.cache_write * write + usage.output * output
    return round(standard * rate)


def expected_cost(provider: RemoteProvider, usage: Usage) -> int:
    """On the tier that is asked for."""
    flex = isinstance(provider, HostedProvider) and provider.service_tier == "flex"
    return cost(provider, usage, FLEX if flex else STANDARD)


def charge(provider: RemoteProvider, usage: Usage, request_bytes: int, rate: Fraction, *, wrote: bool = True) -> int:
    """What an answer counts as. A token count that the reply lacks is taken at its worst case.

    `wrote` is False for a refusal without any text, whose output really is 0.
    """
    *inputs, output = _per_token(provider)
    unknown = 0 if usage.prompt else request_bytes * max(inputs)
    unknown += 0 if usage.output or not wrote else provider.max_output_tokens * output
    return cost(provider, usage, rate) + round(unknown * rate)


def worst_case(provider: RemoteProvider, request_bytes: int) -> int:
    """The most picodollars that one attempt can cost.

    A token is at least a byte; each is taken at the dearest input price, and the whole output cap is used.
    There is no discount for the flex tier, since a reply may name the standard one.
    """
    return charge(provider, Usage(), request_bytes, US_ONLY if provider.name == "anthropic" else STANDARD)


def _per_token(provider: RemoteProvider) -> list[int]:
    if not isinstance(provider, PricedProvider) or (provider.prices == Prices() and provider.name == "local"):
        return [0, 0, 0, 0]
    prices = provider.prices
    per_million = [prices.input, prices.cached_input, prices.cache_write, prices.output]
    assert None not in per_million, "with_prices comes first"
    return [round((price or 0) * 10**6) for price in per_million]
