"""The role that writes candidates. It is told what to do next and never how it scored."""

import threading
from dataclasses import dataclass

from pydantic import Field

from bot.frozen import Frozen
from bot.git.files import Files
from bot.markup import one_line
from bot.model.caller import Caller
from bot.model.conversation import Conversation, block
from bot.model.tools import Tool, answer_tool
from bot.roles.lookups import lookup_tools
from bot.roles.prompt_parts import paragraphs, prompt, section, show_files, task
from bot.roles.score_removal import scrub
from bot.run.candidate import Iteration
from bot.run.ranking import size_limit
from bot.run.state import Run
from bot.target.boundary import Boundary
from bot.target.edits import BadEdit, Edit, apply_edits
from bot.target.view import View

REMEMBERED_ITERATIONS = 12
# Rivals that were all told the same would write the same candidate.
_ANGLES = (
    "Take the most direct route to the next move.",
    "Reach the same goal by a bolder route: restructure where the obvious edit would patch.",
    "Reach the same goal mainly by removing and simplifying.",
    "Reach the same goal by a route that the other attempts are unlikely to think of.",
)


@dataclass(frozen=True)
class Draft:
    files: Files
    key_change: str
    config: str = ""
    untried: str = ""


class _Edit(Edit):
    old: str = Field(
        description="Text that occurs exactly once in the file. Empty writes the whole file."
    )


class _Submission(Frozen):
    edits: tuple[_Edit, ...]
    delete: tuple[str, ...] = Field((), description="The paths of files to delete.")
    config: str = Field("", description="The options that this candidate uses, in a few words.")
    untried: str = Field("", description="The options that no candidate has tried yet.")
    key_change: str = Field("", description="What changed, in two to six words.")


class Generator:
    """One candidate's conversation: its draft, and at most one repair."""

    def __init__(self, caller: Caller, run: Run, boundary: Boundary) -> None:
        self._run = run
        self._boundary = boundary
        self._files = run.head.files if run.iterations else run.original
        self._conversation = Conversation(
            caller,
            prompt("generator", "material"),
            self._tool(),
            lookup_tools(lambda: View(boundary, self._files)),
        )

    def draft(self, attempt: int, answering: threading.Event) -> Draft:
        run, rivals = self._run, self._run.options.candidates
        shared = paragraphs(
            task(run.brief),
            section(
                "Craft advice. Where it conflicts with anything else, ignore it:",
                "advice",
                run.craft,
            ),
            self._next_move() if run.iterations else self._first_draft(),
        )
        if rivals == 1 or not run.iterations:
            return self._conversation.ask([block(shared)], answering)
        angle = f"This is attempt {attempt + 1} of {rivals}. {_ANGLES[min(attempt, 3)]}"
        return self._conversation.ask([block(shared, cached=True), block(angle)], answering)

    def repair(self, failure: str) -> Draft:
        told = section("Your edits were applied, and then a check failed:", "output", failure)
        ask = "Submit further edits, against the files as you left them, that mend this."
        return self._conversation.ask([block(told, ask)])

    def _first_draft(self) -> str:
        return section(
            "Nothing exists yet. Write a complete first draft of what the guidance describes, "
            "as one edit with an empty `old`, at this path:",
            "new-path",
            self._run.brief.target.paths[0],
        )

    def _next_move(self) -> str:
        run, boundary = self._run, self._boundary
        judged, criteria = run.head.latest, run.options.criteria
        assert judged is not None
        limit = size_limit(boundary.size(run.seed.files), run.options)
        history = "\n".join(
            _in_words(it, run) for it in run.iterations[1:][-REMEMBERED_ITERATIONS:]
        )
        last = run.iterations[-1].leader
        return paragraphs(
            "The best version so far, which your edits apply to:",
            show_files("file", boundary, self._files, self._files),
            section("You may add files under:", "paths", "\n".join(boundary.directories)),
            f"The editable text has {boundary.size(self._files):,} characters. "
            f"A candidate with more than {limit:,} is discarded unread.",
            section("This version fails a check:", "output", run.head.failure),
            section("Changes so far. Keep what worked; do not retry the rest:", "history", history),
            section(
                "The last attempt failed:", "output", "" if last.kept else last.evidence.failure
            ),
            section("The judges' working notes:", "notes", scrub(judged.note, criteria)),
            section("The next move:", "next-move", scrub(judged.asi or "", criteria)),
        )

    def _tool(self) -> Tool[Draft]:
        without = [] if self._boundary.directories else ["delete"]
        without += [] if self._run.options.search_space else ["config", "untried"]
        return answer_tool(
            "submit_candidate",
            "Submit your edits.",
            _Submission,
            self._accept,
            without=without,
            could_be_split=True,
        )

    def _accept(self, given: _Submission) -> Draft:
        if not given.edits and not given.delete:
            raise BadEdit("there are no edits")
        self._files = apply_edits(self._files, given.edits, given.delete, self._boundary)
        return Draft(
            self._files,
            one_line(given.key_change, 100) or "(not described)",
            one_line(given.config, 200),
            one_line(given.untried, 1000),
        )


def _in_words(iteration: Iteration, run: Run) -> str:
    lines = []
    for one in (iteration.leader, *iteration.rivals):
        change = one.key_change + (f" [{one.config}]" if one.config else "")
        if one.id in run.turned_down:
            lines.append(f"- dropped: {change} (the owner turned it down; do not bring it back)")
        elif one in run.lineage(run.head):
            lines.append(f"- kept: {change}")
        elif one.id == iteration.leader_id:
            lines.append(f"- dropped: {change} ({one.reason or 'the owner chose another'})")
        else:
            lines.append(f"- lost to a rival: {change}")
    return "\n".join(lines)
