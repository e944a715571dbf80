"""Adds up every runner's results, under names that are the same from run to run."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from bot.evaluate.suite import junit
from bot.evaluate.suite.prefixes import labelled_outputs
from bot.evaluate.suite.results import Suite
from bot.languages.catalog import RUNNERS
from bot.languages.tally import Tally, TestStatus
from bot.markup import one_line, with_lf

NAME_CHARACTERS = 500

_TEMPORARY = re.compile(r"(?:/private)?/(?:tmp|var/folders)/[^\s\]:'\")]*|(?<= at )0x[0-9a-f]+")


def read_suite(
    output: str, reports: Sequence[bytes] | None = None, redact: Callable[[str], str] = str
) -> Suite | None:
    """The reports' results if there are any, or else the output's. None if it shows no tests."""
    text = with_lf(output)
    tallies = [tally for part in (text, *labelled_outputs(text)) for tally in _printed(part)]
    if reports:  # which do not say that the runner stopped early
        endings = (Tally(incomplete=it.incomplete, stopped=it.stopped) for it in tallies)
        tallies = [*map(junit.read_junit, reports), *endings]
    return _added_up(tallies, redact) if tallies else None


def _printed(output: str) -> Iterator[Tally]:
    text = f"\n{output}"
    lines = list(filter(None, map(str.rstrip, text.split("\n"))))
    for sign, read in RUNNERS.items():
        if re.search(sign, text):
            yield from read(lines)


def _added_up(tallies: list[Tally], redact: Callable[[str], str]) -> Suite:
    results: dict[str, TestStatus] = {}
    uses: Counter[str] = Counter()
    totals: Counter[TestStatus] = Counter()
    errors: list[str] = []
    vanishing: list[str] = []
    subtests: dict[str, list[str]] = defaultdict(list)

    def steady(printed: str) -> str:
        return one_line(_TEMPORARY.sub("…", redact(printed)), NAME_CHARACTERS)

    def record(printed: str, status: TestStatus) -> str:
        name = stem = steady(printed)
        while name in results:
            uses[stem] += 1
            name = f"{stem} ({uses[stem] + 1})"
        results[name] = status
        return name

    for tally in tallies:
        named = Counter(status for _, status in tally.tests)
        counts = named if tally.totals is None else +tally.totals
        for number, (name, status) in enumerate(tally.tests):
            # More names than tests: some are the tests' own output, and there is no telling which.
            if named[status] <= counts[status]:
                recorded = record(name, status)
                if number in tally.may_vanish:
                    vanishing.append(recorded)
        errors += [record(name, "failed") for name in tally.errors]
        for name, label in tally.failed_subtests:
            subtests[steady(name)].append(steady(label))
        totals.update(counts)
        totals["failed"] += len(tally.errors)
    return Suite(
        results=results,
        passed=totals["passed"],
        failed=totals["failed"],
        skipped=totals["skipped"],
        all_named=len(results) == totals.total() and not any(t.hides_tests for t in tallies),
        errors=tuple(errors),
        incomplete=any(tally.incomplete or tally.stopped for tally in tallies),
        stopped=any(tally.stopped for tally in tallies),
        may_vanish=tuple(vanishing),
        failed_subtests={name: tuple(labels) for name, labels in subtests.items()},
    )
