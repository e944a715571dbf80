"""A list in `expected` may hold choices, or be the one answer. An application's replies tell."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from bot.evaluate.cases.case import Assertion, Case, CaseAnswer, CaseError
from bot.evaluate.cases.grading import matches_expected
from bot.evaluate.cases.results import CaseResults

ARE_CHOICES = "Where `expected` is a list, any one of its items passes."
ARE_ANSWERS = "Where `expected` is a list, only that whole list passes."

_REPLIES_TO_READ, _CASES_TO_TRY = 3, 8
_LIST_OF_TEXTS = re.compile(r"""\[\s*["'\]]""")


def as_choices(items: list[str]) -> Assertion:
    """A lone choice stands twice, which tells it from an answer that is no list."""
    return Assertion("expected", tuple(map(str, items if items[1:] else items * 2)))


def items_of(assertion: Assertion) -> tuple[str, ...]:
    """The list that was made into choices; or nothing."""
    values = assertion.values
    if not values[1:]:
        return ()
    return values[:1] if values == values[:1] * 2 else values


def choices_of(case: Case) -> tuple[str, ...]:
    return next((items_of(it) for it in case.assertions if it.kind == "expected"), ())


def wanting_the_whole_list(case: Case) -> Case:
    if not (items := choices_of(case)):
        return case
    whole = Assertion("expected", (json.dumps(items, ensure_ascii=False),))
    assertions = (whole if it.kind == "expected" else it for it in case.assertions)
    return replace(case, assertions=tuple(assertions))


def were_choices(cases: Iterable[Case], earlier: Collection[CaseResults]) -> bool | None:
    """As these results were graded, if they tell."""
    for case in filter(choices_of, cases):
        for are_choices, form in ((True, case), (False, wanting_the_whole_list(case))):
            if any(results.status(form.id) for results in earlier):
                return are_choices
    return None


def replies_with_one_item(cases: Iterable[Case], ask: Callable[[Case], CaseAnswer]) -> bool | None:
    """None if it gives no reply."""
    longest_first = sorted(filter(choices_of, cases), key=lambda it: -len(choices_of(it)))
    replies = list(islice(_replies(longest_first[:_CASES_TO_TRY], ask), _REPLIES_TO_READ))
    if not replies:
        return None
    return not any(_is_a_list(reply, choices_of(case)) for case, reply in replies)


def _replies(cases: list[Case], ask: Callable[[Case], CaseAnswer]) -> Iterator[tuple[Case, str]]:
    for case in cases:
        with suppress(CaseError):  # it is reported when the case is run for its score
            if (reply := ask(case).text).strip():
                yield case, reply


def _is_a_list(reply: str, items: tuple[str, ...]) -> bool:
    if any(matches_expected(reply, item) for item in items):
        return False
    parts = [part.strip(" -*") for part in re.split(r"[,;\n]", reply)]
    named = {item for item in items if any(matches_expected(part, item) for part in parts)}
    return len(named) > 1 or bool(_LIST_OF_TEXTS.search(reply))
