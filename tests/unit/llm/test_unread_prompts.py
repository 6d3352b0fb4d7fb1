"""The mock is answered without a prompt and without a search of its text, and nothing else may depend on that."""

import pickle
from dataclasses import replace

import pandas as pd
import pytest

from marketsim.config.providers import LocalProvider
from marketsim.experiments.planning.differences import replay_difference
from marketsim.experiments.planning.replay import replay
from marketsim.kind import kind_of
from marketsim.kind.outcomes import outcomes_of
from marketsim.llm.prompts import Prompter
from marketsim.store import Workspace

from support import forecasters
from support.playing import changed, play

TALKATIVE = "llm={tape: true, memory: 3, note_chars: 9, feed_posts: 3, post_chars: 11, forecast: true}"
FIELDS = "llm={fields: {soon: {type: number, horizon: 1, description: x}, plan: {type: string, description: y}}}"
LISTS = "llm={max_orders: 3, order_life: until_cancelled}"


@pytest.fixture
def short(configured):
    return lambda *settings: changed(configured(), "market={ticks: 150}", "llm={share: 0.1}", *settings)


def finished(config, record=None, seed=1):
    return replay(config, seed, Workspace.find(), record)


def test_a_mock_run_renders_one_prompt_and_another_for_another_seed(short, monkeypatch):
    config, ticks, user = short(), [], Prompter.user
    monkeypatch.setattr(Prompter, "user", lambda self, briefing: ticks.append(briefing.tick) or user(self, briefing))
    decisions = pd.concat(finished(config, seed=seed).run.finished.frames["decisions"] for seed in (1, 2))
    assert len(ticks) == len(set(ticks)) == 2
    assert (decisions["prompt_hash"].count(), decisions["input_tokens"].sum()) == (0, 0)
    assert decisions["output_tokens"].min() > 0


def test_a_template_that_fails_only_on_a_real_market_fails_a_mock_run(short):
    with pytest.raises(ZeroDivisionError):
        finished(short("prompt={user: '{{ 1 // (tick // 149) }}'}"))
    config = forecasters.settings("market.periods=4")
    prompt = config.prompt.model_copy(update={"user": "{{ 1 // (period // 5) }}"})
    with pytest.raises(ZeroDivisionError):
        finished(config.model_copy(update={"prompt": prompt}))


@pytest.mark.parametrize(
    "settings", [(), ("market={mechanism: auction}", FIELDS), (LISTS, "market={assets: 2, repeats: 2}")]
)
def test_the_shortcuts_change_no_prompt_and_no_frame(short, settings):
    """A token cap has every prompt rendered at once, and `play` has every answer read from its text."""
    config, seen = short(TALKATIVE, "prompt={price_scale: 3.7}", *settings), {}
    the_long_way = play(changed(config, "llm={token_cap: 100000000}"))

    def record_a_few(request, _):
        if request.draw.tick % 50 < 10 and request.draw.slot % 2:
            seen[request.draw.tick, request.draw.slot] = request.user

    frames = finished(config, record_a_few).run.finished.frames
    assert len(seen) > 2
    assert seen == {key: the_long_way.asked[key].user for key in seen}
    assert the_long_way.decisions["input_tokens"].min() > 100
    for name, frame in frames.items():
        pair = (one.drop(columns="input_tokens", errors="ignore") for one in (frame, getattr(the_long_way, name)))
        pd.testing.assert_frame_equal(*pair, check_exact=True)


def test_a_prompt_is_refused_once_the_market_has_moved_on(short):
    run = kind_of(config := short()).start(config, 3)
    first, second, _ = requests = run.advance()
    sent = pickle.loads(pickle.dumps(first))
    run.advance([one.mock_answer(one.provider) for one in requests])
    assert sent == first
    assert sent.mock_answer(sent.provider) == first.mock_answer(first.provider)
    with pytest.raises(RuntimeError, match="read a prompt before answering its round"):
        replace(second)


def test_a_request_for_a_model_holds_its_text_and_nothing_of_the_market(short):
    settings = {"model": "m", "base_url": "http://127.0.0.1:1/v1", "max_output_tokens": 400, "timeout_s": 1}
    config = short().with_providers(lambda _: LocalProvider.model_construct(name="local", **settings))
    request = kind_of(config).start(config, 1).advance()[0]
    assert type(vars(request)["user"]) is str
    assert len(pickle.dumps(request)) < len(request.system + request.user) + 2000


def test_a_token_cap_counts_the_words_of_the_mocks_prompts(short):
    asked = []
    run = finished(short("llm={token_cap: 5000}"), lambda request, answer: asked.append((request, answer))).run
    words = [len(f"{request.system} {request.user} {answer.text}".split()) for request, answer in asked]
    assert sum(words[:-3]) < 5000 <= sum(words)
    assert run.finished.frames["decisions"]["reason"].iloc[-1] == "budget_halt"


def test_a_run_that_an_earlier_release_saved_with_digests_and_counts_still_replays(short):
    config = short()
    saved = dict(finished(changed(config, "llm={token_cap: 100000000}")).run.finished.frames)
    saved["decisions"]["prompt_hash"] = "0123456789abcdef"
    assert "column input_tokens" in replay_difference(saved, {}, finished(config), allow_new_columns=False)

    replayed = finished(config)
    assert replay_difference(saved, {}, replayed, allow_new_columns=True) is None
    assert outcomes_of(replayed.run.finished.frames, config) == outcomes_of(saved, config)
    saved["decisions"].loc[3, "output_tokens"] += 1
    assert "row 3, column output_tokens" in replay_difference(saved, {}, finished(config), allow_new_columns=True)
