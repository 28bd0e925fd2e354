PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALL := pip install --quiet --constraint constraints.txt --editable

.PHONY: demo lab test setup lint types sync notebooks pytest export bench

demo: .venv/.base
	$(BIN)/pricing-nb run

lab: .venv/.lab
	test -e start.ipynb || $(BIN)/pricing-nb copy start start.ipynb
	$(BIN)/jupyter lab start.ipynb

# mypy and the export use one core each, so they run beside the notebooks.
test: setup
	$(MAKE) --jobs 2 --output-sync types notebooks lint sync
	$(MAKE) pytest

setup: .venv/.dev

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/ruff check --isolated --target-version py314 --select F pricing_nb

types: setup
	$(BIN)/mypy

# Exports into an empty folder, so that the module of a deleted notebook shows up too.
sync: setup
	@fresh=$$(mktemp -d) && trap 'rm -rf "$$fresh"' EXIT && mkdir "$$fresh/pricing_nb" && \
	cp -R nbs pyproject.toml "$$fresh" && cp pricing_nb/__init__.py "$$fresh/pricing_nb" && \
	(cd "$$fresh" && "$(BIN)/nbdev-export") && cp -R reports "$$fresh/pricing_nb" && \
	diff -ru -x __pycache__ -x .ipynb_checkpoints -x _modidx.py pricing_nb "$$fresh/pricing_nb" || \
	{ echo "pricing_nb/ is not the export of nbs/ and reports/: run make export"; exit 1; }

# One thread each, because two workers that each take every core slow each other down.
notebooks: setup
	OMP_NUM_THREADS=1 $(BIN)/python tests/run_notebooks.py

pytest: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

export: setup
	$(BIN)/nbdev-clean
	$(BIN)/nbdev-clean --fname reports
	rm -rf pricing_nb/*/
	$(BIN)/nbdev-export
	cp -R reports pricing_nb/

bench: .venv/.bench
	for script in $(or $(ONLY),$(wildcard benchmarks/bench_*.py)); do $(BIN)/python $$script || exit 1; done

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(BIN)/python -m $(INSTALL) . && touch $@

# uv fetches and unpacks in parallel, and the test of a fresh installation reuses its cache.
.venv/.dev: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/python -m uv $(INSTALL) ".[dev]" && touch $@ .venv/.base

.venv/.lab .venv/.bench: .venv/.%: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(BIN)/python -m $(INSTALL) ".[$*]" && touch $@ .venv/.base
