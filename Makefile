# Every target sets up .venv by itself. No target deletes results/: it holds the spend ledger and the paid answers.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
RUN := $(BIN)/python -m launchers.run

.PHONY: demo test test-slow lint theory smoke pilot confirmatory

demo: $(INSTALLED)
	$(RUN) +design=demo

test: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadfile

test-slow: $(INSTALLED)
	$(BIN)/pytest -m slow

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

theory: $(INSTALLED)
	$(BIN)/python -m marketsim.theory

smoke: $(INSTALLED)
	$(RUN) +design=smoke

# These two spend money, up to gateway.ceiling_usd.
pilot: $(INSTALLED)
	$(RUN) +design=pilot_openai

confirmatory: $(INSTALLED)
	$(RUN) +design=confirmatory_openai -m

$(INSTALLED): pyproject.toml setup.py requirements.lock
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock --editable ".[dev]"
	touch $@
