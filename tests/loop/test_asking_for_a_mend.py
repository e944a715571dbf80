"""What "make the tests pass" costs when they do, and what the generator reads when they do not."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from bot.measures.script_run import read_run
from bot.sandbox.finished import Finished
from tests.support import calculator
from tests.support.calculator import BUGGY, EVALUATOR, PATH, SOUND, write_in_turn
from tests.support.people import Page
from tests.support.project import simmer

NOTHING = "Nothing to do: the checks already pass"
WARNING_TESTS = """\
import warnings, pytest
@pytest.mark.parametrize("n", range(60))
def test_warns(n):
    warnings.warn(f"number {n} is on its way out, " + "and so on " * 10)
    assert n != 30, "thirty is wrong"
"""


@pytest.mark.parametrize("until", ["", "until: pass\n"])
def test_if_they_pass_it_says_so_at_no_cost(project, until):
    project.write(calculator.files(SOUND))

    run = project.run(PATH, "--guidance", "Make the tests pass, please", base=until + EVALUATOR)

    assert (run["status"], run["usage"]["requests"], project.last.exit_code) == ("done", 0, 0)
    assert NOTHING in project.said


def test_a_runner_that_finds_no_test_has_not_passed(project):
    project.write({"half.py": "HALF = 0.5\n"})

    project.run(
        "half.py", "--guidance", "make the tests pass", base="evaluator: python3 -m unittest"
    )

    assert "found no test" in project.said and NOTHING not in project.said


@pytest.mark.parametrize(
    ("source", "words"),
    [(BUGGY, "make the tests pass"), (SOUND, "make the tests pass and tidy the code")],
)
def test_if_they_fail_or_more_was_asked_it_works(project, script, source, words):
    project.write(calculator.files(source))
    config = write_in_turn(script, f"{SOUND}: change 1\n") + EVALUATOR

    assert project.run(PATH, "--guidance", words, config=config)["verdict"] == "confirmed"


def test_such_a_run_can_be_given_other_work(project, script):
    project.write(calculator.files(SOUND))
    config = write_in_turn(script, f"{SOUND}: change 1\n") + EVALUATOR
    project.run(PATH, "--guidance", "fix CI", base=config)

    more = simmer("run", "--more", "1", "--guidance", "tidy it", "--json")

    assert json.loads(more.stdout)["head"] == "1", more.stderr


def test_a_pull_request_is_told_the_same(installed, script):
    page = Page.open(installed, calculator.files(SOUND), EVALUATOR)

    result = page.ask("/simmer make the tests pass")

    assert NOTHING in result
    assert "0 model calls" in result


def test_one_failure_among_60_warnings_comes_first(tmp_path):
    (tmp_path / "test_a.py").write_text(WARNING_TESTS)
    line = [sys.executable, "-m", "pytest", "-v"]
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    ended = subprocess.run(line, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)

    ran = read_run(Finished(ended.returncode, ended.stdout, ended.stderr), None)

    traceback = "E       AssertionError: thirty is wrong"
    assert (traceback in ran.output, traceback in ran.excerpt[:2000]) == (False, True)
    assert "1 failed, 59 passed" in ran.excerpt
    assert len(ran.excerpt) <= len(ran.output)


@pytest.mark.parametrize("runner", ["cargo", "go-v", "jest", "mocha", "node-tap", "unittest-v"])
def test_each_runner_s_failure_is_found_in_a_long_output(runner):
    printed = (Path(__file__).parents[1] / f"evaluate/runner_output/{runner}.txt").read_text()
    noise = "a line of logging\n" * 1000

    ran = read_run(Finished(1, noise + printed + noise, ""), None)

    assert "carries" not in ran.output.lower()
    assert "carries" in ran.excerpt.lower() or "minus" in ran.excerpt
