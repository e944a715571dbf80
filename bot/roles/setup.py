"""Before the first score: criteria where none were given, and who will judge."""

from typing import Literal

from pydantic import Field

from bot.config.schema import Lens, Options
from bot.frozen import Frozen
from bot.markup import one_line
from bot.model.caller import Caller
from bot.model.conversation import Conversation, block
from bot.model.tools import Tool, array, record, string
from bot.model.transport import Json
from bot.roles.prompt_parts import prompt, section, show_files, task
from bot.roles.scorecard import Prose
from bot.run.artifact import Artifact
from bot.run.brief import Brief
from bot.target.sections import is_prose

SHORT_TEXT_CHARACTERS = 4_000


class _Entry(Frozen):
    description: Prose
    name: Prose


class _Criteria(Frozen):
    criteria: tuple[_Entry, ...] = Field(min_length=2, max_length=3)


class _Lenses(Frozen):
    lenses: tuple[_Entry, ...] = Field(min_length=3, max_length=3)


# The short field comes last: some models end a list early after an item that ends in long text.
_ENTRIES = array(record(description=string(), name=string("One to three words.")))


def infer_criteria(caller: Caller, brief: Brief, artifact: Artifact) -> dict[str, str]:
    def accept(arguments: Json) -> dict[str, str]:
        entries = _Criteria.model_validate(arguments).criteria
        given = [{entry.name: one_line(entry.description, 400)} for entry in entries]
        return Options.model_validate({"criteria": given}).criteria

    submit = Tool("submit_criteria", "Submit two or three.", record(criteria=_ENTRIES), accept)
    talk = Conversation(caller, prompt("criteria", "material"), submit)
    return talk.ask([_problem(brief, artifact)])


def compose_lenses(caller: Caller, brief: Brief, artifact: Artifact) -> tuple[Lens, ...]:
    def accept(arguments: Json) -> tuple[Lens, ...]:
        return tuple(
            Lens(name=one_line(entry.name, 60), lens=one_line(entry.description, 800))
            for entry in _Lenses.model_validate(arguments).lenses
        )

    submit = Tool("submit_lenses", "Submit exactly three.", record(lenses=_ENTRIES), accept)
    talk = Conversation(caller, prompt("lenses", "material"), submit)
    return talk.ask([_problem(brief, artifact)])


def choose_judging(brief: Brief, artifact: Artifact) -> Literal["single", "board"]:
    options, target = brief.options, brief.target
    if options.judge != "auto":
        return options.judge
    is_text = target.kind != "workspace" and is_prose(target.paths[0]) and not options.evaluator
    is_short = artifact.boundary.size(artifact.original) <= SHORT_TEXT_CHARACTERS
    is_simple = is_text and is_short and len(options.criteria) <= 2 and not options.panel
    return "single" if is_simple else "board"


def _problem(brief: Brief, artifact: Artifact) -> Json:
    original = artifact.original
    return block(
        task(brief),
        section("It is checked with:", "commands", brief.options.evaluator or ""),
        show_files("file", artifact, original, original)
        or section("It is yet to be written, at:", "new-path", brief.target.paths[0]),
    )
