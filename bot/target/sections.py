"""`scope: changes`: the sections of a document that a pull request touched."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from markdown_it import MarkdownIt

from bot.git.files import lines_of, plain

# Half-open ranges of lines, counted from zero.
Sections = Sequence[tuple[int, int]]

_MARKDOWN = {".md", ".markdown", ".mdx"}
_PROSE = {*_MARKDOWN, ".txt", ".rst", ".adoc", ".asciidoc", ".org", ".tex", ".text"}
_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@")


def is_prose(path: str) -> bool:
    name = PurePosixPath(path.lower())
    return name.suffix in _PROSE or name.name in ("readme", "changelog")


def touched_lines(patch: str) -> set[int]:
    """The new file's lines that a unified diff adds. A deletion counts for the line above it."""
    touched: set[int] = set()
    line, deleting = 0, False
    for row in [*patch.split("\n"), ""]:
        if row.startswith("\\"):
            continue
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
    starts = _headings(path, lines) or [
        n for n in range(1, len(lines)) if lines[n].strip() and not lines[n - 1].strip()
    ]
    bounds = sorted({0, *starts, len(lines)})
    sections: list[tuple[int, int]] = []
    for index in sorted({bisect_right(bounds, n) for n in touched if 0 <= n < len(lines)}):
        start = bounds[index - 1]
        if sections and sections[-1][1] == start:
            start = sections.pop()[0]
        sections.append((start, bounds[index]))
    return sections


def open_parts(seed: str, sections: Sections, candidate: str) -> list[str] | None:
    """What stands in `candidate` where the seed had `sections`. None if anything else changed."""
    lines, text = lines_of(plain(seed)), plain(candidate)
    edges = [0, *(edge for section in sections for edge in section), len(lines)]
    first, *middle, last = (
        "".join(lines[start:end]) for start, end in zip(edges[::2], edges[1::2], strict=True)
    )
    position, end = len(first), len(text) - len(last)
    if not (text.startswith(first) and text.endswith(last)) or end < position:
        return None
    parts = []
    for frozen in middle:
        found = text.find(frozen, position, end)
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
    ranges, shift = [], 0
    for (start, end), part in zip(sections, open_parts(seed, sections, candidate) or []):  # noqa: B905
        length = len(lines_of(part))
        ranges.append((start + shift, start + shift + length))
        shift += length - (end - start)
    return ranges


def _headings(path: str, lines: list[str]) -> list[int]:
    suffix = PurePosixPath(path.lower()).suffix
    if suffix in (".adoc", ".asciidoc"):
        return [n for n, line in enumerate(lines) if re.match(r"=+ \S", line)]
    if suffix not in (*_MARKDOWN, ".rst"):
        return []
    tokens = MarkdownIt().disable("inline").parse("".join(lines).replace("\r", " "))
    return [t.map[0] for t in tokens if t.type == "heading_open" and t.level == 0 and t.map]
