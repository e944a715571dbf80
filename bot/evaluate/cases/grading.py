"""What a reply scores on a case."""

import json
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from decimal import Decimal
from typing import Any, NoReturn

from bot.evaluate.cases.case import Assertion, Case, Mark
from bot.model.messages import json_object

Grade = Callable[[str, str, str], tuple[bool, str]]
"""Asks a judge about an input, a reply and a rubric. Gives whether it is met, and why."""

RUBRIC = "llm-rubric"
SCRIPT = "score script"  # its values are the case's `expected`
PROMPTFOO = "promptfoo"  # it grades; the values are its assertions, a hash and a count of columns
_NOT_JSON = object()
_BETWEEN_LABELS = re.compile(r"[,;|\n](?!\d)")
_LABEL_CHARACTERS = 40
_Fields = dict[tuple[str, ...], Any]


Script = Callable[[Case, str], Mark]
"""Scores a reply, or raises CaseError."""


def mark(case: Case, reply: str, grade: Grade, criteria: str, script: Script | None = None) -> Mark:
    """The lowest of its assertions' marks. A judge is paid only once the free ones hold."""
    assertions, lowest = case.assertions or (Assertion(RUBRIC, (criteria,)),), Mark(1)
    for assertion in sorted(assertions, key=lambda each: each.kind == RUBRIC):
        if script and assertion.kind == SCRIPT:
            found = script(case, reply)
        else:
            found = _mark_of(assertion, case, reply, grade)
        if not found.score:
            return found
        lowest = min(lowest, found, key=lambda it: it.score)
    return lowest


def _mark_of(assertion: Assertion, case: Case, reply: str, grade: Grade) -> Mark:
    if assertion.kind == RUBRIC:
        holds, reason = grade(case.input, reply, assertion.values[0])
    else:
        holds, reason = _is_one_of(reply, *assertion.values), ""
    if holds:
        return Mark(1)
    return _by_fields(assertion, reply) or Mark(0, reason or _requirement(assertion))


def earns_by_fields(case: Case) -> bool:
    return any(map(_wanted_fields, case.assertions))


def wanted_parts(case: Case) -> list[str]:
    """Of every answer that would pass. promptfoo has a column for each provider and prompt."""
    if columns := next((int(it.values[2]) for it in case.assertions if it.kind == PROMPTFOO), 0):
        return [f"a pass in column {n + 1} of promptfoo's results" for n in range(columns)]
    assertions = (it for it in case.assertions if it.kind in ("expected", SCRIPT))
    parts = {part for it in assertions for value in it.values for part in _parts(value)}
    shapes = {_shape(fields) for it in case.assertions for fields in _wanted_fields(it)}
    return sorted(parts | shapes)


def in_place_of_an_answer(case: Case, categories: Collection[str]) -> Iterator[str]:
    """For a case with no `expected`: a category, what only its grader reads, and each assertion."""
    values = {it.kind: it.values for it in case.assertions}
    if values.get("expected") or values.get(SCRIPT):
        return
    read = case.withheld if values.keys() & {SCRIPT, PROMPTFOO} else {}
    yield from (f"{n}: {it}" for n, it in case.columns.items() if n in categories or n in read)
    if PROMPTFOO in values:
        yield from _each_assertion(json.loads(values[PROMPTFOO][0]))


def _each_assertion(assertions: list[Any]) -> Iterator[str]:
    """Of promptfoo's, which may stand in sets."""
    for one in assertions:
        yield json.dumps(one, ensure_ascii=False)
        if isinstance(one, dict) and isinstance(one.get("assert"), list):
            yield from _each_assertion(one["assert"])


def right_parts(case: Case, reply: str) -> tuple[int, ...]:
    """By their places among the wanted ones, which tell nothing of a held-back case."""
    inner = reply[reply.find("{") : reply.rfind("}") + 1]  # a script may look past a code fence
    given = {folded(part) for text in {reply, inner} for part in _parts(text)}
    given.add(folded(_shape(_fields(reply))))
    return tuple(n for n, part in enumerate(wanted_parts(case)) if folded(part) in given)


def _shape(fields: _Fields) -> str:
    """That a field is absent may be a part of the answer too."""
    return f"just the fields {', '.join(sorted(map('.'.join, fields)))}"


