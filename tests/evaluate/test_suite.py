"""The files in runner_output/ are real runners' output on tiny projects, less paths and stacks."""

import time
from itertools import zip_longest
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from bot import limits
from bot.evaluate.suite import BadReport, Suite, progress, read_suite, regression
from bot.sandbox.finished import as_plain_text

OUTPUT = {
    path.stem: path.read_text() for path in Path(__file__).with_name("runner_output").glob("*.txt")
}
REPORT = (Path(__file__).with_name("runner_output") / "pytest.xml").read_bytes()
# Passed, failed, skipped, whether all are named, and one failure.
EXPECTED = {
    "cargo": (5, 1, 1, True, "tests/outer.rs::carries"),
    "cargo-q": (5, 1, 1, False, "carries"),
    "cargo-stopped": (3, 1, 1, True, "tests/outer.rs::carries"),
    "go": (1, 4, 0, False, "example.com/sums/a.TestSigns/minus"),
    "go-v": (3, 3, 1, True, "example.com/sums/a.TestSigns/minus"),
    "jest": (5, 2, 1, False, "j/sums.test.js > sums > carries"),
    "jest-verbose": (5, 2, 1, True, "j/sums.test.js > sums > carries"),
    "mocha": (4, 1, 1, True, "carries"),
    "node-spec": (5, 1, 2, True, "sums > carries"),
    "node-tap": (5, 1, 2, True, "sums > carries"),
    "pytest": (2, 3, 2, False, "test_sums.py::TestSigns::test_reads[1 - 2]"),
    "pytest-q": (2, 3, 2, False, "test_sums.py::test_carries"),
    "pytest-rA": (2, 3, 2, False, "test_sums.py::test_leaks"),
    "pytest-uncollected": (0, 1, 0, True, "test_broken.py"),
    "pytest-v": (2, 3, 2, True, "test_sums.py::test_leaks"),
    "pytest-x": (1, 1, 0, True, "test_sums.py::test_carries"),
    "pytest-xdist": (2, 3, 2, True, "test_sums.py::test_leaks"),
    "tape": (2, 1, 0, True, "should be strictly equal (2)"),
    "unittest": (2, 2, 2, False, "test_sums.Sums.test_each"),
    "unittest-v": (2, 2, 2, True, "test_sums.Sums.test_each"),
    "vitest": (5, 2, 1, False, "v/broken.test.js"),
    "vitest-verbose": (5, 2, 1, True, "v/sums.test.js > sums > carries"),
}


def totals(suite):
    return suite.passed, suite.failed, suite.skipped


def named(**results):
    statuses = list(results.values())
    return Suite(results, *map(statuses.count, ("passed", "failed", "skipped")), all_named=True)


@pytest.mark.parametrize("runner", EXPECTED)
def test_a_runner_is_read(runner):
    *counts, failure = EXPECTED[runner]
    suite = read_suite(OUTPUT[runner])
    assert [*totals(suite), suite.all_named] == counts
    assert suite.results[failure] == "failed"
    assert regression(suite, suite) == ""
    stored = TypeAdapter(Suite)
    assert stored.validate_json(stored.dump_json(suite)) == suite
    coloured = OUTPUT[runner].replace("\n", "\x1b[0m\r\n").encode()
    assert read_suite(as_plain_text(coloured)) == suite


LABELS = ["calc:test: ", "@a/b:test:unit: ", "calc: ", "libs/a test: ", "app-1  | ", "[test] "]


def labelled(label, runner):
    return [label + line for line in OUTPUT[runner].split("\n")]


@pytest.mark.parametrize("label", LABELS)
def test_a_runner_is_read_through_a_task_runner_s_label(label):
    for runner in EXPECTED:
        assert read_suite("\n".join(labelled(label, runner))) == read_suite(OUTPUT[runner]), runner


def test_tasks_that_print_side_by_side_are_read_apart_and_in_one_order():
    one, other = labelled("a:test: ", "mocha"), labelled("b:test: ", "node-spec")
    mixed = [line for pair in zip_longest(other, one, fillvalue="") for line in pair]

    assert read_suite("\n".join(mixed)) == read_suite(OUTPUT["mocha"] + OUTPUT["node-spec"])


def test_a_test_that_is_skipped_behind_a_label_is_a_regression_and_a_mended_one_is_not():
    def run(point):
        return read_suite(f"calc:test: ok 1 - adds\ncalc:test: {point}\ncalc:test: 1..2")

    seed = run("not ok 2 - carries")

    assert "now is skipped" in regression(run("ok 2 - carries # SKIP"), seed)
    assert regression(run("ok 2 - carries"), seed) == ""


