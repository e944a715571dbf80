"""What changed in prose, word by word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from bot.git.diff import Gap, gaps, gaps_of_each
from bot.git.files import plain

CONTEXT_WORDS = 10
PIECE_WORDS = 400

_PARAGRAPH_END = re.compile(r"(?<=\n\n)(?!\n)")
_WORD = re.compile(r"(\s*)(\S*[^\s.,;:!?]|\S+)")  # closing punctuation is a word of its own
_STARTS_A_LINE = re.compile(r"[-*+]\s|[#|>]|```|\d+[.)]\s")

Kind = Literal["same", "removed", "added"]


@dataclass(frozen=True)
class Piece:
    kind: Kind
    space: str  # what comes before it: a space, a line break or nothing
    text: str


@dataclass(frozen=True)
class Passage:
    line: int  # in the new text
    pieces: tuple[Piece, ...]


class _Words:
    def __init__(self, text: str, line: int) -> None:
        self.first_line = line
        self.words: list[str] = []
        self.lines: list[int] = []
        self._spaces: list[str] = []
        for found in _WORD.finditer(text.rstrip()):
            space, word = found.groups()
            breaks = space.count("\n")
            line += breaks
            self.words.append(word)
            self.lines.append(line)
            # A line that was merely wrapped flows on, so that it can wrap at the reader's width.
            is_break = breaks > 1 or (breaks and _STARTS_A_LINE.match(text, found.start(2)))
            self._spaces.append("\n" if is_break else " " if space or not found.start() else "")

    def piece(self, kind: Kind, places: range) -> Piece:
        shown = "".join(self._spaces[n] + self.words[n] for n in places[:PIECE_WORDS])
        rest = f" [… {len(places) - PIECE_WORDS:,} more words]" if places[PIECE_WORDS:] else ""
        return Piece(kind, self._spaces[places[0]] if places else "", shown.lstrip() + rest)


def passages(before: str, after: str) -> Iterator[Passage]:
    """Each place where words differ, with a few around it. A change of spacing alone gives none."""
    old, new = (_PARAGRAPH_END.split(plain(text)) for text in (before, after))
    changed: list[tuple[_Words, _Words]] = []
    line, counted_to = 1, 0
    for gap in gaps(old, new):
        line += sum(paragraph.count("\n") for paragraph in new[counted_to : gap.new.start])
        counted_to = gap.new.start
        removed = _Words("".join(old[n] for n in gap.old), line)
        added = _Words("".join(new[n] for n in gap.new), line)
        changed.append((removed, added))
    word_gaps = gaps_of_each([(removed.words, added.words) for removed, added in changed])
    for (removed, added), found in zip(changed, word_gaps, strict=True):
        for group in _groups(_without_scraps(found)):
            first = min(group[0].new.start, len(added.words) - 1)
            line = added.lines[first] if first >= 0 else added.first_line
            yield Passage(line, _pieces(removed, added, group))


def _pieces(old: _Words, new: _Words, found: list[Gap]) -> tuple[Piece, ...]:
    place = max(found[0].new.start - CONTEXT_WORDS, 0)
    pieces = [Piece("same", "", "…" if place else "")]
    for gap in found:
        pieces.append(new.piece("same", range(place, gap.new.start)))
        pieces += [old.piece("removed", gap.old), new.piece("added", gap.new)]
        place = gap.new.stop
    end = min(place + CONTEXT_WORDS, len(new.words))
    pieces.append(new.piece("same", range(place, end)))
    pieces.append(Piece("same", " ", "…" if end < len(new.words) else ""))
    first, *rest = (piece for piece in pieces if piece.text)
    return replace(first, space=""), *rest


def _groups(found: list[Gap]) -> Iterator[list[Gap]]:
    """Changes that are read together. A long row of them is cut, so that its start can be shown."""
    group: list[Gap] = []
    for gap in found:
        if group and (
            gap.new.start - group[-1].new.stop > 2 * CONTEXT_WORDS
            or gap.old.start - group[0].old.start > PIECE_WORDS
        ):
            yield group
            group = []
        group.append(gap)
    if group:
        yield group


def _without_scraps(word_gaps: list[Gap]) -> list[Gap]:
    found: list[Gap] = []
    for gap in word_gaps:
        # A word or two that a rewrite happens to share would break it into scraps.
        while found and gap.new.start - found[-1].new.stop < min(3, gap.size, found[-1].size):
            last = found.pop()
            gap = Gap(range(last.old.start, gap.old.stop), range(last.new.start, gap.new.stop))
        found.append(gap)
    return found
