"""From settings to an exchange with funded accounts, and seats for its traders."""

from typing import Final

from marketsim.config import market as market_settings
from marketsim.config.market import Market
from marketsim.config.run import RunConfig
from marketsim.exchange.engine import Exchange
from marketsim.exchange.orders import BANK, BILLION, MILLION, Rules
from marketsim.simulation.floor import Seat, TraderFactory
from marketsim.simulation.slots import Slot
from marketsim.streams import Stream
from marketsim.traders.loading import trader_recipe

CASH_PER_STEP: Final = market_settings.CASH_PER_STEP  # Compiled code would look up an imported name at every use.


def opening_price(market: Market, seed: int) -> int:
    """In multiples of `market.price_step`. Unless it is set, the asset's class in `config/assets.py` chooses it."""
    price = market.opening_price or market.asset.default_opening_price(seed)
    return max(round(price / market.price_step), 1)


def initial_cash(slot: Slot, price: int, price_step: float) -> int:
    """For each asset, in the ledger's units."""
    if slot.cash is None:
        return slot.lots * int(float(price * CASH_PER_STEP) * slot.cash_to_lots)
    return round(slot.cash / price_step * CASH_PER_STEP)


def open_exchange(market: Market, slots: list[Slot], seed: int) -> Exchange:
    rules = Rules(
        cash_per_step=CASH_PER_STEP,
        taker_fee_ppm=round(market.fees.taker_bp * 100),
        maker_fee_ppm=round(market.fees.maker_bp * 100),
        auction_every_ticks=market.auction.every_ticks if market.mechanism == "auction" else 0,
        auction_collar_ppm=round(market.auction.collar * MILLION),
        band_ppm=round((market.halts.band or 0) * MILLION),
        band_window_ticks=market.halts.window_ticks,
        halt_ticks=market.halts.duration_ticks,
        short_sales=market.credit.short_sales,
        maintenance_ppm=round(market.credit.maintenance * MILLION),
        grace_ticks=market.credit.grace_ticks,
        auctions_must_clear=market.auction.must_clear,
    )
    price = opening_price(market, seed)
    exchange = Exchange(rules, len(slots), [price] * market.assets, seed)
    ledger = exchange.ledger
    assets: int = market.assets
    price_step: float = market.price_step
    for slot in slots:
        ledger.accounts[slot.number].leverage_percent = int(slot.leverage * 100 + 0.5)
        for asset in range(assets):
            ledger.endow(slot.number, initial_cash(slot, price, price_step), slot.lots, asset)
    wealth = ledger.reserves + sum(ledger.supply) * price * CASH_PER_STEP
    ledger.endow(BANK, round(wealth * market.credit.bank_equity), 0)
    return exchange


def period_rates_ppb(market: Market) -> tuple[int, int, int]:
    """On deposits, on loans, and on borrowed shares."""
    deposit, loan, borrow = market.period_interest, market.period_loan_interest, market.period_borrow_fee
    return round(deposit * BILLION), round(loan * BILLION), round(borrow * BILLION)


def build_seats(config: RunConfig, slots: list[Slot], seed: int) -> list[list[Seat]]:
    """By asset, then by slot."""
    population = config.population
    recipes = {name: trader_recipe(kind) for name, kind in population.types.items()}
    seats = []
    for asset in range(config.market.assets):
        choices = Stream(seed, f"choices {asset}")
        factories = {
            name: TraderFactory(recipes[name], kind.activity * population.activity, choices)
            for name, kind in population.types.items()
        }
        seats.append([Seat(slot, asset, factories[slot.type]) for slot in slots])
    return seats
