from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.config.schema import Metric, Options
from bot.evaluate.evidence import Evidence, ScriptResult
from bot.evaluate.suite import Suite
from bot.run.candidate import Candidate
from bot.run.judgement import Judgement, Opinion
from bot.run.ranking import compare, decide, disqualification, growth_veto, metric_lead

OPTIONS = Options(criteria=["a", "b"], primary="a", metric=Metric(pattern="(.)", min_delta=0.2))
LOW, HIGH = {"a": 1, "b": 1}, {"a": 10, "b": 10}


def candidate(
    scores, valid=True, meets_contract=True, passes=True, metric=None, by="single", **more
):
    """`more` has fields of the evidence or of the opinion."""
    said = {
        name: more.pop(name) for name in ("meets", "defects", "contract_failure") if name in more
    }
    evidence = Evidence(
        validation=ScriptResult(int(not valid), ""),
        evaluation=ScriptResult(int(not passes), ""),
        contract_failure="" if meets_contract else "broken",
        samples=() if metric is None else (metric,),
        **more,
    )
    opinion = Opinion(judge="judge", scores=scores, evidence={}, asi="", **said)
    judgement = Judgement(by=by, opinions=(opinion,), asi="")
    return Candidate(id="1", key_change="", evidence=evidence, judgement=judgement)


@pytest.mark.parametrize(
    ("winner", "loser", "factor"),
    [
        (candidate(LOW, meets_contract=False), candidate(HIGH, valid=False), "validate"),
        (candidate(LOW, passes=False), candidate(HIGH, meets_contract=False), "contract"),
        (candidate(LOW, passes=False), candidate(HIGH, contract_failure="too long"), "contract"),
        (candidate(LOW, metric=0), candidate(HIGH, passes=False, metric=1), "evaluator"),
        (
            candidate(LOW, passes=False, metric=0, suite=Suite(passed=2, failed=1)),
            candidate(HIGH, passes=False, metric=1, suite=Suite(passed=1, failed=2)),
            "tests",
        ),
        (candidate(LOW, suite=Suite(passed=1), metric=1), candidate(HIGH, metric=0), "metric"),
        (candidate(LOW, metric=1, case_gain=0), candidate(HIGH, metric=0, case_gain=1), "metric"),
        (
            candidate(LOW, case_gain=0.1, meets={1: False}),
            candidate(HIGH, case_gain=0, meets={1: True}),
            "cases",
        ),
        (candidate(LOW, meets={1: True}), candidate(HIGH, meets={1: False}), "instructions"),
        (candidate({"a": 1, "b": 2}, defects=("a typo",)), candidate(LOW), "composite"),
        (candidate(LOW), candidate(LOW, defects=("a typo",)), "defects"),
        (candidate(LOW, metric=0.3), candidate(HIGH, metric=0.1), "metric"),
        (candidate(LOW, metric=-5), candidate(HIGH), "metric"),
        (
            candidate({"a": 2, "b": 1}, metric=0.1),
            candidate({"a": 1, "b": 9}, metric=0.2),
            "primary",
        ),
        (candidate({"a": 1, "b": 2}), candidate(LOW), "composite"),
    ],
)
def test_evidence_outranks_opinion_in_order(winner, loser, factor):
    comparison = compare(winner, loser, OPTIONS)

    assert (comparison.sign, comparison.factor) == (1, factor)
    assert compare(loser, winner, OPTIONS) == replace(comparison, sign=-1)


@pytest.mark.parametrize(
    ("new", "old", "reason"),
    [
        ({"syntax_failure": "a.json"}, {"valid": False}, "a file no longer parses: a.json"),
        ({"valid": False}, {}, "it fails `validate`"),
        ({"valid": False}, {"valid": False}, ""),
        ({}, {"suite": Suite(passed=2)}, "no test ran, where 2 did before"),
        ({"case_gain": 0}, {"case_gain": 0.1}, "it passes fewer cases"),
        ({"case_gain": 0}, {"case_gain": 0}, ""),
        ({"case_gain": 0}, {"case_gain": 0.1, "passes": False}, ""),
    ],
)
def test_what_no_judgement_could_keep_is_disqualified(new, old, reason):
    assert disqualification(candidate(HIGH, **new), candidate(LOW, **old), ()) == reason


def test_a_variant_may_pass_fewer_cases():
    variant, head = candidate(LOW, case_gain=0), candidate(LOW, case_gain=0.1)

    assert disqualification(variant, head, (), is_variant=True) == ""


def test_scores_from_different_judges_do_not_compare():
    assert compare(candidate(HIGH, by="board"), candidate(LOW), OPTIONS).sign == 0


def test_a_new_judging_replaces_the_old():
    rejudged = replace(candidate(HIGH), rejudged=candidate(LOW).judgement)

    assert compare(rejudged, candidate({"a": 2, "b": 2}), OPTIONS).sign == -1


@pytest.mark.parametrize(
    ("new", "old", "goal", "lead"),
    [(2, 1, "max", 1), (2, 1, "min", -1), (1.4, 1, "max", 0), (1.5, 1, "max", 1), (1, 1, "min", 0)],
)
def test_a_metric_leads_by_its_goal_from_min_delta_on(new, old, goal, lead):
    assert metric_lead(new, old, Metric(pattern="(.)", goal=goal, min_delta=0.5)) == lead


@pytest.mark.parametrize(
    ("new", "old", "outcome"), [(4, 5, "vetoed"), (5, 6, "kept"), (3, 4, "kept"), (4, 9, "vetoed")]
)
def test_a_floor_binds_once_it_is_met(new, old, outcome):
    options = OPTIONS.overlaid(Options(floors={"b": 5}))
    head = candidate({"a": 1, "b": old})

    assert decide(candidate({"a": 9, "b": new}), head, head, options)[0] == outcome


def test_losses_that_are_each_under_min_delta_do_not_add_up():
    baseline, head = candidate(LOW, metric=1), candidate({"a": 5, "b": 5}, metric=0.85)

    assert decide(candidate(HIGH, metric=0.7), head, baseline, OPTIONS)[0] == "regressed"
    assert decide(candidate(HIGH, metric=0.85), head, baseline, OPTIONS)[0] == "kept"
    assert decide(head, head, baseline, OPTIONS)[0] == "tied"


@pytest.mark.parametrize(
    ("seed", "max_growth", "largest"), [(100, None, 2100), (5000, None, 10_000), (100, 1.5, 150)]
)
def test_growth_is_vetoed_one_character_past_the_limit(seed, max_growth, largest):
    options = Options(max_growth=max_growth)

    assert growth_veto(largest, seed, options) is None
    assert "max_growth" in growth_veto(largest + 1, seed, options)


scores = st.fixed_dictionaries({"a": st.integers(1, 10), "b": st.integers(1, 10)})
metrics = st.none() | st.floats(-2, 2)
candidates = st.builds(candidate, scores, st.booleans(), st.booleans(), st.booleans(), metrics)


@given(candidates, candidates)
def test_the_order_of_a_comparison_does_not_matter(a, b):
    assert compare(a, b, OPTIONS).sign == -compare(b, a, OPTIONS).sign
