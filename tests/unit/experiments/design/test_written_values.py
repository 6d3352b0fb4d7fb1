"""What a design file or an override says is taken as it is written."""

from pathlib import Path

import pytest

import marketsim
from marketsim import InputError
from marketsim.experiments.design import load_studies
from marketsim.experiments.launch.study_files import write_design
from marketsim.experiments.planning import plan_work
from marketsim.store import Workspace

from support.launching import write
from support.studies import load

DOSE = "cells:\n  control: {}\n  dose: {llm: {share: 0.25}}\n"
CHILD = "extends: parent\ncells:\n  more: {llm: {share: 0.5}}\n"


def save_parent(text):
    (work,) = plan_work([load(DOSE + text, name="parent")], Workspace(Path.cwd())).studies
    write_design(work)


@pytest.mark.parametrize("written", ["provider: {name: mock}", "provider: mock", "provider.name: mock"])
def test_the_mock_in_a_design_wins_over_the_extended_studys_paid_provider(written):
    save_parent("provider: openai")
    cells = load(CHILD + written).cells
    assert (cells["dose"].config.provider.name, cells["more"].config.provider.name) == ("openai", "mock")


def test_a_value_that_equals_the_default_wins_over_the_extended_studys():
    save_parent("provider: {herd_bias: 0.02, malformed_share: 0.1}\nprompt: {price_scale: 25}")
    more = load(CHILD + "provider: {herd_bias: 0.0}\nprompt: {price_scale: 1.0}").cells["more"].config
    assert (more.provider.herd_bias, more.provider.malformed_share, more.prompt.price_scale) == (0, 0.1, 1)


@pytest.mark.parametrize(
    "child", ["defaults: [paid, override /provider: mock]", "defaults: [paid]\nprovider: {name: mock}"]
)
def test_the_mock_in_a_design_wins_over_the_design_that_it_builds_on(child):
    write(Path.cwd(), "conf/design/paid.yaml", DOSE + "provider: {name: openai, model: gpt-5.4-mini}")
    assert load(child).cells["dose"].config.provider.name == "mock"


@pytest.mark.parametrize(
    "child",
    ["defaults: [_self_, paid]\nprovider: {name: mock}", "defaults: [dry, paid]", "defaults: [paid, /provider/mock]"],
)
def test_the_mock_in_a_design_wins_over_an_option_that_another_file_chooses(child):
    write(Path.cwd(), "conf/design/paid.yaml", "defaults: [override /provider: openai]\n" + DOSE)
    write(Path.cwd(), "conf/design/dry.yaml", "provider: {name: mock}")
    assert load(child).cells["dose"].config.provider.name == "mock"


@pytest.mark.parametrize(
    ("base", "child"),
    [("{max_output_tokens: 300}", "{name: anthropic}"), ("anthropic", "{max_output_tokens: 300}")],
)
def test_what_two_files_say_about_a_paid_provider_merges(base, child):
    write(Path.cwd(), "conf/design/base.yaml", f"defaults: [override /provider: openai]\n{DOSE}provider: {base}")
    provider = load(f"defaults: [base]\nprovider: {child}").cells["dose"].config.provider
    assert (provider.name, provider.max_output_tokens) == ("anthropic", 300)


@pytest.mark.parametrize("entry", ["/baseline/fragile", "/baseline@_global_: fragile"])
def test_any_form_of_a_defaults_entry_takes_effect(entry):
    assert load(f"defaults: [{entry}]").run.hash == marketsim.load_config("baseline=fragile").run.hash


def test_a_cell_can_take_an_option_by_hydras_packages():
    config = load("defaults: [/provider@cells.dose.provider: anthropic]\n" + DOSE)
    assert config.cells["dose"].config.provider.name == "anthropic"


@pytest.mark.parametrize("name", ["1.10", "2024_01", "1e3", "2024", "1.5"])
def test_a_name_is_the_text_as_typed(name):
    assert marketsim.load_config(f"name={name}").study == load(f"name: {name}").study == name


@pytest.mark.parametrize("typed", ["provider.model=3.10", "provider={model:3.10}"])
def test_a_models_name_is_the_text_as_typed(typed):
    assert load(DOSE + "provider: local", typed).cells["dose"].config.provider.model == "3.10"


def test_so_it_is_in_a_file_a_sweep_and_an_interpolation():
    config = load(DOSE + "provider: {name: local, model: 3.10}\nname: ${provider.model}")
    assert (config.run.provider.model, config.study) == ("3.10", "3.10")
    studies = load_studies(["provider=local", "provider.model=3.10,3.20"], multirun=True)
    assert [one.study for one in studies] == [f"default-local-provider.model_{name}" for name in ("3.10", "3.20")]


def test_a_number_with_two_spellings_cannot_be_text():
    with pytest.raises(InputError, match=r"could stand for 3\.1 or 3\.10; put it in quotes"):
        load_studies(["provider=local", "provider.model=3.1,3.10"], multirun=True)


def test_a_spelling_changes_no_number_and_no_studys_name():
    plain, padded = (marketsim.load_config(f"llm.share={share}", "market.ticks=1_000") for share in ("0.1", "0.10"))
    assert (plain.study, plain.run.hash) == (padded.study, padded.run.hash)
    assert load("llm: {share: 0.10}\nname: s${llm.share}").study == "s0.1"
    assert (type(padded.run.llm.share), type(padded.run.market.ticks)) == (float, int)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("seeds:~2\nalpha: 0.05\n", 1),
        ("seeds:~2\n", 1),
        ("seeds: 2\nllm:\n~~share: 0.25\n", 3),
        ("seeds: 2\nllm: {share: 0.25,~every: 10}\n", 2),
        ("seeds: 2\nname: mine~\n", 2),
        ("seeds: 2~# two\n", 1),
        ("defaults:\n  -~override /provider: openai\n", 2),
    ],
)
def test_a_no_break_space_is_named(text, line):
    with pytest.raises(InputError, match=rf"mine.yaml, line {line}, has a no-break space \(U\+00A0\)"):
        load(text.replace("~", "\u00a0"))


def test_a_no_break_space_in_a_sentence_is_text():
    config = load("prompt:\n  personas:\n    french: Gagnez 10\u00a0% de plus\u00a0!  # Voil\u00e0\u00a0!\n")
    assert config.run.prompt.personas["french"] == "Gagnez 10\u00a0% de plus\u00a0!"


def test_a_no_break_space_in_an_override_is_named():
    with pytest.raises(InputError, match="has a no-break space"):
        marketsim.load_config("seeds=2\u00a0provider=mock")
