PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CODE := dtds generator templates generated tests

.PHONY: core generate test bench

generate: core
	$(BIN)/dtdbind generate
	$(BIN)/dtdbind verify

test: core
	$(BIN)/ruff check $(CODE)
	$(BIN)/black --check --quiet --diff $(CODE)
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/dtdbind generate --check
	$(BIN)/pytest -q -n auto
	DTDBIND_PURE_PYTHON=1 $(BIN)/pytest -q -n auto -m "not once" tests/runtime tests/generated

# Compiles what has changed. Without a C compiler all still works, but `test` fails.
core: $(VENV)/installed
	-$(BIN)/python -m dtdbind.compile

# The peers get an environment of their own. generateDS needs trang to convert a DTD.
bench: $(VENV)-bench/installed
	@command -v trang >/dev/null || { echo "make bench needs trang: install the package of that name" >&2; exit 1; }
	$(VENV)-bench/bin/python -m dtdbind.compile
	$(VENV)-bench/bin/python tests/benchmarks/run.py $(BENCH)

$(VENV)-bench/installed: pyproject.toml tests/benchmarks/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --editable ".[export]" -r tests/benchmarks/requirements.txt
	touch $@

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@
