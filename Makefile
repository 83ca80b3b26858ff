PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: example extras test sweeps lit lint prove fuzz targets bench clean

example: $(VENV)/installed
	$(BIN)/castopt --pass=remove-redundant-casts --explain examples/softmax.mlir

# The back ends, without which their tests skip.
extras: $(VENV)/installed-xla $(VENV)/installed-iree $(VENV)/installed-onnx

test: $(VENV)/installed-test
	$(BIN)/pytest -n auto -m 'not long'
	$(BIN)/lit -sv tests/lit

# The sweeps that `make test` leaves out, with few seeds.
sweeps: $(VENV)/installed-test
	$(BIN)/pytest -n auto -m long --dist=worksteal

# The lit suite alone. LIT_FLAGS=-Dfilecheck=llvm runs it under LLVM's FileCheck.
lit: $(VENV)/installed-test
	$(BIN)/lit -sv $(LIT_FLAGS) tests/lit

lint: $(VENV)/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src
	$(BIN)/lint-imports

prove: $(VENV)/installed-test
	$(BIN)/pytest tests/proof --thorough -n auto --dist=worksteal

fuzz: extras sweeps
	$(BIN)/pytest tests/fuzz tests/comparison tests/execution tests/backends --thorough -n auto

# Sweeps what the table lacks for the installed versions. TARGETS_FLAGS=--again sweeps it all.
targets: $(VENV)/installed-targets
	$(BIN)/python -m tests.backends.sweep $(TARGETS_FLAGS)

bench: $(VENV)/installed-bench extras
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.growth
	$(BIN)/python -m benchmarks.accuracy
	$(BIN)/python -m benchmarks.kernels
	$(BIN)/python -m benchmarks.pretrained
	$(BIN)/python -m benchmarks.demotion
	$(BIN)/python -m benchmarks.onnx_suite
	$(BIN)/python -m benchmarks.onnx_converters

clean:
	rm -rf $(VENV) build dist

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
