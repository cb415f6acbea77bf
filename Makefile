PYTHON ?= python3
BIN := .venv/bin
# pip compiles all but an editable install. Under PYTHONDONTWRITEBYTECODE, every start would otherwise do it again.
COMPILE := $(BIN)/python -m compileall -q app

.PHONY: run test lint bench

run: .venv/.run
	$(BIN)/ebbnote serve

# Many tests wait on other processes, so two cores have room for four workers.
test: .venv/.dev
	$(COMPILE)
	$(BIN)/pytest -n 4 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# DATA is a folder with the public data sets. docs/benchmarks.md says where to get them.
bench: .venv/.dev .venv-peers/.ready
	@test -d "$(DATA)" || { echo "Name the folder of data sets: make bench DATA=path/to/data" >&2; exit 2; }
	$(BIN)/python -m benchmarks.conversations "$(DATA)"
	$(BIN)/python -m benchmarks.conversations_scale "$(DATA)"
	$(BIN)/python -m benchmarks.secrets "$(DATA)"
	$(BIN)/python -m benchmarks.recall "$(DATA)"
	$(BIN)/python -m benchmarks.lives "$(DATA)/lives"
	$(BIN)/python -m benchmarks.capture "$(DATA)"
	$(BIN)/python -m benchmarks.speed "$(DATA)"
	.venv-peers/bin/python -P benchmarks/plot.py
	$(BIN)/python -m benchmarks.hooks "$(DATA)"
	$(BIN)/python -m benchmarks.importing "$(DATA)"
	$(BIN)/python -m benchmarks.growth "$(DATA)"
	$(BIN)/python -m benchmarks.notebooks "$(DATA)"
	$(BIN)/python -m benchmarks.limits "$(DATA)"
	$(BIN)/python -m benchmarks.load "$(DATA)"

.venv-peers/.ready: benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement $<
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	$(COMPILE)
	touch $@

.venv/.dev: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[postgres,dev]'
	$(COMPILE)
	touch $@ .venv/.run
