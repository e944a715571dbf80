PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
OPENAPI := .venv/github-openapi.json

.PHONY: demo test lint bench

demo: .venv/.installed
	$(BIN)/simmer demo

test: lint $(OPENAPI)
	$(BIN)/python -m compileall -q -x examples bot
	$(BIN)/pytest --numprocesses 3 --dist worksteal

lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed
	$(BIN)/python -m bench

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(INSTALL) --editable '.[dev]'
	touch $@

# GitHub's description of its API, against which the tests check every request.
$(OPENAPI): | .venv/.installed
ifeq ($(shell command -v npm),)
	@echo "There is no npm, so requests will not be checked against GitHub's API description."
else
	cd .venv && npm pack --silent @octokit/openapi@24.0.0
	tar -xOzf .venv/octokit-openapi-24.0.0.tgz package/generated/api.github.com.json > $@.part
	rm .venv/octokit-openapi-24.0.0.tgz
	mv $@.part $@
endif
