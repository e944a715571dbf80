"""Sections of Markdown about a run. Text from outside is escaped as it goes in."""

from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

import yaml

from bot.git.files import Files, lines_of
from bot.git.patch import patch
from bot.markup import cell, code, counted, fenced, folded, inline
from bot.report import table
from bot.run.state import Run

_SOURCES = {
    "config": "from the config",
    "comment": "from the command",
    "inferred": "proposed by the model",
}


def document(*sections: str) -> str:
    return "\n\n".join(filter(None, sections))


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def trajectory_table(run: Run, links: Mapping[str, str]) -> str:
    if not run.iterations:
        return ""
    headings = table.headings(run)
    numeric = len(run.options.criteria) + 2
    lines = [list(map(cell, headings)), [":-:"] * numeric + [":--"] * (len(headings) - numeric)]
    for row in table.rows(run):
        bold = "**" if row.is_head else ""
        number = f"[{row.id}]({links[row.id]})" if row.id in links else row.id
        figures = [f"{bold}{number}{bold}", *row.scores, f"{bold}{row.composite}{bold}"]
        lines.append([*figures, *map(cell, row.rest)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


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


def criteria(run: Run) -> str:
    options, source = run.options, run.brief.criteria_from
    if not options.criteria:
        return "**Criteria:** none were given, so the model will propose some."
    lines = (
        f"**{cell(name)}**{' (primary)' if name == options.primary else ''}"
        + (f": {inline(ideal, 300)}" if ideal else "")
        for name, ideal in options.criteria.items()
    )
    config = yaml.safe_dump(
        {"criteria": options.criteria}, allow_unicode=True, sort_keys=False, width=1000
    )
    keep = folded(
        "To keep them, paste this into <code>.github/simmer.yml</code>", fenced(config, "yaml")
    )
    return document(
        f"**Criteria**, {_SOURCES[source]}:", bullets(lines), keep if source == "inferred" else ""
    )


def extent(run: Run) -> str:
    """What is in scope, and what was left out."""
    target = run.brief.target
    scoped = [
        f"{code(path)}, lines " + ", ".join(f"{start + 1}–{end}" for start, end in sections[:20])
        for path, sections in list(target.sections.items())[:20]
    ]
    left = [f"{code(path)}: {inline(why)}" for path, why in list(target.left_out.items())[:40]]
    if (more := len(target.left_out) - len(left)) > 0:
        left.append(f"and {more:,} more")
    scope = f"**Scope:** the changed sections only ({'; '.join(scoped)}). `scope=file` lifts that."
    return document(
        scope if scoped else "",
        folded(f"{counted(len(target.left_out), 'file')} left out", bullets(left)) if left else "",
    )


def evidence(run: Run) -> str:
    judged = run.head.latest
    assert judged is not None
    is_board = len(judged.opinions) > 1
    parts = [
        f"**{cell(name)}: {score}**\n"
        + bullets(
            (f"{cell(o.judge)} ({o.scores[name]}): " if is_board else "")
            + inline(o.evidence.get(name, ""), 400)
            for o in judged.opinions
        )
        for name, score in judged.scores.items()
    ]
    talked = "The judges disagreed and deliberated once." if judged.deliberated else ""
    summary = "The judges' evidence" if is_board else "The judge's evidence"
    return folded(summary, document(*parts, talked))


def threads(run: Run) -> str:
    judged = run.head.latest
    lines = [
        f"[{code(thread.path)}, line {thread.line or '?'}](<{thread.url}>): "
        + ("addressed" if judged and judged.addresses(number) else "not addressed")
        for number, thread in enumerate(run.brief.threads, 1)
    ]
    return document("**Review threads**, as judged:", bullets(lines)) if lines else ""


def difference(before: Files, after: Files, room: int) -> str:
    """The patch, cut at a line if it takes more than `room` characters."""
    lines = lines_of(patch(before, after))
    shown = len(lines)
    while len(block := fenced("".join(lines[:shown]), "diff")) > room and shown:
        shown = min(shown - 1, shown * room // len(block))
    if shown == len(lines):
        return block if lines else ""
    cut = f"The diff is cut here: {counted(len(lines) - shown, 'more line')} did not fit."
    return document(block if shown else "", cut)


def full_text(path: str, text: str) -> str:
    suffix = PurePosixPath(path).suffix[1:].lower()
    # Some languages, such as mermaid and geojson, would be drawn and not shown.
    is_plain = suffix.isalnum() and suffix not in ("mermaid", "geojson", "topojson", "stl", "math")
    return fenced(text, suffix if is_plain else "")
