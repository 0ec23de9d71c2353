PYTHON ?= python3
BIN := .venv/bin
INSTALL := scripts/install-python
# One more than there are cores, since tests often wait.
WORKERS = $(shell $(PYTHON) -c 'import os; print(os.cpu_count() + 1)')
PYTEST = $(BIN)/pytest -q -rfEs --maxprocesses 4 --dist worksteal --durations 15

.PHONY: demo test test-slow test-live lint bench docs jail bytecode test-tools test-databases pins

demo: .venv/.installed jail bytecode
	@$(BIN)/dayshift demo

test: .venv/.dev-installed jail bytecode test-tools
	$(PYTEST) -n $(WORKERS) -m 'not live and not slow'

# The tests of chaos, those that need a database server or a browser, and the longest of the rest.
test-slow: export DAYSHIFT_TEST_CLICKHOUSE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/dayshift-tests/clickhouse
test-slow: .venv/.dev-installed jail bytecode test-tools test-databases
	$(PYTEST) -n $(WORKERS) -m 'not live and slow'

# Spends real money: it uses the model in dayshift.yaml, and Modal if there are credentials.
test-live: .venv/.dev-installed jail bytecode test-tools
	$(BIN)/pytest -v -rs -m live --timeout 1200

lint: .venv/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Takes about an hour, and wants an idle machine. PARTS=speed runs one part.
bench: .venv/.installed jail bytecode
	@$(INSTALL) --editable '.[bench]'
	$(BIN)/python -m benchmarks $(PARTS)

docs: .venv/.installed
	$(BIN)/python scripts/config_reference.py > docs/config.md

# Rewrites constraints.txt from the environment. The newest soupsieve, bracex and wcmatch stay unpinned:
# they need Python 3.11.5, and Debian 12 has 3.11.2.
pins:
	$(BIN)/python -m pip list --format freeze $(addprefix --exclude ,dayshift pip setuptools uv soupsieve bracex wcmatch) > constraints.txt

# Without bubblewrap the scripted demo still plays, and Dayshift says how to get a jail.
jail:
	@[ "$$(uname)" != Linux ] || command -v bwrap >/dev/null || scripts/install-system bubblewrap || true

# The jail cannot write bytecode, so each kernel would compile its own source again.
bytecode: | $(BIN)/pip
	@$(BIN)/python -m compileall -q agents bot dayshift_guest

test-tools:
	@command -v git >/dev/null || scripts/install-system git
	@! command -v npm >/dev/null || [ -d tests/node_modules/oidc-provider ] || npm install --silent --no-package-lock --prefix tests \
		|| echo "npm could not install tests/package.json, so the tests that need it are skipped."

test-databases: .venv/.dev-installed
	@scripts/install-test-databases || echo "Some database servers could not be installed, so their tests are skipped."

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Dayshift needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/install-system "$$($(PYTHON) -c 'import sys; print("python3.%d-venv" % sys.version_info[1])')"
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Dayshift into .venv."
	@$(INSTALL) --editable .
	@touch $@

.venv/.dev-installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Dayshift and its test tools into .venv."
	@$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/.installed
