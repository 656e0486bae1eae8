# `make run` and `make test` set up what they need first. Repeating any of this costs nothing.
PYTHON ?= python3
CORES ?= all
UV ?= uv
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps
LOCK := $(UV) pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate

.PHONY: setup setup-dev run test lint locks

# What running needs.
setup: .venv/.ready

# Also the league, and what the tests and linters need.
setup-dev: .venv/.dev-ready

# The marker comes last, so an interrupted set-up starts over.
.venv/.ready: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=...")'
	$(PYTHON) -m venv --clear .venv
	$(INSTALL) --require-hashes -r requirements.txt
	$(INSTALL) --no-build-isolation --editable .
	touch $@

.venv/.dev-ready: .venv/.ready requirements-dev.txt
	$(INSTALL) --require-hashes -r requirements-dev.txt
	touch $@

run: setup
	$(BIN)/qbf-gallery run -- --cores $(CORES)

test: setup-dev
	$(BIN)/python -m tests.build_tools
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: setup-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakemake --lint

# Writes the lock files after a change to pyproject.toml, keeping the versions that still fit.
# The first one includes the two packages that install the checkout itself.
locks:
	printf 'hatchling\neditables\n' | $(LOCK) pyproject.toml - --output-file requirements.txt
	$(LOCK) pyproject.toml --all-extras --constraints requirements.txt --output-file requirements-dev.txt
