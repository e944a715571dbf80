"""The role that says whether a reply meets a case's rubric. It never sees the prompt."""

from pydantic import Field

from bot.evaluate.cases.case import CaseError
from bot.frozen import Frozen
from bot.markup import quoted
from bot.model.caller import Caller
from bot.model.conversation import BadReply, Conversation
from bot.model.tools import answer_tool
from bot.roles.prompt_parts import prompt


class _Grade(Frozen):
    evidence: str = Field(description="One sentence that points to the reply.")
    passes: bool


def grade(caller: Caller, given: str, reply: str, rubric: str) -> tuple[bool, str]:
    submit = answer_tool(
        "submit_grade", "Submit the grade.", _Grade, lambda it: (it.passes, it.evidence)
    )
    message = (quoted("rubric", rubric), quoted("input", given), quoted("reply", reply))
    try:
        return Conversation(caller, prompt("grader", "material"), submit).ask(*message)
    except BadReply as error:
        raise CaseError(f"it could not be graded: {error}") from error
