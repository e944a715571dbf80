"""The difference between two candidates, in the form that `git apply` takes."""

from collections.abc import Iterator

from bot.alignment import Gap, gaps
from bot.git.files import Files, changed_paths, lines_of
from bot.git.process import quote_path

_CONTEXT_LINES = 3


def patch(before: Files, after: Files) -> str:
    return "".join(
        _file_patch(path, before.get(path), after.get(path))
        for path in changed_paths(before, after)
    )


def _file_patch(path: str, before: str | None, after: str | None) -> str:
    old, new = quote_path(f"a/{path}"), quote_path(f"b/{path}")
    rows = [f"diff --git {old} {new}\n"]
    if before is None or after is None:
        rows.append(f"{'new' if before is None else 'deleted'} file mode 100644\n")
    ending = "\t" if " " in path else ""
    hunks = list(_hunks(lines_of(before or ""), lines_of(after or "")))
    if hunks:
        rows.append(f"--- {'/dev/null' if before is None else old + ending}\n")
        rows.append(f"+++ {'/dev/null' if after is None else new + ending}\n")
    rows += (
        row if row.endswith("\n") else f"{row}\n\\ No newline at end of file\n" for row in hunks
    )
    return "".join(rows)


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    groups: list[list[Gap]] = []
    for gap in gaps(old, new):
        if not groups or gap.old.start - groups[-1][-1].old.stop > 2 * _CONTEXT_LINES:
            groups.append([])
        groups[-1].append(gap)
    for group in groups:
        first, last = group[0], group[-1]
        lead, trail = (
            min(first.old.start, _CONTEXT_LINES),
            min(len(old) - last.old.stop, _CONTEXT_LINES),
        )
        old_span = _span(first.old.start - lead, last.old.stop + trail)
        yield f"@@ -{old_span} +{_span(first.new.start - lead, last.new.stop + trail)} @@\n"
        place = first.old.start - lead
        for gap in group:
            yield from (f" {line}" for line in old[place : gap.old.start])
            yield from (f"-{old[n]}" for n in gap.old)
            yield from (f"+{new[n]}" for n in gap.new)
            place = gap.old.stop
        yield from (f" {line}" for line in old[place : place + trail])


def _span(start: int, stop: int) -> str:
    count = stop - start
    return str(stop) if count == 1 else f"{start + bool(count)},{count}"
