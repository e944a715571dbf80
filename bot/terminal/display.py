"""A run in the terminal. Everything is passed to rich as Text, so that none of it is markup."""

from collections.abc import Iterator

from rich import box
from rich.console import Console, Group, RenderableType
from rich.spinner import Spinner
from rich.syntax import Syntax
from rich.table import Column, Table
from rich.text import Text

from bot.errors import SimmerError
from bot.git.files import Files, changed_paths
from bot.git.patch import patch
from bot.markup import head_and_tail, one_line, printable
from bot.report import table
from bot.report.blocks import Block, Difference, Fold, Listed, Paragraph, Verbatim
from bot.report.word_diff import passages
from bot.run.state import Run
from bot.sandbox.runner import SetupFailure
from bot.target.sections import is_prose

WORD_STYLES = {"same": "", "removed": "red strike", "added": "green underline"}

_OUTPUT_CHARACTERS = 4_000
_TONES = {"plain": "", "heading": "bold", "warning": "yellow", "footer": "dim"}


def text(content: str, style: str = "") -> Text:
    return Text(printable(content), style)


def shortened(output: str) -> str:
    return head_and_tail(output.strip(), _OUTPUT_CHARACTERS)


def explained(error: SimmerError) -> str:
    output = error.output if isinstance(error, SetupFailure) else ""
    return f"{error}\n{shortened(output)}".rstrip()


def progress(run: Run, activity: str) -> RenderableType:
    return Group(trajectory(run), Spinner("dots", text(f"{activity}. Ctrl-C keeps the best.")))


def trajectory(run: Run) -> RenderableType:
    if not run.iterations:
        return Group()
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=0)
    *figures, words = map(text, table.headings(run))
    for heading in figures:
        grid.add_column(heading, overflow="fold")
    grid.add_column(words, min_width=20)
    for row in table.rows(run):
        grid.add_row(*map(text, row), style="bold" if row[0] == run.head_id else "")
    return grid


def report(console: Console, *blocks: Block) -> None:
    has_colour = console.color_system is not None
    for part in (part for block in blocks for part in _shown(block, has_colour)):
        console.print(Group("", part), crop=False)


def _shown(block: Block, has_colour: bool) -> Iterator[RenderableType]:
    match block:
        case Paragraph(said, tone, label) if said:
            yield text(f"{label}: {said}" if label else said, _TONES[tone])
        case Listed(title, items, note) if items:
            grid = Table.grid(Column(), Column(overflow="fold"), padding=(0, 1))
            for item in items:
                facts = (f"{key}: {one_line(it, 300)}" for key, it in item.facts.items() if it)
                first = ": ".join(filter(None, (item.label, head_and_tail(item.text, 1_000))))
                grid.add_row("-", text("\n".join([first, *facts])))
            yield Group(text(title + note, "bold"), grid) if title else grid
        case Verbatim(said):
            yield text(said.strip())
        case Difference(before, after):
            yield from _difference(before, after, has_colour)
        case Fold(title, blocks, is_extra=False):
            yield text(title, "bold")
            yield from (part for inner in blocks for part in _shown(inner, has_colour))


def _difference(before: Files, after: Files, has_colour: bool) -> Iterator[RenderableType]:
    """Prose word by word, where there is colour to mark the words with."""
    for path in changed_paths(before, after):
        old, new = ({path: files[path]} if path in files else {} for files in (before, after))
        is_by_word = has_colour and is_prose(path) and old and new
        found = list(passages(before[path], after[path])) if is_by_word else []
        for passage in found:
            shown = text(f"{path}:{passage.line}\n", "cyan")
            words = Text()
            for piece in passage.pieces:
                words.append(piece.space).append(printable(piece.text), WORD_STYLES[piece.kind])
            yield Text.assemble(shown, words)
        if not found:
            lines = printable(patch(old, new)).removesuffix("\n")
            coloured = Syntax(lines, "diff", theme="ansi_dark", word_wrap=True)
            yield coloured if has_colour else Text(lines, overflow="ignore", no_wrap=True)
