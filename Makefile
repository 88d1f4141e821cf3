PYTHON ?= python3
# Many tests wait on a real clock, so more jobs than cores still pay.
JOBS ?= 4
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest --numprocesses $(JOBS) --dist worksteal
# Tests start many Pythons: none should compile the source again, or spin idle BLAS threads.
unexport PYTHONDONTWRITEBYTECODE
export OPENBLAS_NUM_THREADS := 1
ESP32_STUBS := micropython-esp32-stubs==1.29.0.post1

.PHONY: run test test-long lint benchmark

run: .venv/installed
	$(BIN)/swarmrig run --broker embedded $(ARGS)

test: .venv/installed-test
	$(PYTEST) -m "not long" $(ARGS)

test-long: .venv/installed-test
	$(PYTEST) -m long $(ARGS)

lint: .venv/installed-lint .venv/typings
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --config-file firmware/mypy.ini
	$(BIN)/lint-imports --no-cache

benchmark: .venv/installed-benchmarks
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

.venv/typings: | $(BIN)/pip
	$(BIN)/pip install --quiet --target $@ $(ESP32_STUBS)
