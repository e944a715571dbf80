"""The candidates that a person can take in place of the head: variants and rivals."""

from bot.markup import cell, folded, inline
from bot.report import markdown, summary, table
from bot.report.changes import changes
from bot.report.markdown import bullets, document, fitting
from bot.run.candidate import Candidate
from bot.run.state import Run

_SHOWN_RIVALS = 14


def variants(run: Run, room: int) -> str:
    """Three columns, since a phone has no room for one for each criterion."""
    rows = ["| | Direction and trade-off | Judged |", "|:-:|:--|:--|"]
    rows += [_variant_row(run, one) for one in run.variants]
    offered = summary.alternatives(run)
    room -= sum(map(len, rows))
    drafts = (
        folded(f"Variant {summary.variant_letter(one)}", _draft(run, one, room // len(offered)))
        for one in offered
    )
    return document("\n".join(rows), *drafts)


def variant_offers(run: Run) -> list[str]:
    letters = [summary.variant_letter(one) for one in summary.alternatives(run)]
    if not letters:
        return ["`/simmer` tries again"]
    first, last = letters[0], letters[-1]
    words = f"with {first}'s opening" if first != last else "shorter"
    refine = f"`/simmer more {last}, {words}` refines one"
    is_pasted = run.brief.target.kind == "pasted"
    return [refine] if is_pasted else [f"`/simmer apply {last}` takes one", refine]


def rivals(run: Run, room: int) -> str:
    shown = summary.alternatives(run)[-_SHOWN_RIVALS:]
    if not shown:
        return ""
    can_apply = run.brief.target.kind != "pasted"
    lines = [
        f"**{one.id}:** {inline(table.key_change(one), 200)}."
        + (f" {inline(one.why, 200)}" if one.why else "")
        + (f" `/simmer apply {one.id}` takes it." if can_apply else "")
        for one in shown
    ]
    share = (room - sum(map(len, lines))) // len(shown)
    drafts = (fitting(share, folded(f"Rival {one.id}", _draft(run, one, share))) for one in shown)
    return document("**Rivals**", bullets(lines), *drafts)


def _variant_row(run: Run, variant: Candidate) -> str:
    about = [f"**{cell(variant.key_change, 120) or 'Unnamed'}**", cell(variant.why, 400)]
    if variant.reason:
        about.append(cell(f"Note: {variant.reason}.", 300))
    facts = [f"{cell(name, 60)}&nbsp;{score}" for name, score in variant.scores.items()]
    facts += [
        cell(f"{name.lower()}: {value}") for name, value in table.measured(run, variant).items()
    ]
    if standings := [standing for standing, _ in summary.instructions(run, variant)]:
        facts.append(f"instructions met: {standings.count('Met')} of {len(standings)}")
    cells = ("<br>".join(filter(None, lines)) or "–" for lines in (about, facts))
    return f"| **{summary.variant_letter(variant)}** | {' | '.join(cells)} |"


def _draft(run: Run, candidate: Candidate, room: int) -> str:
    room -= 100  # for the fold around it
    if run.brief.target.kind in ("pasted", "seedless"):
        text = markdown.full_text(*next(iter(candidate.files.items())))
        if len(text) <= room:
            return text
    before = run.candidate(candidate.parent).files if candidate.parent else run.original
    return changes(before, candidate.files, room, is_titled=False) or "It changes nothing."
