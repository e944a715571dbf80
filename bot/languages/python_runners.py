"""Reads what pytest and unittest print."""

import re
from collections import Counter
from collections.abc import Iterator

from bot.languages.tally import STATUSES, Tally, TestStatus, totals_in

_WORD = r"(?P<word>PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)"
_PYTEST_END = re.compile(
    r"(?:=+ )?((?:\d+ (?:subtests )?(?:passed|failed|skipped|errors?|xfailed|xpassed|deselected"
    r"|warnings?|rerun)(?:, )?)++|no tests ran) in \d+\.\d+ ?s"
)
_PYTEST_VERBOSE = re.compile(rf"(?P<name>[^\s:]++::.+?) {_WORD}(?= |$)")
_PYTEST_WORKER = re.compile(rf"\[gw\d+\] (?:\[[ \d%/]+\] )?{_WORD} (?P<name>.+)")
_PYTEST_LISTED = re.compile(r"(PASSED|FAILED|ERROR|XFAIL|XPASS|SUBFAILED)(?:[(\[].*?[)\]])? (.+)")
_PYTEST_SUBTEST = re.compile(r"SUBFAILED(?P<label>.{0,500}?[)\]]) (?P<name>[^\s:]++::\S++)")
_PYTEST_NAME = re.compile(r"[^\[]*?(?:\[.*?\])?(?= - |$)")
_PYTEST_STOP = re.compile(r"!+ (?:stopping after|Interrupted|xdist\.\S+Interrupted)")

_UNITTEST_ID = r"(\w++) \(([\w.]++)\)"
_UNITTEST_START = re.compile(_UNITTEST_ID)
_UNITTEST_FAILURE = re.compile(rf"(?:FAIL|ERROR|UNEXPECTED SUCCESS): {_UNITTEST_ID}")
_UNITTEST_RESULT = re.compile(r"(?:^| \.\.\. )(ok$|skipped ['\"]|expected failure$)")
_UNITTEST_END = re.compile(r"Ran (\d{1,9}) tests? in \d")
_UNITTEST_COUNT = re.compile(r"[(,] ?([a-z][a-z ]*+)=(\d{1,9})")
_NOT_A_TEST = re.compile(r"\._FailedTest\.|\.(?:setUp|tearDown)(?:Class|Module)$")


def read_pytest(lines: list[str]) -> Iterator[Tally]:
    start = 0
    for number, line in enumerate(lines):
        if end := _PYTEST_END.match(line):
            yield _pytest_session(lines[start:number], totals_in(end[1]))
            start = number + 1


def _pytest_session(lines: list[str], totals: Counter[TestStatus]) -> Tally:
    events = [
        (found["name"].partition(" <- ")[0], found["word"])
        for line in lines
        if "::" in line and (found := _PYTEST_WORKER.match(line) or _PYTEST_VERBOSE.match(line))
    ]
    listed = list(_short_summary(lines))
    results = {name: STATUSES[word.lower()] for name, word in events + listed}
    results |= {name: "failed" for name, word in events + listed if _is_failure(word)}

    # pytest counts a test again for a failed teardown, and for each failed subtest.
    failures = [(name, word) for name, word in listed if _is_failure(word)]
    failing = {name for name, _ in failures}
    totals["failed"] -= len(failures) - len(failing)
    outright = {name for name, word in failures if word == "FAILED"}
    teardowns = sum("_ ERROR at teardown of " in line for line in lines)
    teardowns -= sum(word == "ERROR" and name in outright for name, word in failures)
    in_subtests = {name for name, word in failures if word == "SUBFAILED"} - outright
    totals["passed"] -= max(teardowns, 0) + len(in_subtests)

    tally = Tally(totals=totals, stopped=any(map(_PYTEST_STOP.match, lines)))
    subtests = filter(None, map(_PYTEST_SUBTEST.match, lines))
    tally.failed_subtests = [(found["name"], found["label"]) for found in subtests]
    for name, status in results.items():
        if status == "failed" and "::" not in name:
            tally.add_error(name)
            totals["failed"] -= 1
        else:
            tally.tests.append((name, status))
    return tally


def _is_failure(word: str) -> bool:
    return STATUSES[word.lower()] == "failed"


def _short_summary(lines: list[str]) -> Iterator[tuple[str, str]]:
    has_begun = False
    for line in lines:
        has_begun = has_begun or "= short test summary info =" in line
        if has_begun and (found := _PYTEST_LISTED.match(line)):
            name = _PYTEST_NAME.match(found[2])
            yield name[0] if name else found[2], found[1]


def read_unittest(lines: list[str]) -> Iterator[Tally]:
    start = 0
    for number, line in enumerate(lines):
        if end := _UNITTEST_END.match(line):
            verdict = "".join(lines[number + 1 : number + 2])
            counts = {word: int(count) for word, count in _UNITTEST_COUNT.findall(verdict)}
            yield _unittest_session(lines[start:number], int(end[1]), counts)
            start = number + 1


def _unittest_session(lines: list[str], ran: int, counts: dict[str, int]) -> Tally:
    results: dict[str, TestStatus] = {}
    running, tally = "", Tally()
    for line in lines:
        if found := _UNITTEST_FAILURE.match(line):
            results[_unittest_name(found)] = "failed"
            if label := line[found.end() :].strip():
                tally.failed_subtests.append((_unittest_name(found), label))
            running = ""
        elif found := _UNITTEST_START.match(line):
            running = _unittest_name(found)
        # A docstring, or the test's own output, puts the result on a later line.
        if running and (found := _UNITTEST_RESULT.search(line)):
            results[running] = "passed" if found[1] == "ok" else "skipped"
            running = ""

    for name, status in results.items():
        if status == "failed" and _NOT_A_TEST.search(name):
            tally.add_error(name)
            ran -= "._FailedTest." in name
        else:
            tally.tests.append((name, status))
    # The verdict counts each failed subtest, so the names are the better count.
    failed = sum(status == "failed" for _, status in tally.tests)
    if not (failed or tally.errors):
        failed = sum(counts.get(word, 0) for word in ("failures", "errors", "unexpected successes"))
    skipped = counts.get("skipped", 0) + counts.get("expected failures", 0)
    tally.totals = Counter({"passed": ran - failed - skipped, "failed": failed, "skipped": skipped})
    return tally


def _unittest_name(found: re.Match[str]) -> str:
    """Before Python 3.11, the parentheses held only the class."""
    method, place = found.groups()
    return f"{place.removesuffix(f'.{method}')}.{method}"
