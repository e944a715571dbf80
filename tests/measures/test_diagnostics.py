"""A check that still fails can be better or worse. Each lost change has a twin that is kept."""

from pathlib import Path

import pytest

from bench.simulation import World, play
from bot.sandbox.finished import Finished
from tests.loop.test_confirmation import level, scripted, tap
from tests.support import calculator
from tests.support.calculator import BUGGY, PATH, SOUND, write_in_turn
from tests.support.project import outcomes
from tests.support.tools import program

COUNT = {"pattern": r"Found (\d+) error", "goal": "min"}


def objecting(names, remark="", status=1, first_line=1):
    """A stand-in for mypy, with a diagnostic for each name."""
    lines = [f"a.py:{n}: error: {name} is wrong" for n, name in enumerate(names, first_line)]
    return Finished(status, "\n".join([*lines, f"Found {len(names)} errors {remark}"]), "")


def after(seed, candidate, **keys):
    return play(scripted(check=([seed], [candidate])), evaluator="check", iterations=1, **keys)


@pytest.mark.parametrize(
    ("names", "outcome", "verdict"),
    [
        (range(23), "kept", "confirmed"),
        (range(31), "tied", "no_improvement"),
        ([*range(22), "another"], "regressed", "no_improvement"),
    ],
)
def test_31_errors_become_23_wherever_the_lines_move(names, outcome, verdict):
    run = after(objecting(range(31)), objecting(names, first_line=40))

    assert (run.iterations[1].leader.outcome, run.verdict) == (outcome, verdict)
    assert ("another is wrong" in run.iterations[1].leader.reason) == (outcome == "regressed")


def test_what_a_blocking_error_hid_is_kept_and_lands_once_it_is_mended():
    steps = [objecting("a", "(errors prevented further checking)", 2), objecting("bcd"), tap("A")]

    def run(iterations):
        world = World(level, lambda _, version: steps[version])
        return play(world, evaluator="check", iterations=iterations)

    assert (run(1).head.n, run(1).verdict, run(2).verdict) == (1, "unconfirmed", "confirmed")


@pytest.mark.parametrize(
    ("seed", "pattern", "verdict"),
    [
        (objecting("abc"), COUNT["pattern"], "confirmed"),
        (objecting("abc", "took 3"), r"took (\d+)", "unconfirmed"),
        (objecting("abc", "and an error rate of 7"), r"error rate of (\d+)", "unconfirmed"),
    ],
)
def test_only_a_count_of_errors_is_0_when_it_is_no_longer_printed(seed, pattern, verdict):
    passes = Finished(0, "Success: no issues found in 1 source file", "")

    assert after(seed, passes, metric=COUNT | {"pattern": pattern}).verdict == verdict


def test_a_scorer_s_misses_are_no_diagnostics():
    seed, better = objecting("abc", "score 70"), objecting("d", "score 90")

    assert after(seed, better, metric={"pattern": r"score (\d+)"}).verdict == "confirmed"


@pytest.mark.parametrize(("imports", "verdict"), [("re", "confirmed"), ("io", "no_improvement")])
def test_ruff_goes_from_4_to_1(project, script, monkeypatch, imports, verdict):
    monkeypatch.setenv("PATH", str(Path(program("ruff")).parent), prepend=":")
    code = "\n\nANSWER = 42\n"
    test = "import a\nprint('1..1\\nok - answers' if a.ANSWER == 42 else 1 / 0)\n"
    project.write(
        {"a.py": f"import os\nimport sys\nimport json\nimport re{code}", "test_a.py": test}
    )
    config = write_in_turn(script, f"import {imports}{code}", path="a.py")

    run = project.run(
        "a.py", config=f"{config}evaluator: python3 test_a.py && ruff check --select F a.py"
    )

    assert run["verdict"] == verdict
    assert ("diagnostics 4 → 1" in project.said) == (verdict == "confirmed")


BOTH_FAIL = BUGGY.replace("* 2", "* 3")
FIRST_PASSES = SOUND.replace("* 2", "* 3")


@pytest.mark.parametrize(
    ("versions", "expected", "verdict"),
    [
        ([FIRST_PASSES, SOUND], ["kept", "kept"], "confirmed"),
        ([FIRST_PASSES], ["kept"], "unconfirmed"),
        ([FIRST_PASSES, BUGGY], ["kept", "regressed"], "unconfirmed"),
    ],
)
def test_a_fix_that_lets_the_second_command_run(project, script, versions, expected, verdict):
    tests = calculator.TESTS.replace("1..3", "1..2")
    project.write(
        {
            PATH: BOTH_FAIL,
            "tests/a.sh": tests.replace("check doubles", ": "),
            "tests/b.sh": tests.replace("check adds", ": "),
        }
    )
    config = f"{write_in_turn(script, *versions)}evaluator: sh tests/a.sh && sh tests/b.sh"

    run = project.run(PATH, config=config)

    assert (outcomes(run)[1:], run["verdict"]) == (expected, verdict)
    assert "simmer: the next" not in script.asked("submit_candidate")[-1].text


def pytest_run(*words, ending=""):
    lines = [f"test_a.py::test_{n} {word}" for n, word in enumerate(words)]
    totals = f"{words.count('FAILED')} failed, {words.count('PASSED')} passed in 0.10s"
    return Finished(int("FAILED" in words), "\n".join([*lines, ending, totals]), "")


@pytest.mark.parametrize("last", ["FAILED", "PASSED"])
@pytest.mark.parametrize(
    ("evaluator", "ending"),
    [
        ("check", ""),
        ("check", "!!!!! stopping after 2 failures !!!!!"),
        ("check", "make: *** [Makefile:2: test] Error 1"),
        ("check", "> pytest && tsc"),
        ("check --bail", " "),
    ],
)
def test_a_part_of_a_mend_counts_only_if_the_check_ran_to_its_end(evaluator, ending, last):
    seed = pytest_run("FAILED", "FAILED", ending=ending)
    winner = pytest_run("PASSED", last, ending=ending if last == "FAILED" else "")

    run = play(scripted(**{evaluator: ([seed], [winner])}), evaluator=evaluator, iterations=1)

    assert run.confirmation.missing == ("unknown" if ending and last == "FAILED" else "")
