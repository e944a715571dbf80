"""`scope: changes`: the sections of a document that a pull request touched."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from bot.git.files import lines_of, plain
from bot.target.headings import READERS, Heading

# Half-open ranges of lines, counted from zero.
Sections = Sequence[tuple[int, int]]

_PROSE = {*READERS, ".txt", ".text"}
_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@")
# What stands above a heading and belongs to it: a blank line, a rule or a link's anchor.
_LEAD_IN = re.compile(r"|-{3,}|\.\. _.*:|\[[\[#].*\]|\(.*\)=|<a (?:id|name)=[^<]*(?:</a>)?")


def is_prose(path: str) -> bool:
    name = PurePosixPath(path.lower())
    return name.suffix in _PROSE or name.name in ("readme", "changelog")


def outline(path: str, text: str) -> list[Heading]:
    """A document's headings, in order. Source code and plain text have none."""
    read = READERS.get(PurePosixPath(path.lower().removesuffix(".txt")).suffix)
    return list(read(plain(text).replace("\r", " ").split("\n"))) if read else []


def touched_lines(patch: str) -> set[int]:
    """The new file's lines that a unified diff adds. A deletion counts for the line above it."""
    touched: set[int] = set()
    line, deleting = 0, False
    for row in [*_rows(patch), ""]:
        if deleting and not row.startswith(("+", "-")):
            touched.add(max(line - 1, 0))
        deleting = row.startswith("-")
        if hunk := _HUNK.match(row):
            line = int(hunk[1]) - (hunk[2] != "0")
        elif not deleting:
            touched |= {line} if row.startswith("+") else set()
            line += 1
    return touched


def enclosing_sections(path: str, text: str, touched: Iterable[int]) -> Sections:
    """Heading to heading where the text has headings, else paragraph to paragraph."""
    lines = lines_of(plain(text))
    starts = [heading.line - 1 for heading in outline(path, text)] or [
        n for n in range(1, len(lines)) if lines[n].strip() and not lines[n - 1].strip()
    ]
    bounds = sorted({0, *starts, len(lines)})
    changed = {n for n in touched if 0 <= n < len(lines)}
    for start in sorted(changed.intersection(starts)):
        above = start - 1
        while above in changed and _LEAD_IN.fullmatch(lines[above].strip()):
            changed.remove(above)  # it came with the new section, and is no edit of the one before
            above -= 1
    sections: list[tuple[int, int]] = []
    for index in sorted({bisect_right(bounds, n) for n in changed}):
        start = bounds[index - 1]
        if sections and sections[-1][1] == start:
            start = sections.pop()[0]
        sections.append((start, bounds[index]))
    return sections


def open_parts(seed: str, sections: Sections, candidate: str) -> list[str] | None:
    """What stands in `candidate` where the seed had `sections`. None if anything else changed."""
    lines, text = lines_of(plain(seed)), plain(candidate)
    if not sections:
        return [] if text == plain(seed) else None
    edges = [0, *(edge for section in sections for edge in section), len(lines)]
    first, *middle, last = (
        "".join(lines[start:end]) for start, end in zip(edges[::2], edges[1::2], strict=True)
    )
    position, end = len(first), len(text) - len(last)
    if not (text.startswith(first) and text.endswith(last)) or end < position:
        return None
    parts = []
    for (start, stop), frozen in zip(sections, middle, strict=False):
        found = _frozen_at(text, position, end, frozen, after="".join(lines[start:stop]))
        if found < 0:
            return None
        parts.append(text[position:found])
        position = found + len(frozen)
    parts.append(text[position:end])
    # A section that lost its last newline would run into the frozen line after it.
    closed = parts if last else parts[:-1]
    return parts if all(part.endswith("\n") for part in closed if part) else None


def open_ranges(seed: str, sections: Sections, candidate: str) -> list[tuple[int, int]]:
    """Where the seed's `sections` lie in `candidate`. Empty if anything else changed."""
    parts = open_parts(seed, sections, candidate)
    ranges, shift = [], 0
    for (start, end), part in zip(sections, parts or [], strict=False):
        length = len(lines_of(part))
        ranges.append((start + shift, start + shift + length))
        shift += length - (end - start)
    return ranges


def _frozen_at(text: str, start: int, end: int, frozen: str, after: str) -> int:
    """Where `frozen` begins a line, or -1. The open section `after` may hold the same lines."""
    for section in (after, ""):
        if text.startswith(section + frozen, start, end):
            return start + len(section)
    found = text.find(f"\n{frozen}", start, end)
    return found + 1 if found >= 0 else -1


def _rows(patch: str) -> list[str]:
    """A diff's rows. A last line that only gained its line end counts as unchanged."""
    rows: list[str] = []
    lacked_end = None
    for row in patch.split("\n"):
        if row.startswith("\\"):
            lacked_end = rows[-1][1:] if rows and rows[-1].startswith("-") else None
        elif lacked_end is not None and row.removesuffix("\r") == f"+{lacked_end}":
            if rows[-1] == f"-{lacked_end}":
                rows.pop()
            rows.append(f" {lacked_end}")
            lacked_end = None
        else:
            rows.append(row)
    return rows
