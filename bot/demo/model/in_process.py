"""A stand-in for a model that needs no server, for simulations of many runs."""

from collections.abc import Callable
from dataclasses import dataclass

from bot.demo.model.question import Question
from bot.demo.model.server import tool_use
from bot.model.transport import Json, Reply
from bot.model.usage import Tokens


@dataclass(frozen=True)
class InProcessModel:
    answer: Callable[[Question], Json]

    def send(self, request: Json, on_progress: Callable[[Tokens], None]) -> Reply:
        question = Question(request)
        arguments = self.answer(question)
        on_progress(Tokens())
        return Reply([tool_use(question.tool, arguments)], "tool_use")
