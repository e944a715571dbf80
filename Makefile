PYTHON ?= python3
BIN := .venv/bin
# Compiling only what is imported, when it is, shortens the set-up.
unexport PYTHONDONTWRITEBYTECODE
INSTALL := $(BIN)/pip install -q --no-compile --disable-pip-version-check -c constraints.txt
OPENAPI := .venv/github-openapi.json

.PHONY: demo test lint bench race

demo: .venv/.installed
	$(BIN)/simmer demo

# With CI set, as by .ci/run, the soak runs too.
test: lint $(OPENAPI)
	$(BIN)/pytest --numprocesses 4 --dist worksteal $(if $(CI),,-m "not soak")

lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed
	$(BIN)/python -m bench

# `make race TASKS=FOLDER OPTIMISER_MODEL=NAME CASE_MODEL=NAME`. Each variable that is set becomes
# a flag, as CASE_URL becomes --case-url; `python -m bench.race --help` explains them.
RACE_VARIABLES := TASKS ONLY ARMS SEEDS STORE FINAL GEPA_RUNS CASE_CONTEXT \
	$(foreach model,OPTIMISER CASE,$(addprefix $(model)_,MODEL API URL KEY_ENV))
flag = $(if $($(1)),--$(shell echo $(1) | tr A-Z_ a-z-) "$($(1))")

race: .venv/.installed-dev
	$(BIN)/python -m bench.race $(strip $(foreach name,$(RACE_VARIABLES),$(call flag,$(name))))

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
