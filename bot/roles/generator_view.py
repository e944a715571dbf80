"""What the generator is shown. No score is in it."""

from collections.abc import Sequence

from bot.evaluate.cases.runner import CaseRunner
from bot.git.patch import patch
from bot.markup import head_and_tail
from bot.roles.case_views import how_it_is_run, show_changes, show_failures
from bot.roles.file_views import show_files
from bot.roles.prompt_parts import paragraphs, prompt, provenance, scripts, section, task
from bot.roles.score_removal import scrub
from bot.run.candidate import Candidate, Iteration
from bot.run.ranking import size_limit
from bot.run.state import Run
from bot.target.boundary import Boundary

REMEMBERED_ITERATIONS = 12
_DIFF_CHARACTERS = 4_000
_OWN_MOVE = (
    "The judge's advice on this version was tried and gained nothing. Choose the next move "
    "yourself, from the failures, and make it differ in kind from those that were dropped."
)


def assignment(run: Run, boundary: Boundary, cases: CaseRunner | None, room: int) -> str:
    craft = section(
        "Craft advice. Where it conflicts with anything else, ignore it:", "advice", run.craft
    )
    opening = paragraphs(task(run.brief), provenance(run), scripts(run.options), craft)
    if not run.iterations:
        ask = (
            "Nothing exists yet. Write a complete first draft of what the guidance describes, "
            "as one edit with an empty `old`, at this path:"
        )
        return paragraphs(opening, section(ask, "new-path", run.brief.target.paths[0]))
    head, limit = run.head, size_limit(run.size_basis(boundary.size), run.options)
    recent = run.iterations[1:][-REMEMBERED_ITERATIONS:]
    return paragraphs(
        opening,
        how_it_is_run(run.options, run.seed.files) if cases else "",
        "The best version so far, which your edits apply to:",
        show_files("file", boundary, head.files, room),
        section("You may add files under:", "paths", "\n".join(boundary.directories)),
        f"The editable text has {boundary.size(head.files):,} characters. "
        f"A candidate with more than {limit:,} is discarded unread.",
        section("This version fails a check:", "output", head.failure),
        show_failures(cases, head.files, room // 4) if cases else "",
        section(
            "Changes so far. Keep what worked; do not retry the rest:",
            "history",
            "\n".join(_in_words(iteration, run) for iteration in recent),
        ),
        _last_attempt(run, cases),
        _advice(run, is_spent=cases is not None and _advice_was_tried(run)),
    )


def variant_request(head: Candidate, earlier: Sequence[Candidate], attempt: int, count: int) -> str:
    others = "\n\n".join(
        f"{one.key_change}: {one.why}\n"
        f"{head_and_tail(patch(head.files, one.files), _DIFF_CHARACTERS)}"
        for one in earlier
        if one.digest
    )
    return paragraphs(
        f"This is attempt {attempt + 1} of {count}.",
        prompt("variant"),
        section("The variants so far, from each of which yours must differ:", "variants", others),
    )


def _advice_was_tried(run: Run) -> bool:
    last = run.iterations[-1].leader
    is_recent = last.n >= run.resumed_at and last.parent == run.head_id
    return is_recent and last.outcome in ("regressed", "tied")


def _advice(run: Run, is_spent: bool) -> str:
    """Advice that has lost on the cases once would lead to the same loss again."""
    judged, criteria = run.head.latest, run.options.criteria
    if judged is None:
        return ""
    unmet = (
        f"{n}. {one.text}" for n, one in enumerate(run.brief.instructions, 1) if n in judged.unmet
    )
    defects = "\n".join(f"- {defect}" for defect in judged.defects)
    asked = (question for one in run.candidates for question in one.questions)
    owed = paragraphs(
        section("The owner has been asked these already:", "questions", "\n".join(asked)),
        section("Instructions that it does not meet yet:", "unmet", "\n".join(unmet)),
    )
    if is_spent:
        return paragraphs(owed, _OWN_MOVE)
    return paragraphs(
        owed,
        section("Plain defects, all to be mended now:", "defects", scrub(defects, criteria)),
        section("The judges' working notes:", "notes", scrub(judged.note, criteria)),
        section("The next move:", "next-move", scrub(judged.asi or "", criteria)),
    )


def _last_attempt(run: Run, cases: CaseRunner | None) -> str:
    last = run.iterations[-1].leader
    parent = run.find(last.parent)
    if parent is None or not last.digest:
        return ""
    if last.id == run.head_id:
        return show_changes(cases, last.files, parent.files, "the last change") if cases else ""
    change = head_and_tail(patch(parent.files, last.files), _DIFF_CHARACTERS)
    return paragraphs(
        section(
            "The last attempt, which was dropped:",
            "dropped",
            change if cases or last.failure else "",
        ),
        section("The last attempt failed:", "output", last.evidence.failure),
        show_changes(cases, last.files, parent.files, "that attempt") if cases else "",
    )


def _in_words(iteration: Iteration, run: Run) -> str:
    lines, taken = [], {one.id for one in run.lineage(run.head)}
    for one in (iteration.leader, *iteration.rivals):
        change = one.key_change + (f" [{one.config}]" if one.config else "")
        verb = "dropped" if one.id == iteration.leader_id else "lost to a rival"
        if one.id in taken:
            lines.append(f"- kept: {change}")
        elif one.id in run.turned_down:
            lines.append(f"- {verb}: {change} (the owner turned it down; do not bring it back)")
        else:
            lines.append(f"- {verb}: {change} ({one.reason or 'the owner did not choose it'})")
    return "\n".join(lines)