def test_several_runners_add_up():
    for first, one in EXPECTED.items():
        for second, other in EXPECTED.items():
            if first.split("-")[0] != second.split("-")[0]:
                suite = read_suite(OUTPUT[first] + OUTPUT[second])
                assert totals(suite) == tuple(one[n] + other[n] for n in range(3)), (first, second)


@pytest.mark.parametrize(
    ("runner", "old", "new"),
    [
        ("cargo", "(line 1)", "(line 3)"),
        ("cargo", "ecd90ae6", "01234567"),
        ("jest-verbose", " (1 ms)", ""),
        ("mocha", "✔ ends", "✔ ends (40ms)"),
        ("node-spec", "ms)", "1ms)"),
        ("vitest-verbose", " 0ms", " 12ms"),
    ],
)
def test_names_are_the_same_from_run_to_run(runner, old, new):
    assert old in OUTPUT[runner]
    assert read_suite(OUTPUT[runner].replace(old, new)) == read_suite(OUTPUT[runner])


def test_a_name_loses_its_secret_and_its_temporary_path():
    suite = read_suite(
        "ok 1 - hunter2 in /tmp/x1/y\n1..1", None, lambda t: t.replace("hunter2", "*")
    )
    assert suite.results == {"* in …": "passed"}


def test_bare_totals_add_up_and_other_output_is_no_suite():
    assert totals(read_suite("PASSED: 16\nFAILED: 0\n./strict\nPASSED: 15\nFAILED: 1")) == (
        31,
        1,
        0,
    )
    assert read_suite("ok\naccuracy: 0.9\nrunning 3 tests\ndone in 1.5s") is None


def test_a_report_is_read_in_place_of_the_output():
    suite = read_suite(OUTPUT["mocha"], [b"\xef\xbb\xbf" + REPORT])
    assert (*totals(suite), suite.all_named) == (2, 3, 2, True)
    assert suite.results["test_sums::test_leaks"] == "failed"


def junit(entries, suite='name="Sums"'):
    """Entries of one name: `p` has no child, `f` has a failure."""
    children = {"p": "", "f": "<failure/>"}
    cases = "".join(f'<testcase name="carries">{children[it]}</testcase>' for it in entries)
    return read_suite("", [f"<testsuite {suite}>{cases}</testsuite>".encode()])


@pytest.mark.parametrize("suite", ['name="pytest" tests="1"', 'name="renamed" tests="1"'])
def test_the_attempts_that_pytest_lists_are_one_test(suite):
    failing, flaky, mended = junit("ppf", suite), junit("pp", suite), junit("p", suite)

    assert (totals(failing), flaky) == ((0, 1, 0), mended)
    assert (regression(mended, failing), progress(mended, failing)) == ("", 1)
    assert regression(failing, mended)


@pytest.mark.parametrize(
    ("before", "after", "is_worse"),
    [
        ("fff", "p", False),
        ("fp", "p", False),
        ("pf", "pp", False),
        ("pp", "pf", True),
        ("fp", "pf", True),
        ("pf", "p", True),
        ("fff", "", True),
    ],
)
def test_retries_may_vanish_and_tests_that_share_a_name_still_count(before, after, is_worse):
    assert bool(regression(junit(after), junit(before))) == is_worse


def test_several_reports_add_up_and_a_status_alone_is_believed():
    stated = "".join(
        f'<testcase name="{status}" status="{status}"/>'
        for status in ("disabled", "notrun", "run", "FAILED")
    )
    suite = read_suite("", [REPORT, f"<testsuite>{stated}</testsuite>".encode()])

    assert (totals(suite), suite.results["disabled"]) == ((3, 4, 4), "skipped")


@pytest.mark.parametrize(
    ("report", "cause"),
    [
        (b" ", "is empty"),
        (REPORT[:200], "is not XML"),
        (b"<html/>", "is not JUnit XML"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]><testsuite>&b;</testsuite>', "entities"),
        (b'<?xml version="1.0" encoding="none"?><testsuite/>', "encoding"),
        (b" " * (limits.TEST_REPORT_BYTES + 1), "over the limit"),
    ],
    ids=range(6),
)
def test_a_bad_report_is_refused_with_the_cause(report, cause):
    with pytest.raises(BadReport, match=cause):
        read_suite("", [report])


@pytest.mark.parametrize(
    ("new", "reason"),
    [
        (named(a="passed", b="passed"), ""),
        (named(a="failed", b="passed"), "`a` passed before and now fails"),
        (named(a="skipped", b="passed"), "`a` passed before and now is skipped"),
        (named(c="passed", b="passed"), "`a` passed before and now is gone"),
        (named(a="passed", b="skipped"), "`b` failed before and now is skipped"),
        (named(a="passed"), "`b` failed before and now is gone"),
        (named(a="passed", b="passed", c="failed"), "`c` fails, and did not before"),
        (None, "no test ran, where 2 did before"),
        (Suite(passed=2), ""),
        (Suite(passed=1), "the number of tests fell from 2 to 1"),
        (Suite(passed=1, skipped=1), "skipped tests rose from 0 to 1"),
        (Suite(failed=2), "failing tests rose from 1 to 2"),
    ],
)
def test_a_regression_is_named(new, reason):
    assert regression(new, named(a="passed", b="failed")) == reason


