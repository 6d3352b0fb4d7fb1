import math

import numpy as np
import pandas as pd
import pytest

import marketsim
from marketsim.analysis.comparison import file_facts
from marketsim.data.lobster import NO_PRICE
from marketsim.data.lobster_writer import OPEN_S, write_pair
from marketsim.errors import InputError

MARKETS = {
    "calm": [],
    "halting": ["market.halts.band=0.004"],
    "thin": ["population.activity=0.1"],
    "two assets": ["market.assets=2"],
    "margin calls": ["baseline=fragile", "shocks=[{kind: margin, tick: 150, size: 0.9}]"],
}
# Time, type, id, size, price, direction; then ask, size, bid, size.
ROWS = [
    ("34200.5,1,1,10,990000,1", "9999999999,0,990000,10"),
    ("34201.5,1,2,10,1010000,-1", "1010000,10,990000,10"),
    ("34212.0,4,2,4,1010000,-1", "1010000,6,990000,10"),
    ("34213.0,1,3,5,1000000,1", "1010000,6,1000000,5"),
    ("34225.0,7,0,0,-1,-1", "1010000,6,1000000,5"),
    ("34231.0,7,0,0,1,-1", "1010000,6,1000000,5"),
    ("34232.0,3,3,5,1000000,1", "1010000,6,990000,10"),
]


def pair_of(folder, rows=ROWS, end_ms=34240000):
    paths = [folder / f"XMPL_2012-06-21_34200000_{end_ms}_{kind}_1.csv" for kind in ("message", "orderbook")]
    for path, lines in zip(paths, zip(*rows, strict=True), strict=True):
        path.write_text("".join(f"{line}\n" for line in lines if line))
    return paths


@pytest.fixture(scope="module", params=MARKETS)
def exported(request, tmp_path_factory):
    settings = ["output.events=true", "market.interest_per_tick=0", "market.ticks=250", *MARKETS[request.param]]
    run = marketsim.simulate(marketsim.load_config(*settings), seed=1)
    asset = run.ticks["asset"].max()
    pair = write_pair(run.events, tmp_path_factory.mktemp("pair"), "SIM", price_step=0.01, asset=asset, levels=5)
    return request.param, run, asset, pair


def test_a_run_read_back_has_its_own_outcomes(exported):
    market, run, _, pair = exported
    outcomes = file_facts(pair.messages, interval=1, skip=100).outcomes
    if market == "two assets":
        other = write_pair(run.events, pair.book.parent, "OTHER", price_step=0.01, asset=0, levels=5)
        first = file_facts(other.book, interval=1, skip=100).outcomes
        outcomes = {name: (value + first[name]) / (1 if name == "volume" else 2) for name, value in outcomes.items()}
    assert {"volatility_bp", "quoted_spread_bp", "effective_spread_bp", "volume"} < set(outcomes)
    assert outcomes == pytest.approx({name: run.outcomes[name] for name in outcomes}, rel=1e-9)


def test_each_market_shows_what_it_is_there_for(exported):
    market, run, _, _ = exported
    feature = {"halting": "halts", "thin": "one_sided_share", "margin calls": "margin_calls"}.get(market, "volume")
    assert run.outcomes[feature] > 0


def test_the_messages_alone_rebuild_the_book(exported):
    *_, pair = exported
    messages, book = (pd.read_csv(path, header=None) for path in (pair.messages, pair.book))
    orders, tops = {}, []
    for _, kind, order, size, price, direction in messages.itertuples(index=False):
        if kind == 1:
            orders[order] = [direction, price, size]
        elif kind in (2, 3, 4):
            assert orders[order][:2] == [direction, price]
            orders[order][2] -= size
            assert orders[order][2] == 0 if kind == 3 else orders[order][2] >= 0
            if not orders[order][2]:
                del orders[order]
        ask = min((price for side, price, _ in orders.values() if side == -1), default=NO_PRICE)
        bid = max((price for side, price, _ in orders.values() if side == 1), default=-NO_PRICE)
        sizes = [sum(size for _, price, size in orders.values() if price == best) for best in (ask, bid)]
        tops.append([ask, sizes[0], bid, sizes[1]])
    assert book.iloc[:, :4].to_numpy().tolist() == tops
    assert (book[0] > book[2]).all()
    assert messages[0].is_monotonic_increasing
    assert OPEN_S < messages[0].min() < messages[0].max() < OPEN_S + 250


def test_a_price_step_finer_than_the_format_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"multiples of 0\.0001"):
        write_pair(pd.DataFrame(), tmp_path, "SIM", price_step=0.00005, asset=0, levels=5)


def test_midpoints_are_read_every_ten_seconds_and_held_through_a_halt(tmp_path):
    returns = np.diff(np.log([100, 100.5, 100.5, 100]))
    for path in pair_of(tmp_path):
        outcomes = file_facts(path).outcomes
        assert outcomes["volatility_bp"] == pytest.approx(returns.std(ddof=1) * 1e4)
        assert outcomes["quoted_spread_bp"] == pytest.approx((200 + 1e4 / 100.5 + 200) / 3)
        assert outcomes["effective_spread_bp"] == pytest.approx(200)
        assert (outcomes["volume"], outcomes["depth5_lots"]) == (4, None)


def test_skipping_leaves_out_the_start(tmp_path):
    outcomes = file_facts(pair_of(tmp_path)[0], skip=20).outcomes
    assert outcomes["volatility_bp"] == pytest.approx(math.log(1.005) / math.sqrt(2) * 1e4)
    assert (outcomes["quoted_spread_bp"], outcomes["volume"]) == (pytest.approx(200), 0)


def test_the_silence_after_a_cut_is_not_measured(tmp_path):
    facts = file_facts(pair_of(tmp_path, end_ms=57600000)[0])
    assert facts.returns == 2
    assert "the messages stop there" in facts.reading


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("34233.0,3,2,6,1010000,-1", ""), "7 rows for 8 messages"),
        (("34210.0,3,2,6,1010000,-1", "9999999999,0,990000,10"), "line 8: the time is earlier"),
        (("34233.0,9,2,6,1010000,-1", "9999999999,0,990000,10"), "line 8: the type"),
        (("34233.0,3,2,6,101.5,-1", "9999999999,0,990000,10"), "not a LOBSTER file.*101.5"),
        (("34233.0,1,4,6,980000,-1", "980000,6,990000,10"), "line 8: the book is crossed"),
        (("34299.0,3,2,6,1010000,-1", "9999999999,0,990000,10"), "outside the start and end"),
    ],
)
def test_a_damaged_pair_is_refused(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        file_facts(pair_of(tmp_path, [*ROWS, row])[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"interval": 0}, "--interval is 0"),
        ({"interval": math.nan}, "--interval is nan"),
        ({"interval": 1e-6}, "40,000,000 samples and the limit is 5,000,000"),
        ({"skip": 35}, "fewer than two intervals"),
        ({"column": "close"}, "--column would have no effect"),
    ],
)
def test_options_that_cannot_work_are_refused(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        file_facts(pair_of(tmp_path)[0], **options)


def test_half_a_pair_names_the_other_half(tmp_path):
    messages, book = pair_of(tmp_path)
    book.unlink()
    with pytest.raises(InputError, match=f"put {book.name} beside it"):
        file_facts(messages)
