"""Writes a report as Markdown. Text from outside is escaped as it goes in."""

import html
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from bot import limits
from bot.markup import FOLD_CHARACTERS, cell, fenced, folded, inline, joined
from bot.report import table
from bot.report.blocks import Block, Difference, Fold, Item, Listed, Markdown, Paragraph, Verbatim
from bot.report.changes import changes
from bot.run.state import Run

_ROOM = limits.COMMENT_CHARACTERS - 1_000
_SHORT = 6_000  # characters
_ITEM_LIMITS = (600, 300, 150, 80, 40)
_TONES = {"heading": "### {}", "footer": "<sub>{}</sub>"}
_DRAWN = ("mermaid", "geojson", "topojson", "stl", "math")  # and not shown as they are
_DID_NOT_FIT = "What did not fit here is in the run's records."


def as_markdown(*blocks: Block, room: int = _ROOM) -> str:
    """If `room` is short, small blocks get theirs first, then lists, and extras last."""
    texts = [_written(block, room) for block in blocks]

    def turn(n: int) -> int:
        block = blocks[n]
        if len(texts[n]) <= _SHORT or isinstance(block, Paragraph | Markdown):
            return 0
        if isinstance(block, Listed):
            return 1
        return 3 if isinstance(block, Fold) and block.is_extra else 2

    if sum(map(len, texts)) > room:
        waiting = sorted((turn(n), len(text), n) for n, text in enumerate(texts))
        for done, (own_turn, size, n) in enumerate(waiting):
            equals = sum(other[0] == own_turn for other in waiting[done:])
            share = room // (2 if own_turn < 2 else equals)
            texts[n] = texts[n] if size <= share else _written(blocks[n], share)
            room -= len(texts[n])
    return joined(*texts)


def _written(block: Block, room: int) -> str:
    match block:
        case Markdown(source):
            return source
        case Paragraph(text, tone, label):
            return text and _TONES.get(tone, "{}").format(_item(Item(text, label), 2_000))
        case Listed():
            return _listed(block, room)
        case Verbatim(text, path):
            suffix = PurePosixPath(path).name.partition(".")[2].rpartition(".")[2].lower()
            shown = fenced(text, suffix if suffix.isalnum() and suffix not in _DRAWN else "")
            return shown if len(shown) <= room else _DID_NOT_FIT
        case Difference(before, after, is_titled):
            return changes(before, after, room, is_titled)
        case Fold(title, blocks):
            body = as_markdown(*blocks, room=room - FOLD_CHARACTERS)
            return folded(html.escape(title, False), body) if 0 < len(body) < room else ""


def _listed(block: Listed, room: int) -> str:
    """Texts are shortened before any item is left out."""
    if not block.items:
        return ""
    for limit in _ITEM_LIMITS:
        body = "\n".join(f"- {_item(item, limit)}" for item in block.items)
        if len(body) <= room:
            break
    else:
        body = joined(body[: max(room, 0)].rpartition("\n")[0], _DID_NOT_FIT)
    if block.is_folded:
        return folded(html.escape(block.title, False), body)
    return joined(block.title and f"**{inline(block.title)}**{block.note}", body)


def _item(item: Item, limit: int) -> str:
    name = inline(item.label, 300)
    label = f"[{name}](<{item.url}>): " if item.url else name and f"**{name}:** "
    facts = (f"<br>_{inline(key)}:_ {inline(it, limit)}" for key, it in item.facts.items() if it)
    return label + inline(item.text, limit) + "".join(facts)


def trajectory_table(run: Run, links: Mapping[str, str]) -> str:
    if not run.iterations:
        return ""
    headings = table.headings(run)
    numeric = len(headings) - 1
    lines = [list(map(cell, headings)), [":-:"] * numeric + [":--"]]
    for name, *figures, key_change in table.rows(run):
        number = f"[{name}]({links[name]})" if name in links else name
        row = [number, *map(_unbroken, figures), cell(key_change)]
        if name == run.head_id:  # its number, and its composite if it has one
            for place in (0, -2) if run.options.criteria else (0,):
                row[place] = f"**{row[place]}**"
        lines.append(row)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _unbroken(text: str) -> str:
    """A count stays on the line of what it counts."""
    return re.sub(
        r"(?<=\d) (?=passed|failed|skipped|fixed|broken)", "\N{NO-BREAK SPACE}", cell(text)
    )


def chart(run: Run) -> str:
    """Numbers only, so that no text from outside reaches Mermaid."""
    leaders = (iteration.leader for iteration in run.iterations)
    scored = [it for it in leaders if it.composite is not None][-table.SHOWN_ITERATIONS :]
    if len(scored) < 2:
        return ""
    source = (
        "xychart-beta\n"
        f'  x-axis "Iteration" [{", ".join(str(it.n) for it in scored)}]\n'
        '  y-axis "Composite" 0 --> 10\n'
        f"  line [{', '.join(f'{it.composite:.1f}' for it in scored)}]"
    )
    return folded("Chart", fenced(source, "mermaid"))
