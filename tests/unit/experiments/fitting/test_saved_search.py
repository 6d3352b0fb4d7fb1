import pytest

from marketsim.errors import InputError
from marketsim.experiments.fitting.saved_search import SavedSearch, Task

TASK = Task(series="abc", seeds=36, trials=20, code="def")
FORMAT_1 = (
    '{"format_version": 1, "task": {"series": "abc", "seeds": 36, "trials": 20, "code": "def"}, "written": ["1"]}'
)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "search.json").write_text(FORMAT_1)
    (tmp_path / "runs.jsonl").write_text('\n{"key": "a/1", "outcomes": {"vr5": 0.1, "acf1": null}}\n{"key": "a/2", "ou')
    return tmp_path


def test_a_line_that_was_cut_short_costs_only_its_own_run(folder):
    SavedSearch(folder, TASK, restart=False).add("a/2", {"vr5": 1 / 3})
    saved = SavedSearch(folder, TASK, restart=False)
    assert saved.runs == {"a/1": {"vr5": 0.1, "acf1": None}, "a/2": {"vr5": 1 / 3}}
    assert saved.written == ["1"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"series": "x"}, "another series"),
        ({"seeds": 6, "trials": 2}, "--seeds 36; --trials 20"),
        ({"code": "x"}, "another version"),
    ],
)
def test_another_task_is_refused_with_what_changed(folder, change, words):
    with pytest.raises(InputError, match=f"begun with {words}.*--restart"):
        SavedSearch(folder, TASK.model_copy(update=change), restart=False)
    assert SavedSearch(folder, TASK.model_copy(update=change), restart=True).written == ["1"]


def test_a_damaged_record_can_be_replaced_and_a_later_format_cannot(folder):
    (folder / "search.json").write_text(FORMAT_1[:30])
    with pytest.raises(InputError, match="damaged; add --restart"):
        SavedSearch(folder, TASK, restart=False)
    assert SavedSearch(folder, TASK, restart=True).runs
    (folder / "search.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="format version 2"):
        SavedSearch(folder, TASK, restart=True)
