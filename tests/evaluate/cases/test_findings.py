from dataclasses import replace

from bot.evaluate.cases.case import Assertion, Case
from bot.evaluate.cases.estimate import Lead
from bot.evaluate.cases.findings import changes, doubtful_cases, failures_to_show
from bot.evaluate.cases.results import CaseResult, CaseResults


def cases_wanting(answers):
    return [
        Case(f"input {line}", {}, (Assertion("expected", (answer,)),), line)
        for line, answer in enumerate(answers)
    ]


def replying(cases, replies):
    """One letter for each case's reply. A space is a case that was not run."""
    shown = {
        case.id: CaseResult("passed" if (reply,) == case.assertions[0].values else "failed", reply)
        for case, reply in zip(cases, replies, strict=True)
        if reply != " "
    }
    return CaseResults(replies, shown)


def lines(examples):
    return [example.line for example in examples]


def test_changes_have_both_replies():
    cases = cases_wanting("aaaa")
    found = changes(cases, replying(cases, "ay a"), replying(cases, "xaxa"))

    assert [(each.earlier_reply, each.reply) for each in found.fixed] == [("x", "a")]
    assert [(each.earlier_reply, each.reply) for each in found.broken] == [("a", "y")]


def test_a_few_breaks_in_a_small_sample_of_passes_outweigh_more_fixes():
    cases = cases_wanting("a" * 70)
    old = replying(cases, "x" * 10 + "a" * 60)
    outcome = Lead(replying(cases, "aaaaxxxxxx" + "xxaaaaaaaa" + " " * 50), old, ())

    assert (outcome.fixed, outcome.broken, outcome.compared) == (4, 2, 20)
    assert outcome.gain < 0
    assert Lead(replying(cases, "aaaaxxxxxx" + "xx" + "a" * 58), old, ()).gain == 2 / 70


def test_failures_are_varied_and_fit():
    cases = cases_wanting("aaaabc")
    results = replying(cases, "xxxyxc")

    assert lines(failures_to_show(cases, results, 27)) == [0, 4, 3]
    assert lines(failures_to_show(cases, results, 999, {cases[0].id})) == [1, 4, 3, 2]


def test_a_failure_too_long_to_fit_is_shortened():
    cases = [replace(cases_wanting("a")[0], input="long " * 9000)]
    [example] = failures_to_show(cases, replying(cases, "x"), 1000)

    assert len(example.input) < 1000


def test_a_lone_unchanging_failure_is_doubtful_but_a_pattern_is_not():
    cases = cases_wanting("abcddd")
    history = [replying(cases, replies) for replies in ("xxxxxx", "xyxxxx", "xzxxxx", "xxcxxx")]

    assert lines(doubtful_cases(cases, history)) == [0]
    assert doubtful_cases(cases, history[:2]) == ()


def test_contradictions_are_doubtful_but_never_reported_for_held_back_cases():
    cases = [replace(case, input=f"input {case.line // 2}") for case in cases_wanting("abaAab")]
    results = replace(replying(cases, "a a   "), held_back={cases[4].id: "passed"})

    assert lines(doubtful_cases(cases, [results])) == [0, 1]
