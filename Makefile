VERSION := $(shell cat .python-version)
BIN := .venv/bin
IS_VERSION := -c 'import sys; sys.exit(not sys.version.startswith("$(VERSION)."))' 2>/dev/null
# The first interpreter of that version, by its usual names or among uv's.
PYTHON ?= $(shell for python in python$(VERSION) python3 python \
	"$$(uv python find --system $(VERSION) 2>/dev/null)"; \
	do "$$python" $(IS_VERSION) && echo "$$python" && break; done)

.PHONY: setup interpreter demo test lint benchmark

setup: interpreter
	@$(MAKE) --silent .venv/installed

interpreter:
ifneq ($(shell $(BIN)/python $(IS_VERSION) && echo right),right)
	$(if $(PYTHON),,$(error bikeforge needs Python $(VERSION): run `uv python install $(VERSION)`, or get it from python.org))
	"$(PYTHON)" -m venv --clear .venv
endif

.venv/installed: pyproject.toml
	@echo "Installing bikeforge and its libraries into .venv"
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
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
