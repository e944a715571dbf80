"""A run in the terminal. Everything is passed to rich as Text, so that none of it is markup."""

from rich import box
from rich.console import Group, RenderableType
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from bot.markup import printable
from bot.report import table, wording
from bot.run.state import Run

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def text(content: str, style: str = "") -> Text:
    return Text(printable(content), style)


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
        cells = (row.id, *row.scores, row.composite, *row.rest)
        grid.add_row(*map(text, cells), style="bold" if row.is_head else "")
    return grid


def result(run: Run, patch: str, fate: str) -> RenderableType:
    """`fate` says what became of the files."""
    advice = run.head.latest.asi if run.iterations and run.head.latest else None
    paragraphs = [
        text(wording.headline(run), "bold"),
        text(wording.explanation(run)),
        text(wording.last_failure(run)),
        Text("\n").join(text(row, _DIFF_STYLES.get(row[:1], "")) for row in patch.splitlines()),
        text(f"To try next: {advice}" if advice else ""),
        text("\n".join(wording.caveats(run)), "yellow"),
        text(fate),
        text(wording.spend(run), "dim"),
    ]
    return Group(trajectory(run), Text("\n\n").join(filter(None, paragraphs)))
