"""Reads a JUnit XML report, which is a script's output and so is not trusted."""

from defusedxml import DefusedXmlException, ElementTree
from junitparser import Error, Failure, TestCase

from bot import limits
from bot.errors import SimmerError
from bot.evaluate.suite.results import Tally


class BadReport(SimmerError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The test report {cause}.")


def read_junit(report: bytes) -> Tally:
    tally = Tally()
    for case in _cases(report):
        name = "::".join(filter(None, (case.classname, case.name)))
        problems = [it for it in case.result if isinstance(it, Failure | Error)]
        message = (problems[0].message or "") if problems else ""
        if message == "collection failure":
            tally.add_error(name)
        elif message.startswith("failed on teardown") and tally.tests[-1:] == [(name, "failed")]:
            continue  # pytest lists a test twice if it fails and its teardown does too
        elif problems:
            tally.tests.append((name, "failed"))
        else:
            tally.tests.append((name, "skipped" if case.is_skipped else "passed"))
    return tally


def _cases(report: bytes) -> list[TestCase]:
    if len(report) > limits.TEST_REPORT_BYTES:
        raise BadReport(f"is over the limit of {limits.TEST_REPORT_BYTES:,} bytes")
    if not report.strip():
        raise BadReport("is empty")
    try:
        root = ElementTree.fromstring(report.lstrip())
    except DefusedXmlException as error:
        raise BadReport("declares XML entities, which are not read") from error
    except ElementTree.ParseError as error:
        raise BadReport(f"is not XML: {error}") from error
    except (LookupError, ValueError) as error:
        raise BadReport("is in an encoding that cannot be read. Write it as UTF-8") from error
    if root.tag not in ("testsuites", "testsuite"):
        raise BadReport("is not JUnit XML, which starts with `<testsuites>` or `<testsuite>`")
    return [TestCase.fromelem(element) for element in root.iter("testcase")]  # type: ignore[no-untyped-call]
