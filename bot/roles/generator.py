"""The role that writes candidates. It is told what to do next and never how it scored."""

import threading
from dataclasses import dataclass

from bot.frozen import Frozen
from bot.git.files import Files
from bot.markup import one_line
from bot.model.caller import Caller
from bot.model.conversation import Conversation, block
from bot.model.tools import Tool, array, record, string
from bot.model.transport import Json
from bot.roles.lookups import lookup_tools
from bot.roles.prompt_parts import paragraphs, prompt, section, show_files, task
from bot.roles.score_removal import scrub
from bot.run.artifact import Artifact
from bot.run.ranking import size_limit
from bot.run.state import Iteration, Run
from bot.target.edits import BadEdit, Edit, apply_edits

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


class _Submission(Frozen):
    edits: tuple[Edit, ...]
    delete: tuple[str, ...] = ()
    key_change: str = ""
    config: str = ""
    untried: str = ""


class Generator:
    """One candidate's conversation: its draft, and at most one repair."""

    def __init__(self, caller: Caller, run: Run, artifact: Artifact) -> None:
        self._run = run
        self._artifact = artifact
        self._files = artifact.original if run.best is None else artifact.candidates[run.best]
        self._conversation = Conversation(
            caller,
            prompt("generator", "material"),
            Tool(
                "submit_candidate",
                "Submit your edits.",
                self._schema(),
                self._accept,
                could_be_split=True,
            ),
            lookup_tools(lambda: artifact.view(self._files)),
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
            self._first_draft() if run.best is None else self._next_move(),
        )
        if rivals == 1 or run.best is None:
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
        run, boundary = self._run, self._artifact.boundary
        judged, criteria = run.winner.latest, run.options.criteria
        assert judged is not None
        limit = size_limit(boundary.size(self._artifact.candidates[0]), run.options)
        history = "\n".join(map(_in_words, run.iterations[1:][-REMEMBERED_ITERATIONS:]))
        last = run.iterations[-1]
        return paragraphs(
            "The best version so far, which your edits apply to:",
            show_files("file", self._artifact, self._files, self._files),
            section("You may add files under:", "paths", "\n".join(boundary.directories)),
            f"The editable text has {boundary.size(self._files):,} characters. "
            f"A candidate with more than {limit:,} is discarded unread.",
            section("This version fails a check:", "output", run.winner.failure),
            section("Changes so far. Keep what worked; do not retry the rest:", "history", history),
            section("The last attempt failed:", "output", "" if last.kept else last.facts.failure),
            section("The judges' working notes:", "notes", scrub(judged.note, criteria)),
            section("The next move:", "next-move", scrub(judged.asi or "", criteria)),
        )

    def _schema(self) -> Json:
        edit = record(
            path=string(),
            old=string("Text that occurs exactly once in the file. Empty writes the whole file."),
            new=string(),
        )
        fields = {"edits": array(edit)}
        if self._artifact.boundary.directories:
            fields["delete"] = array(string("The path of a file to delete."))
        if self._run.options.search_space:
            fields["config"] = string("The options that this candidate uses, in a few words.")
            fields["untried"] = string("The options that no candidate has tried yet.")
        return record(**fields, key_change=string("What changed, in two to six words."))

    def _accept(self, arguments: Json) -> Draft:
        given = _Submission.model_validate(arguments)
        if not given.edits and not given.delete:
            raise BadEdit("there are no edits")
        self._files = apply_edits(self._files, given.edits, given.delete, self._artifact.boundary)
        return Draft(
            self._files,
            one_line(given.key_change, 100) or "(not described)",
            one_line(given.config, 200),
            one_line(given.untried, 1000),
        )


def _in_words(iteration: Iteration) -> str:
    change = iteration.key_change + (f" [{iteration.config}]" if iteration.config else "")
    lines = [f"- kept: {change}" if iteration.kept else f"- dropped: {change} ({iteration.reason})"]
    return "\n".join([*lines, *(f"- lost to a rival: {rival}" for rival in iteration.rivals)])
