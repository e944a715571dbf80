"""Lists of chat messages, as a prompt or a case writes them."""

from typing import Any, Literal

from bot.evaluate.cases.case import BadCase, Turn
from bot.evaluate.cases.literal_scalars import as_text
from bot.markup import code

_ROLES: dict[str, Literal["system", "user", "assistant"]] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
}
USE_THE_APPLICATION = "Name the code that sends it as `function` or `program` in the config."


def is_chat(value: Any) -> bool:
    return (
        isinstance(value, list)
        and all(isinstance(it, dict) and "role" in it for it in value)
        and any("content" in it for it in value)
    )


def turns_in(messages: list[dict[str, Any]]) -> tuple[Turn, ...]:
    turns: list[Turn] = []
    for message in messages:
        role = _ROLES.get(as_text(message["role"]).casefold())
        if role is None or message.get("tool_calls") or message.get("function_call"):
            raise _unsendable("a tool call" if role else f"the role {code(str(message['role']))}")
        if role == "system" and turns and turns[-1].role != "system":
            raise _unsendable("a system message in mid-conversation")
        turns.append(Turn(role, _text(message.get("content"))))
    return tuple(turns)


def transcript(turns: tuple[Turn, ...]) -> str:
    """For roles and results. A lone message is just its text."""
    if [turn.role for turn in turns] == ["user"]:
        return turns[0].text
    return "\n\n".join(f"{turn.role}: {turn.text}" for turn in turns)


def _text(content: Any) -> str:
    if isinstance(content, str):
        return str(content)
    if isinstance(content, list) and all(isinstance(it, dict) and "text" in it for it in content):
        return "\n\n".join(as_text(part["text"]) for part in content)
    raise _unsendable("a `content` that is not text")


def _unsendable(what: str) -> BadCase:
    return BadCase(f"Simmer cannot send {what}. {USE_THE_APPLICATION}")
