"""What `simmer init` writes, and that it works as it is."""

import json
import os
import re
import subprocess

import pytest
import yaml

from bot.config.layers import options_for
from bot.terminal.check import read_config
from bot.terminal.init import WORKFLOW_PATH, initialise, print_next_steps
from tests.support.project import simmer

PYPROJECT = '[project]\nname = "a"\noptional-dependencies.tests = ["pytest"]\n'
PYTEST = "python3 -m pytest -q --continue-on-collection-errors --junitxml=simmer-report.xml"


def npm(script, **files):
    return {"package.json": json.dumps({"scripts": {"test": script}}), "a.js": "", **files}


PROJECTS = {
    "pip": (
        {"pyproject.toml": PYPROJECT, "src/a.py": "", "tests/test_a.py": ""},
        PYTEST,
        ".venv/bin/pip install -e '.[tests]' pytest",
    ),
    "requirements": (
        {"requirements.txt": "", "requirements-dev.txt": "", "tests/test_a.py": "import unittest"},
        "python3 -m unittest discover -v -s tests",
        ".venv/bin/pip install -r requirements-dev.txt -r requirements.txt",
    ),
    "tests named last": (
        {"requirements.txt": "", "a_test.py": "import unittest"},
        "python3 -m unittest discover -v -p '*test*.py'",
        ".venv/bin/pip install -r requirements.txt",
    ),
    "uv": (
        {"pyproject.toml": PYPROJECT, "uv.lock": "", "test_a.py": ""},
        PYTEST,
        "uv sync --frozen --extra tests",
    ),
    "jest": (npm("tsc && jest", **{"package-lock.json": ""}), "npm test -- --verbose", "npm ci"),
    "vitest": (
        npm("vitest", **{"pnpm-lock.yaml": ""}),
        "npm test -- --run --reporter=verbose",
        "pnpm install --frozen-lockfile",
    ),
    "node": (npm("node --test"), "NODE_OPTIONS=--test-reporter=tap npm test", "npm install"),
    "rust": (
        {"Cargo.toml": "[workspace]", "src/lib.rs": ""},
        "cargo test --workspace --no-fail-fast",
        "cargo fetch",
    ),
    "go": (
        {"go.mod": "", "a.go": "", "Makefile": "test:"},
        "go test -v -count=1 ./...",
        "go mod download",
    ),
    "maven": (
        {"pom.xml": "", "build.gradle": "", "src/test/java/ATest.java": ""},
        "mvn --batch-mode --offline --fail-at-end test",
        "mvn --batch-mode --fail-never test",
    ),
    "bats": (
        {"test/a.bats": "", "test/bats/test/own.bats": "", "a.bash": ""},
        "bats --tap test",
        "apt-get install -y bats",
    ),
    "make": ({"Makefile": "all check: a\n", "a.h": ""}, "make --keep-going check", ""),
}


def steps_for(project, files):
    project.write(files)
    initialise(project.root)
    return yaml.safe_load(project.read(WORKFLOW_PATH))["jobs"]["simmer"]["steps"]


def test_init_fits_the_repository_and_never_overwrites(project):
    project.write({"prompts/a.txt": "a", "app.py": "", "evaluate.sh": ""})

    assert "Wrote .github/workflows/simmer.yml" in simmer("init").stdout

    config = project.read(".github/simmer.yml")
    project.write({".github/simmer.yml": config.replace("# evaluator", "evaluator")})
    assert "Kept .github/simmer.yml" in simmer("init").stdout
    checked = simmer("check").stdout
    assert re.findall(r"profile (\w+)", checked) == ["prompts", "prose", "code"]
    assert "runs `sh evaluate.sh`" in checked


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(("files", "evaluator", "install"), PROJECTS.values(), ids=PROJECTS)
def test_each_toolchain_gets_its_tests_and_its_dependencies(
    project, files, evaluator, install, saved
):
    steps = steps_for(project, {name: saved(text) for name, text in files.items()})

    code = options_for(read_config(project.root / ".github/simmer.yml"), "code")
    assert code.evaluator == evaluator
    assert (code.network, code.env) == (False, ())  # nothing that needs consent
    assert [pattern for pattern in code.paths if any(n.endswith(pattern[1:]) for n in files)]
    assert install in "".join(step.get("run", "") for step in steps)


@pytest.mark.parametrize("name", PROJECTS)
def test_no_step_outside_simmer_runs_a_pull_request_s_code(project, name):
    *before, _ = steps_for(project, PROJECTS[name][0])

    (checkout,) = (step for step in before if "checkout" in step.get("uses", ""))
    assert checkout["with"] == {
        "ref": "${{ github.event.repository.default_branch }}",
        "persist-credentials": False,
    }
    for step in before:
        assert re.fullmatch(r"((actions|astral-sh)/[\w-]+@[0-9a-f]{40})?", step.get("uses", ""))
        assert not re.search(r"\$\{\{|\bgit |\bgh pr\b", step.get("run", ""))
        assert not re.search(r"secrets\.|head_ref|\.head\.|\.body|refs/pull", json.dumps(step))


@pytest.mark.parametrize(
    ("gh", "output"),
    [
        ("echo 0", "none=true\n"),
        ('case "$2" in */heads/simmer-pr7-run) echo 1;; *) echo 0;; esac', ""),
        ('case "$2" in */simmer/pr7-run) echo 1;; *) echo 0;; esac', ""),
        ("exit 1", ""),
    ],
    ids=["no run", "a run branch", "a fork's run", "no answer"],
)
def test_a_closed_pull_request_installs_only_what_its_runs_need(project, tmp_path, gh, output):
    look, checkout, _gate, *installs, action = steps_for(project, PROJECTS["pip"][0])
    (tmp_path / "gh").write_text(f"#!/bin/sh\n{gh}\n")  # a stand-in for GitHub's client
    (tmp_path / "gh").chmod(0o755)
    (outputs := tmp_path / "outputs").touch()
    env = {"PATH": f"{tmp_path}:{os.defpath}", "NUMBER": "7", "GITHUB_OUTPUT": str(outputs)}

    subprocess.run(["bash", "-e", "-c", look["run"]], env=env, check=True)

    assert outputs.read_text() == output
    assert checkout["if"] == action["if"].split(" && ")[0] == "steps.runs.outputs.none != 'true'"
    assert {step["if"].split(" && ")[0] for step in installs} == {"github.event.action != 'closed'"}


def test_a_review_s_summary_counts_wherever_a_comment_does(project):
    initialise(project.root)

    workflow = project.read(WORKFLOW_PATH)
    assert "pull_request_review:\n    types: [submitted]" in workflow
    assert workflow.count("comment.body || github.event.review.body") == 4
    assert workflow.count("comment.body") == 4


def test_it_tells_its_caller_of_scripts_and_the_user_of_what_is_next(project, capsys):
    assert not initialise(project.root)
    (project.root / ".github/simmer.yml").unlink()
    project.write(PROJECTS["jest"][0])
    assert initialise(project.root)

    print_next_steps(project.root)

    said = capsys.readouterr().out
    assert re.search(r"(?s)Next:.*gh secret set.*npm ci", said)
    assert re.search(r"is private, .* Settings > Actions > General > Access", said)


def test_a_broken_manifest_is_named_and_nothing_is_written(project):
    project.write({"package.json": "{"})

    assert "`package.json` cannot be read" in simmer("init").stderr
    assert not (project.root / ".github").exists()
