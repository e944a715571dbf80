"""Reads TAP, which runners in many languages print."""

import re
from collections.abc import Iterator

from bot.languages.tally import Tally, TestStatus

DEEPEST = 20

_POINT = re.compile(r"( *+)(not )?ok(?: (\d++))?(?: -)?(?: (.*)|$)")
_FIRST_POINT = re.compile(r"(?:not )?ok 1(?: |$)")
_DIRECTIVE = re.compile(r"(?:^| )# ?(?:(skip|todo)|time=)", re.IGNORECASE)
_PLAN = re.compile(r"1\.\.(\d{1,9})(?: |$)")
_FILE = re.compile(r"/.*/([^/]++)(?<=[jt]s)$")
_NOT_A_TEST = re.compile(r"\S+\.[cm]?[jt]s$|\w*Error\b|plan != count|test exited without ending")

TapPoint = tuple[int, str, TestStatus]  # indent, name and result; a group comes after its tests


def read_tap(lines: list[str]) -> Iterator[Tally]:
    points: list[TapPoint] = []
    planned, has_bailed_out = 0, False
    diagnostics_end = ""
    only_if_failing: set[str] = set()  # as tape's `t.fail()` is
    # Among numbered points, an "ok" without a number is some other program's.
    is_numbered = any(map(_FIRST_POINT.match, lines))
    for line in lines:
        if diagnostics_end and line.startswith(diagnostics_end[:-3]):
            if line.lstrip() == "operator: fail":
                only_if_failing.update(name for _, name, _ in points[-1:])
            diagnostics_end = "" if line == diagnostics_end else diagnostics_end
            continue
        diagnostics_end = ""
        if line.endswith("  ---") and line.lstrip() == "---":
            diagnostics_end = f"{line[:-3]}..."
        elif (found := _POINT.match(line)) and (found[3] or not is_numbered):
            points.append(_tap_point(found))
        elif plan := _PLAN.match(line):
            planned += int(plan[1])
        elif line.startswith("Bail out!"):
            has_bailed_out = True
    if points or has_bailed_out:
        tally = tally_of(points)
        tally.may_vanish = {n for n, it in enumerate(tally.tests) if it[0] in only_if_failing}
        if has_bailed_out or sum(indent == 0 for indent, _, _ in points) < planned:
            tally.add_error("the TAP plan")
            tally.stopped = True
        yield tally


def _tap_point(found: re.Match[str]) -> TapPoint:
    name = found[4] or ""
    status: TestStatus = "failed" if found[2] else "passed"
    if directive := _DIRECTIVE.search(name):
        name = name[: directive.start()]
        status = "skipped" if directive[1] else status
    return len(found[1]), name or f"test {found[3] or ''}", status


def tally_of(points: list[TapPoint]) -> Tally:
    """Read backwards, a group comes before its tests, and can lend them its name."""
    tally = Tally()
    groups: list[tuple[int, str]] = []
    for number in reversed(range(len(points))):
        indent, title, status = points[number]
        title = file[1] if (file := _FILE.match(title)) else title
        while groups and groups[-1][0] >= indent:
            groups.pop()
        name = " > ".join([*(group for _, group in groups[:DEEPEST]), title])
        if number and points[number - 1][0] > indent:
            groups.append((indent, title[:200]))
            if status == "failed" and not _has_failing_test(points, number):
                tally.add_error(name)
        elif status == "failed" and _NOT_A_TEST.match(title):
            tally.add_error(name)
        else:
            tally.tests.append((name, status))
    tally.tests.reverse()
    return tally


def _has_failing_test(points: list[TapPoint], group: int) -> bool:
    for number in reversed(range(group)):
        indent, _, status = points[number]
        if indent <= points[group][0]:
            break
        if status == "failed":
            return True
    return False
