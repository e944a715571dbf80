"""What the shown cases say, for roles and for the user. A held-back result has no text to give."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from bot.evaluate.cases.case import Case
from bot.evaluate.cases.grading import matches_expected, wanted
from bot.evaluate.cases.results import CaseResults, difference
from bot.markup import head_and_tail, one_line

_AGREEING_PROMPTS = 3
_CASES_IN_A_PATTERN = 3


@dataclass(frozen=True)
class Example:
    id: str
    line: int
    input: str
    wanted: str
    reply: str
    why: str = ""
    earlier_reply: str = ""


@dataclass(frozen=True)
class Changes:
    fixed: tuple[Example, ...]
    broken: tuple[Example, ...]


def changes(cases: Iterable[Case], new: CaseResults, old: CaseResults) -> Changes:
    """Among the shown cases that both prompts ran, in the file's order."""
    fixed: list[Example] = []
    broken: list[Example] = []
    for case in sorted(cases, key=lambda case: case.line):
        after, before = new.shown.get(case.id), old.shown.get(case.id)
        if after and before and (rise := difference(new, old, case.id)):
            example = _example(case, after.reply, after.why, before.reply)
            (fixed if rise > 0 else broken).append(example)
    return Changes(tuple(fixed), tuple(broken))


def failures_to_show(
    cases: Iterable[Case], results: CaseResults, characters: int, leave_out: Collection[str] = ()
) -> tuple[Example, ...]:
    """Whole failures that fit in `characters`: every kind of mistake before a second of any."""
    same_mistake: Counter[tuple[str, str]] = Counter()
    same_answer: Counter[str] = Counter()
    ranked = []
    for case in cases:
        result = results.shown.get(case.id)
        if result and result.status == "failed" and case.id not in leave_out:
            example = _example(case, result.reply, result.why)
            mistake = (example.wanted, _plain(example.reply))
            ranked.append(((same_mistake[mistake], same_answer[example.wanted]), example))
            same_mistake[mistake] += 1
            same_answer[example.wanted] += 1
    ranked.sort(key=lambda pair: pair[0])
    chosen, left = [], characters
    for _, example in ranked:
        size = len(example.input) + len(example.wanted) + len(example.reply) + len(example.why)
        if size <= left:
            chosen.append(example)
            left -= size
    if ranked and not chosen:
        return (_shortened(ranked[0][1], characters // 5),)
    return tuple(chosen)


def doubtful_cases(cases: Sequence[Case], history: Sequence[CaseResults]) -> tuple[Example, ...]:
    """Shown cases that may themselves be wrong, each with the reason in `why`."""
    seen = {case_id for results in history for case_id in results.shown}
    inputs = {case.input for case in cases if case.id in seen}
    shown = [case for case in cases if case.input in inputs]
    doubts = {each.id: each for each in (*_always_failed(shown, history), *_contradicted(shown))}
    return tuple(sorted(doubts.values(), key=lambda example: example.line))


def _always_failed(cases: Iterable[Case], history: Sequence[CaseResults]) -> list[Example]:
    by_mistake = defaultdict(list)
    for case in cases:
        results = [each.shown[case.id] for each in history if case.id in each.shown]
        replies = Counter(_plain(result.reply) for result in results if result.status == "failed")
        if not replies or any(result.status == "passed" for result in results):
            continue
        [(usual, times)] = replies.most_common(1)
        # One prompt may differ, since a weak seed often fails in a way of its own.
        if times >= max(_AGREEING_PROMPTS, replies.total() - 1):
            reply = next(result.reply for result in results if _plain(result.reply) == usual)
            why = f"No prompt passed it, and {times} gave this same reply."
            by_mistake[wanted(case), usual].append(_example(case, reply, why))
    # The same mistake on several cases is the prompt's fault, and worth another try.
    rare = (group for group in by_mistake.values() if len(group) < _CASES_IN_A_PATTERN)
    return [example for group in rare for example in group]


def _contradicted(cases: Iterable[Case]) -> list[Example]:
    by_input = defaultdict(list)
    for case in cases:
        for assertion in case.assertions:
            if assertion.kind == "expected":
                by_input[case.input].append((case, assertion.values[0]))
    found = []
    for (first, answer), *rest in by_input.values():
        others = [case for case, other in rest if not matches_expected(other, answer)]
        pairs = [(first, others[0]), *((case, first) for case in others)] if others else []
        for case, other in pairs:
            why = f"The case on line {other.line} wants another reply to the same input."
            found.append(_example(case, "", why))
    return found


def _example(case: Case, reply: str, why: str, earlier_reply: str = "") -> Example:
    return Example(case.id, case.line, case.input, wanted(case), reply, why, earlier_reply)


def _shortened(example: Example, limit: int) -> Example:
    parts = (example.input, example.wanted, example.reply, example.why)
    return Example(example.id, example.line, *(head_and_tail(part, limit) for part in parts))


def _plain(reply: str) -> str:
    return one_line(reply).casefold()
