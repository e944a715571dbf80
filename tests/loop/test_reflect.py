import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.config.schema import Metric, Options
from bot.roles.score_removal import scrub
from bot.run.ranking import PLATEAU, Standing, compare

TRAJECTORIES = json.loads(Path(__file__).with_name("trajectories.json").read_text())


@pytest.mark.parametrize("case", TRAJECTORIES, ids=range(len(TRAJECTORIES)))
def test_recorded_trajectories(case):
    options = Options(criteria=case["criteria"], primary=case["primary"])
    standings = {
        int(n): Standing(dict(zip(case["criteria"], scores, strict=True)))
        for n, scores in case["scores"].items()
    }
    best, *rest = standings
    found = {"best_so_far": [best], "regressions": [], "ties": [], "plateau_at": []}
    for n in rest:
        sign = compare(standings[n], standings[best], options).sign
        best = n if sign > 0 else best
        found["best_so_far"].append(best)
        found["regressions"] += [n] * (sign < 0)
        found["ties"] += [n] * (sign == 0)
        found["plateau_at"] += [n] * (n - best >= PLATEAU)

    assert found | {"best": best} == {key: case[key] for key in [*found, "best"]}


OPTIONS = Options(criteria=["a", "b"], primary="a", metric=Metric(pattern="(.)", min_delta=0.2))
LOW, HIGH = {"a": 1, "b": 1}, {"a": 10, "b": 10}


@pytest.mark.parametrize(
    ("winner", "loser", "factor"),
    [
        (Standing(LOW, meets_contract=False), Standing(HIGH, valid=False), "validate"),
        (Standing(LOW, passes=False), Standing(HIGH, meets_contract=False), "contract"),
        (Standing(LOW, metric=0), Standing(HIGH, passes=False, metric=1), "evaluator"),
        (Standing(LOW, metric=0.3), Standing(HIGH, metric=0.1), "metric"),
        (Standing(LOW, metric=-5), Standing(HIGH), "metric"),
        (Standing({"a": 2, "b": 1}, metric=0.1), Standing({"a": 1, "b": 9}, metric=0.2), "primary"),
        (Standing({"a": 1, "b": 2}), Standing(LOW), "composite"),
    ],
)
def test_facts_outrank_opinions_in_order(winner, loser, factor):
    comparison = compare(winner, loser, OPTIONS)

    assert (comparison.sign, comparison.factor) == (1, factor)


scores = st.fixed_dictionaries({"a": st.integers(1, 10), "b": st.integers(1, 10)})
metrics = st.none() | st.floats(-2, 2)
standings = st.builds(Standing, scores, st.booleans(), st.booleans(), st.booleans(), metrics)


@given(standings, standings)
def test_the_order_of_a_comparison_does_not_matter(a, b):
    assert compare(a, b, OPTIONS).sign == -compare(b, a, OPTIONS).sign


@pytest.mark.parametrize(
    "advice",
    [
        "Tone is 4/10; warm it up.",
        "It scored a 4 because it is cold.",
        "To lift tone from 4 to 8, say hello.",
        "Call to action: 4. Add a link.",
        "This is a solid 4 out of 10.",
        "The 4/10 reflects a stiff opening.",
        "It scored 4 across the board.",
        "Tone remains a 4 until fixed",
        "It gets 4 on tone.",
    ],
)
def test_a_score_inside_advice_is_withheld(advice):
    assert "4" not in scrub(advice, ["tone", "call_to_action"])


@pytest.mark.parametrize(
    "advice",
    [
        "Cut it from 9 to 3 sentences.",
        "Only 7/10 tests pass.",
        "For tone, use Python 3.11 on line 4.",
        "For tone, cut it from 9 to 3 sentences.",
        "Rewrite milestone 2.",
        "Use a 5, not a 3, for top_k.",
    ],
)
def test_other_numbers_in_advice_stay(advice):
    assert scrub(advice, ["tone"]) == advice
