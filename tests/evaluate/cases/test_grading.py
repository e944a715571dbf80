import json

import pytest

from bot import patterns
from bot.evaluate.cases.case import CaseError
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


SCHEMA = {"required": ["a"], "properties": {"a": {"pattern": "^x"}}}


@pytest.mark.parametrize(
    ("kind", "value", "good", "bad"),
    [
        ("equals", "Yes", "Yes", "yes"),
        ("equals", {"a": 1}, '{"a":1}', "a: 1"),
        ("equals", ["{{input}}", 1], '["hi", 1]', '["{{input}}", 1]'),
        ("contains", "Par", "in Paris", "in paris"),
        ("contains", "{{input}}", "hi there", "{{input}}"),
        ("icontains", "PAR", "in paris", "Rome"),
        ("contains-any", ["a", 2], "2", "b"),
        ("contains-all", 'a, "b,c"', "b,c a", "a b c"),
        ("starts-with", "Dear", "Dear Sir", " Dear Sir"),
        ("regex", r"\d{3}", "a 123", "١٢٣"),
        ("is-json", None, "[1]", "NaN"),
        ("is-json", SCHEMA, '{"a": "xy"}', '{"a": "y"}'),
    ],
)
def test_promptfoo_s_assertions_and_their_opposites(kind, value, good, bad):
    plain = case_of(**{"assert": [{"type": kind, "value": value}]})
    negated = case_of(**{"assert": [{"type": f"not-{kind}", "value": value}]})

    assert (passes(plain, good), passes(plain, bad)) == (True, False)
    assert (passes(negated, good), passes(negated, bad)) == (False, True)


def test_every_expected_column_must_hold_and_a_cell_with_no_type_is_equalled():
    case = case_of(__expected1="contains-any: a, b", __expected2="not-icontains: Z", __expected3="")

    assert [passes(case, reply) for reply in ("b", "bz", "c")] == [True, False, False]
    assert passes(case_of(__expected="note: 5"), "note: 5")


def test_the_judge_gets_the_rubric_or_else_the_criteria_and_only_when_needed():
    asked = []

    def grade(*question):
        asked.append(question)
        return False, "Rude."

    assert mark(case_of(rubric="Polite"), "Go", grade, "Brief").why == "Rude."
    assert mark(case_of(), "Go", grade, "Brief").why == "Rude."
    assert mark(case_of(__expected="not-llm-rubric: Sad"), "Go", grade, "").why == ""
    assert "contain" in mark(case_of(rubric="x", __expected="contains:y"), "Go", grade, "").why
    assert asked == [("hi", "Go", "Polite"), ("hi", "Go", "Brief"), ("hi", "Go", "Sad")]


def test_a_pattern_that_is_too_slow_is_an_error_of_that_case(monkeypatch):
    case, search = case_of(__expected="not-regex:^(a|aa)+$"), patterns.search
    monkeypatch.setattr(patterns, "search", lambda *given: search(*given, seconds=0.05))

    with pytest.raises(CaseError, match="took too long"):
        passes(case, "a" * 80 + "!")


@pytest.mark.parametrize("label", ["is-spam", "tool-use", "contains-nuts", "context-switch"])
def test_a_label_that_is_no_type_of_promptfoo_s_is_equalled(label):
    assert passes(case_of(__expected=label), label)
    assert not passes(case_of(__expected=label), "other")


@pytest.mark.parametrize(
    ("prompt", "other"), [("Name the pets as a JSON array.", ["cow"]), ("Name the pets.", [])]
)
def test_one_item_does_not_pass_where_the_list_is_the_answer(prompt, other):
    rows = [{"input": "a", "expected": ["cat", "dog"]}, {"input": "b", "expected": other}]
    file = read_cases("a.json", json.dumps(rows).encode(), prompt)

    assert [passes(file.cases[0], reply) for reply in ('["cat", "dog"]', "cat")] == [True, False]
    assert file.note == ""
