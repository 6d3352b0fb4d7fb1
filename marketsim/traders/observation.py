"""What a trader sees: the market as the previous tick left it, this tick's news, and its own account."""

import math
from typing import Final, NamedTuple, SupportsIndex

from mypy_extensions import i64, mypyc_attr

from marketsim.economy.news import Headline
from marketsim.economy.signals import PrivateSignals
from marketsim.exchange.accounts import Account
from marketsim.exchange.ledger import Ledger
from marketsim.exchange.orders import BUY, SELL
from marketsim.exchange.venue import Quote
from marketsim.traders.intents import price_in_steps, whole


class OpenOrder(NamedTuple):
    id: int
    side: int
    price: float
    lots: int


class PublicRecord:
    """All that is public about one asset so far. It is only ever given the past and the present."""

    def __init__(self, asset: i64, price_step: float, quote: Quote) -> None:
        self.asset = asset
        self.price_step = price_step
        self.tick = 0
        self.quote = quote
        self.last_price = float(quote.double_mid) * price_step / 2.0
        self.last_trade = 0.0  # Unlike `last_price`, as it printed, and 0 before the first.
        self.last_aggressor = 0
        self.has_price = False  # Until there is a trade or a two-sided quote, `mid` is only the opening price.
        self.halted = False
        self.public_value = 0.0
        self.news_estimate = 0.0
        self.last_dividend = 0.0
        self.headlines: list[Headline] = []
        self.mid = self.last_price
        self.mids = [self.mid]
        self.log_index = [0.0]  # The running sum of returns.
        self._volatilities: dict[float, tuple[int, float]] = {}
        self._last_weight = math.nan  # Of the volatility that was last asked for in this tick.
        self._last_volatility = 0.0

    def volatility_bp(self, weight: float) -> float:
        """Traders with the same weight share the work."""
        if weight == self._last_weight:
            return self._last_volatility
        seen, average = self._volatilities.get(weight, (1, 0.0))
        if seen < len(self.log_index):
            for at in range(seen, len(self.log_index)):
                average += weight * (abs(self.log_index[at] - self.log_index[at - 1]) * 1e4 - average)
            self._volatilities[weight] = len(self.log_index), average
        self._last_weight, self._last_volatility = weight, average
        return average

    def record_trade(self, steps: int, aggressor: int) -> None:
        self.last_price = self.last_trade = float(steps) * self.price_step
        self.last_aggressor = aggressor
        self.has_price = True

    def close_tick(self, quote: Quote, dividend: float) -> None:
        self.quote = quote
        if quote.bid and quote.ask:
            self.has_price = True
        mid = float(quote.double_mid) * self.price_step / 2.0
        self.log_index.append(self.log_index[-1] + math.log((mid + dividend) / self.mid))
        self.mid = mid
        self.mids.append(mid)
        self._last_weight = math.nan


