from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.config.schema import MetricSettings, Options
from bot.evaluate.suite import Suite
from bot.measures.case_runs import CasesRecord
from bot.measures.form import Form
from bot.measures.metric import Samples
from bot.measures.ranking import compare, decide, deciding, disqualification
from bot.measures.script_run import ScriptRun
from bot.run.brief import Brief
from bot.run.candidate import Candidate, Iteration
from bot.run.instructions import Instruction
from bot.run.judgement import Defect, Judgement, Opinion
from bot.run.state import Run
from bot.target.definition import Target

OPTIONS = Options(
    criteria=["a", "b"],
    primary="a",
    validate="check",
    evaluator="test",
    output_contract={"type": "object"},
    metric=MetricSettings(pattern="(.)", min_delta=0.2),
)
LOW, HIGH = {"a": 1, "b": 1}, {"a": 10, "b": 10}
TYPO = (Defect(problem="a typo"),)


def candidate(
    scores, valid=True, meets_contract=True, passes=True, metric=None, by="single", **more
):
    """`more` has a suite, a fault of syntax, a gain on cases, or fields of the opinion."""
    evidence = {
        "syntax": Form(more.pop("syntax", "")),
        "validate": ScriptRun(status=int(not valid), output=""),
        "schema": Form("" if meets_contract else "broken"),
        "evaluator": ScriptRun(status=int(not passes), output="", suite=more.pop("suite", None)),
        "metric": Samples(samples=() if metric is None else (metric,)),
        "cases": CasesRecord(gain=more.pop("case_gain", 0)),
    }
    opinion = Opinion(judge="judge", scores=scores, evidence={}, asi="", **more)
    judgement = Judgement(by=by, opinions=(opinion,), asi="")
    return Candidate(id="9", key_change="", evidence=evidence, judgement=judgement)


def run_of(*kept, **keys):
    """With every kind of measure. The first is its baseline, and the last its head."""
    brief = Brief(
        target=Target(kind="file", paths=("a.json",)),
        options=OPTIONS.model_copy(update={"cases": "cases.csv", **keys}),
        criteria_from="config",
        instructions=(Instruction(text="Be brief."),),
    )
    iterations = tuple(
        Iteration(n=n, candidates=(replace(one, id=str(n)),), leader_id=str(n))
        for n, one in enumerate(kept)
    )
    head = str(len(kept) - 1)
    return Run(brief=brief, planned=1, iterations=iterations, baseline_id="0", head_id=head)


RUN = run_of()


@pytest.mark.parametrize(
    ("winner", "loser", "factor"),
    [
        (candidate(LOW, meets_contract=False), candidate(HIGH, valid=False), "validate"),
        (candidate(LOW, passes=False), candidate(HIGH, meets_contract=False), "schema"),
        (candidate(LOW, metric=0), candidate(HIGH, passes=False, metric=1), "evaluator"),
        (
            candidate(LOW, passes=False, metric=0, suite=Suite(passed=2, failed=1)),
            candidate(HIGH, passes=False, metric=1, suite=Suite(passed=1, failed=2)),
            "evaluator",
        ),
        (candidate(LOW, suite=Suite(passed=1), metric=1), candidate(HIGH, metric=0), "metric"),
        (candidate(LOW, metric=1, case_gain=0), candidate(HIGH, metric=0, case_gain=1), "metric"),
        (
            candidate(LOW, case_gain=0.1, meets={1: False}),
            candidate(HIGH, case_gain=0, meets={1: True}),
            "cases",
        ),
        (candidate(LOW, meets={1: True}), candidate(HIGH, meets={1: False}), "instructions"),
        (candidate({"a": 1, "b": 2}, defects=TYPO), candidate(LOW), "judges"),
        (candidate(LOW), candidate(LOW, defects=TYPO), "judges"),
        (candidate(LOW, metric=0.3), candidate(HIGH, metric=0.1), "metric"),
        (candidate(LOW, metric=-5), candidate(HIGH), "metric"),
        (
            candidate({"a": 2, "b": 1}, metric=0.1),
            candidate({"a": 1, "b": 9}, metric=0.2),
            "judges",
        ),
        (candidate({"a": 1, "b": 2}), candidate(LOW), "judges"),
    ],
)
def test_evidence_outranks_opinion_in_order(winner, loser, factor):
    assert deciding(RUN, winner, loser).name == factor
    assert compare(RUN, winner, loser).lead > 0 > compare(RUN, loser, winner).lead


