"""`evaluator` as a mapping. Each check is a measure of its own, and guards the others."""

import pytest

from bench.simulation import play
from bot.config.loader import parse_config
from bot.errors import Refusal
from bot.evaluate.detect_evaluator import needs_tests
from bot.sandbox.finished import Finished
from bot.stored.format import evidence_json, parse_run, run_json, with_evidence
from tests.loop.test_confirmation import FAILS, PASSES, scripted, tap
from tests.measures.test_diagnostics import COUNT, objecting
from tests.support import calculator
from tests.support.calculator import BUGGY, PATH, SOUND, write_in_turn
from tests.support.project import outcomes

MENDED = ([tap("Ab")], [tap("AB")])


def run_on(keys=None, **checks):
    named = {name: name for name in checks}
    return play(scripted(**checks), evaluator=named, iterations=1, **keys or {})


@pytest.mark.parametrize(
    ("lint", "verdict"),
    [
        (([PASSES], [PASSES]), "confirmed"),
        (([objecting("ab")], [objecting("ba")]), "confirmed"),
        (([PASSES], [FAILS]), "no_improvement"),
        (([objecting("ab")], [objecting("ac")]), "no_improvement"),
        (([FAILS], [FAILS]), "unconfirmed"),
    ],
)
def test_a_later_check_guards_an_earlier_one_s_gain(lint, verdict):
    assert run_on(tests=MENDED, lint=lint).verdict == verdict


def test_the_metric_of_a_type_checker_that_now_passes():
    run = run_on(
        {"metric": COUNT}, tests=([tap("A")], [tap("A")]), types=([objecting("ab")], [PASSES])
    )

    assert (run.verdict, run.head.evidence["metric"].samples) == ("confirmed", (0,))


@pytest.mark.parametrize(("printed", "verdict"), [("m=1", "confirmed"), ("", "no_improvement")])
def test_no_other_check_can_give_the_metric(printed, verdict):
    run = run_on(
        {"metric": {"pattern": r"m=(\d+)", "goal": "min"}},
        bench=([Finished(0, "m=9", "")], [Finished(0, printed, "")]),
        lint=([PASSES], [Finished(0, "m=0", "")]),
    )

    assert run.verdict == verdict


def test_each_check_s_record_is_stored_and_read_again():
    run = run_on(tests=MENDED, types=([objecting("ab")], [objecting("a")]))

    bulky = {it.n: evidence_json(it).encode() for it in run.iterations}
    reopened = with_evidence(parse_run(run_json(run).encode()).run, bulky)

    assert (reopened.options, reopened.head.evidence) == (run.options, run.head.evidence)


def test_fix_ci_goes_on_until_every_check_passes(project, script):
    untidy = "# FIXME\n"
    project.write(calculator.files(BUGGY + untidy))
    project.write({"lint.sh": f"! grep -Hn FIXME {PATH} | sed 's/#/ left:/' | grep ."})
    config = write_in_turn(script, SOUND + untidy, SOUND, "never written")
    config += "evaluator:\n  Style: sh lint.sh\n  tests: sh tests/test_calc.sh\n"

    run = project.run(PATH, "--guidance", "fix CI", config=config)

    assert (outcomes(run), run["verdict"]) == (["seed", "kept", "kept"], "confirmed")
    first, second = (question.text for question in script.asked("submit_candidate"))
    assert ["not ok - adds" in first, "not ok - adds" in second] == [True, False]
    assert "the check Style exited" in second
    assert "the check Style now passes" in project.said.replace("`", "")


@pytest.mark.parametrize(
    ("words", "is_asked"),
    [
        ("Fix CI.", True),
        ("please fix the CI failures", True),
        ("make the checks pass", True),
        ("fix the build, and keep the API", True),
        ("fix the CI section of this page", False),
        ("fix the build instructions", False),
    ],
)
def test_which_words_ask_for_the_checks(words, is_asked):
    assert needs_tests(words) == is_asked


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("\n  tests: pytest\n  types:", "line 3: `evaluator.types`: should be a valid string"),
        ("{a/b: pytest}", "`evaluator.a/b`: String should match"),
        ("{}", "`evaluator`: Dictionary should have at least 1"),
        ("[pytest]", "`evaluator`: should be a valid string"),
        ("{a: b, a: c}", "`a` is given twice"),
    ],
)
def test_a_wrong_mapping_is_refused(value, said):
    with pytest.raises(Refusal, match=said):
        parse_config(f"evaluator: {value}".encode(), "simmer.yml")