@mypyc_attr(acyclic=True, free_list_len=1)
class Observation:
    """One trader's view of one asset, valid during `decide`. Prices and money are in currency."""

    def __init__(
        self,
        public: PublicRecord,
        ledger: Ledger,
        account: Account,
        signal: float,
        signal_error_bp: float,
        errors: PrivateSignals | None = None,
    ) -> None:
        """With `errors`, the signal still lacks its error, which is drawn when it is first read: most never read it."""
        self._public: Final = public
        self._ledger: Final = ledger
        self._account: Final = account
        self._signal = signal
        self._errors = errors
        self._error_bp = signal_error_bp
        self._tick = public.tick
        self.mid = public.mid

    @property
    def private_signal(self) -> float:
        if self._errors is not None:
            self._signal = self._errors.read(self._account.slot, self._error_bp, self._signal, self._tick)
            self._errors = None
        return self._signal

    @property
    def signal_error_bp(self) -> float:
        return self._error_bp

    @property
    def tick(self) -> int:
        return self._tick

    @property
    def asset(self) -> int:
        return self._public.asset

    @property
    def price_step(self) -> float:
        return self._public.price_step

    @property
    def bid(self) -> float | None:
        return self._price(self._public.quote.bid)

    @property
    def ask(self) -> float | None:
        return self._price(self._public.quote.ask)

    @property
    def bid_depth5(self) -> int:
        return self._public.quote.bid_depth

    @property
    def ask_depth5(self) -> int:
        return self._public.quote.ask_depth

    @property
    def last_price(self) -> float:
        return self._public.last_price

    @property
    def last_trade(self) -> float | None:
        return self._public.last_trade or None

    @property
    def last_aggressor(self) -> int:
        return self._public.last_aggressor

    @property
    def has_price(self) -> bool:
        return self._public.has_price

    @property
    def taker_fee_bp(self) -> float:
        return self._fee_bp(self._ledger.rules.taker_fee_ppm)

    @property
    def maker_fee_bp(self) -> float:
        return self._fee_bp(self._ledger.rules.maker_fee_ppm)

    @property
    def fee_bp(self) -> float:
        """The higher of the two, for a limit order that may either take or rest."""
        return self._fee_bp(max(self._ledger.rules.taker_fee_ppm, self._ledger.rules.maker_fee_ppm))

    @property
    def halted(self) -> bool:
        return self._public.halted

    @property
    def public_value(self) -> float:
        return self._public.public_value

    @property
    def news_estimate(self) -> float:
        return self._public.news_estimate

    @property
    def last_dividend(self) -> float:
        return self._public.last_dividend

    @property
    def headlines(self) -> list[Headline]:
        return list(self._public.headlines)

    def mids(self, ticks: SupportsIndex) -> list[float]:
        mids = self._public.mids
        return mids[max(len(mids) - whole(ticks), 0) :]

    def returns(self, ticks: SupportsIndex) -> list[float]:
        index = self._public.log_index
        return [index[at] - index[at - 1] for at in range(max(len(index) - whole(ticks), 1), len(index))]

    def volatility_bp(self, weight: float) -> float:
        return self._public.volatility_bp(float(weight))

    def past_return(self, ticks: SupportsIndex) -> float:
        index = self._public.log_index
        return index[-1] - index[max(len(index) - 1 - whole(ticks), 0)]

    @property
    def cash(self) -> float:
        return self._currency(self._account.cash)

    @property
    def lots(self) -> int:
        return self._account.position(self._public.asset)

    @property
    def wealth(self) -> float:
        return self._currency(self._ledger.equity(self._account))

    @property
    def buying_power(self) -> float:
        return self._currency(self._ledger.buying_power(self._account, self._public.asset))

    @property
    def short_room(self) -> float:
        if not self._ledger.rules.short_sales:
            return -math.inf
        return self._currency(self._ledger.short_room(self._account, self._public.asset))

    @property
    def leverage_cap(self) -> float:
        return float(self._account.leverage_percent) / 100.0

    @property
    def margin_call(self) -> bool:
        return self._account.called_at >= 0

    @property
    def open_orders(self) -> list[OpenOrder]:
        return [
            OpenOrder(order.id, order.side, float(order.price) * self.price_step, order.lots)
            for order in self._account.resting
            if order.asset == self._public.asset
        ]

    def max_lots(self, side: float, price: float) -> int:
        steps = price_in_steps(BUY if side == BUY else SELL, float(price), self._public.price_step)
        if steps == 0 or self._account.frozen:
            return 0
        if side == BUY:
            power = self._ledger.buying_power(self._account, self._public.asset)
            return power // self._ledger.rules.cost_per_lot(steps)
        return self._ledger.sellable_lots(self._account, self._public.asset)

    def _fee_bp(self, fee_ppm: int) -> float:
        rules = self._ledger.rules
        if rules.auction_every_ticks:
            return float(rules.taker_fee_ppm + rules.maker_fee_ppm) / 200.0
        return float(fee_ppm) / 100.0

    def _price(self, steps: int) -> float | None:
        return float(steps) * self._public.price_step if steps else None

    def _currency(self, cash: int) -> float:
        return float(cash) * self._public.price_step / float(self._ledger.rules.cash_per_step)
