# The paper and the slides. Paths are from the repository's root, and everything built goes under results/.
PAPER_STUDY := classical_confirmatory
PAPER_EFFECTS := results/runs/$(PAPER_STUDY)/effects.parquet
PAPER_SCALE := results/benchmarks/scale.csv

.PHONY: figures tables paper slides replicate
# One launch at a time, and no benchmark beside it.
.NOTPARALLEL:

figures: $(INSTALLED) $(PAPER_EFFECTS)
	$(BIN)/python -m paper figures

tables: $(INSTALLED) $(PAPER_EFFECTS) $(PAPER_SCALE)
	$(BIN)/python -m paper tables

paper slides: figures tables
	@command -v latexmk >/dev/null || { echo "make $@ needs LaTeX and latexmk; see docs/report.md"; exit 2; }
	latexmk -pdf -silent -halt-on-error -outdir=results/paper paper/$@.tex
	@echo results/paper/$@.pdf

# Needs no key and no LaTeX, and spends nothing.
replicate: $(INSTALLED)
	$(MAKE) test smoke
	$(RUN) +design=classical_confirmatory
	$(RUN) +design=stress
	$(RUN) +design=exploratory_mock
	$(MAKE) theory figures tables

$(PAPER_EFFECTS): | $(INSTALLED)
	$(RUN) +design=$(PAPER_STUDY)

$(PAPER_SCALE): | $(INSTALLED)
	$(BIN)/python -m benchmarks.scale
