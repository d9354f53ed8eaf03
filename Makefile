PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test check bench

demo: .venv/has-mem0
	$(BIN)/python examples/mem0_search.py

test: .venv/has-dev
	$(BIN)/python -m pytest -n auto --dist worksteal

check: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict memsieve

bench: .venv/has-bench
	$(BIN)/python -m benchmarks

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

# Installs the project with one extra.
.venv/has-%: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --editable ".[$*]"
	touch $@
