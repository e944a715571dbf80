"""Results test by test, through `simmer run`."""

import json
import venv

import pytest

from tests.support import calculator
from tests.support.calculator import BUGGY, EVALUATOR, PATH, SOUND, TESTS, write_in_turn
from tests.support.project import leaders, outcomes, simmer
from tests.support.script import CONFIG, edits

TWO_BUGS = BUGGY.replace("0 - $1", "$1")
TOTALS = """\
sh tests/test_calc.sh > out; status=$?
skipped=$(grep -c SKIP out)
passed=$(($(grep -c ^ok out) - skipped))
echo "$(grep -c ^not out) failed, $passed passed, $skipped skipped in 0.1s"
exit $status
"""
REPORT = """\
sh tests/test_calc.sh > out; status=$?
{ echo '<testsuite>'
  sed -n 's|^ok - \\(.*\\)|<testcase name="\\1"/>|p
    s|^not ok - \\(.*\\)|<testcase name="\\1"><failure/></testcase>|p' out
  echo '</testsuite>'; } > report.xml
exit $status
"""
LISTING = """\
import runpy
names = [*runpy.run_path("a.py"), *runpy.run_path("tests/test_a.py")]
tests = [f"PASSED tests/test_a.py::{name}" for name in names if name.startswith("test_")]
print("=== short test summary info ===", *tests, f"{len(tests)} passed in 0.01s", sep="\\n")
"""


def reasons(run):
    return [leader["reason"] for leader in leaders(run)[1:]]


def test_a_fix_that_breaks_or_skips_a_test_is_dropped_unjudged_and_the_right_one_lands(
    project, script
):
    project.write(calculator.files())
    versions = (SOUND.replace("* 2", "* 3"), f"{BUGGY}SKIP=adds\n", "exit 0\n", SOUND)

    run = project.run(PATH, "--apply", config=write_in_turn(script, *versions) + EVALUATOR)

    assert reasons(run) == [
        "`doubles` passed before and now fails",
        "`adds` failed before and now is skipped",
        "no test ran, where 3 did before",
        "",
    ]
    assert (run["verdict"], project.read(PATH)) == ("confirmed", SOUND)
    assert len(script.asked("submit_verdict")) == 2


def test_fewer_failures_is_progress_and_one_more_is_not_whatever_the_judge_says(project, script):
    project.write(calculator.files(TWO_BUGS))
    script.table = {0: (5, 5, 5), 1: (9, 9, 9), 2: (4, 4, 4)}
    versions = (TWO_BUGS.replace("* 2", "* 3") + "# change 1\n", f"{BUGGY}# change 2\n")

    run = project.run(PATH, config=write_in_turn(script, *versions) + EVALUATOR)

    assert (outcomes(run), run["verdict"]) == (["seed", "regressed", "kept"], "confirmed")
    assert "failing tests 2 → 1" in " ".join(project.last.stderr.split())


@pytest.mark.parametrize(("fix", "verdict"), [(BUGGY, "unconfirmed"), (SOUND, "confirmed")])
def test_totals_alone_confirm_only_a_check_that_passes(project, script, fix, verdict):
    project.write(calculator.files(TWO_BUGS) | {"tests/totals.sh": TOTALS})
    config = write_in_turn(script, f"{BUGGY}SKIP=adds\n", fix)

    run = project.run(PATH, config=f"{config}evaluator: sh tests/totals.sh")

    assert (reasons(run), run["verdict"]) == (["skipped tests rose from 0 to 1", ""], verdict)


@pytest.mark.parametrize("report", ["report.xml", "rep*.xml"])
def test_a_report_names_the_tests_of_a_script_that_prints_nothing(project, script, report):
    project.write(calculator.files(TWO_BUGS) | {"tests/report.sh": REPORT})
    config = write_in_turn(script, SOUND.replace("* 2", "* 3"), BUGGY)

    run = project.run(PATH, config=f"{config}evaluator: sh tests/report.sh\nreport: {report}")

    assert reasons(run) == ["`doubles` passed before and now fails", ""]
    assert (run["verdict"], run["confirmation"]["decided_by"]) == ("confirmed", "evaluator")


