"""Sections of Markdown about a run. Text from outside is escaped as it goes in."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

import yaml

from bot.git.files import Files, lines_of
from bot.git.patch import patch
from bot.markup import cell, code, counted, fenced, folded, inline
from bot.report import table
from bot.run.state import Run

_LISTED_PATHS = 10
CRITERIA_SOURCES = {
    "config": "from the config",
    "comment": "from the command",
    "inferred": "proposed by the model",
}


def document(*sections: str) -> str:
    return "\n\n".join(filter(None, sections))


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def fitting(room: int, *sections: str) -> str:
    """Those that fit in `room` characters, the earlier ones first."""
    kept = []
    for section in sections:
        if len(section) <= room:
            kept.append(section)
            room -= len(section)
    return document(*kept)


def trajectory_table(run: Run, links: Mapping[str, str]) -> str:
    if not run.iterations:
        return ""
    headings = table.headings(run)
    numeric = len(headings) - 1
    lines = [list(map(cell, headings)), [":-:"] * numeric + [":--"]]
    for row in table.rows(run):
        bold = "**" if row.is_head else ""
        number = f"[{row.id}]({links[row.id]})" if row.id in links else row.id
        figures = [f"{bold}{number}{bold}", *map(_unbroken, row.measured), *row.scores]
        figures += [f"{bold}{row.composite}{bold}"] if row.composite else []
        lines.append([*figures, cell(row.key_change)])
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


def criteria(run: Run) -> str:
    options, source = run.options, run.brief.criteria_from
    if not options.criteria and options.cases:
        return ""
    if not options.criteria:
        return "**Criteria:** none were given, so the model will propose some."
    lines = (
        f"**{cell(name)}**{' (primary)' if name == options.primary else ''}"
        + (f": {inline(ideal, 300)}" if ideal else "")
        for name, ideal in options.criteria.items()
    )
    return document(f"**Criteria**, {CRITERIA_SOURCES[source]}:", bullets(lines))


def how_to_keep_criteria(run: Run, profile: str | None) -> str:
    brief = run.brief
    if (
        brief.criteria_from != "inferred"
        or brief.target.kind == "pasted"
        or not run.options.criteria
    ):
        return ""
    keep = "To keep them for these files, add this to <code>.github/simmer.yml</code>"
    return folded(keep, fenced(criteria_as_config(run, profile), "yaml"))


def criteria_as_config(run: Run, profile: str | None = None) -> str:
    """A profile, so that criteria which were written for some files judge no others."""
    target = run.brief.target
    keys: dict[str, object] = {"criteria": run.options.criteria}
    if profile is None:  # one that the config has already knows its files
        paths: Sequence[str] = target.named or target.paths
        if len(paths) > _LISTED_PATHS:
            patterns = sorted({_like(PurePosixPath(path)) for path in paths})
        else:
            patterns = [_pattern(path) for path in paths]
        keys = {"paths": patterns} | keys
        profile = re.sub(r"\W+", "-", PurePosixPath(paths[0]).stem.lower()).strip("-") or "files"
    config = {"profiles": {profile: keys}}
    return yaml.safe_dump(config, allow_unicode=True, sort_keys=False, width=1000)


def _pattern(path: str) -> str:
    """The pattern that matches this path alone."""
    return "*" if path == "." else "/" + re.sub(r"[][*?\\]", r"\\\g<0>", path)


def _like(path: PurePosixPath) -> str:
    directory = "" if path.parent.name == "" else _pattern(str(path.parent))
    return f"{directory}/*{path.suffix}"


def instructions(run: Run) -> str:
    lines = [inline(instruction.text, 300) for instruction in run.brief.instructions]
    title = "**Instructions**, which last for this pull request (`fresh=true` forgets them):"
    return document(title, bullets(lines)) if lines else ""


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
    if not (judged and judged.scores):
        return ""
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
    if any(map(run.brief.cannot_meet, run.brief.instructions)):
        lines += [
            f"[{code(thread.path)}, line {thread.line or '?'}](<{thread.url}>): not addressed, as "
            "it is beyond what this run may change"
            for thread in run.brief.threads_out_of_reach
        ]
    return document("**Review threads**, as judged:", bullets(lines)) if lines else ""


def difference(before: Files, after: Files, room: int) -> str:
    """The patch, cut at a line if it takes more than `room` characters."""
    lines, room = lines_of(patch(before, after)), max(room, 0)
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
