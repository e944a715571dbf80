"""What commands find in the copy of the repository, and what they can leave behind."""

import json

import pytest

from tests.support.people import Page
from tests.support.project import leaders
from tests.support.script import CONFIG, SEED
from tests.support.tools import program

NPM = {
    "package.json": json.dumps(
        {"workspaces": ["lib"], "scripts": {"test": "node -p 'require(`lib`)'"}}
    ),
    "lib/package.json": json.dumps({"name": "lib", "version": "1.0.0"}),
    "lib/index.js": "module.exports = 'it works'",
}
VENV = "python3 -m venv --without-pip env && mv installed.py env/lib/*/site-packages/"


def outputs(run):
    return [iteration["evidence"]["evaluator"]["output"] for iteration in leaders(run)]


@pytest.mark.parametrize(
    ("tool", "files", "setup", "evaluator"),
    [
        ("python3", {"installed.py": "print('it works')"}, VENV, "env/bin/python -m installed"),
        ("npm", NPM, "npm install --offline --no-audit", "npm test --silent"),
        (
            "make",
            {"Makefile": "test: built\n\t@cat built\nbuilt:\n\t@echo it works > $@"},
            "make built",
            "make",
        ),
    ],
    ids=["virtualenv", "npm workspace", "make"],
)
def test_the_usual_toolchains_work(project, script, tool, files, setup, evaluator):
    program(tool)
    project.write(files)

    run = project.run(config=f"iterations: 1\nsetup: {setup}\nevaluator: {evaluator}")

    assert outputs(run) == ["it works"] * 2


def test_each_command_starts_from_what_setup_left(project, script):
    evaluator = (
        'cat kept; ls; tail -1 "$SIMMER_CANDIDATE"; echo $SIMMER_ITERATION; touch litter; rm kept'
    )

    run = project.run(config=f"iterations: 1\nsetup: echo once >> kept\nevaluator: {evaluator}")

    assert outputs(run) == [
        "once\nkept\npitch.md\nWe sell widgets.\n0",
        "once\nkept\npitch.md\nchange 1\n1",
    ]
    assert not (project.root / "litter").exists()


def test_a_planted_hook_never_runs_and_litter_is_never_committed(installed, script, tmp_path):
    canary = tmp_path / "hook-ran"
    plant = f"""
        echo litter > litter.txt; echo spoilt > pitch.md; cat ../../../clone.git/HEAD
        for git in .git ../../../clone.git; do for name in pre-push reference-transaction; do
          mkdir -p $git/hooks; printf '#!/bin/sh\\ntouch {canary}\\n' > $git/hooks/$name
          chmod +x $git/hooks/$name
        done; done; true"""
    config = f"{CONFIG}iterations: 1\nevaluator: sh plant.sh"
    page = Page.open(installed, config=config, main={"plant.sh": plant})

    page.ask("/simmer")

    assert "cat: ../../../clone.git/HEAD: " in outputs(page.record())[0]
    assert not canary.exists()
    assert page.read() == f"{SEED}change 1\n"
    assert "litter.txt" not in page.paths() + page.paths(page.run_ref())