def test_one_fix_does_not_hide_one_break_where_only_failures_are_named():
    new = read_suite(OUTPUT["pytest-q"].replace("test_carries", "test_adds"))
    reason = regression(new, read_suite(OUTPUT["pytest-q"]))
    assert reason == "`test_sums.py::test_adds` fails, and did not before"


@pytest.mark.parametrize("name", ["tests/test_a.py::x", "tests.test_a::x", "test_a.Case.x"])
def test_tests_in_a_named_file_are_exempt(name):
    old, new = named(**{name: "passed"}), named()
    assert regression(new, old, ["api/tests/test_a.py"]) == ""
    assert name in regression(new, old, ["api/tests/test_ab.py"])


@pytest.mark.parametrize(
    ("seed", "mended"),
    [("pytest-uncollected", "pytest"), ("pytest-x", "pytest-v"), ("cargo-stopped", "cargo")],
)
def test_reaching_more_tests_is_progress_even_if_some_of_them_fail(seed, mended):
    old, new = read_suite(OUTPUT[seed]), read_suite(OUTPUT[mended])
    assert regression(new, old) == regression(new, None) == ""
    assert (old.stopped, new.stopped) == (True, False)
    assert regression(old, new)
    assert progress(new, old) > 0 > progress(None, new)


@pytest.mark.parametrize("moved", ["passed", "failed"])
def test_a_new_row_may_renumber_the_rest_of_a_table(moved):
    old = Suite({"t[args0-a]": "passed", "t[args1-b]": "passed"}, passed=2, all_named=True)
    results = {"t[args0-a]": "passed", "t[args1-new]": "passed", "t[args2-b]": moved}

    assert bool(regression(Suite(results, all_named=True), old)) == (moved == "failed")


@pytest.mark.parametrize("operator", ["fail", "equal"])
def test_only_a_point_that_is_printed_for_a_failure_alone_may_go(operator):
    old = read_suite(f"1..2\nok 1 a\nnot ok 2 b\n  ---\n    operator: {operator}\n  ...\n")

    assert bool(regression(read_suite("1..1\nok 1 a\n"), old)) == (operator == "equal")


def test_fewer_failures_is_progress_and_more_tests_is_not():
    assert progress(Suite(passed=2), Suite(passed=1, failed=1)) > 0
    assert progress(Suite(passed=3), Suite(passed=2)) == 0


LINES = sorted({line for output in OUTPUT.values() for line in output.split("\n")})
SUMMARIES = "\n1 passed in 0.1s\nRan 1 test in 0s\nok  \tp\n1..1\n\u2139 tests 1\n Test Files \n"


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(LINES) | st.text(max_size=20), max_size=40))
def test_any_mixture_of_lines_gives_a_consistent_suite(lines):
    suite = read_suite("\n".join(lines) + SUMMARIES)
    assert min(totals(suite)) >= 0
    assert len(suite.results) <= sum(totals(suite))
    assert regression(suite, suite) == ""


@pytest.mark.parametrize("piece", [" ", "1", "a::", "[", "[]", " ... ", "/a", " (1", "1 passed, "])
def test_a_long_line_is_read_in_linear_time(piece):
    starts = ["", "FAILED ", "ok 1 - ", "test ", "  Running ", "✔ ", "SUBFAILED("]
    lines = [start + piece * 30_000 + "x" for start in starts]
    text = "\n".join(["running 1 test", "= short test summary info =", *lines, SUMMARIES])
    started = time.process_time()
    assert read_suite(text)
    assert time.process_time() - started < 3


def failing_subtests(runner, words):
    if runner == "unittest":
        rows = [f"FAIL: test_each (m.Words.test_each) (word='{it}')" for it in words]
        return "\n".join([*rows, "Ran 1 test in 0.1s", f"FAILED (failures={len(words)})"])
    rows = [f"SUBFAILED(word='{it}') m.py::Words::test_each - AssertionError" for it in words]
    return "\n".join(["=== short test summary info ===", *rows, f"{len(words)} failed in 0.10s"])


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_a_subtest_that_fails_does_not_hide_a_further_one(runner):
    one, two = (read_suite(failing_subtests(runner, words)) for words in ("a", "ab"))

    assert regression(two, one).endswith("test_each (word='b')` fails, and did not before")
    assert regression(one, two) == regression(one, one) == ""