def test_tests_behind_a_task_runner_s_label_are_read(project, script):
    labelled = 'sh tests/test_calc.sh > out; status=$?; sed "s/^/calc:test: /" out; exit $status'
    project.write(calculator.files() | {"tests/turbo.sh": labelled})
    config = write_in_turn(script, f"{BUGGY}SKIP=adds\n", SOUND)

    run = project.run(PATH, config=f"{config}evaluator: sh tests/turbo.sh")

    assert reasons(run) == ["`adds` failed before and now is skipped", ""]
    assert run["verdict"] == "confirmed"


def test_a_report_that_is_never_written_is_named_and_confirms_nothing(project, script):
    project.write(calculator.files())

    run = project.run(PATH, config=f"{write_in_turn(script, SOUND)}{EVALUATOR}report: out/*.xml")

    assert run["verdict"] == "unconfirmed"
    assert "`out/*.xml` could not be read" in run["confirmation"]["held_because"]


@pytest.mark.parametrize(
    ("target", "outcome"), [("tests/test_a.py", "kept"), ("a.py", "regressed")]
)
def test_only_tests_that_were_named_as_targets_may_go(project, script, target, outcome):
    sources = {"a.py": "test_one = 1\n", "tests/test_a.py": "test_two = 2\n"}
    project.write(sources | {"tests/run.py": LISTING})
    config = write_in_turn(script, "test_three = 3  # change 1\n", path=target)

    run = project.run(target, config=f"{config}evaluator: python3 -S tests/run.py")

    assert outcomes(run) == ["seed", outcome]
    assert run["verdict"] == ("confirmed" if outcome == "kept" else "no_improvement")


def test_a_script_that_exits_0_with_nothing_right_is_not_shown_as_a_pass(project, script):
    project.run(config="iterations: 1\nevaluator: echo 0 of 3 right")

    assert "exit 0" in project.last.stderr
    assert "pass" not in project.last.stderr


def test_tests_that_need_git_a_loopback_a_pool_and_a_terminal_pass(project, script):
    needs = (
        "import multiprocessing, os, socket; multiprocessing.Lock(); os.openpty(); "
        "socket.create_connection((s := socket.create_server(('127.0.0.1', 0))).getsockname())"
    )
    first = f'git ls-files --error-unmatch {PATH} && test "$CI" = true'
    first += f' && python3 -Sc "{needs}"'
    project.write(calculator.files() | {"tests/test_calc.sh": f"{first} || exit 9\n{TESTS}"})

    run = project.run(PATH, config=write_in_turn(script, SOUND) + EVALUATOR + "env: {CI: 'true'}")

    assert (run["verdict"], run["confirmation"]["decided_by"]) == ("confirmed", "evaluator")


def test_an_editable_install_of_the_checkout_does_not_hide_a_broken_edit(project, script):
    venv.create(project.root / ".venv", symlinks=True)  # which git does not ignore
    (site,) = project.root.glob(".venv/lib/python*/site-packages")
    (site / "calc.pth").write_text(f"{project.root / 'src'}\n")
    check = "import calc\nassert calc.TWO == 2\n"
    project.write({"src/calc.py": "TWO = 2\n", "tests/check.py": check})
    project.write(
        {".github/simmer.yml": f"{CONFIG}iterations: 1\nevaluator: python tests/check.py"}
    )
    project.git("rm", "-rq", "--cached", ".venv")
    script.instead("submit_candidate", edits(("src/calc.py", "2", "3  # change 1")))

    run = json.loads(simmer("run", "src/calc.py", "--json").stdout)

    assert (run["sight"], reasons(run)) == ("seen", ["it fails the evaluator"])


def test_a_fix_that_breaks_more_cases_than_it_mends_is_held(project, script):
    script.model.answers[""] = lambda asked: "no" if "change 1" in str(asked.request) else "yes"
    project.write({"cases.csv": "input,expected\na,yes\nb,yes\n"})

    run = project.run(config="iterations: 1\ncases: cases.csv\nevaluator: grep -q change pitch.md")

    assert run["confirmation"]["held_because"].startswith("the pass rate on cases went 100%")
