import json

import pytest

from marketsim.cli.commands import main
from marketsim.errors import InputError
from marketsim.gateway.cache_export import export_entries, import_entries
from marketsim.store.workspace import Workspace

from support.servers import Act


@pytest.fixture
def published(desk, server, tmp_path):
    server.script = lambda seen: Act(f"Answer {seen.number}: é \u2028 \ud83d")
    desk.bought = desk.ask(desk.requests(3))
    assert export_entries(desk.workspace.cache, tmp_path / "answers.jsonl") == 3
    desk.workspace = Workspace(tmp_path / "reader")
    return tmp_path / "answers.jsonl"


def test_a_published_cache_is_readable_and_replays_elsewhere(desk, published):
    header, *entries = map(json.loads, published.read_text().splitlines())
    assert header == {"format": "marketsim-cache", "format_version": 2, "entries": 3}
    assert {entry["request"]["input"] for entry in entries} == {"Tick 20."}
    assert {entry["answer"]["text"] for entry in entries} == {answer.text for answer in desk.bought}

    assert [import_entries(desk.workspace.cache, published) for _ in range(2)] == [3, 0]
    replayed = desk.ask(desk.requests(3), replay_only=True)
    assert [(one.text, one.usage, one.cost_usd) for one in replayed] == [
        (one.text, one.usage, one.cost_usd) for one in desk.bought
    ]
    export_entries(desk.workspace.cache, published.with_name("again.jsonl"))
    assert published.with_name("again.jsonl").read_bytes() == published.read_bytes()


def test_a_bom_crlf_and_blank_lines_do_no_harm(desk, published):
    published.write_bytes(b"\xef\xbb\xbf" + published.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert import_entries(desk.workspace.cache, published) == 3


def test_an_import_keeps_a_stored_answer_and_says_that_it_differs(desk, published, monkeypatch, capsys):
    (own,) = desk.ask(desk.requests(1))
    monkeypatch.chdir(desk.workspace.root)
    with pytest.raises(SystemExit, match="0"):
        main(["cache", "import", str(published)])
    assert "Added 2 answers to results/cache.\nFor 1 request this cache keeps a different" in capsys.readouterr().out
    assert desk.ask(desk.requests(1))[0].text == own.text != desk.bought[0].text


def changed(old, new):
    return lambda lines: [*lines[:3], lines[3].replace(old, new)]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (changed("Tick 20.", "Tick 21."), "line 4: its key is not that of its request"),
        (changed('"complete"', '"done"'), r"line 4: answer\.stop"),
        (changed('"cached_input": 0', '"cached_input": -1'), r"line 4: answer\.usage\.cached_input"),
        (changed('"cost_usd": ', '"cost_usd": NaN, "was": '), r"line 4: answer\."),
        (lambda lines: [*lines[:3], lines[3][:100]], "line 4: it is not JSON"),
        (lambda lines: [*lines[:3], "[]"], "line 4: it is not a JSON object"),
        (lambda lines: [*lines[:3], lines[1]], "line 4: it is a second answer"),
        (lambda lines: lines[:3], "has 2 answers and its header says 3"),
        (lambda lines: lines[1:], "line 1: this is not the header"),
        (lambda lines: [], "line 1: this is not the header"),
        (lambda lines: [lines[0].replace('version": 2', 'version": 3'), *lines[1:]], "format version 3"),
    ],
)
def test_a_file_with_any_fault_adds_nothing(desk, published, spoil, message):
    published.write_text("\n".join(spoil(published.read_text().splitlines())))
    with pytest.raises(InputError, match=message):
        import_entries(desk.workspace.cache, published)
    assert not desk.workspace.root.exists()


def test_an_export_of_some_answers_is_whole_or_absent(desk, tmp_path):
    keys = [answer.cache_key for answer in desk.ask(desk.requests(3))]
    assert export_entries(desk.workspace.cache, tmp_path / "out/two.jsonl", keys[:2] * 2) == 2
    with pytest.raises(InputError, match="lacks the answer gone"):
        export_entries(desk.workspace.cache, tmp_path / "out/other.jsonl", [*keys, "gone"])
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["two.jsonl"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["import", "nothing.jsonl"], "cannot be read"),
        (["export", "."], "cannot be written"),
        (["export", "results/cache/cache.db"], "export to another folder"),
        (["export", "a.jsonl", "--study", "nothing"], "there is no study nothing"),
    ],
)
def test_bad_arguments_get_status_2_and_write_nothing(tmp_path, capsys, arguments, message):
    with pytest.raises(SystemExit, match="2"):
        main(["cache", *arguments])
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_stats_add_up_to_the_bill(desk, server, capsys):
    desk.ask(desk.requests(3))
    with pytest.raises(SystemExit, match="0"):
        main(["cache", "stats", "--json"])
    stats = json.loads(capsys.readouterr().out)
    assert (stats["answers"], stats["usd_spent"]) == (3, server.bill_usd)
    assert stats["models"][0]["output_tokens"] == sum(seen.tokens.output for seen in server.requests)
