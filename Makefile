# uv is used if it is on PATH, and otherwise fetched into .tools/.
UV := $(shell command -v uv || echo .tools/bin/uv)
FETCHED := $(filter .tools/bin/uv,$(UV))
RUN := "$(UV)" run --locked
export PATH := $(PATH):$(CURDIR)/.tools/bin

.PHONY: all test test-lowest lint verify noise-table benchmark slurm-check conda-check pictures

all: $(FETCHED)
	$(RUN) snakemake --cores all

test: $(FETCHED)
	$(RUN) pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# The tests, with each dependency at the lower bound that pyproject.toml gives it. The test of
# installing uses the lock, and a newer pyparsing makes the oldest matplotlib warn.
LOWEST := .tools/lowest
test-lowest: $(FETCHED)
	"$(UV)" venv --quiet --clear --python 3.11 $(LOWEST)
	"$(UV)" pip compile --quiet --python $(LOWEST) --resolution lowest-direct --no-deps \
		--extra slurm pyproject.toml --output-file $(LOWEST)/bounds.txt >/dev/null
	"$(UV)" pip install --quiet --python $(LOWEST) --constraints $(LOWEST)/bounds.txt \
		--editable ".[slurm]" --group dev "pyparsing<3.3"
	$(LOWEST)/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile \
		--ignore tests/test_install.py $(ONLY)

lint: $(FETCHED)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy --strict
	$(RUN) lint-imports --no-cache
	$(RUN) snakefmt --check Snakefile workflow/rules
	$(RUN) snakemake --lint

verify: $(FETCHED)
	$(RUN) snakemake --cores all verify

DRAWS := 400
noise-table: $(FETCHED)
	OPENBLAS_NUM_THREADS=1 $(RUN) python tests/known_truth.py $(DRAWS) $(ONLY)

benchmark: $(FETCHED)
	$(RUN) --group bench python tests/benchmarks/run.py $(ONLY)

slurm-check: $(FETCHED)
	$(RUN) --extra slurm tests/slurm/check.sh

conda-check: $(FETCHED)
	$(RUN) tests/conda/check.sh

pictures: all
	cp results/book/figures/figure_1_4.png docs/figure_1_4.png
	$(RUN) polysweep run docs/examples/calibration.csv --out fit
	cp fit/figures/fit.png docs/calibration.png

.tools/bin/uv:
	python3 -m venv .tools
	.tools/bin/python -m pip install --quiet uv
