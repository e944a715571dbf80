"""Reads what jest, vitest and mocha print."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from bot.evaluate.suite.results import STATUSES, Status, Tally, totals_in

DEEPEST = 20

_ANY_END = re.compile(r"Tests: | ++Tests  |  \d+ passing \(|\u2139 tests \d")

_JEST_END = re.compile(r"Tests: .*\d total")
_JEST_FILE = re.compile(r" ?(?:PASS|FAIL) ++(.{1,500}?)(?: \([\d.]+ m?s.*)?$")
_JEST_TEST = re.compile(r"([✓√✕×○✎]) (?:(?<=○ )skipped |(?<=✎ )todo )?(.*)")

_VITEST_END = re.compile(r" ++Tests  (?:\d|no tests)")
_VITEST_TEST = re.compile(r" ([✓×↓□]) (.*)")
_VITEST_FAILURE = re.compile(r" FAIL  (.+)")

_MOCHA_END = re.compile(r"  \d+ passing \(")
_MOCHA_COUNT = re.compile(r"  \d+ (?:pending|failing)$")
_MOCHA_TEST = re.compile(r"(?:  )++([✓✔√-]|\d++\)) (.*)")
_MOCHA_HOOK = re.compile(r'"(?:before|after) (?:each|all)" hook|Uncaught error outside')

_DURATION = re.compile(r" (?:\([\d.]++ ?m?s\)|\d++ms)$")


def sessions(lines: list[str], end: re.Pattern[str]) -> Iterator[tuple[list[str], int]]:
    """The lines before each summary, and its place. These runners all print the same ticks."""
    start = 0
    for number, line in enumerate(lines):
        if _ANY_END.match(line):
            if end.match(line):
                yield lines[start:number], number
            start = number + 1


def read_jest(lines: list[str]) -> Iterator[Tally]:
    for whole, end in sessions(lines, _JEST_END):
        session = list(takewhile("Summary of all failing tests".__ne__, whole))
        tally = Tally(totals=totals_in(lines[end]))
        files = {n: found[1] for n, line in enumerate(session) if (found := _JEST_FILE.match(line))}
        for start, stop in pairwise([*files, len(session)]):
            file, body = files[start], session[start + 1 : stop]
            headings = dict.fromkeys(line[4:] for line in body if line.startswith("  ● "))
            if "Test suite failed to run" in headings:
                tally.add_error(file)
                continue
            failures: list[tuple[str, Status]] = [
                (f"{file} > {heading}".replace(" \u203a ", " > "), "failed")
                for heading in headings
                if heading != "Console"
            ]
            tally.tests += list(_jest_tree(file, body)) or failures
        yield tally


def _jest_tree(file: str, lines: list[str]) -> Iterator[tuple[str, Status]]:
    groups: list[str] = []
    for line in takewhile(lambda line: not line.startswith("  ● "), lines):
        title = line.lstrip()
        del groups[min((len(line) - len(title)) // 2 - 1, DEEPEST) :]
        if found := _JEST_TEST.match(title):
            yield " > ".join([file, *groups, _DURATION.sub("", found[2])]), STATUSES[found[1]]
        else:
            groups.append(title[:200])


def read_vitest(lines: list[str]) -> Iterator[Tally]:
    # Failures are on stderr, so they may come after the summary.
    failures = dict.fromkeys(found[1] for found in map(_VITEST_FAILURE.match, lines) if found)
    for session, end in sessions(lines, _VITEST_END):
        tally = Tally(list(_vitest_tests(session)), totals_in(lines[end]))
        named = {name for name, _ in tally.tests}
        for failure in failures:
            if failure.endswith(" ]") and " > " not in failure:
                tally.add_error(failure.partition(" [ ")[0])
            elif " > " in failure and failure not in named:
                tally.tests.append((failure, "failed"))
        failures.clear()
        yield tally


def _vitest_tests(lines: list[str]) -> Iterator[tuple[str, Status]]:
    """Only the verbose reporter's. The default one names tests by how slow or broken a file is."""
    for line in lines:
        found = _VITEST_TEST.match(line)
        if found and " > " in found[2]:
            yield _DURATION.sub("", found[2]), STATUSES[found[1]]


def read_mocha(lines: list[str]) -> Iterator[Tally]:
    """A test goes by its own title: those of its groups cannot be told from the tests' output."""
    for session, end in sessions(lines, _MOCHA_END):
        counts = [lines[end], *filter(_MOCHA_COUNT.match, lines[end + 1 : end + 3])]
        totals = totals_in(" ".join(counts))
        tally = Tally(totals=totals)
        for found in filter(None, map(_MOCHA_TEST.match, session)):
            mark, title = found.groups()
            if mark.endswith(")") and _MOCHA_HOOK.match(title):
                tally.add_error(title)
                totals["failed"] -= 1
            else:
                status = "skipped" if mark == "-" else STATUSES.get(mark, "failed")
                tally.tests.append((_DURATION.sub("", title), status))
        yield tally
