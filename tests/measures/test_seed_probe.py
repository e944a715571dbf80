import pytest

from bot.config.schema import Options
from bot.evaluate.suite import read_suite
from bot.measures.form import Form
from bot.measures.metric import Metric, Samples
from bot.measures.script_run import ScriptRun
from bot.measures.seed_probe import sight
from bot.run.brief import Brief
from bot.run.candidate import Candidate
from bot.run.state import Run
from bot.sandbox.runner import SetupFailure
from bot.target.definition import Target

PLAIN = Options(evaluator="test")
HIGHER, LOWER = (
    Options(evaluator="test", metric={"pattern": r"m=(\S+)", "goal": goal})
    for goal in ("max", "min")
)
ONE_FAILS = "FAILED test_a.py::test_a - assert {}\n1 failed, 5 passed in {}"
UNLOADED = "ERROR test_a.py\n1 error in 0.01s"


def run_with(options):
    target = Target(kind="file", paths=("src/a.c",))
    return Run(brief=Brief(target=target, options=options, criteria_from="config"), planned=1)


def ran(output="", status=0, *samples, contract_failure=""):
    evidence = {
        "evaluator": ScriptRun(status=status, output=output, suite=read_suite(output)),
        "metric": Samples(samples=samples),
        "schema": Form(contract_failure),
    }
    return Candidate(id="0", key_change="", files={"src/a.c": ""}, evidence=evidence)


def measuring(*samples, output=""):
    return ran(output, 0, *samples)


@pytest.mark.parametrize(
    ("intact", "damaged", "options", "of_source", "of_text"),
    [
        (ran(), ran(status=1), PLAIN, "seen", "seen"),
        (ran(), ran("SyntaxError: no"), PLAIN, "seen", "seen"),
        (ran("5 passed in 0.1s"), ran("4 passed in 0.1s"), PLAIN, "seen", "seen"),
        (ran(), ran(contract_failure="no JSON"), PLAIN, "seen", "seen"),
        (ran("ok /tmp/a1 (5ms)"), ran("ok /tmp/b2 (1.2 s)"), PLAIN, "unseen", "unseen"),
        (ran("handles an error"), ran("handles an error (52ms)"), PLAIN, "unseen", "unseen"),
        (ran("Dear reader"), ran("What?"), PLAIN, "unknown", "unknown"),
        (ran("12 words"), ran("30 words"), PLAIN, "unseen", "unknown"),
        (ran("no", 1), ran("no", 1), PLAIN, "unknown", "unknown"),
        (ran(UNLOADED, 2), ran(UNLOADED, 2), PLAIN, "unknown", "unknown"),
        (
            ran(ONE_FAILS.format("1 < 0", "0.31s"), 1),
            ran(ONE_FAILS.format("1 < 0", "61.02s (0:01:01)"), 1),
            *(PLAIN, "unseen", "unseen"),
        ),
        (
            ran(ONE_FAILS.format("120 < 100", "0.31s"), 1),
            ran(ONE_FAILS.format("300 < 100", "0.31s"), 1),
            *(PLAIN, "unseen", "unknown"),
        ),
        (measuring(5), measuring(), HIGHER, "seen", "seen"),
        (measuring(5, 5), measuring(4.99), HIGHER, "seen", "seen"),
        (measuring(100, 102), measuring(80), HIGHER, "seen", "seen"),
        (measuring(100, 110), measuring(80), HIGHER, "unseen", "unknown"),
        (measuring(100, 100.01), measuring(103), HIGHER, "unseen", "unknown"),
        (measuring(5), measuring(5), HIGHER, "unseen", "unseen"),
        (measuring(5, output="wrong: a"), measuring(5), HIGHER, "unseen", "unknown"),
        (measuring(0), measuring(0), HIGHER, "unknown", "unknown"),
        (measuring(0), measuring(0), LOWER, "unknown", "unknown"),
        (measuring(1), measuring(1), LOWER, "unknown", "unknown"),
        (measuring(1), measuring(1), HIGHER, "unseen", "unseen"),
    ],
)
def test_what_damage_shows(intact, damaged, options, of_source, of_text):
    run = run_with(options)

    found = [
        sight(run, intact, damaged, is_source, lambda _: intact) for is_source in (True, False)
    ]

    assert found == [of_source, of_text]


@pytest.mark.parametrize("output", ["src/a.c:3: error: no", ONE_FAILS.format("0", "0.1s")])
def test_a_seed_may_lack_its_metric_only_for_a_fault_that_can_be_mended(output):
    metric = Metric(run_with(HIGHER))

    metric.check_seed(ran(output, 1))

    for evidence in (ran("cc src/a.c"), ran("no data", 1)):
        with pytest.raises(SetupFailure, match="no number that matches"):
            metric.check_seed(evidence)
