PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CODE := generator templates generated tests

.PHONY: generate test bench

generate: $(VENV)/installed
	$(BIN)/dtdbind generate
	$(BIN)/dtdbind verify

test: $(VENV)/installed
	$(BIN)/ruff check $(CODE)
	$(BIN)/black --check --quiet --diff $(CODE)
	$(BIN)/mypy
	$(BIN)/dtdbind generate --check
	$(BIN)/pytest -q -n auto

# The peers get an environment of their own. generateDS needs trang to convert a DTD.
bench: $(VENV)-bench/installed
	command -v trang || (apt-get update && apt-get install --yes trang)
	$(VENV)-bench/bin/python tests/benchmarks/run.py

$(VENV)-bench/installed: pyproject.toml tests/benchmarks/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --editable . -r tests/benchmarks/requirements.txt
	touch $@

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@
