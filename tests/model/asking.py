"""A conversation with one small tool, for tests that need no run."""

from bot.model.conversation import Conversation
from bot.model.tools import Tool


def tool(name, call=lambda arguments: arguments):
    schema = {
        "type": "object",
        "properties": {"word": {"type": "string"}},
        "required": ["word"],
        "additionalProperties": False,
    }
    return Tool(name, "A tool.", schema, call, could_be_split=True)


def ask(caller, text="Say a word.", *lookups, cached=False):
    conversation = Conversation(caller, "Be kind.", tool("submit"), lookups)
    return conversation.ask(cached=[text]) if cached else conversation.ask(text)


def in_turn(*replies):
    left = iter(replies)
    return lambda _: next(left)


def limits(model):
    return [exchange.question.request["max_tokens"] for exchange in model.exchanges]


def rewriting(model, change):
    """Passes the first reply's stream through `change`."""

    def intercept(call, proceed):
        model.server.interceptors.remove(intercept)
        answer = proceed()
        return type(answer)(200, change(b"".join(answer.body)), answer.headers)

    model.server.interceptors.append(intercept)
