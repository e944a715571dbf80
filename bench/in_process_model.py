"""A stand-in for a model that needs no server, for simulations of many runs."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass

from bot.demo.model.question import Question
from bot.model.anthropic_format import request_body
from bot.model.catalog import ModelSpec, describe
from bot.model.messages import Json, ModelRequest, Reply, Text, ToolCall
from bot.model.progress import Progress
from bot.model.transport import Transport
from bot.model.usage import Tokens


@dataclass(frozen=True)
class InProcessModel(Transport):
    """`answer` gives a tool's arguments, or a text."""

    answer: Callable[[Question], Json | str]
    bill: Callable[[Question], Tokens] = lambda question: Tokens()

    def describe(self, model: str) -> ModelSpec:
        return describe(model)

    def check(self, model: str) -> None:
        """It answers to every name."""

    def send(self, request: ModelRequest, progress: Progress) -> Reply:
        question = Question(request_body(request))
        answer = self.answer(question)
        progress.report("final", self.bill(question))
        if isinstance(answer, str):
            return Reply((Text(answer),), "finished")
        call = ToolCall(secrets.token_hex(8), question.tool, question.completed(answer))
        return Reply((call,), "finished")
