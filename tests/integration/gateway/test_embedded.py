"""A real open model trades through Ray and the gateway."""

import json
import re
import shutil
import signal
import threading

import pytest
from filelock import FileLock

import marketsim as api
from marketsim.cli.commands import main
from marketsim.gateway.embedded import model_files, readiness

from support.launching import assert_same_frames, design, marketsim, study, write
from support.models import SMALLEST, provider, save_random_model, smallest_folder
from support.paid import Running, audit
from support.servers import KEYS, Act, ModelServer
from support.studies import load

pytestmark = [pytest.mark.slow, pytest.mark.embedded]

SHORT = ("market.ticks=60", "market.warmup=40", "llm.share=0.03", "llm.batches=1", "provider=embedded")  # 6 calls.
CELLS = f"""
provider: {{name: embedded, model: {SMALLEST}}}
market: {{ticks: 60, warmup: 40}}
llm: {{share: 0.04, batches: 1}}
cells:
  control: {{llm: {{policy: original}}}}
  default_pack: {{}}
  small_pack: {{prompt: small_model}}
  everything:
    market: {{assets: 2, credit: {{short_sales: true}}}}
    llm: {{forecast: true, note_chars: 20, feed_posts: 2, post_chars: 20, memory: 1}}
    prompt: small_model
"""
NO_TORCH = "raise ImportError('a model was about to be loaded')"


@pytest.fixture(scope="module")
def launched(shared_folder):
    """With an empty Hugging Face cache, as on a user's first day. All of pytest's processes share the one launch."""
    folder = shared_folder / "embedded"
    home, output = {"HF_HOME": str(folder / "hub")}, folder / "launch.txt"
    with FileLock(folder.with_suffix(".lock")):
        folder.mkdir(exist_ok=True)
        arguments = design(folder, CELLS)
        if not output.exists():
            output.write_text(marketsim(folder, "run", *arguments, **home))
    return folder, arguments, home, output.read_text()


@pytest.fixture
def refusal(capsys):
    def run(*settings):
        with pytest.raises(SystemExit, match="2"):
            main(["run", *SHORT, *settings])
        return capsys.readouterr().err

    return run


@pytest.mark.parametrize("cell", ["default_pack", "small_pack", "everything"])
def test_every_decision_of_a_real_model_is_valid(launched, cell):
    decisions = study(launched[0], "mine").run(cell, 101).decisions
    assert (len(decisions), decisions["valid"].all()) == (8, True), decisions[["reason", "detail"]]
    assert decisions["rationale"].str.len().min() > 0
    assert decisions["forecast"].notna().all() == (cell == "everything")
    assert (decisions["cached_input_tokens"] > decisions["input_tokens"]).sum() >= 7


def test_the_download_shows_its_size_and_its_progress(launched):
    assert f"Downloading {SMALLEST} (0.27 GB) from Hugging Face" in launched[3]
    assert re.search(r"100%.*269M", launched[3])


def test_the_revision_is_in_the_manifest_and_in_the_cache_key(launched):
    folder, revision = launched[0], smallest_folder().name
    manifest = study(folder, "mine").run("small_pack", 101).manifest
    assert (manifest["model_revisions"], "torch" in manifest["packages"]) == ({SMALLEST: revision}, True)
    marketsim(folder, "cache", "export", "answers.jsonl")
    entries = [json.loads(line) for line in (folder / "answers.jsonl").read_text().splitlines()[1:]]
    assert [entry["request"]["revision"] for entry in entries] == [revision] * 24


