# Every target sets up .venv by itself. No target deletes results/: it holds the spend ledger and the paid answers.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
PAMS := build/pams
RUN := $(BIN)/python -m launchers.run

.PHONY: demo test test-slow lint docs theory bench smoke pilot confirmatory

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

docs: $(INSTALLED)
	$(BIN)/python docs/generate.py

theory: $(INSTALLED)
	$(BIN)/python -m marketsim.theory

# About six minutes, on an otherwise idle machine. Bourse has wheels for Python 3.11 and 3.12.
bench: $(INSTALLED) $(PAMS)/.installed
	$(BIN)/python -m benchmarks $(PAMS)/bin/python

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

# PAMS needs older libraries than marketsim does.
$(PAMS)/.installed:
	$(PYTHON) -m venv $(PAMS)
	$(PAMS)/bin/python -m pip install --quiet --disable-pip-version-check pams==0.3.0
	touch $@

include paper/paper.mk
