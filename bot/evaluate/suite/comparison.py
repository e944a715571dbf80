"""Whether one run of the tests is worse than another, or better."""

import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import PurePosixPath

from bot.evaluate.suite.results import Suite
from bot.markup import code, counted

NAMES_SHOWN = 3

# A date, a time, a uuid, or another long number.
_VARIES = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32}|\d{8,}(?:\.\d+)?"
    r"|\d{4}-\d\d-\d\d|\d\d?:\d\d:\d\d(?:[.,]\d+)?",
    re.IGNORECASE,
)
# pytest names a list in a table by its row, as in `[args16-None]`, so a new row moves the rest.
_NUMBERED_ROW = re.compile(r"(?<=[a-z_])\d++(?=[-\]])")


def regression(new: Suite | None, old: Suite | None, exempt_paths: Collection[str] = ()) -> str:
    """Why `new` is worse, without a full stop; or nothing. Tests in `exempt_paths` may change."""
    if old is None:
        return ""
    if new is None:
        return f"no test ran, where {old.total:,} did before" if old.total else ""
    prefixes = tuple(prefix for path in exempt_paths for prefix in _name_prefixes(path))
    worse = [
        it for it in _worse_tests(new, _renamed(old, new)) if not f"{it[0]} ".startswith(prefixes)
    ]
    if worse:
        reasons = [f"{code(name)} {change}" for name, change in worse[:NAMES_SHOWN]]
        if rest := worse[NAMES_SHOWN:]:
            reasons.append(f"and {counted(len(rest), 'more test')} got worse")
        return "; ".join(reasons)
    if old.errors and not (new.errors or new.failed or prefixes) and new.passed <= old.passed:
        return "the tests that did not load before still do not run"
    return "" if new.all_named and old.all_named else _worse_totals(new, old)


def progress(new: Suite | None, old: Suite | None) -> int:
    """Positive if `new` is further on, and negative if `old` is. Ask `regression` first."""
    if new is None or old is None:
        return (new.passed if new else 0) - (old.passed if old else 0)
    if new.incomplete or old.incomplete:  # one error may stand for any number of failures
        return new.passed - old.passed or len(old.errors) - len(new.errors)
    return old.failed - new.failed


def newly_failing(new: Suite, old: Suite) -> list[str]:
    """The tests that fail in `new`, and that are known not to in `old`."""
    old = _renamed(old, new)
    unnamed = "passed" if old.names_every("failed") and not old.incomplete else "failed"
    failing = (name for name, now in new.results.items() if now == "failed")
    return [
        it for it in failing if old.results.get(it, unnamed) == "passed" and it not in new.errors
    ]


def steady_name(name: str) -> str:
    return _VARIES.sub("…", name)


def _unnumbered(name: str) -> str:
    return _NUMBERED_ROW.sub("", steady_name(name))


def _renamed(old: Suite, new: Suite) -> Suite:
    """A test whose name differs from run to run gets the one that it has in `new`, by its order."""
    unmatched: dict[str, deque[str]] = defaultdict(deque)
    for name in new.results:
        if name not in old.results:
            unmatched[_unnumbered(name)].append(name)

    def now(name: str) -> str:
        alike = None if name in new.results else unmatched.get(_unnumbered(name))
        return alike.popleft() if alike else name

    return replace(old, results={now(name): status for name, status in old.results.items()})


def _worse_tests(new: Suite, old: Suite) -> Iterator[tuple[str, str]]:
    absent = "is not reached" if new.incomplete else "is gone"
    names_passes = new.passed > 0 and new.names_every("passed")
    may_vanish = {*old.errors, *(name for name in old.may_vanish if name not in new.results)}
    # A test that failed early may turn out to be a group of tests.
    groups = {
        group
        for name in new.results
        for group in accumulate(name.split(" > ")[:-1], "{} > {}".format)
    }
    for name, before in old.results.items():
        now = new.results.get(name)
        is_excused = name in may_vanish and now != "skipped"
        if before == "skipped" or is_excused or now in (before, "passed"):
            continue
        if now:
            yield name, f"{before} before and now {'fails' if now == 'failed' else 'is skipped'}"
        elif new.all_named and name not in groups:
            yield name, f"{before} before and now {absent}"
        elif names_passes and name not in groups:
            yield name, f"{before} before and now is skipped or gone"
    for name, labels in old.failed_subtests.items():
        known = set(map(steady_name, labels))
        for label in new.failed_subtests.get(name, ()):
            if steady_name(label) not in known:
                yield f"{name} {label}", "fails, and did not before"
    if not old.incomplete and old.names_every("failed"):
        for name, now in new.results.items():
            if now == "failed" and name not in old.results:
                yield name, "fails, and did not before"


def _worse_totals(new: Suite, old: Suite) -> str:
    if new.total < old.total:
        return f"the number of tests fell from {old.total:,} to {new.total:,}"
    if not old.incomplete and new.skipped > old.skipped:
        return f"skipped tests rose from {old.skipped:,} to {new.skipped:,}"
    if not old.incomplete and new.failed > old.failed:
        return f"failing tests rose from {old.failed:,} to {new.failed:,}"
    if new.passed < old.passed:
        return f"passing tests fell from {old.passed:,} to {new.passed:,}"
    return ""


def _name_prefixes(path: str) -> Iterator[str]:
    """How a file's tests may be named, by a runner started in any directory above it."""
    parts = PurePosixPath(path).parts
    for start in range(len(parts)):
        tail = "/".join(parts[start:])
        yield from (f"{tail}::", f"{tail} ")
        if tail.endswith(".py"):
            module = tail.removesuffix(".py").replace("/", ".")
            yield from (f"{module}.", f"{module}::")
