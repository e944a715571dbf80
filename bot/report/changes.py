"""The difference between two candidates as Markdown, in as much detail as there is room for."""

import html
import re
from collections.abc import Iterator

from bot.git.files import Files, changed_paths, lines_of
from bot.git.patch import patch
from bot.markup import FOLD_CHARACTERS, code, counted, fenced, folded, joined, printable
from bot.report.word_diff import Passage, Piece, passages
from bot.target.sections import is_prose

_OPEN_PATCH_LINES = 80
_OPEN_WORDS_CHARACTERS = 6_000
# Bold as well, since GitHub gives these tags no colour.
_MARKS = {"same": "{}", "removed": "<del>{}</del>", "added": "<ins><b>{}</b></ins>"}
# GitHub finds mentions, references, links and emoji in HTML too. Only code is exempt.
_LIVE = re.compile(r"@\w|#\d|://|www\.|\bGH-\d|:[\w+-]+:", re.IGNORECASE)


def changes(before: Files, after: Files, room: int, is_titled: bool = True) -> str:
    """Prose word by word, and then the patch of every file, which is folded under prose."""
    paths = changed_paths(before, after)
    edited = [path for path in paths if is_prose(path) and path in before and path in after]
    room -= 2 * FOLD_CHARACTERS
    diff = difference(before, after, room)
    if len(diff) > room * 0.9:  # it is cut, or nearly, so the words are worth more
        diff = difference(before, after, room // 2) if edited else diff
    words = _word_by_word(before, after, edited, room - len(diff))
    lines = diff.count("\n")
    if len(words) > _OPEN_WORDS_CHARACTERS:
        words = folded("The change, word by word", words)
    elif words and is_titled:
        words = joined("**The change, word by word**", words)
    if words and edited == paths:
        diff = folded("The patch", diff)
    elif lines > _OPEN_PATCH_LINES:
        diff = folded(f"The diff, {counted(lines, 'line')}", diff)
    return joined(words, diff)


def difference(before: Files, after: Files, room: int) -> str:
    """The patch, cut at a line if it takes more than `room` characters."""
    lines, room = lines_of(patch(before, after)), max(room, 0)
    shown = len(lines)
    while len(block := fenced("".join(lines[:shown]), "diff")) > room and shown:
        shown = min(shown - 1, shown * room // len(block))
    if shown == len(lines):
        return block if lines else ""
    cut = f"The diff is cut here: {counted(len(lines) - shown, 'more line')} did not fit."
    return joined(block if shown else "", cut)


def _word_by_word(before: Files, after: Files, paths: list[str], room: int) -> str:
    blocks: list[str] = []
    for block in _blocks(before, after, paths):
        room -= len(block) + 2
        if room < 0:
            return joined(*blocks, "The other changes did not fit here.") if blocks else ""
        blocks.append(block)
    return joined(*blocks)


def _blocks(before: Files, after: Files, paths: list[str]) -> Iterator[str]:
    for path in paths:
        title = code(path) if len(after) > 1 else ""
        for passage in passages(before[path], after[path]):
            yield joined(title, _quotation(passage))
            title = ""


def _quotation(passage: Passage) -> str:
    """One line of HTML. Markdown is not read inside it, so the text keeps its own marks."""
    body = "".join(map(_marked, passage.pieces))
    return f"<blockquote><sub>Line {passage.line:,}</sub><br>{body}</blockquote>"


def _marked(piece: Piece) -> str:
    lines = (" ".join(map(_inert, line.split())) for line in printable(piece.text).split("\n"))
    return piece.space.replace("\n", "<br>") + _MARKS[piece.kind].format("<br>".join(lines))


def _inert(word: str) -> str:
    escaped = html.escape(word, quote=False)
    return (
        f"<code>{escaped}</code>" if _LIVE.search(word) else escaped.replace("$", "<span>$</span>")
    )
