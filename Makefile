PYTHON ?= python3
# The tested release. For another build: make demo TORCH=torch
TORCH ?= torch==2.13.0
BIN := .venv/bin

.PHONY: demo tuning test lint

demo: .venv/.installed
	$(BIN)/pipeline build --target demo

# Fine-tune a small model on the demo's data, and compare: see docs/training.md.
TRAIN := $(BIN)/pipeline train --target tuning --model HuggingFaceTB/SmolLM2-135M-Instruct \
	--epochs 8 --batch-size 4 --micro-batch-size 4 --learning-rate 1e-4

tuning: .venv/.installed-dev
	$(BIN)/pipeline build --target tuning --select +medreason
	$(TRAIN) --data medreason --output target/filtered
	$(TRAIN) --data medreason_unfiltered --output target/unfiltered
	$(BIN)/pipeline build --target tuning
	$(BIN)/pipeline query --target tuning \
		"select model, baseline, questions, round(columns('^difference'), 3) from average_comparisons"

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfluff lint models

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "$(TORCH)" --editable .
	touch $@

.venv/.installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "$(TORCH)" --editable ".[dev,train]"
	touch $@ .venv/.installed
