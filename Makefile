PYTHON ?= python3
# Inside the conda environment, pass VENV="$CONDA_PREFIX" to use it in place of .venv.
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
READY := $(VENV)/.widesvm-ready
NOTEBOOKS := $(sort $(wildcard notebooks/*.ipynb))
BENCHMARKS ?= search optimisers exact sgd panel reading design_checks commands

.PHONY: reproduce test lab study benchmarks lowest

reproduce: $(READY)
	"$(BIN)/python" -m widesvm.notebooks $(NOTEBOOKS)

test: $(READY)
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports" --no-cache
	"$(BIN)/pytest" -q -n 2 --dist loadfile
	figures=$$(mktemp -d) && trap 'rm -rf "$$figures"' EXIT && WIDESVM_FIGURES="$$figures" \
		"$(BIN)/pytest" -q -n 2 --dist loadscope --nbval --nbval-current-env \
		--nbval-sanitize-with tests/nbval.cfg $(NOTEBOOKS)

lab: $(READY)
	"$(BIN)/jupyter" lab notebooks

study: $(READY)
	"$(BIN)/python" -m widesvm.paper

benchmarks: $(READY)
	"$(BIN)/python" -m pip install -q -c requirements.lock -e ".[bench]"
	set -e; for name in $(BENCHMARKS); do "$(BIN)/python" benchmarks/$$name.py; done

lowest:
	uv venv -q --clear --python 3.11 results/lowest/venv
	uv pip install -q --python results/lowest/venv --resolution lowest-direct -e ".[dask,formats]"
	results/lowest/venv/bin/widesvm select colon --out results/lowest/colon --overwrite
	results/lowest/venv/bin/python -m widesvm.notebooks $(NOTEBOOKS) --out results/lowest

$(READY): pyproject.toml requirements.lock
	test -x "$(BIN)/python" || $(PYTHON) -m venv "$(VENV)"
	"$(BIN)/python" -m pip install -q -r requirements.lock -e .
	touch "$@"