def test_a_contract_in_words_outranks_the_evaluator():
    run = run_of(output_contract="One line.")
    winner, loser = candidate(LOW, passes=False), candidate(HIGH, contract_failure="too long")

    assert deciding(run, winner, loser).name == "contract"
    assert compare(run, winner, loser).lead > 0


@pytest.mark.parametrize(
    ("new", "old", "reason"),
    [
        ({"syntax": "a.json"}, {"valid": False}, "a file no longer parses: a.json"),
        ({"valid": False}, {}, "it fails `validate`"),
        ({"valid": False}, {"valid": False}, ""),
        ({}, {"suite": Suite(passed=2)}, "no test ran, where 2 did before"),
        ({"case_gain": 0}, {"case_gain": 0.1}, "it passes fewer cases"),
        ({"case_gain": 0}, {"case_gain": 0}, ""),
        ({"case_gain": 0}, {"case_gain": 0.1, "passes": False}, ""),
    ],
)
def test_what_no_judgement_could_keep_is_disqualified(new, old, reason):
    assert disqualification(run_of(candidate(LOW, **old)), candidate(HIGH, **new)) == reason


def test_a_variant_may_pass_fewer_cases():
    variant, head = candidate(LOW, case_gain=0), candidate(LOW, case_gain=0.1)

    assert disqualification(run_of(head), variant, is_variant=True) == ""


def test_scores_from_different_judges_do_not_compare():
    assert compare(RUN, candidate(HIGH, by="board"), candidate(LOW)).lead == 0


def test_a_new_judging_replaces_the_old():
    rejudged = replace(candidate(HIGH), rejudged=candidate(LOW).judgement)

    assert compare(RUN, rejudged, candidate({"a": 2, "b": 2})).lead < 0


@pytest.mark.parametrize(
    ("new", "old", "goal", "lead"),
    [(2, 1, "max", 1), (2, 1, "min", -1), (1.4, 1, "max", 0), (1.5, 1, "max", 1), (1, 1, "min", 0)],
)
def test_a_metric_leads_by_its_goal_from_min_delta_on(new, old, goal, lead):
    run = run_of(metric=MetricSettings(pattern="(.)", goal=goal, min_delta=0.5))

    assert compare(run, candidate(LOW, metric=new), candidate(LOW, metric=old)).lead == lead


@pytest.mark.parametrize(
    ("new", "old", "outcome"), [(4, 5, "vetoed"), (5, 6, "kept"), (3, 4, "kept"), (4, 9, "vetoed")]
)
def test_a_floor_binds_once_it_is_met(new, old, outcome):
    run = run_of(candidate({"a": 1, "b": old}), floors={"b": 5})

    assert decide(run, candidate({"a": 9, "b": new}))[0] == outcome


def test_losses_that_are_each_under_min_delta_do_not_add_up():
    baseline, head = candidate(LOW, metric=1), candidate({"a": 5, "b": 5}, metric=0.85)
    run = run_of(baseline, head)

    assert decide(run, candidate(HIGH, metric=0.7))[0] == "regressed"
    assert decide(run, candidate(HIGH, metric=0.85))[0] == "kept"
    assert decide(run, head)[0] == "tied"


@pytest.mark.parametrize(
    ("seed", "keys", "largest"),
    [
        (100, {"cases": None}, 2100),
        (100, {}, 4100),
        (5000, {}, 10_000),
        (100, {"max_growth": 1.5}, 150),
    ],
)
def test_how_far_a_seed_may_grow(seed, keys, largest):
    assert run_of(**keys).limit_from(seed) == largest


scores = st.fixed_dictionaries({"a": st.integers(1, 10), "b": st.integers(1, 10)})
metrics = st.none() | st.floats(-2, 2)
candidates = st.builds(candidate, scores, st.booleans(), st.booleans(), st.booleans(), metrics)


@given(candidates, candidates)
def test_the_order_of_a_comparison_does_not_matter(a, b):
    assert compare(RUN, a, b).lead == -compare(RUN, b, a).lead
