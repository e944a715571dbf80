"""Finds a kind of answer that a prompt has lost, which its gain on the others would hide."""

from collections import defaultdict
from collections.abc import Sequence

from bot.evaluate.cases.case import Case
from bot.evaluate.cases.confirmation import paired_counts
from bot.evaluate.cases.grading import given_values, wanted, wanted_values
from bot.evaluate.cases.results import CaseResult
from bot.evaluate.cases.runner import CaseRunner
from bot.markup import one_line

_CASES_OF_AN_ANSWER = 5


def lost_answer(runner: CaseRunner, old: str, new: str) -> str:
    """An answer that several cases want, which `old` often gives and `new` mostly loses."""
    by_answer = defaultdict(list)
    for case in (*runner.shown, *runner.held_back):
        by_answer[wanted(case)].append(case)
    before, after = runner.results(old), runner.results(new)
    for answer, cases in by_answer.items():
        met = [case for case in cases if before.status(case.id) and after.status(case.id)]
        counts = paired_counts(met, before, after)
        if len(cases) < _CASES_OF_AN_ANSWER or (met and 2 * counts.fall <= counts.before):
            continue
        counts = runner.compare_on(old, new, list({it.id: it for it in met + cases[:20]}.values()))
        if _is_mostly_lost(counts.cases, counts.before, counts.after):
            name = f"“{one_line(answer, 80)}”" if cases[0] in runner.shown else "it"
            return f"one answer is mostly lost: cases that want {name} went {counts.rates}"
    return _lost_value(runner, old, new)


def _lost_value(runner: CaseRunner, old: str, new: str) -> str:
    """The same for one field, whose loss a gain in another hides. Only shown replies tell."""
    by_value = defaultdict(list)
    for case in runner.shown:
        for value in wanted_values(case):
            by_value[value].append(case)

    def given(value: tuple[str, str], cases: Sequence[Case]) -> tuple[int, int, int]:
        sides = [runner.results(prompt).shown for prompt in (old, new)]
        met = [case.id for case in cases if all(case.id in side for side in sides)]
        before, after = (sum(_gives(side[it], value) for it in met) for side in sides)
        return len(met), before, after

    for value, cases in by_value.items():
        if len(cases) < _CASES_OF_AN_ANSWER:
            continue
        met, before, after = given(value, cases)
        if met and 2 * after >= before:
            continue
        runner.compare_on(old, new, cases[:20])
        met, before, after = given(value, cases)
        if _is_mostly_lost(met, before, after):
            name, rates = one_line(value[0], 80), f"{before} → {after} of {met}"
            return f"one value of “{name}” is mostly lost: its shown cases went {rates}"
    return ""


def _is_mostly_lost(cases: int, before: float, after: float) -> bool:
    return (2 * before > cases or before >= _CASES_OF_AN_ANSWER) and 2 * after < before


def _gives(result: CaseResult, value: tuple[str, str]) -> bool:
    return result.status == "passed" or value in given_values(result.reply)
