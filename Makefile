# A version or a path. uv finds that interpreter, or downloads it.
PYTHON ?= $(shell cat .python-version)
VENV ?= .venv
BIN = $(VENV)/bin
UV := $(or $(shell uv --version >/dev/null 2>&1 && echo uv),.uv/bin/uv)
INSTALL = $(UV) pip install --quiet --python $(VENV) --compile-bytecode \
	--only-binary :all: --no-binary pricefit --constraints constraints.txt --editable

# Runs a command; if it fails, stops with one line in place of the command's own output.
require = $(if $(shell ($1) >/dev/null 2>&1 && echo done),,$(error $(strip $2)))

.PHONY: run test soak lint clients bench constraints

# Serves on 127.0.0.1:8000, with the example model if there is no other.
run: $(VENV)/.service
	$(BIN)/pricefit serve --example $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

soak: $(VENV)/.dev
	PRICEFIT_TEST_SOAK=1 $(BIN)/pytest -s tests/operations/test_endurance.py tests/operations/test_schema.py

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Generators for the tests of generated clients. Their pins conflict with ours, so they live apart.
# TypeScript stays at 6, because openapi-ts does not start with 7.
clients: $(VENV)/.python
	$(UV) venv --quiet --clear --python $(BIN)/python tests/clients/.venv
	$(UV) pip install --quiet --python tests/clients/.venv --requirements tests/clients/requirements.txt
	cd tests/clients && npm ci --silent --ignore-scripts

# OpenBLAS should pick its fastest kernels, whatever the environment pins.
bench: $(VENV)/.bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(ARGS)

constraints: $(VENV)/.python
	$(UV) pip compile --quiet --python $(VENV) --universal --upgrade --all-extras \
		--no-header --no-annotate --output-file constraints.txt pyproject.toml

# From another folder, where pyenv does not take `python3` to mean the version that may be missing.
.uv/bin/uv:
	@$(call require,cd / && python3 -m venv "$(CURDIR)/.uv" && \
		"$(CURDIR)/.uv/bin/pip" install --retries 0 --only-binary :all: uv,\
		uv is missing and python3 could not install it. Install uv and run make again)

$(VENV)/.python: .python-version | $(filter .uv/%,$(UV))
	@$(call require,UV_HTTP_RETRIES=0 $(UV) venv --clear --python $(PYTHON) $(VENV),\
		Python $(PYTHON) is missing and uv could not download it. Install it and run make again)
	@touch $@

$(VENV)/.service: pyproject.toml constraints.txt $(VENV)/.python
	$(INSTALL) .
	@touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: pyproject.toml constraints.txt $(VENV)/.python
	$(INSTALL) '.[$*]'
	@touch $@
