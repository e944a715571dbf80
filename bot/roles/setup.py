"""Before the first score: criteria where none were given, and who will judge."""

from typing import Literal

from pydantic import Field

from bot.config.schema import Lens, Options
from bot.frozen import Frozen
from bot.markup import joined, one_line
from bot.model.caller import Caller
from bot.model.conversation import Conversation
from bot.model.tools import answer_tool
from bot.roles.file_views import room_for, show_files
from bot.roles.prompt_parts import prompt, section, task
from bot.roles.scorecard import Prose
from bot.run.brief import Brief
from bot.target.boundary import Boundary
from bot.target.sections import is_prose

SHORT_TEXT_CHARACTERS = 4_000


class _Entry(Frozen):
    description: Prose
    # The short field comes last: some models end a list early after an item that ends in long text.
    name: Prose = Field(description="One to three words.")


class _Criteria(Frozen):
    criteria: tuple[_Entry, ...] = Field(min_length=2, max_length=3)


class _Lenses(Frozen):
    lenses: tuple[_Entry, ...] = Field(min_length=3, max_length=3)


def infer_criteria(caller: Caller, brief: Brief, boundary: Boundary) -> dict[str, str]:
    def accept(given: _Criteria) -> dict[str, str]:
        named = [{entry.name: one_line(entry.description, 400)} for entry in given.criteria]
        return Options.model_validate({"criteria": named}).criteria

    submit = answer_tool("submit_criteria", "Submit two or three.", _Criteria, accept)
    talk = Conversation(caller, prompt("criteria", "material"), submit)
    return talk.ask(_problem(brief, boundary, room_for(caller)))


def compose_lenses(caller: Caller, brief: Brief, boundary: Boundary) -> tuple[Lens, ...]:
    def accept(given: _Lenses) -> tuple[Lens, ...]:
        return tuple(
            Lens(name=one_line(entry.name, 60), lens=one_line(entry.description, 800))
            for entry in given.lenses
        )

    submit = answer_tool("submit_lenses", "Submit exactly three.", _Lenses, accept)
    talk = Conversation(caller, prompt("lenses", "material"), submit)
    return talk.ask(_problem(brief, boundary, room_for(caller)))


def choose_judging(brief: Brief, boundary: Boundary) -> Literal["single", "board"]:
    options, target = brief.options, brief.target
    if options.judge != "auto":
        return options.judge
    if (options.cases or brief.scripts_decide) and not options.panel:
        return "single"
    is_text = target.kind != "workspace" and is_prose(target.paths[0]) and not options.evaluator
    is_short = boundary.size(boundary.original) <= SHORT_TEXT_CHARACTERS
    is_simple = is_text and is_short and len(options.criteria) <= 2 and not options.panel
    return "single" if is_simple else "board"


def _problem(brief: Brief, boundary: Boundary, room: int) -> str:
    original = boundary.original
    return joined(
        task(brief),
        section("It is checked with:", "commands", "\n".join(brief.options.evaluators.values())),
        show_files("file", boundary, original, room, briefly=True)
        or section("It is yet to be written, at:", "new-path", brief.target.paths[0]),
    )
