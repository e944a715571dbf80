"""A run in the terminal. Everything is passed to rich as Text, so that none of it is markup."""

from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Group, RenderableType
from rich.spinner import Spinner
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from bot.errors import SimmerError
from bot.git.files import Files, changed_paths
from bot.git.patch import patch
from bot.markup import head_and_tail, one_line, printable
from bot.measures.forecast import Estimate
from bot.report import markdown, summary, table, wording
from bot.report.plan import facts
from bot.report.word_diff import passages
from bot.run.state import Run
from bot.sandbox.runner import SetupFailure
from bot.target.sections import is_prose

WORD_STYLES = {"same": "", "removed": "red strike", "added": "green underline"}

_OUTPUT_CHARACTERS = 4_000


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
        cells = (row.id, *row.measured, *row.scores, *filter(None, [row.composite]), row.key_change)
        grid.add_row(*map(text, cells), style="bold" if row.is_head else "")
    return grid


def criteria(run: Run) -> RenderableType:
    ideals = run.options.criteria.items()
    lines = (f"{name}: {ideal}" if ideal else name for name, ideal in ideals)
    source = markdown.CRITERIA_SOURCES[run.brief.criteria_from]
    return _listed(f"Criteria, {source}", lines) or Group()


def plan(run: Run, estimate: Estimate) -> RenderableType:
    listed = _listed(f"Plan for {wording.subject(run)}", facts(run, estimate))
    spent = f"So far: {wording.spend(run)}" if run.usage.requests else ""
    return Group("", _paragraphs(listed, text(spent, "dim")))


def result(run: Run, has_colour: bool) -> RenderableType:
    changed = (f"{one.id}: {summary.change_and_reason(one)}" for one in summary.kept_changes(run))
    advice = summary.next_move(run)
    only_read = [summary.only_read(run, "`--cases draft`")]
    return Group(
        trajectory(run),
        _paragraphs(
            text(wording.headline(run), "bold"),
            text(wording.explanation(run)),
            text(summary.hold(run), "yellow"),
            _listed("What changed, by iteration", changed),
            _listed("What was checked", summary.checked(run)),
            text(shortened(wording.last_failure(run))),
            text(shortened(run.ending_output), "dim"),
            *(_listed(it.title, map(_case, it.entries)) for it in run.listings),
            *(_drafts(run, has_colour) if run.iterations else ()),
            _listed("Questions for you", summary.questions(run)),
            text(advice and f"To try next: {advice}"),
            text("\n".join(filter(None, [*wording.caveats(run), *only_read])), "yellow"),
            text(wording.spend(run), "dim"),
        ),
    )


def _case(facts: dict[str, str]) -> str:
    return "\n".join(f"{label}: {one_line(said, 300)}" for label, said in facts.items())


def _drafts(run: Run, has_colour: bool) -> Iterator[RenderableType | None]:
    if not run.offers_variants:
        yield from _difference(run.baseline.files, run.head.files, has_colour)
        standings = summary.instructions(run, run.head)
        yield _listed("Instructions, as judged", (": ".join(pair) for pair in standings))
        return
    for one in summary.alternatives(run):
        title = text(f"Variant {summary.variant_letter(one)}: {one.key_change}", "bold")
        yield Text("\n").join(filter(None, (title, text(one.why), text(one.reason, "yellow"))))
        yield from _difference(run.baseline.files, one.files, has_colour)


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
            yield Syntax(lines, "diff", theme="ansi_dark", word_wrap=True)


def _listed(title: str, lines: Iterable[str]) -> RenderableType | None:
    grid = Table.grid(padding=(0, 1))
    grid.add_column()
    grid.add_column(overflow="fold")
    for line in lines:
        grid.add_row("-", text(line))
    return Group(text(title, "bold"), grid) if grid.rows else None


def _paragraphs(*parts: RenderableType | None) -> RenderableType:
    return Group(*[spaced for part in parts if part for spaced in ("", part)][1:])
