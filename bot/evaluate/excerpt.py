"""The part of a long output that says why tests failed."""

import re

from bot.markup import with_lf

_FIRST_FAILURE = re.compile(
    r"^(?:=+ (?:FAILURES|ERRORS) =+$|(?:FAIL|ERROR): | *+(?:not ok |--- FAIL|● |\d++ failing$)"
    r"|failures:$|.{0,200}?(?:Failed Tests \d|failing tests:|\*\*\*Failed|<<< (?:FAILURE|ERROR)))",
    re.MULTILINE,
)
_PYTEST_WARNINGS = re.compile(r"^=+ warnings summary.*\n(?:(?!===).*\n)*+", re.MULTILINE)
_PASSED = re.compile(r"^ *+(?:ok[ \t]|--- PASS|=== RUN|[✓✔] |PASSED ).*\n", re.MULTILINE)
_LEAD_IN = 300  # characters, since some runners print a test's messages before its result


def failures_in(output: str, limit: int) -> str:
    """From the first failure on, without warnings and tests that passed. Empty if none shows."""
    text = _PASSED.sub("", _PYTEST_WARNINGS.sub("", with_lf(output) + "\n"))
    if not (first := _FIRST_FAILURE.search(text)):
        return ""
    start = text.rfind("\n", 0, max(first.start() - _LEAD_IN, 0)) + 1
    start = start if first.start() - start < 2 * _LEAD_IN else first.start()
    return text[start : start + limit].rstrip()
