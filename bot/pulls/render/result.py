"""The comment that ends a run."""

from bot import limits
from bot.loop.stop_rules import on_plateau
from bot.markup import counted, fenced, folded, inline
from bot.pulls.render.trajectory import icon
from bot.report import markdown, wording
from bot.report.markdown import bullets, document
from bot.run.state import Run

_HEADROOM = 1_000
_OPEN_DIFF_LINES = 80


def result_comment(run: Run, landing: str, offers: list[str]) -> str:
    """`landing` is Markdown that says what happened to the pull request's branch."""
    failure = wording.last_failure(run)
    top = document(
        f"### {icon(run)} {inline(wording.headline(run))}",
        inline(wording.explanation(run)),
        failure and document("What still stands in the way:", fenced(failure[-2500:], "text")),
        landing,
    )
    bottom = document(
        bullets(inline(note, 500) for note in wording.caveats(run)),
        " · ".join(offers),
        f"<sub>{inline(wording.spend(run))}</sub>",
    )
    if not run.iterations:
        return document(top, bottom)
    judged = run.head.latest
    advice = f"**To try next:** {inline(judged.asi, 1200)}" if judged and judged.asi else ""
    room = limits.COMMENT_CHARACTERS - _HEADROOM - len(top) - len(bottom)
    notes = _fitting(room // 3, markdown.evidence(run), markdown.threads(run), advice)
    return document(top, _best_candidate(run, room - len(notes)), notes, bottom)


def _best_candidate(run: Run, room: int) -> str:
    target, best = run.brief.target, run.head.files
    before = run.baseline.files if run.baseline.n else run.original
    if best == before:
        return ""
    text = "" if target.kind == "workspace" else markdown.full_text(*next(iter(best.items())))
    if target.kind == "pasted" and len(text) < room:  # the text is the whole result
        difference = markdown.difference(before, best, room - len(text))
        return document(text, folded("What changed", difference))
    difference = markdown.difference(before, best, room)
    if difference.count("\n") > _OPEN_DIFF_LINES:
        difference = folded(f"The diff, {counted(difference.count(chr(10)), 'line')}", difference)
    return document(
        difference, _fitting(room - len(difference), text and folded("Full text", text))
    )


def _fitting(room: int, *sections: str) -> str:
    kept = []
    for section in sections:
        if len(section) <= room:
            kept.append(section)
            room -= len(section)
    return document(*kept)


def offers(run: Run, *, can_apply: bool, can_undo: bool) -> list[str]:
    if not run.iterations:
        return ["`/simmer` tries again"]
    is_stuck = on_plateau(run) and run.judging == "single"
    offered = {
        "`/simmer apply` lands it": can_apply and run.has_gain,
        "`/simmer more` goes on from the best": True,
        "`/simmer more judge=board` asks three judges, as one finds no more gains": is_stuck,
        "`/simmer apply N` picks another iteration": (can_apply or can_undo)
        and len(run.iterations) > 2,
        "`/simmer undo` reverts the landing": can_undo,
    }
    return [text for text, is_offered in offered.items() if is_offered]
