"""The role that drafts cases for a prompt that has none."""

from collections.abc import Collection

from pydantic import Field

from bot.evaluate.cases.files import write_cases
from bot.frozen import Frozen
from bot.markup import printable, quoted
from bot.model.caller import Caller
from bot.model.conversation import BadReply, Conversation
from bot.model.tools import answer_tool
from bot.roles.prompt_parts import prompt, section, task
from bot.roles.scorecard import Prose
from bot.run.brief import Brief


class _Case(Frozen):
    values: tuple[Prose, ...] = Field(description="One for each variable, in their order.")
    rubric: Prose = Field(description="What a right reply does, in one short sentence.")


class _Cases(Frozen):
    cases: tuple[_Case, ...] = Field(min_length=3, max_length=44)


def draft_cases(caller: Caller, brief: Brief, text: str, placeholders: Collection[str]) -> str:
    """As a YAML file."""
    names = sorted(placeholders) or ["input"]

    def accept(given: _Cases) -> str:
        if any(len(case.values) != len(names) for case in given.cases):
            raise BadReply(f"each case needs one value for each of: {', '.join(names)}")
        return write_cases(
            (dict(zip(names, map(printable, case.values), strict=True)), printable(case.rubric))
            for case in given.cases
        )

    submit = answer_tool("submit_cases", "Submit the cases.", _Cases, accept)
    return Conversation(caller, prompt("case_writer", "material"), submit).ask(
        task(brief),
        quoted("file", text, brief.target.paths[0]),
        section("Each case gives these variables:", "variables", "\n".join(names)),
    )
