PYTHON ?= python3
BIN := .venv/bin

.PHONY: run install neural test test-install lint

run: install
	$(BIN)/harness run suites/ogi.yaml

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@

neural: install
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[neural,speechbrain]"

# Compiling first spares each subprocess that work, where Python is told to keep no bytecode.
test: install
	$(BIN)/python -m compileall -q harness plugins
	$(BIN)/pytest -m "not install" --numprocesses 2 --dist loadfile

# Installs the package with the newest and with the oldest dependencies, which takes a few minutes.
test-install: install
	$(BIN)/pytest -m install

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
