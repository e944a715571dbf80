"""The role that writes candidates. It is told what to do next and never how it scored."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from bot.frozen import Frozen
from bot.git.files import Files
from bot.markup import one_line
from bot.model.caller import Caller
from bot.model.conversation import Conversation, block
from bot.model.tools import Tool, answer_tool
from bot.roles.file_views import room_for
from bot.roles.generator_view import assignment, variant_request
from bot.roles.informant import Audience, Informant
from bot.roles.lookups import lookup_tools, output_tool
from bot.roles.prompt_parts import prompt, section
from bot.roles.scorecard import said
from bot.run.candidate import Candidate
from bot.run.permissions import unasked_weakening
from bot.run.state import Run
from bot.target.boundary import Boundary
from bot.target.edits import BadEdit, Edit, apply_edits
from bot.target.view import View

MOST_QUESTIONS = 5
# Rivals that were all told the same would write the same candidate.
_ANGLES = (
    "Take the most direct route to the goal.",
    "Reach the same goal by a bolder route: restructure where the obvious edit would patch.",
    "Reach the same goal mainly by removing and simplifying.",
    "Reach the same goal by a route that the other attempts are unlikely to think of.",
)


@dataclass(frozen=True)
class Draft:
    files: Files
    key_change: str
    why: str = ""
    questions: tuple[str, ...] = ()
    config: str = ""
    untried: str = ""
    wrong_test: str = ""


class _Edit(Edit):
    old: str = Field(
        description="Text that occurs exactly once in the file. Empty writes the whole file."
    )


class _Submission(Frozen):
    edits: tuple[_Edit, ...]
    delete: tuple[str, ...] = Field((), description="The paths of files to delete.")
    config: str = Field("", description="The options that this candidate uses, in a few words.")
    untried: str = Field("", description="The options that no candidate has tried yet.")
    wrong_test: str = Field(
        "",
        description="Usually empty. You may add tests, and never change one that you were not "
        "asked to. If only a wrong test stands in the way, name it and say why. That ends the run.",
    )
    questions: tuple[str, ...] = Field(description="For the owner: facts that you lacked.")
    why: str = Field(description="For the owner, in one sentence: what this does for them.")
    key_change: str = Field(description="What changed, in two to six words.")


class Generator:
    """One candidate's conversation: its draft, and at most one correction."""

    def __init__(
        self, caller: Caller, run: Run, boundary: Boundary, informants: Sequence[Informant]
    ) -> None:
        self._run = run
        self._boundary = boundary
        self._audience = audience = Audience("generator", informants, room_for(caller))
        self._files = run.head.files if run.iterations else run.original
        self._output = audience.output(run.head) if run.iterations else None
        self._assignment = assignment(run, boundary, audience)
        lookups = lookup_tools(lambda: View(boundary, self._files))
        if self._output is not None:
            lookups.append(output_tool(lambda: self._output or ""))
        system = prompt("generator", *audience.prompts, "material")
        self._conversation = Conversation(caller, system, self._tool(), lookups)

    def draft(self, attempt: int, rivals: int, answering: threading.Event) -> Draft:
        if rivals == 1:
            return self._conversation.ask([block(self._assignment)], answering)
        angle = f"This is attempt {attempt + 1} of {rivals}. {_ANGLES[min(attempt, 3)]}"
        return self._conversation.ask(
            [block(self._assignment, cached=True), block(angle)], answering
        )

    def draft_variant(self, earlier: Sequence[Candidate], attempt: int, count: int) -> Draft:
        request = variant_request(self._run, earlier, attempt, count)
        return self._conversation.ask([block(self._assignment, cached=True), block(request)])

    def repair(self, candidate: Candidate, failure: str) -> Draft:
        self._output = self._audience.output(candidate)
        told = section("Your edits were applied, and then a check failed:", "output", failure)
        ask = "Submit further edits, against the files as you left them, that mend this."
        return self._conversation.ask([block(told, ask)])

    def shorten(self, excess: int) -> Draft:
        return self._conversation.ask(
            [
                block(
                    f"Your edits were applied, and the text is {excess:,} characters too long. "
                    "Submit further edits, against the files as you left them, that cut more "
                    "than that from where it helps least."
                )
            ]
        )

    def _tool(self) -> Tool[Draft]:
        without = [] if self._boundary.directories else ["delete"]
        # A small model that is asked for a path it need not choose often gets it wrong.
        without += ["edits.path"] if self._boundary.only_path else []
        without += [] if self._run.options.search_space else ["config", "untried"]
        without += [] if self._run.options.has_checks else ["wrong_test"]
        return answer_tool(
            "submit_candidate",
            "Submit your edits." + " Only the one file can change." * ("edits.path" in without),
            _Submission,
            self._accept,
            without=without,
            could_be_split=True,
        )

    def _accept(self, given: _Submission) -> Draft:
        questions = tuple(
            filter(None, (one_line(q, 400) for q in given.questions[:MOST_QUESTIONS]))
        )
        wrong_test = said(given.wrong_test, 800)
        if not (given.edits or given.delete or ((questions or wrong_test) and self._files)):
            raise BadEdit("there are no edits")
        files = apply_edits(self._files, given.edits, given.delete, self._boundary)
        refusals = (informant.refusal(files) for informant in self._audience.informants)
        if refusal := next(filter(None, refusals), "") or unasked_weakening(self._run, files):
            raise BadEdit(refusal)
        self._files = files
        return Draft(
            files,
            one_line(given.key_change, 100) or "(not described)",
            one_line(given.why, 400),
            questions,
            one_line(given.config, 200),
            one_line(given.untried, 1000),
            wrong_test,
        )
