"""The comment that ends a run."""

from bot import limits
from bot.loop.stop_rules import on_plateau
from bot.markup import fenced, folded, head_and_tail, inline
from bot.pulls.render import alternatives, cases
from bot.pulls.render.trajectory import icon
from bot.report import markdown, summary, wording
from bot.report.changes import changes, changes_and_text
from bot.report.markdown import bullets, document, fitting
from bot.run.state import Run

_HEADROOM = 1_000
_SHOWN_CHANGES = 30
_OUTPUT_CHARACTERS = 4_000


def result_comment(run: Run, landing: str, offers: list[str]) -> str:
    """`landing` is Markdown that says what happened to the pull request's branch."""
    top = document(
        f"### {icon(run)} {inline(wording.headline(run))}",
        inline(wording.explanation(run)),
        inline(summary.hold(run), 1000),
        _what_changed(run),
        _checked(run),
        _obstacles(run),
        landing,
    )
    caveats = filter(None, (*wording.caveats(run), summary.only_read(run, "`cases=draft`")))
    bottom = document(
        bullets(inline(note, 500) for note in caveats),
        " · ".join(offers),
        f"<sub>{inline(wording.spend(run))}</sub>",
    )
    if not run.iterations:
        return document(top, bottom)
    room = limits.COMMENT_CHARACTERS - _HEADROOM - len(top) - len(bottom)
    if run.offers_variants:
        asked = _questions(run)
        return document(top, alternatives.variants(run, room - len(asked)), asked, bottom)
    news = document(
        cases.examples(run, room // 2), fitting(room // 6, _instructions(run), _questions(run))
    )
    room -= len(news)
    advice = summary.next_move(run)
    notes = fitting(
        room // 2,
        cases.drafted(run, room // 3),
        alternatives.rivals(run, room // 5),
        markdown.threads(run),
        advice and f"**To try next:** {inline(advice, 1200)}",
        markdown.evidence(run),
    )
    return document(top, news, _head(run, room - len(notes)), notes, bottom)


def _what_changed(run: Run) -> str:
    kept = summary.kept_changes(run)
    lines = [
        f"**{one.id}:** {inline(summary.change_and_reason(one))}" for one in kept[-_SHOWN_CHANGES:]
    ]
    title = "**What changed, by iteration**" + (" (the latest)" if kept[_SHOWN_CHANGES:] else "")
    return document(title, bullets(lines)) if lines else ""


def _checked(run: Run) -> str:
    lines = [inline(line, 600) for line in summary.checked(run)]
    return document("**What was checked**", bullets(lines)) if lines else ""


def _obstacles(run: Run) -> str:
    failure, output = wording.last_failure(run), run.ending_output
    printed = fenced(head_and_tail(output, _OUTPUT_CHARACTERS), "text")
    return document(
        failure
        and document(
            "What still stands in the way:", fenced(head_and_tail(failure, 2_500), "text")
        ),
        output.strip() and folded("What the script printed", printed),
    )


def _instructions(run: Run) -> str:
    standings = summary.instructions(run, run.head)
    lines = [f"**{standing}:** {inline(text, 200)}" for standing, text in standings]
    return document("**Instructions**, as judged:", bullets(lines)) if lines else ""


def _questions(run: Run) -> str:
    lines = [inline(question, 300) for question in summary.questions(run)]
    title = "**Questions for you.** Answer with `/simmer more, …`"
    return document(title, bullets(lines)) if lines else ""


def _head(run: Run, room: int) -> str:
    kind, after = run.brief.target.kind, run.head.files
    before = run.baseline.files if run.baseline.n else run.original
    if after == before:
        return ""
    if kind == "workspace":
        return changes(before, after, room)
    text = markdown.full_text(*next(iter(after.items())))
    if kind == "pasted" and len(text) < room:  # the text is the whole result
        difference = changes(before, after, room - len(text), is_titled=False)
        return document(text, folded("The change", difference))
    return changes_and_text(before, after, room)


def offers(run: Run, *, can_apply: bool, can_undo: bool) -> list[str]:
    if not run.iterations:
        return ["`/simmer` tries again"]
    if run.offers_variants:
        return alternatives.variant_offers(run)
    if run.options.iterations == 0:
        return ["`/simmer more 3` tries to improve it"]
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