def test_a_second_launch_and_a_replay_load_no_model_and_need_no_network(launched, tmp_path):
    folder, arguments, home, _ = launched
    write(tmp_path, "torch.py", NO_TORCH)
    offline = {**home, "PYTHONPATH": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    assert "0 to do" in marketsim(folder, "run", *arguments, **offline)
    assert "none to buy" in marketsim(folder, "run", *arguments, "name=again", **offline)
    assert "all 4 runs match" in marketsim(folder, "verify", "again", **offline)
    assert_same_frames(*(study(folder, name).run("everything", 101) for name in ("mine", "again")))
    assert len(audit(folder)) == 24


def test_a_folder_is_known_by_its_content(tmp_path):
    def simulate(folder):
        return api.simulate(api.load_config(*SHORT, f"provider.model={folder}", "prompt.rationale_chars=10"), 1)

    first = simulate(save_random_model(tmp_path / "mine"))
    moved = simulate(shutil.copytree(tmp_path / "mine", tmp_path / "elsewhere/mine"))
    retrained = simulate(save_random_model(tmp_path / "mine", seed=1))
    assert [run.decisions["cached_hit"].sum() for run in (first, moved, retrained)] == [0, 6, 0]
    assert first.decisions["valid"].all()


def test_an_unknown_model_is_refused_with_the_cure(refusal, tmp_path):
    assert "check the network and the name" in refusal("provider.model=HuggingFaceTB/SmolLM2-135M-Instrukt")
    assert "is not a folder; name one with config.json" in refusal("provider.model=./absent")
    (tmp_path / "empty").mkdir()
    assert "save the model with transformers' save_pretrained" in refusal("provider.model=empty")
    (save_random_model(tmp_path / "base") / "chat_template.jinja").unlink()
    assert "is not a chat model" in refusal("provider.model=base")
    assert "torch finds only" in refusal(f"provider.model={SMALLEST}", "provider.device=cuda:99")
    assert not (tmp_path / "results").exists()


def test_too_little_memory_is_refused_before_the_weights_are_downloaded(refusal, monkeypatch):
    monkeypatch.setattr(readiness, "available_bytes", lambda device: 10**9)
    monkeypatch.setattr(model_files, "download_weights", lambda *_: pytest.fail("the download began"))
    assert re.search(
        r"needs about 1\.3 GB .* 1\.0 GB are available; choose a smaller", refusal(f"provider.model={SMALLEST}")
    )


def test_hosted_calls_and_ctrl_c_are_served_while_the_model_computes(tmp_path):
    """The model has a thousand requests in its one round, which would take it many minutes."""
    smallest_folder()
    computing = threading.Event()
    with ModelServer(lambda seen: Act(hold=computing)) as server:
        cells = f"""
        market: {{ticks: 60, warmup: 40}}
        cells:
          hosted: {{llm: {{share: 0.2}}, provider: {server.settings()}, provider.timeout_s: 900}}
          own:
            population: {{size: 2000}}
            prompt: small_model
            llm: {{share: 0.5, batches: 1}}
            provider: {{name: embedded, model: {SMALLEST}, revision: {provider().revision}, concurrency: 5}}
        """
        with Running(tmp_path, *design(tmp_path, cells), "gateway.concurrency=4", **KEYS) as launch:
            launch.until(lambda: (tmp_path / "results/spend/audit.jsonl").exists() and audit(tmp_path))
            computing.set()
            launch.until(lambda: (tmp_path / "results/runs/mine/hosted/seed0101").exists())
            launch.driver.send_signal(signal.SIGINT)
            assert "the launch was interrupted" in launch.output(3)
    outcomes = [row["outcome"] for row in audit(tmp_path) if row["provider"] == "embedded"]
    assert (len(server.requests), outcomes.count("lost") > 0) == (40, True)
    assert 0 < outcomes.count("answered") < 500


def test_a_cell_with_another_model_runs_that_models_weights(tmp_path):
    first, second = (save_random_model(tmp_path / name, seed=seed) for seed, name in enumerate(("first", "second")))
    pinned = provider(first)
    text = f"provider: {{name: embedded, model: {first}, revision: '{pinned.revision}'}}\nllm: {{share: 0.1}}\n"
    cells = load(f"{text}cells: {{other: {{provider: {{model: {second}}}}}, control: {{}}}}").cells
    assert cells["other"].config.provider.revision == provider(second).revision != pinned.revision
    with pytest.raises(api.InputError, match="no longer holds revision"):
        readiness.ready_models([provider(second, revision=pinned.revision), pinned], print)
