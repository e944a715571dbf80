"""Adding tests and addressing reviews, with a scripted generator and fault writer."""

import pytest

from tests.support import halving
from tests.support.halving import BUGGY, EVALUATOR, SOUND, unittests
from tests.support.people import Page
from tests.support.script import CONFIG, edits

ONCE = f"iterations: 1\npreflight: false\n{EVALUATOR}"
FAULTS = {"faults": [{"path": "half.py", "old": "n / 2", "new": f"n / {k}"} for k in (3, 4, 5)]}
MARK = "# change 1\n"  # which the scripted judges prefer
REAL = unittests(seven="assert half(7) == 3.5") + MARK
EMPTY = unittests(seven="half(7)") + MARK
OF_THE_TEXT = unittests(text=f"assert open('half.py').read() == {SOUND!r}") + MARK


@pytest.fixture(autouse=True)
def _fault_writer(script):
    script.model.answers["submit_faults"] = lambda _: FAULTS


@pytest.mark.parametrize(
    ("tests", "verdict"),
    [(REAL, "confirmed"), (EMPTY, "unconfirmed"), (OF_THE_TEXT, "unconfirmed")],
    ids=["real", "empty", "of the text"],
)
def test_added_tests_count_only_if_they_notice_broken_code(project, script, tests, verdict):
    project.write(halving.files(SOUND))
    script.instead("submit_candidate", edits(("test_more.py", "", tests)))

    run = project.run("half.py", "test_more.py", "--guidance", "add tests", "--apply", config=ONCE)

    assert (run["verdict"], (project.root / "test_more.py").exists()) == (verdict, tests == REAL)
    assert ("still pass when the code is broken" in project.said) == (tests != REAL)
    assert "Put them in `test_more.py`" in script.asked("submit_candidate")[0].text
    assert project.read("half.py") == SOUND


@pytest.mark.parametrize(
    ("words", "is_refused"), [("Add tests.", True), ("Add tests, and round the result.", False)]
)
def test_a_request_for_tests_alone_changes_no_code(project, script, words, is_refused):
    project.write(halving.files(SOUND))
    tests, rounding = ("test_more.py", "", REAL), ("half.py", "n / 2", "round(n / 2, 3)")
    script.instead("submit_candidate", edits(tests))
    script.instead("submit_candidate", edits(tests, rounding), times=1)

    run = project.run("half.py", "test_more.py", "--guidance", words, "--apply", config=ONCE)

    assert (run["verdict"], project.read("half.py") == SOUND) == ("confirmed", is_refused)


def test_a_file_s_own_tests_may_be_added_to_and_not_changed(installed, script):
    last = "assert half(4) == 2\n"
    more = f"{last}    def test_seven(self):\n        assert half(7) == 3.5\n{MARK}"
    script.instead("submit_candidate", edits(("test_half.py", last, more)))
    script.instead("submit_candidate", edits(("test_half.py", last, "pass\n")), times=1)
    script.instead(
        "submit_candidate", edits(("test_half.py", last, f"return\n    {last}")), times=1
    )
    page = Page.open(installed, halving.files(SOUND), CONFIG + ONCE)

    reply = page.ask("/simmer half.py add tests")

    assert "add a test of its own" in script.asked("submit_candidate")[1].text
    assert "may only be added to" in script.asked("submit_candidate")[2].text
    assert "They noticed 3 of 3" in reply and more in page.read("test_half.py")


PATCHING = unittests("import half\nhalf.half = lambda n: n / 2", a="pass")


@pytest.mark.parametrize(
    ("source", "tests", "verdict"), [(BUGGY, PATCHING, "unconfirmed"), (SOUND, REAL, "confirmed")]
)
def test_a_mend_may_bring_a_test_and_may_not_rest_on_it(project, script, source, tests, verdict):
    project.write(halving.files() | {"other.py": "X = 1\n"})
    script.instead("submit_candidate", edits(("half.py", "", source), ("test_a.py", "", tests)))

    run = project.run(".", config=ONCE)

    assert (run["verdict"], script.asked("submit_faults")) == (verdict, [])
    assert ("pass only beside the changes" in project.said) == (source == BUGGY)


@pytest.mark.parametrize(("rows", "verdict"), [("2,", "unconfirmed"), ("2, 4", "confirmed")])
def test_an_added_test_does_not_fill_a_lost_one_s_place_in_the_total(
    project, script, rows, verdict
):
    each = "for n in ROWS:\n    setattr(T, f'test_{n}', lambda self: None)\n"
    files = halving.files(f"{SOUND}ROWS = 2, 4\n") | {"other.py": "X = 1\n"}
    project.write(files | {"test_rows.py": unittests("from half import ROWS", a="pass") + each})
    changes = ("half.py", "", f"{SOUND}ROWS = {rows}\n"), ("test_a.py", "", REAL)
    script.instead("submit_candidate", edits(*changes))

    run = project.run(".", config=ONCE.replace(" -v", ""))

    assert run["verdict"] == verdict
    assert ("pass only beside the changes" in project.said) == (verdict == "unconfirmed")


def test_threads_on_source_a_test_and_the_changelog_are_all_addressed(installed, script):
    changes = edits(
        ("half.py", "", SOUND + MARK),
        ("test_half.py", "test_four", "test_an_even_number"),
        ("CHANGES.md", "Halves", "Divides by two"),
    )
    script.instead("submit_candidate", changes)
    script.instead("submit_verdict", lambda q: script.verdict(q) | {"threads_addressed": [1, 2, 3]})
    files = halving.files(SOUND) | {"CHANGES.md": "Halves.\n"}
    page = Page.open(installed, files, f"{CONFIG}{ONCE}paths: ['*.py']\n")
    for path in files:
        page.pull.store_comment("Please make this clearer.", "maintainer", path=path, line=1)

    reply = page.ask("/simmer address the review comments")

    assert "Confirmed gain" in reply and "not addressed" not in reply
    assert "test_an_even_number" in page.read("test_half.py")
    assert page.read("CHANGES.md") == "Divides by two.\n"


COVERAGE = """\
import sys, trace, unittest
tracer = trace.Trace(trace=False)
result = tracer.runfunc(unittest.main, module=None, argv=["", "discover"], exit=False).result
lines = sum(path.endswith("/half.py") for path, _ in tracer.results().counts)
print("lines covered:", lines)
sys.exit(not result.wasSuccessful() or lines < int(sys.argv[1]))
"""
METRIC = "0\nmetric: {pattern: 'lines covered: (\\d+)', goal: max, repeats: 1}"


@pytest.mark.parametrize("goal", [METRIC, "2"], ids=["as a metric", "as a floor"])
@pytest.mark.parametrize(("tests", "verdict"), [(REAL, "confirmed"), (EMPTY, "unconfirmed")])
def test_coverage_counts_only_from_tests_that_assert(project, script, goal, tests, verdict):
    project.write({"half.py": SOUND, "test_half.py": unittests(a="pass"), "covered.py": COVERAGE})
    script.instead("submit_candidate", edits(("test_more.py", "", tests)))
    config = f"iterations: 1\npreflight: false\nevaluator: python3 covered.py {goal}\n"

    run = project.run("half.py", "--guidance", "raise the coverage", config=config)

    assert (run["verdict"], len(script.asked("submit_faults"))) == (verdict, 1)
