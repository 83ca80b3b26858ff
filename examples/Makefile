# `make` optimises each model and checks the result against the model's own CHECK lines.
# `make jax` and `make torch` optimise a fresh export, compare it with the original, and run an optimised model.
# They need castopt[xla], or castopt[torch,iree].
CASTOPT ?= castopt
FILECHECK ?= filecheck
PYTHON ?= python3
PASSES ?= remove-redundant-casts

SHELL := bash
.SHELLFLAGS := -o pipefail -c
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all jax torch

all: build/softmax.checked build/npu.checked

build/npu.opt.mlir: FLAGS = --dialect-file=npu.toml

build/%.opt.mlir: %.mlir | build
	$(CASTOPT) --pass='$(PASSES)' $(FLAGS) --report=build/$*.json $< -o $@

build/%.checked: build/%.opt.mlir %.mlir
	$(FILECHECK) $*.mlir < $<
	touch $@

jax torch: | build
	$(PYTHON) export_$@.py | $(CASTOPT) --pass='$(PASSES)' --summary --compare -o build/$@.opt.mlir
	$(PYTHON) run_$@.py

build:
	mkdir -p $@
