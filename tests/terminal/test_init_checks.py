"""`simmer init` takes the project's own checks, or says that it found none."""

import pytest
import yaml

from bot.config.layers import options_for
from bot.terminal.check import read_config
from bot.terminal.init import WORKFLOW_PATH, initialise
from tests.support.project import simmer
from tests.support.tools import program
from tests.terminal.test_init import PYPROJECT, PYTEST, npm

CI = ".github/workflows/ci.yml"
PYTHON = {"pyproject.toml": PYPROJECT, "a/b.py": "", "tests/test_a.py": "", "bench/test_b.py": ""}
CMAKE = """\
cmake_minimum_required(VERSION 3.21)
project(a C)
option(A_BUILD_TESTS "" OFF)
option(WITH_EXTRAS "" OFF)
option(WITH_VALGRIND "" OFF)
if(A_BUILD_TESTS AND WITH_EXTRAS AND NOT WITH_VALGRIND)
  enable_testing()
  add_executable(check a.c tests/check.c)
  add_test(NAME answers COMMAND check)
endif()
"""


def workflow(*steps, on="pull_request"):
    steps = [it if isinstance(it, dict) else {"run": it} for it in steps]
    return {CI: yaml.safe_dump({"on": on, "jobs": {"test": {"steps": steps}}})}


@pytest.fixture
def code_profile(project):
    """Empty programs stand in for the checkers."""
    project.write({".venv/pyvenv.cfg": ""})
    for name in ("mypy", "ruff", "pycodestyle", "python3", "npm", "cargo", "go"):
        project.write({f".venv/bin/{name}": ""})
        (project.root / ".venv/bin" / name).chmod(0o755)

    def written(files):
        project.write(files)
        initialise(project.root)
        return options_for(read_config(project.root / ".github/simmer.yml"), "code")

    return written


def test_doctests_a_second_suite_and_a_linter_come_from_ci(project, code_profile):
    lint = 'pycodestyle --ignore="E731,W503" -r .'
    steps = f"coverage run -m pytest --doctest-modules a/\npytest bench/\n{lint}\n"

    code = code_profile(PYTHON | workflow("pip install pytest", steps, "coverage xml"))

    assert code.evaluator == {
        "tests": f"{PYTEST} --doctest-modules a/",
        "tests 2": "python3 -m pytest -v bench/",
        "lint": lint,
    }
    assert "pytest pycodestyle" in project.read(WORKFLOW_PATH)


@pytest.mark.parametrize(
    ("line", "chosen"),
    [
        ("pytest -x -n auto --cov a --cov-report=xml tests", " tests"),
        ("uv run pytest -m 'not slow' --ignore bench", " -m 'not slow' --ignore bench"),
        ("python -m pytest \\\n  --junitxml out.xml", ""),
    ],
)
def test_only_pytest_s_choice_of_tests_is_taken(code_profile, line, chosen):
    assert code_profile(PYTHON | workflow(line)).evaluator == PYTEST + chosen


@pytest.mark.parametrize(
    ("files", "line", "name", "taken"),
    [
        (PYTHON, "uv run mypy a  # strict", "types", "mypy a"),
        (PYTHON, "pip install ruff && ruff check --output-format=github", "lint", "ruff check"),
        (PYTHON, "ruff format --check .", "format", "ruff format --check ."),
        (npm("jest"), "pnpm lint", "lint", "npm run lint"),
        ({"Cargo.toml": "", "a.rs": ""}, "cargo clippy", "lint", "cargo clippy"),
        ({"go.mod": "", "a.go": ""}, "go vet ./...", "vet", "go vet ./..."),
    ],
)
def test_a_checker_becomes_a_named_check(code_profile, files, line, name, taken):
    assert code_profile(files | workflow(line)).evaluator[name] == taken


@pytest.mark.parametrize(
    "files",
    [
        workflow("ruff check --fix"),
        workflow("ruff format ."),
        workflow("mypy ${{ matrix.package }}"),
        workflow("mypy . || true"),
        workflow("cd docs\nmypy ."),
        workflow({"run": "mypy .", "working-directory": "docs"}),
        workflow({"run": "mypy .", "continue-on-error": True}),
        workflow("mypy .", on="schedule"),
        {CI: "on: push\njobs: [a"},
        {CI: "on: push\njobs: {a: b, c: {steps: [d, {run: [e]}]}}"},
    ],
)
def test_what_is_no_plain_check_is_left_out(code_profile, files):
    assert code_profile(PYTHON | files).evaluator == PYTEST


def test_a_checker_that_is_not_installed_is_a_comment(project, code_profile, capsys):
    code = code_profile(PYTHON | workflow("pyright-not-here a"))

    assert code.evaluator == {"tests": PYTEST}
    assert '# types: "pyright-not-here a"' in project.read(".github/simmer.yml")
    assert "`pyright-not-here a`, which is not installed here" in capsys.readouterr().out


def test_gradle_downloads_in_setup(code_profile):
    code = code_profile({"build.gradle.kts": "", "gradlew": "", "src/test/kotlin/A.kt": ""})

    assert (code.network, code.report) == ("setup", "**/build/test-results/**/*.xml")
    assert code.evaluator.startswith("sh gradlew")


@pytest.mark.parametrize(("files", "is_said"), [({"a.rb": ""}, True), (PYTHON, False)])
def test_it_says_when_it_found_no_tests(project, capsys, files, is_said):
    project.write(files)

    initialise(project.root)

    assert ("Found no tests" in capsys.readouterr().out) == is_said


def test_cmake_s_tests_run_as_written_and_not_the_makefile_s_demo(project):
    program("cmake")
    builds = ("cmake -DWITH_EXTRAS=ON -DWITH_VALGRIND=ON .", "cmake -DWITH_EXTRAS=ON .")
    project.write({"CMakeLists.txt": CMAKE, "Makefile": "test:\n\ttrue\n", **workflow(*builds)})
    project.write({"a.c": "int answer(void) { return 42; }\n"})
    project.write({"tests/check.c": "int answer(void);\nint main(void) { return answer() - 42; }"})

    assert "1 passed. The scripts see the target." in simmer("init").stdout


def test_bats_tests_run_as_written_on_scripts_with_no_suffix(project):
    program("bats")
    project.write({"libexec/answer": "#!/bin/sh\necho 42\n", "share/page.rb": ""})
    project.write({"test/a.bats": '@test "answers" {\n  [ "$(sh libexec/answer)" = 42 ]\n}\n'})

    assert "1 passed. The scripts see the target." in simmer("init").stdout
