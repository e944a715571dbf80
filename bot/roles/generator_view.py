"""What the generator is shown. No score is in it."""

from collections.abc import Sequence

from bot.markup import head_and_tail, joined
from bot.roles.file_views import show_files
from bot.roles.informant import DROPPED, HEAD, Audience
from bot.roles.prompt_parts import prompt, provenance, section, task
from bot.roles.score_removal import scrub
from bot.run.candidate import Candidate, Iteration
from bot.run.state import Run
from bot.target.boundary import Boundary

REMEMBERED_ITERATIONS = 12
_DIFF_CHARACTERS = 4_000
_LIKELIEST_FILES = 3
_ROOM_FOR_A_MEND = 40_000  # characters, unless those files take more
_ONLY_THE_TASK = (
    "Scripts decide here, and the change may land unread. Make only the edits that the task needs, "
    "and hold those to any criteria. Leave any other fault, even a typo. Name it in `questions`."
)
_OWN_MOVE = (
    "The judge's advice on this version was tried and gained nothing. Choose the next move "
    "yourself, from the evidence, and make it differ in kind from those that were dropped."
)


def assignment(run: Run, boundary: Boundary, audience: Audience) -> str:
    craft = section(
        "Craft advice. Where it conflicts with anything else, ignore it:", "advice", run.craft
    )
    opening = joined(task(run.brief), provenance(run), audience.methods, craft)
    if not run.iterations:
        ask = (
            "Nothing exists yet. Write a complete first draft of what the guidance describes, "
            "as one edit with an empty `old`, at this path:"
        )
        return joined(opening, section(ask, "new-path", run.brief.target.paths[0]))
    head, limit = run.head, run.size_limit(boundary.size)
    recent = run.iterations[1:][-REMEMBERED_ITERATIONS:]
    measured, is_mend = audience.told_of(head, HEAD), run.brief.scripts_decide
    return joined(
        opening,
        joined(_ONLY_THE_TASK, measured) if is_mend else "",
        "The best version so far, which your edits apply to:",
        _files(run, boundary, audience.room),
        section("You may add files under:", "paths", "\n".join(boundary.directories)),
        "You may add files of tests, where the project keeps its own." * boundary.may_add_tests,
        section(
            "In these, only add lines (in a table of cases, at its end), or change imports:",
            "paths",
            "\n".join(boundary.growing),
        ),
        f"The editable text has {boundary.size(head.files):,} characters. "
        f"A candidate with more than {limit:,} is discarded unread.",
        "" if is_mend else measured,
        section(
            "Changes so far. Keep what worked; do not retry the rest:",
            "history",
            "\n".join(_in_words(iteration, run) for iteration in recent),
        ),
        _last_attempt(run, audience),
        _shortfall(run) or _advice(run, audience),
    )


def _files(run: Run, boundary: Boundary, room: int) -> str:
    """Failures list the target's files with the likeliest first, and the last are seldom needed."""
    files, brief = run.head.files, run.brief
    if brief.scripts_decide and brief.follows_failures and not run.options.metric:
        files = {path: files[path] for path in (*brief.target.paths, *files) if path in files}
        likeliest = dict(list(files.items())[:_LIKELIEST_FILES])
        needed = len(show_files("file", boundary, likeliest, room).encode())
        room = min(room, max(needed, _ROOM_FOR_A_MEND))
    return show_files("file", boundary, files, room)


def variant_request(run: Run, earlier: Sequence[Candidate], attempt: int, count: int) -> str:
    others = "\n\n".join(
        f"{one.key_change}: {one.why}\n"
        f"{head_and_tail(run.patch(run.head.files, one.files), _DIFF_CHARACTERS)}"
        for one in earlier
        if one.digest
    )
    return joined(
        f"This is attempt {attempt + 1} of {count}.",
        prompt("variant"),
        section("The variants so far, from each of which yours must differ:", "variants", others),
    )


def _advice_was_tried(run: Run) -> bool:
    last = run.iterations[-1].leader
    is_recent = last.n >= run.resumed_at and last.parent == run.head_id
    return is_recent and last.outcome in ("regressed", "tied")


def _advice(run: Run, audience: Audience) -> str:
    """Advice that has lost would lead to the same loss again."""
    judged, criteria = run.head.latest, run.options.criteria
    if judged is None:
        return ""
    unmet = (
        f"{n}. {one.text}" for n, one in enumerate(run.brief.instructions, 1) if n in judged.unmet
    )
    asked = (question for one in run.candidates for question in one.questions)
    owed = joined(
        section("The owner has been asked these already:", "questions", "\n".join(asked)),
        section("Instructions that it does not meet yet:", "unmet", "\n".join(unmet)),
    )
    move = section("The next move:", "next-move", scrub(judged.asi or "", criteria))
    if not run.is_advised:
        move = _mend(run) if _advice_was_tried(run) else ""
    elif _advice_was_tried(run):
        mend = _mend(run)
        if any(one.has_room(run.head) for one in audience.informants):
            return joined(owed, mend, _OWN_MOVE)
        # One that no judge read has failed a check, which says nothing against the move.
        move = mend or (_OWN_MOVE if run.iterations[-1].leader.latest else move)
    return joined(
        owed,
        _defects(run),
        section("The judges' working notes:", "notes", scrub(judged.note, criteria)),
        move,
    )


def _defects(run: Run) -> str:
    judged = run.head.latest
    listed = "\n".join(f"- {defect}" for defect in (judged.defects if judged else ()))
    heading = "Plain defects, all to be mended now:"
    return section(heading, "defects", scrub(listed, run.options.criteria))


def _mend(run: Run) -> str:
    """What the judge of the attempt that was dropped would have had done to it."""
    judged = run.iterations[-1].leader.latest
    said = [*(f"- {defect}" for defect in judged.defects), judged.asi or ""] if judged else []
    return section(
        "The judge of the dropped attempt said this of it. Your edits apply to the best version, "
        "so make that attempt again only with this mended:",
        "next-move",
        scrub("\n".join(said).strip(), run.options.criteria),
    )


def _shortfall(run: Run) -> str:
    found = run.head_shortfall
    if not (found and found.goes_back):
        return ""
    change = head_and_tail(run.patch(run.baseline.files, run.head.files), 3 * _DIFF_CHARACTERS)
    return joined(
        section(
            "This version cannot be accepted:",
            "shortfall",
            scrub(found.held_because, run.options.criteria),
        ),
        _defects(run),
        section("It differs like this from the one that the owner has:", "change", change),
        "Mend that, or take back the part that it is about. Keep the rest of the gain.",
    )


def _last_attempt(run: Run, audience: Audience) -> str:
    last = run.iterations[-1].leader
    parent = run.find(last.parent)
    if parent is None or not last.digest or last.id == run.head_id:
        return ""
    change = head_and_tail(run.patch(parent.files, last.files), _DIFF_CHARACTERS)
    told = audience.told_of(last, DROPPED)
    is_worth_showing = told or _mend(run) or (last.latest and last.latest.charges)
    heading = "The last attempt, which was dropped:"
    return joined(section(heading, "dropped", change), told) if is_worth_showing else ""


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
