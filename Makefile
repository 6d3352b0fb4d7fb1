# Every target sets up .venv by itself. No target deletes results/: it holds the spend ledger and the paid answers.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
WITH_DEV := $(VENV)/.installed-dev
WITH_EMBEDDED := $(VENV)/.installed-embedded
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock
PAMS := build/pams
SEED ?= 1
RUN := $(BIN)/python -m launchers.run

.PHONY: demo demo-llm test test-slow soak lint docs theory bench smoke pilot confirmatory

demo: $(INSTALLED)
	$(RUN) +design=demo

# Downloads a model of 3.4 GB.
demo-llm: $(WITH_EMBEDDED)
	$(RUN) +design=demo_llm

test: $(WITH_DEV)
	$(BIN)/pytest -n 2 --dist worksteal

test-slow: $(WITH_DEV) $(WITH_EMBEDDED)
	$(BIN)/pytest -m slow -n 2 --dist worksteal

# Over 1,000 faults against a loopback server, on Linux. It fills a filesystem that only its own namespace has.
soak: $(WITH_DEV)
	cd tests && unshare -rm $(abspath $(BIN))/python -m soak --seed $(SEED)

lint: $(WITH_DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python docs/generate.py

theory: $(INSTALLED)
	$(BIN)/python -m marketsim.theory

# About seven minutes, on an otherwise idle machine. Bourse has wheels for Python 3.11 and 3.12.
bench: $(WITH_DEV) $(PAMS)/.installed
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
	$(PIP) --editable .
	$(BIN)/python -m compileall -q marketsim
	touch $@

# An extra's libraries are installed by name, since installing the project again would compile its core again.
$(VENV)/.installed-%: $(INSTALLED)
	$(BIN)/python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['optional-dependencies']['$*'], sep='\n')" > $@.txt
	$(PIP) --requirement $@.txt
	mv $@.txt $@

# PAMS needs older libraries than marketsim does.
$(PAMS)/.installed:
	$(PYTHON) -m venv $(PAMS)
	$(PAMS)/bin/python -m pip install --quiet --disable-pip-version-check pams==0.3.0
	touch $@

include paper/paper.mk
