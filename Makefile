PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test lint benchmark

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: setup
	$(BIN)/bikeforge build out/demo --designs 1000 --shard-size 250

# Idle OpenMP threads would spin, and starve the other test process.
test: setup
	OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses 2 --dist worksteal

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

benchmark: setup
	$(BIN)/python benchmarks/whole_build.py