def _parts(answer: str) -> Iterator[str]:
    """Each value in it, however deep, with its field's name; or each label of a few in a row."""
    whole = _json_value(answer)
    waiting = [("", whole if isinstance(whole, dict | list) else answer)]
    while waiting:
        name, value = waiting.pop()
        if isinstance(value, dict) and value:
            waiting += ((f"{name}.{key}".lstrip("."), inner) for key, inner in value.items())
        elif isinstance(value, list) and value:
            waiting += ((name, item) for item in value)
        else:
            text = f"{float(value[0]):.15g}" if isinstance(value, tuple) else str(value)
            labels = [*filter(None, map(str.strip, _BETWEEN_LABELS.split(text)))]
            is_a_row = labels and max(map(len, labels)) <= _LABEL_CHARACTERS
            yield from (f"{name}: {it}" if name else it for it in (labels if is_a_row else [text]))


def wanted_names(cases: Iterable[Case]) -> set[str]:
    """Of the outermost fields."""
    objects = (it for case in cases for one in case.assertions for it in _wanted_fields(one))
    return {path[0] for fields in objects for path in fields}


def with_only(names: Collection[str], reply: str) -> str:
    """An object without its other fields. Any other reply stays as it is."""
    whole = json_object(reply)
    if not whole or whole.keys() <= set(names) or whole.keys().isdisjoint(names):
        return reply
    return json.dumps({name: whole[name] for name in whole if name in names}, ensure_ascii=False)


def _wanted_fields(assertion: Assertion) -> list[_Fields]:
    """For each object that would pass."""
    values = assertion.values if assertion.kind == "expected" else ()
    return [fields for value in values if (fields := _fields(value))]


def _by_fields(assertion: Assertion, reply: str) -> Mark | None:
    """The share of right fields. One that is not wanted counts as a wrong one."""
    marks = []
    for fields in _wanted_fields(assertion):
        given = _fields(reply)
        names = fields | given
        wrong = [it for it in names if fields.get(it, _NOT_JSON) != given.get(it, _NOT_JSON)]
        if 0 < len(wrong) < len(names):
            listed = ", ".join(map(".".join, wrong))
            why = f"These fields are wrong, missing or not wanted: {listed}."
            marks.append(Mark(1 - len(wrong) / len(names), why))
    return max(marks, key=lambda it: it.score, default=None)


def _fields(text: str) -> _Fields:
    """The fields of an object within an object count one by one, and a list counts as one."""
    fields: _Fields = {}
    whole = _json_value(unicodedata.normalize("NFC", text))
    waiting: deque[tuple[tuple[str, ...], Any]] = deque([((), whole)])
    while waiting:
        path, value = waiting.popleft()
        if isinstance(value, dict) and value:
            waiting.extend(((*path, name), inner) for name, inner in value.items())
        elif path:
            fields[path] = value
    return fields


def wanted(case: Case) -> str:
    """What a reply must be like, in words for a role or the user."""
    if [each.kind for each in case.assertions] == ["expected"]:
        return " or ".join(dict.fromkeys(case.assertions[0].values))
    return "\n".join(map(_requirement, case.assertions)) or "The reply must meet the criteria."


def matches_expected(reply: str, expected: str) -> bool:
    reply, expected = (unicodedata.normalize("NFC", text) for text in (reply, expected))
    return folded(reply) == folded(expected) or _same_json(reply, expected)


def _is_one_of(reply: str, *answers: str) -> bool:
    """Where the case has a list, that list is an answer too."""
    whole_list = [json.dumps([*dict.fromkeys(answers)], ensure_ascii=False)] if answers[1:] else []
    return any(matches_expected(reply, answer) for answer in (*answers, *whole_list))


def folded(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\N{NO-BREAK SPACE}", " ").strip().casefold()


def _json_value(text: str) -> Any:
    """Numbers become tagged decimals, so that 1 equals 1.0 but not `true`."""

    def number(digits: str) -> tuple[Decimal]:
        return (Decimal(digits),)

    try:
        return json.loads(text, parse_int=number, parse_float=number, parse_constant=_refuse)
    except (ValueError, ArithmeticError, RecursionError):
        return _NOT_JSON


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


def _same_json(reply: str, expected: str) -> bool:
    value = _json_value(expected)
    return value is not _NOT_JSON and bool(value == _json_value(reply))


def _requirement(assertion: Assertion) -> str:
    if assertion.kind == SCRIPT:
        return " or ".join(assertion.values) or "The reply must satisfy the scoring script."
    if assertion.kind == PROMPTFOO:
        return f"The reply must pass these assertions of promptfoo's: {assertion.values[0]}"
    verb = "meet the rubric" if assertion.kind == RUBRIC else "be"
    values = " or ".join(f"“{value}”" for value in dict.fromkeys(assertion.values))
    return f"The reply must {verb} {values}."
