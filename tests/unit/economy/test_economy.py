import numpy as np
import pytest

from marketsim.config.shocks import shock_of
from marketsim.economy.news import economy
from marketsim.economy.signals import PrivateSignals
from marketsim.economy.value import MAX_VOLATILITY_FACTOR, volatility_factors
from marketsim.streams import Stream

from support.market import config_with


def economy_with(*shocks, settings=(), seed=1, asset=0):
    return economy(config_with(*settings).run.market, [shock_of(shock) for shock in shocks], seed, asset)


def public_news(world, end):
    headlines = [headline for headline in world.headlines if headline.tick < end]
    return repr((world.public_value[:end], world.news_estimate[:end], headlines)).encode()


@pytest.mark.parametrize("size", [0.1, -0.07])
def test_a_rumour_reads_like_an_announced_value_shock_until_it_is_retracted(size):
    rumour, truth = (economy_with({"kind": kind, "tick": 305, "size": size}) for kind in ("rumour", "value"))
    assert public_news(rumour, 355) == public_news(truth, 355) != public_news(economy_with(), 355)
    assert public_news(rumour, 356) != public_news(truth, 356)


def test_a_rumour_changes_nothing_but_the_news_while_it_lasts():
    calm, rumour = economy_with(), economy_with({"kind": "rumour", "tick": 305, "size": 0.1})
    assert (rumour.value, rumour.dividend) == (calm.value, calm.dividend)
    for name in ("public_value", "news_estimate"):
        ratio = np.divide(getattr(rumour, name), getattr(calm, name))
        assert ratio == pytest.approx([1] * 305 + [1.1] * 50 + [1] * 245)
    assert [headline.tick for headline in rumour.headlines if headline not in calm.headlines] == [305, 355]


def test_an_unannounced_value_shock_is_public_half_a_period_later():
    calm, shocked = economy_with(), economy_with({"kind": "value", "tick": 305, "size": -0.2, "announced": False})
    assert np.divide(shocked.value, calm.value) == pytest.approx([1] * 305 + [0.8] * 295)
    assert np.divide(shocked.public_value, calm.public_value) == pytest.approx([1] * 315 + [0.8] * 285)
    assert shocked.dividend[300:321:20] == pytest.approx([calm.dividend[300], 0.8 * calm.dividend[320]])
    assert shocked.headlines == calm.headlines


def test_a_shock_leaves_the_other_assets_alone():
    shock, settings = {"kind": "value", "tick": 305, "size": 0.1, "asset": 1}, ("market.assets=2",)
    assert economy_with(shock, settings=settings) == economy_with()
    assert economy_with(shock, settings=settings, asset=1) != economy_with(settings=settings, asset=1)


def test_without_noise_value_accrues_interest_and_pays_it_out():
    quiet = [f"market.value.{name}=0" for name in ("volatility_bp", "jump_probability", "dividend_noise")]
    world = economy_with(settings=quiet)
    assert world.value == pytest.approx([100 * 1.00005 ** (tick % 20) for tick in range(600)])
    paid = {tick: amount for tick, amount in enumerate(world.dividend) if amount}
    assert paid == pytest.approx(dict.fromkeys(range(20, 600, 20), 100 * (1.00005**20 - 1)))


@pytest.mark.parametrize(("announced_share", "lag"), [(0, 10), (1, 0)])
def test_the_public_value_learns_of_a_headline_at_once_and_of_the_rest_after_one_lag(announced_share, lag):
    settings = ["volatility_bp=0", "jump_probability=0.2", f"announced_share={announced_share}"]
    world = economy_with(settings=["market.interest_per_tick=0", *(f"market.value.{one}" for one in settings)])
    assert world.public_value == pytest.approx([100] * lag + world.value[: 600 - lag])
    assert len(set(world.value)) > 100


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9])
@pytest.mark.parametrize("source", [("jump_probability=0",), ("volatility_bp=0", "jump_probability=1", "jump_bp=15")])
def test_the_assets_moves_and_jumps_have_the_correlation_asked_for(correlation, source):
    settings = ["market.ticks=10000", "market.assets=2", "market.interest_per_tick=0"]
    settings += [f"market.value.{setting}" for setting in (*source, f"correlation={correlation}")]
    moves = [np.diff(np.log(economy_with(settings=settings, asset=asset).value)) for asset in (0, 1)]
    assert np.corrcoef(moves)[0, 1] == pytest.approx(correlation, abs=0.04)
    assert np.std(moves, axis=1) == pytest.approx([0.0015] * 2, rel=0.03)


