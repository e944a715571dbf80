"""`simmer check --run`, and the preflight that `init` and `run` do."""

import pytest

from bot.demo.scenario import EXAMPLES
from tests.support.project import simmer

TESTS = "python3 -m unittest -v"


@pytest.fixture
def code(project):
    project.write({path.name: path.read_bytes() for path in (EXAMPLES / "function").glob("*.py")})
    return project


@pytest.fixture
def no_key(project, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")


def test_each_profile_with_scripts_is_tried_without_a_key(code, no_key):
    profiles = (
        "profiles:\n"
        "  prose: {paths: ['*.md']}\n"
        f"  sound: {{paths: ['*.py'], evaluator: {TESTS}}}\n"
        "  blind: {paths: ['*.py'], evaluator: 'true', until: pass}\n"
        "  absent: {paths: ['*.py'], evaluator: no-such-runner}\n"
    )
    code.write({".github/simmer.yml": profiles})

    result = simmer("check", "--run")

    assert result.exit_code == 1
    assert "ok   profile sound: Checks: 1 passed, 2 failed. The scripts see" in result.stdout
    assert "FAIL profile blind: The scripts do not see `paging.py`" in result.stdout
    assert "FAIL profile absent: `evaluator` could not start" in result.stdout
    assert "ok   profile prose" not in result.stdout


@pytest.mark.parametrize(
    ("files", "said"),
    [(0, "ok   default: Checks: 1 passed"), (500, "skip default: The target has")],
)
def test_the_top_level_s_paths_are_tried_unless_they_are_too_many(code, files, said):
    code.write({f"more/m{n}.py": "x = 1\n" for n in range(files)})
    code.write({".github/simmer.yml": f"paths: ['*.py']\nevaluator: {TESTS}"})

    result = simmer("check", "--run")

    assert (result.exit_code, said in result.stdout) == (0, True)


def test_without_the_flag_no_script_runs(code):
    code.write({".github/simmer.yml": "evaluator: no-such-runner"})

    assert simmer("check").exit_code == 0


def test_a_config_without_scripts_has_nothing_to_try(project, no_key):
    result = simmer("check", "--run")

    assert (result.exit_code, "nothing to run" in result.stdout) == (0, True)


def test_init_ends_with_the_preflight_and_then_the_next_steps(code, no_key):
    code.write({".github/simmer.yml": f"evaluator: {TESTS}"})

    result = simmer("init")

    assert result.exit_code == 0
    assert result.stdout.index("ok   default: ") < result.stdout.index("Next:")


def test_making_the_tests_pass_takes_the_profile_and_the_source_that_they_lead_to(code):
    config = (
        "criteria: [correctness]\njudge: single\nchallenge: false\nprofiles:\n"
        "  prose: {paths: ['*.md']}\n"
        f"  code: {{paths: ['*.py'], evaluator: {TESTS}, until: pass}}\n"
    )

    run = code.run(".", "--guidance", "Make the tests pass", "--apply", base=config)

    brief = run["brief"]
    assert (brief["guidance"], brief["instructions"]) == ("Make the tests pass", [])
    assert (brief["target"]["paths"], run["verdict"]) == (["paging.py"], "confirmed")
    assert "range(0, len(items), size)" in code.read("paging.py")


def test_a_plan_says_how_often_a_script_may_run_or_why_it_cannot(code):
    code.run("paging.py", "--plan", config=f"evaluator: {TESTS}")
    assert f"Runs `{TESTS}` (`evaluator`) at most " in code.last.stderr

    code.write({".github/simmer.yml": f"evaluator: {TESTS}\nsetup: echo $((6 * 7))th; exit 1"})
    result = simmer("run", "paging.py", "--plan")
    assert (result.exit_code, "42th" in result.stderr) == (1, True)
