"""Reads a JUnit XML report, which is a script's output and so is not trusted."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree
from junitparser import Error, Failure, TestCase

from bot import limits
from bot.errors import SimmerError
from bot.languages.tally import STATUSES, Tally, TestStatus

_OUTCOMES = ("failure", "error", "skipped")
# Some tools give an outcome only as the attribute `status`.
_STATED: dict[str, TestStatus] = STATUSES | {"disabled": "skipped", "notrun": "skipped"}


class BadReport(SimmerError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The test report {cause}.")


def read_junit(report: bytes) -> Tally:
    tally = Tally()
    root = _parsed(report)
    attempts = {case for suite in root.iter("testsuite") for case in _earlier_attempts(suite)}
    for element in root.iter("testcase"):
        if element not in attempts:
            _add(tally, element)
    tally.may_vanish = set(_possible_retries(tally.tests))
    return tally


def _add(tally: Tally, element: Element) -> None:
    case, name = TestCase.fromelem(element), _name(element)  # type: ignore[no-untyped-call]
    problems = [it for it in case.result if isinstance(it, Failure | Error)]
    message = (problems[0].message or "") if problems else ""
    if message == "collection failure":
        tally.add_error(name)
    elif message.startswith("failed on teardown") and tally.tests[-1:] == [(name, "failed")]:
        return  # pytest lists a test twice if it fails and its teardown does too
    elif problems:
        tally.tests.append((name, "failed"))
    elif case.is_skipped:
        tally.tests.append((name, "skipped"))
    else:
        tally.tests.append((name, _STATED.get(element.get("status", "").lower(), "passed")))


def _name(case: Element) -> str:
    return "::".join(filter(None, (case.get("classname"), case.get("name"))))


def _earlier_attempts(suite: Element) -> list[Element]:
    """pytest lists an attempt that was repeated as if it had passed, but does not count it."""
    cases, counted = suite.findall("testcase"), suite.get("tests", "")
    lists_more = re.fullmatch(r"[0-9]{1,9}", counted) and int(counted) < len(cases)
    if not (lists_more or suite.get("name") == "pytest"):
        return []
    last = {_name(case): case for case in cases}
    return [
        case
        for case in cases
        if case is not last[_name(case)] and not any(it.tag in _OUTCOMES for it in case)
    ]


def _possible_retries(tests: list[tuple[str, TestStatus]]) -> Iterator[int]:
    """Other tools list each attempt with its failure. Once it is mended, the last entries go."""
    places = defaultdict(list)
    for number, (name, _) in enumerate(tests):
        places[name].append(number)
    for numbers in places.values():
        repeated = sum(tests[number][1] == "failed" for number in numbers[:-1])
        yield from numbers[len(numbers) - repeated :]


def _parsed(report: bytes) -> Element:
    if len(report) > limits.TEST_REPORT_BYTES:
        raise BadReport(f"is over the limit of {limits.TEST_REPORT_BYTES:,} bytes")
    if not report.strip():
        raise BadReport("is empty")
    try:
        root: Element = ElementTree.fromstring(report.lstrip())
    except DefusedXmlException as error:
        raise BadReport("declares XML entities, which are not read") from error
    except ElementTree.ParseError as error:
        raise BadReport(f"is not XML: {error}") from error
    except (LookupError, ValueError) as error:
        raise BadReport("is in an encoding that cannot be read. Write it as UTF-8") from error
    if root.tag not in ("testsuites", "testsuite"):
        raise BadReport("is not JUnit XML, which starts with `<testsuites>` or `<testsuite>`")
    return root
