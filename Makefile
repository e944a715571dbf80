PYTHON ?= python3
BIN := .venv/bin
# Compiling only what is imported, when it is, shortens the set-up.
unexport PYTHONDONTWRITEBYTECODE
INSTALL := $(BIN)/pip install -q --no-compile --disable-pip-version-check -c constraints.txt
OPENAPI := .venv/github-openapi.json

.PHONY: demo test lint bench

demo: .venv/.installed
	$(BIN)/simmer demo

test: lint $(OPENAPI)
	$(BIN)/pytest --numprocesses 4 --dist worksteal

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
