import json

import pytest

from bot.evaluate.cases.files import read_cases
from bot.evaluate.cases.grading import mark
from tests.evaluate.cases.simulation import no_judge


def case_of(prompt="Answer.", **row):
    return read_cases("a.json", json.dumps([{"input": "hi"} | row]).encode(), prompt).cases[0]


def passes(case, reply):
    return mark(case, reply, no_judge, "").score == 1


@pytest.mark.parametrize(
    ("expected", "good", "bad"),
    [
        ("New\N{NO-BREAK SPACE}York", "new york", "NewYork"),
        ("caf\u00e9", "cafe\u0301", "cafe"),
        ({"a": "cafe\u0301"}, '{"a": "caf\u00e9"}', '{"a": "cafe"}'),
        (["even", "even number"], "Even number", "number"),
        (["even", "even number"], '["even","even number"]', '["even"]'),
        (["even"], "even", "odd"),
        (["even"], '["even"]', "[]"),
        ("even", "even", '["even"]'),
        ([1, 2], "[1, 2]", "1"),
        ("Billing", " billing\n", "billing."),
        ({"a": 1, "b": [True]}, '{"b":[true],"a":1.0}', '{"a": true, "b": [1]}'),
        ("12345678901234567890", "12345678901234567890.0", "12345678901234567891"),
    ],
)
def test_expected_ignores_case_and_outer_space_and_compares_json_by_value(expected, good, bad):
    assert passes(case_of(expected=expected), good)
    assert not passes(case_of(expected=expected), bad)


@pytest.mark.parametrize(
    ("reply", "score", "named"),
    [
        ('{"a": 1, "b": {"c": "x", "d": [1, 2]}}', 1, ""),
        ('{"a": 2, "b": {"c": "x", "d": [1, 2]}}', 2 / 3, "wanted: a."),
        ('{"a": 1, "b": {"c": "x", "d": [1]}}', 2 / 3, "wanted: b.d."),
        ('{"a": 1}', 1 / 3, "wanted: b.c, b.d."),
        ('{"a": 1, "b": {"c": "x", "d": [1, 2]}, "e": null}', 3 / 4, "wanted: e."),
        ('{"a": 1, "b.c": "x"}', 1 / 4, "wanted: b.c, b.d, b.c."),
        ('{"a": true}', 0, "must be"),
        ("[1]", 0, "must be"),
        ("a: 1", 0, "must be"),
    ],
)
def test_an_expected_object_earns_its_share_of_right_fields(reply, score, named):
    found = mark(case_of(expected={"a": 1, "b": {"c": "x", "d": [1, 2]}}), reply, no_judge, "")

    assert found.score == pytest.approx(score)
    assert named in found.why


@pytest.mark.parametrize("is_met", [True, False])
def test_right_fields_earn_nothing_unless_the_other_assertions_hold(is_met):
    case = case_of(expected={"a": 1, "b": 2}, rubric="Short")

    assert mark(case, '{"a": 1}', lambda *_: (is_met, ""), "").score == 0.5 * is_met


def test_the_judge_gets_the_rubric_or_else_the_criteria_and_only_when_needed():
    asked = []

    def grade(*question):
        asked.append(question)
        return False, "Rude."

    assert mark(case_of(rubric="Polite"), "Go", grade, "Brief").why == "Rude."
    assert mark(case_of(), "Go", grade, "Brief").why == "Rude."
    assert "must be" in mark(case_of(rubric="x", expected="y"), "Go", grade, "").why
    assert asked == [("hi", "Go", "Polite"), ("hi", "Go", "Brief")]


@pytest.mark.parametrize(
    ("prompt", "other"), [("Name the pets as a JSON array.", ["cow"]), ("Name the pets.", [])]
)
def test_one_item_does_not_pass_where_the_list_is_the_answer(prompt, other):
    rows = [{"input": "a", "expected": ["cat", "dog"]}, {"input": "b", "expected": other}]
    file = read_cases("a.json", json.dumps(rows).encode(), prompt)

    assert [passes(file.cases[0], reply) for reply in ('["cat", "dog"]', "cat")] == [True, False]
    assert file.note == ""
