"""A finished run of the order-book market."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import SupportsFloat

import pandas as pd

from marketsim.config.run import RunConfig
from marketsim.errors import InputError
from marketsim.kind import Run
from marketsim.kind.saved_run import NotReplayableError, whole_number
from marketsim.outcomes.books import book_at, depth_changes
from marketsim.outcomes.efficiency import period_table
from marketsim.outcomes.panel import account_panel, holding_wealth
from marketsim.outcomes.series import split_by_market
from marketsim.simulation.repeats import joined


class OrderBookRun(Run):
    """Its frames are `ticks`, `trades`, `agents`, `decisions` and `orders`, which docs/files.md describes."""

    config: RunConfig

    @property
    def events(self) -> pd.DataFrame:
        """The event log. Unless the run saved it, it comes from a replay."""
        if "events" in self.frames:
            return self.frames["events"]
        if self.rebuilt.events is None:
            raise NotReplayableError(self.missing("the events, the books and the accounts over time"))
        return self.rebuilt.events

    @property
    def periods(self) -> pd.DataFrame:
        """The price, value, RAD and RD of each period in which there was a trade."""
        market = self.config.market
        markets = split_by_market(self.ticks, self.trades, market)
        return joined([period_table(assets, market.period_ticks) for assets in markets])

    def book(self, tick: SupportsFloat, asset: SupportsFloat = 0, *, before_auction: bool = False) -> pd.DataFrame:
        """The lots that rest at each price at the tick's end: the bids and then the asks, each with the best first.

        `before_auction` gives the demand and the supply that the tick's auction found.
        """
        market, tick, asset = self.config.market, whole_number(tick, "tick"), whole_number(asset, "asset")
        if not 0 <= tick < market.ticks * market.repeats:
            raise InputError(f"the run has no tick {tick}; its ticks are 0 to {market.ticks * market.repeats - 1}")
        if not 0 <= asset < market.assets:
            raise InputError(f"the run has no asset {asset}; its assets are 0 to {market.assets - 1}")
        earlier_markets, own_tick = divmod(tick, market.ticks)
        changes = self._depth_changes[earlier_markets]
        if before_auction:
            if (auction := self.auction(tick, asset)) is None:
                raise InputError(f"asset {asset} had no auction in tick {tick}")
            changes = changes[changes["seq"] < auction["seq"]]
        return book_at(changes, own_tick, asset, market.price_step)

    def auction(self, tick: int, asset: int = 0) -> pd.Series | None:
        """The event of that tick's auction, if there was one."""
        earlier_markets, own_tick = divmod(tick, self.config.market.ticks)
        rows = self._auctions[earlier_markets]
        rows = rows[(rows["tick"] == own_tick) & (rows["asset"] == asset)]
        return rows.iloc[0] if len(rows) else None

    @cached_property
    def panel(self) -> pd.DataFrame:
        """A row for each slot and period: its account at the period's end, and what it traded in the period."""
        who = self.agents.drop_duplicates("slot")[["slot", "policy", "cohort"]]
        return self.accounts(who["slot"].tolist(), self.config.market.period_ticks).merge(who, on="slot")

    def accounts(self, slots: int | Iterable[int], every_ticks: int = 1) -> pd.DataFrame:
        """The rows of `panel` for these slots alone, at the end of every so many ticks."""
        market, slots = self.config.market, list(slots) if isinstance(slots, Iterable) else [slots]
        if unknown := set(slots) - set(self.agents["slot"]):
            raise InputError(f"the run has no slot {min(unknown)}; its slots are 0 to {self.agents['slot'].max()}")
        if every_ticks < 1 or not slots:
            raise InputError("accounts needs at least one slot, and every_ticks of 1 or more")
        parts = [
            account_panel(events, ticks["mid"], market, sorted(set(slots)), every_ticks)
            for events, ticks in zip(_by_market(self.events), _by_market(self.ticks), strict=True)
        ]
        return joined(parts, market.ticks)

    def holding_wealth(self, slot: SupportsFloat) -> pd.Series:
        """By tick, the wealth that the slot would have had without trading."""
        parts = [
            holding_wealth(events, ticks["mid"], self.config.market, self.checked_slot(slot))
            for events, ticks in zip(_by_market(self.events), _by_market(self.ticks), strict=True)
        ]
        return pd.concat(parts, ignore_index=True)

    def tables(self, on_request: bool) -> dict[str, pd.DataFrame]:
        tables = super().tables(on_request)
        if not on_request:
            del tables["trades"]
        with suppress(NotReplayableError):
            tables["panel"] = self.panel
        return tables

    @cached_property
    def _auctions(self) -> list[pd.DataFrame]:
        return [events[events["kind"] == "auction"] for events in _by_market(self.events)]

    @cached_property
    def _depth_changes(self) -> list[pd.DataFrame]:
        return [depth_changes(events) for events in _by_market(self.events)]


def _by_market(frame: pd.DataFrame) -> list[pd.DataFrame]:
    return [part for _, part in frame.groupby("market")] if "market" in frame else [frame]