def test_a_private_signal_is_unbiased_and_persistent_however_often_it_is_read():
    signals = PrivateSignals(Stream(1, "signals"), 15)
    readings = [signals.read(3, 80.0, 100.0, tick) for tick in range(60_000)]
    errors_bp = np.log(np.divide(readings, 100)) * 1e4
    assert (errors_bp.mean(), errors_bp.std()) == pytest.approx((0, 80), abs=5)
    assert np.corrcoef(errors_bp[1:], errors_bp[:-1])[0, 1] > 0.9
    assert abs(np.corrcoef(errors_bp[30:], errors_bp[:-30])[0, 1]) < 0.05
    assert PrivateSignals(Stream(1, "signals"), 15).read(3, 80.0, 100.0, 777) == readings[777]


def test_the_laboratory_asset_loses_a_mean_dividend_each_period():
    world = economy_with(settings=("baseline=ssw",))
    assert world.value == world.public_value == [360 - 24 * (tick // 20) for tick in range(300)]
    assert sum(world.dividend) == sum(world.dividend[20::20])


def test_the_laboratory_dividends_are_equally_likely():
    paid = [economy_with(settings=("baseline=ssw",), seed=seed).dividend[20::20] for seed in range(200)]
    amounts, counts = np.unique(paid, return_counts=True)
    assert amounts.tolist() == [0, 8, 28, 60]
    assert counts / counts.sum() == pytest.approx([0.25] * 4, abs=0.025)


def test_interest_and_redemption_keep_the_other_laboratory_asset_at_14():
    assert economy_with(settings=("baseline=constant_value",)).value == [14] * 300


def test_a_value_file_sets_the_state_row_by_row(tmp_path):
    (tmp_path / "index.csv").write_text("date,close\n2020-01-01,50\n2020-01-02,55\n2020-01-03,40\n")
    file = f"market.value.file={{path: '{tmp_path / 'index.csv'}', ticks_per_row: 200}}"
    (cell,) = config_with(file, "market.interest_per_tick=0").cells.values()
    assert economy(cell.config.market, [], 1, 0).value == pytest.approx([100] * 200 + [110] * 200 + [80] * 200)


CLUSTERED = ("market.value.clustering=0.5", "market.value.clustering_half_life_ticks=10")


def test_the_volatility_factor_has_its_spread_its_half_life_and_a_mean_square_of_one():
    factors = np.array(volatility_factors(config_with(*CLUSTERED).run.market.value, 1, 100_000))
    logs = np.log(factors)
    assert logs.std() == pytest.approx(0.5, abs=0.015)
    assert np.corrcoef(logs[10:], logs[:-10])[0, 1] == pytest.approx(0.5, abs=0.03)
    assert (factors**2).mean() == pytest.approx(1, abs=0.06)


def test_clustering_scales_the_same_moves_in_every_asset():
    plain = ("market.assets=2", "market.value.jump_probability=0", "market.interest_per_tick=0")
    factors = np.array(volatility_factors(config_with(*CLUSTERED).run.market.value, 1, 600))[1:]

    def normals(settings, asset, log_sd):
        return np.diff(np.log(economy_with(settings=settings, asset=asset).value)) / log_sd + log_sd / 2

    for asset in (0, 1):
        assert normals(plain + CLUSTERED, asset, 0.0015 * factors) == pytest.approx(normals(plain, asset, 0.0015))


def test_the_half_life_alone_changes_nothing():
    assert economy_with(settings=["market.value.clustering_half_life_ticks=3"]) == economy_with()


def test_the_wildest_clustering_leaves_the_value_a_positive_number():
    wild = "market.value={clustering:1,clustering_half_life_ticks:1000000,volatility_bp:5000,jump_probability:0}"
    settings = [wild, "market.price_step=0.00001", "market.ticks=128"]
    process = config_with(*settings).run.market.value
    seed = next(one for one in range(10_000) if min(volatility_factors(process, one, 128)) == MAX_VOLATILITY_FACTOR)
    world = economy_with(settings=settings, seed=seed)
    assert 0 < world.value[-1] < 1e-200
    assert all(0 < one < np.inf for one in world.public_value)
