"""What Hydra's users type."""

import pytest
import yaml

from marketsim.cli import main
from marketsim.experiments.design import load_studies

from support.launching import marketsim, write

MINE = """
market: {ticks: 300}
llm: {every: "${market.period_ticks}"}
cells:
  control: {}
  claude: {llm: {share: 0.25}, provider: anthropic, market: {period_ticks: 10}}
"""


@pytest.fixture
def printed(tmp_path, capsys):
    write(tmp_path, "conf/design/mine.yaml", MINE)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as ended:
            main(["run", *arguments])
        assert ended.value.code == status
        assert not (tmp_path / "results").exists()
        return "".join(capsys.readouterr())

    return run


def test_cfg_job_shows_the_settings_and_the_provider_that_each_cell_gets(printed):
    shown = yaml.safe_load(printed("+design=mine", "-cd", "conf", "seeds=3", "--cfg", "job"))
    assert (shown["market"]["ticks"], shown["seeds"], shown["llm"]["every"]) == (300, 3, "${market.period_ticks}")
    assert (shown["provider"]["name"], shown["cells"]["claude"]["provider.name"]) == ("mock", "anthropic")
    overruled = yaml.safe_load(
        printed("+design=mine", "-cd", "conf", "provider=mock", "-c", "job", "-p", "cells.claude")
    )
    assert overruled == {"llm.share": 0.25, "market.period_ticks": 10, "versus": "control"}


def test_resolve_gives_each_cell_its_own_value(printed):
    shown = yaml.safe_load(printed("--cfg", "job", "--resolve", "+design=mine", "-cd", "conf"))
    assert (shown["llm"]["every"], shown["cells"]["claude"]["llm.every"]) == (20, 10)


def test_resolve_never_prints_the_environment(printed, monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2")
    assert "hunter2" not in printed("name=${oc.env:SECRET}", "--cfg", "job", "--resolve", status=2)


def test_help_lists_the_designs_and_the_other_groups(printed):
    text = printed("--help", "-cd", "conf")
    assert all(word in text for word in ("+design=", "mine", "smoke", "fragile", "anthropic", "neutral"))


def test_info_is_hydras_own(tmp_path):
    everything = marketsim(tmp_path, "run", "--info", "+design=pilot_anthropic", "prompt=neutral")
    for part in (
        "Installed Hydra Plugins",
        "Config search path",
        "design/pilot_openai",
        "prompt/neutral",
        "first_seed: 1001",
    ):
        assert part in everything


def test_glob_sweeps_over_the_shipped_options_and_the_users(tmp_path):
    write(tmp_path, "conf/prompt/paraphrase_own.yaml", "defaults: [default, _self_]\nprice_scale: 2")
    studies = load_studies(["llm.share=0.1", "prompt=glob(para*,exclude=*2)"], tmp_path / "conf", multirun=True)
    assert [one.run.prompt.name for one in studies] == ["paraphrase_1", "paraphrase_3", "paraphrase_own"]
    studies = load_studies(["+design=glob(sm*)", "market.ticks=range(300,500,100)"], multirun=True)
    assert [one.study for one in studies] == ["smoke-market.ticks_300", "smoke-market.ticks_400"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["hydra/launcher=joblib", "-m"], "share one gateway"),
        (["hydra.run.dir=out"], "share one gateway"),
        (["llm.share=interval(0,1)", "-m"], "needs a sweeper"),
        (["prompt=glob(nothing*)", "-m"], "no values"),
        (["seeds=range(1,1000000000)", "-m"], "more than 1000 studies"),
        (["--resolve"], "go with --cfg job"),
        (["--info", "defualts"], "did you mean defaults"),
    ],
)
def test_what_is_ruled_out_is_named(printed, arguments, cause):
    assert cause in printed(*arguments, status=2)
