"""Reads what cargo, go test and the harnesses of C projects print."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from bot.evaluate.suite.results import STATUSES, Status, Tally, totals_in

_CARGO_BINARY = re.compile(r" ++(?:Running (unittests )?(\S++) \((.+)\)$|Doc-tests )")
_CARGO_START = re.compile(r"running \d+ tests?$")
_CARGO_TEST = re.compile(r"test (.+?) \.\.\. (ok|FAILED|ignored)\b|(\S++) --- (FAILED)$")
_CARGO_MODE = re.compile(r" - (?:should panic|compile fail|compile)$")
_DOC_LINE = re.compile(r" ?\(line (\d{1,9})\)$")

_GO_TEST = re.compile(r" *+--- (PASS|FAIL|SKIP): (\S++) \(\d")
_GO_PACKAGE = re.compile(r"(ok  |FAIL)\t(\S+)(.*)")

_BARE_TOTAL = re.compile(r"(?aim)^(?:tests? )?(passed|failed|skipped) *+[:=] *+(\d{1,9}) *+$")


def read_cargo(lines: list[str]) -> Iterator[Tally]:
    # The binaries are named on stderr and their tests on stdout, so only their order links them.
    prefixes = (_cargo_prefix(found) for line in lines if (found := _CARGO_BINARY.match(line)))
    starts = [number for number, line in enumerate(lines) if _CARGO_START.match(line)]
    for start, end in pairwise([*starts, len(lines)]):
        tally = _cargo_binary(lines[start:end], next(prefixes, ""))
        if tally.tests or tally.totals is not None:
            yield tally
    has_failed = any(line.startswith("error: test failed") for line in lines)
    if has_failed and not any(re.match(r"error: \d+ targets? failed", line) for line in lines):
        yield Tally(incomplete=True)


def _cargo_prefix(found: re.Match[str]) -> str:
    is_unit, source, binary = found.groups()
    if not source:
        return "doc-test "
    return f"{binary.rpartition('/')[2].rpartition('-')[0] if is_unit else source}::"


def _cargo_binary(lines: list[str], prefix: str) -> Tally:
    tally = Tally()
    tests: list[tuple[str, int, Status]] = []
    for line in lines:
        if line.startswith("test result: "):
            tally.totals = totals_in(line)
            break
        if found := _CARGO_TEST.match(line):
            name = _CARGO_MODE.sub("", found[1] or found[3])
            place = _DOC_LINE.search(name)
            status = STATUSES[(found[2] or found[4]).lower()]
            tests.append((_DOC_LINE.sub("", name), int(place[1]) if place else 0, status))
    # An edit moves a doc-test's line, and leaves its place among the item's other doc-tests.
    tally.tests = [(prefix + name, status) for name, _, status in sorted(tests)]
    if tally.totals is None:
        tally.add_error(f"{prefix}(crashed)")
    return tally


def read_go(lines: list[str]) -> Iterator[Tally]:
    is_verbose = any(line.startswith("=== RUN ") for line in lines)
    tests: list[tuple[str, Status]] = []
    has_panicked = False
    for line in lines:
        has_panicked = has_panicked or line.startswith("panic: ")
        if found := _GO_TEST.match(line):
            tests.append((found[2], STATUSES[found[1].lower()]))
        elif found := _GO_PACKAGE.match(line):
            package, status = found[2], STATUSES[found[1].strip().lower()]
            named = [(f"{package}.{name}", result) for name, result in tests]
            failures = [name for name, result in named if result == "failed"]
            if is_verbose or found[3].endswith(" failed]"):  # or it did not build
                tally = Tally(named, incomplete=has_panicked)
                if status == "failed" and not failures:
                    tally.add_error(package)
            else:  # only failing tests are named, so the package stands for the rest
                status = "skipped" if "[no tests to run]" in found[3] else status
                tally = Tally([(package, status)], errors=failures, hides_tests=True)
                tally.incomplete = has_panicked or (status == "failed" and not failures)
            yield tally
            tests, has_panicked = [], False


def read_bare_totals(text: str) -> Iterator[Tally]:
    """`PASSED: 16` and `FAILED: 0`, each on a line of its own, from any number of programs."""
    totals: Counter[Status] = Counter()
    for found in _BARE_TOTAL.finditer(text):
        totals[STATUSES[found[1].lower()]] += int(found[2])
    if "passed" in totals and "failed" in totals:
        # make stops at the first program that fails.
        yield Tally(totals=totals, incomplete=totals["failed"] > 0 and ": *** [" in text)
