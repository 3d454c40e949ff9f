PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CODE := generator templates generated tests

.PHONY: generate test

generate: $(VENV)/installed
	$(BIN)/dtdbind generate
	$(BIN)/dtdbind verify

test: $(VENV)/installed
	$(BIN)/ruff check $(CODE)
	$(BIN)/black --check --quiet --diff $(CODE)
	$(BIN)/mypy
	$(BIN)/dtdbind generate --check
	$(BIN)/pytest -q -n auto

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@
