import json
import subprocess
import sys

import pytest
from arch.data import sp500
from typer.testing import CliRunner

import marketsim
from marketsim.cli.commands import app
from marketsim.data.lobster_reader import MAX_BOOK_BYTES, MAX_MESSAGE_BYTES
from marketsim.data.prices import MAX_BYTES

from support.paths import FIXTURES

CLEAN = FIXTURES / "prices" / "clean.csv"
MOCK = "mock provider: no evidence about LLMs"
PAIR = [f"XMPL_2012-06-21_34200000_57600000_{kind}_1.csv" for kind in ("message", "orderbook")]
# The cap comes after the imports, whose reservations depend on the number of cores.
WITH_200_MB_TO_SPARE = """
import pathlib, resource
import marketsim.analysis.comparison, marketsim.cli

cap = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + 200 * 10**6
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
marketsim.cli.main()
"""


def printed(*arguments):
    result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def demo(demo_workspace, tmp_path, monkeypatch):
    """The study's tables and the control's first run, in a workspace that the test may write to."""
    monkeypatch.chdir(demo_workspace)
    study = marketsim.load_study("demo")
    seed = int(study.outcomes["seed"].min())
    for path in (
        study.path / "design.json",
        study.path / "outcomes.parquet",
        *study.folder.run("control", seed).path.iterdir(),
    ):
        copy = tmp_path / "results" / path.relative_to(study.folder.workspace.results)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(path.read_bytes())
    monkeypatch.chdir(tmp_path)
    return marketsim.load_study("demo"), seed


def test_the_sp500_has_its_published_figures(tmp_path):
    sp500.load().to_csv(tmp_path / "sp500.csv")
    report = json.loads(printed("compare", tmp_path / "sp500.csv", "--json"))
    assert report["returns"] == 5030
    assert round(report["volatility_bp"], 1) == 120.4
    assert [round(report[name], 3) for name in ("acf1", "max_drawdown")] == [-0.070, 0.568]
    assert [round(report[name], 2) for name in ("excess_kurtosis", "abs_acf_sum10", "vr5")] == [8.17, 2.99, 0.84]


def test_the_table_says_what_was_read_and_what_is_undefined():
    text = printed("compare", CLEAN, "--end", "2023-03-07")
    assert "5 prices of close, from 2023-03-01 to 2023-03-07; 4 returns" in text
    assert ["vr5", "undefined"] in [line.split() for line in text.splitlines()]


def test_an_interval_for_a_price_file_is_refused():
    with pytest.raises(marketsim.InputError, match="--interval would have no effect"):
        printed("compare", CLEAN, "--interval", "60")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
@pytest.mark.parametrize(
    ("name", "limit"), [("prices.csv", MAX_BYTES), (PAIR[0], MAX_MESSAGE_BYTES), (PAIR[1], MAX_BOOK_BYTES)]
)
def test_a_file_past_its_limit_is_refused_at_once_in_little_memory(tmp_path, name, limit):
    for half in PAIR:
        (tmp_path / half).write_text("1010000,10,990000,10\n")
    with (tmp_path / name).open("wb") as file:
        file.truncate(limit + 1)  # Sparse, so it takes no space.
    command = [sys.executable, "-c", WITH_200_MB_TO_SPARE, "compare", name]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=10)
    (tmp_path / name).unlink()
    assert result.returncode == 2
    assert result.stderr.startswith(f"error: {name}: ")
    assert f"the limit is {limit // 10**6:,} MB" in result.stderr


def test_a_study_is_set_beside_the_file(demo, tmp_path):
    study, _ = demo
    file = tmp_path / "$x^{$ [b].csv"  # Neither mathtext nor markup.
    file.write_bytes(CLEAN.read_bytes())
    text = printed("compare", file, "--study", "demo")
    assert all(words in text for words in (file.name, MOCK, "different time scales", "dose_025*"))
    assert "control*" not in text
    (figure,) = (tmp_path / "results" / "figures").iterdir()
    assert figure.read_bytes().startswith(b"\x89PNG")

    cells = json.loads(printed("compare", file, "--study", "demo", "--json"))["cells"]
    means = study.outcomes.groupby("cell")["volatility_bp"].mean().to_dict()
    assert {name: cell["volatility_bp"] for name, cell in cells.items()} == pytest.approx(means)
    assert (cells["control"]["warning"], cells["dose_025"]["warning"]) == (None, MOCK)


def test_a_saved_run_is_exported_and_read_back(demo, tmp_path):
    study, seed = demo
    assert "no dividends" in printed("lobster", "demo", "control", seed, "--levels", 3)
    messages, book = sorted((tmp_path / "results" / "lobster").iterdir())
    market = study.design.cells["control"].settings["market"]
    end_ms = (34200 + market["ticks"]) * 1000
    assert messages.name == f"demo.control.seed{seed}.asset0_2000-01-03_34200000_{end_ms}_message_3.csv"
    report = json.loads(printed("compare", book, "--interval", 1, "--skip", market["warmup"], "--json"))
    assert report["quoted_spread_bp"] == pytest.approx(study.run("control", seed).outcomes["quoted_spread_bp"])


@pytest.mark.parametrize(
    ("file", "saved", "changed", "message"),
    [
        ("manifest.json", "events.parquet", "other", "launch it with output.events=true"),
        ("config.yaml", "mechanism: continuous", "mechanism: auction", "call auctions"),
    ],
)
def test_a_run_that_cannot_be_exported_is_refused(demo, file, saved, changed, message):
    study, seed = demo
    path = study.folder.run("control", seed).path / file
    path.write_text(path.read_text().replace(saved, changed))
    with pytest.raises(marketsim.InputError, match=message):
        printed("lobster", "demo", "control", seed)


def test_an_asset_that_the_run_lacks_is_refused(demo):
    with pytest.raises(marketsim.InputError, match="--asset is 1"):
        printed("lobster", "demo", "control", demo[1], "--asset", 1)
