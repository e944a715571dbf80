"""Asks the model under test, and tells an answer from a reply that is none and from an outage."""

import re
import threading
from dataclasses import replace
from functools import lru_cache

from bot.config.schema import CaseSettings
from bot.evaluate.cases.case import BadCase, Case, CaseAnswer, CaseError, NotReached, Turn, digest
from bot.evaluate.cases.prompt import Prompt
from bot.model.caller import Caller
from bot.model.messages import Message, Reply, Text
from bot.model.transport import ModelUnavailable, Rejected, RequestTooLarge

ERRORS_IN_A_ROW = 8  # so many are an outage, and no fault of the cases

_PROMPTS_KEPT = 4  # a Jinja template holds a process
_THINKING = re.compile(r"<think>.*?(?:</think>\s*+|\Z)", re.DOTALL)


class ModelUnderTest:
    def __init__(self, caller: Caller, settings: CaseSettings) -> None:
        self._caller = replace(caller, effort=settings.effort)
        self._settings = settings
        self._prompt = lru_cache(_PROMPTS_KEPT)(Prompt)
        self._lock = threading.Lock()
        self._replies = 0
        self._errors = 0  # since the last reply
        self._failed_before: set[str] = set()

    @property
    def settings_key(self) -> str:
        """Stored results are found by this text, so a new setting is in it only when it is set."""
        settings = self._settings
        effort = f" effort={settings.effort}" if settings.effort else ""
        return f"max_tokens={settings.max_tokens} temperature={settings.temperature}{effort}"

    def ask(self, prompt: str, case: Case) -> CaseAnswer:
        try:
            with self._lock:
                read = self._prompt(prompt, frozenset(case.variables))
            reply = self._reply(read.turns(case))
        except BadCase as error:
            raise CaseError(f"The prompt cannot be sent: {error}") from error
        answer = CaseAnswer(without_thinking(reply.text), usd=reply.usd, seconds=reply.seconds)
        if reply.stop == "finished":
            return answer
        return replace(answer, lack="refused" if reply.stop == "refusal" else "cut off")

    def _reply(self, turns: tuple[Turn, ...]) -> Reply:
        system = "\n\n".join(turn.text for turn in turns if turn.role == "system")
        messages = tuple(Message(it.role, (Text(it.text),)) for it in turns if it.role != "system")
        settings, replies_before = self._settings, self._replies
        try:
            reply = self._caller.complete(
                system, messages, settings.max_tokens, settings.temperature
            )
        except (ModelUnavailable, RequestTooLarge) as error:
            # A provider may quote the case, which may be held back.
            said = str(error)
            for turn in turns:
                said = said.replace(turn.text.strip() or "\0", "[the case]")
            if self._is_outage(digest(*(turn.text for turn in turns)), replies_before):
                raise ModelUnavailable(said) from error
            is_about_the_request = isinstance(error, Rejected | RequestTooLarge)
            raise (CaseError if is_about_the_request else NotReached)(said) from error
        with self._lock:
            self._replies, self._errors = self._replies + 1, 0
        return reply

    def _is_outage(self, request: str, replies_before: int) -> bool:
        """Failures are slow, so they end together. One counts if no other call got through."""
        with self._lock:
            self._errors += self._replies == replies_before and request not in self._failed_before
            self._failed_before.add(request)
            return self._errors >= ERRORS_IN_A_ROW


def without_thinking(text: str) -> str:
    """Some servers leave a model's thinking in its text, and some leave out the opening tag."""
    _, closing, answer = _THINKING.sub("", text).rpartition("</think>")
    return answer.lstrip() if closing else answer
