"""The role that writes candidates. It is told what to do next and never how it scored."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from pydantic import Field

from bot.frozen import Frozen
from bot.git.files import Files
from bot.markup import one_line
from bot.model.caller import Caller
from bot.model.conversation import Conversation
from bot.model.tools import Tool, answer_tool
from bot.roles.file_views import room_for
from bot.roles.generator_view import assignment, variant_request
from bot.roles.informant import Audience, Informant
from bot.roles.lookups import lookup_tools, output_tool
from bot.roles.prompt_parts import prompt, section
from bot.roles.scorecard import said
from bot.run.candidate import Candidate
from bot.run.permissions import unasked_weakening, unguarded_addition
from bot.run.state import Run
from bot.target.boundary import Boundary, OutOfBounds
from bot.target.edits import BadEdit, Edit, apply_edits
from bot.target.view import View

log = logging.getLogger(__name__)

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
    others: tuple["Draft", ...] = ()  # its rivals, if they were asked for in the same answer


class _Edit(Edit):
    old: str = Field(
        description="Text that occurs exactly once in the file. Empty writes the whole file."
    )


class _OtherDraft(Frozen):
    edits: tuple[_Edit, ...]
    config: str = ""
    why: str
    key_change: str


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
    other_drafts: tuple[_OtherDraft, ...] = Field(
        (), description="Each with edits of its own to the version that you were given."
    )


class Generator:
    """One conversation: a draft and any rivals of it, and at most one correction of the first."""

    def __init__(
        self,
        caller: Caller,
        run: Run,
        boundary: Boundary,
        informants: Sequence[Informant],
        drafts: int = 1,
    ) -> None:
        self._run = run
        self._drafts = drafts
        self._boundary = boundary
        self._audience = audience = Audience("generator", informants, room_for(caller))
        self._files = run.head.files if run.iterations else run.original
        self._output = audience.output(run.head) if run.iterations else None
        self._assignment = assignment(run, boundary, audience)
        lookups = lookup_tools(lambda: View(boundary, self._files))
        if self._output is not None:
            lookups.append(output_tool(lambda: self._output or ""))
        craft = ["tuner", *audience.prompts] if audience.prompts else ["generator"]
        system = prompt(*craft, "edits", "material")
        self._conversation = Conversation(caller, system, self._tool(), lookups)

    def draft(self, attempt: int, rivals: int) -> Draft:
        if rivals == 1:
            several = prompt("drafts").format(count=self._drafts) * (self._drafts > 1)
            return self._conversation.ask(self._assignment, several)
        angle = f"This is attempt {attempt + 1} of {rivals}. {_ANGLES[min(attempt, 3)]}"
        return self._conversation.ask(angle, cached=[self._assignment])

    def draft_variant(self, earlier: Sequence[Candidate], attempt: int, count: int) -> Draft:
        request = variant_request(self._run, earlier, attempt, count)
        return self._conversation.ask(request, cached=[self._assignment])

    def repair(self, candidate: Candidate, failure: str) -> Draft:
        self._output = self._audience.output(candidate)
        told = section("Your edits were applied, and then a check failed:", "output", failure)
        ask = "Submit further edits, against the files as you left them, that mend this."
        return self._conversation.ask(told, ask)

    def shorten(self, excess: int) -> Draft:
        return self._conversation.ask(
            f"Your edits were applied, and the text is {excess:,} characters too long. "
            "Submit further edits, against the files as you left them, that cut more "
            "than that from where it helps least."
        )

    def _tool(self) -> Tool[Draft]:
        options = self._run.options
        # A small model that is asked for a path it need not choose often gets it wrong.
        needs_path = not self._boundary.only_path
        return answer_tool(
            "submit_candidate",
            "Submit your edits." + ("" if needs_path else " Only the one file can change."),
            _Submission,
            self._accept,
            only_if={
                "edits.path": needs_path,
                "delete": self._boundary.directories,
                "config": options.search_space,
                "untried": options.search_space,
                "wrong_test": options.has_checks,
                "other_drafts": self._drafts > 1,
                "other_drafts.edits.path": needs_path,
                "other_drafts.config": options.search_space,
            },
            could_be_split=True,
        )

    def _accept(self, given: _Submission) -> Draft:
        questions = tuple(
            filter(None, (one_line(q, 400) for q in given.questions[:MOST_QUESTIONS]))
        )
        wrong_test = said(given.wrong_test, 800)
        if not (given.edits or given.delete or ((questions or wrong_test) and self._files)):
            raise BadEdit("there are no edits")
        first = self._draft(given, given.delete)
        others = tuple(self._others(given.other_drafts[: self._drafts - 1]))
        self._files = first.files
        untried = one_line(given.untried, 1000)
        return replace(
            first, questions=questions, untried=untried, wrong_test=wrong_test, others=others
        )

    def _others(self, given: Sequence[_OtherDraft]) -> Iterator[Draft]:
        """One that cannot be used is not worth asking for them all again."""
        for one in given:
            try:
                yield self._draft(one)
            except (BadEdit, OutOfBounds) as error:
                log.info("a further draft was left out: %s", error)

    def _draft(self, given: _Submission | _OtherDraft, delete: Sequence[str] = ()) -> Draft:
        files = apply_edits(self._files, given.edits, delete, self._boundary)
        refusals = (informant.refusal(files) for informant in self._audience.informants)
        unasked = (rule(self._run, files) for rule in (unasked_weakening, unguarded_addition))
        if refusal := next(filter(None, chain(refusals, unasked)), ""):
            raise BadEdit(refusal)
        key_change = one_line(given.key_change, 100) or "(not described)"
        return Draft(
            files, key_change, one_line(given.why, 400), config=one_line(given.config, 200)
        )
