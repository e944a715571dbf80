"""Streams Anthropic's Messages and OpenAI's Chat Completions, and keeps every exchange."""

import re
import secrets
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bench.stand_ins.loopback import WatchedLoopback
from bench.stand_ins.model import chat_completions
from bench.stand_ins.model.cache import Bill, Cache
from bench.stand_ins.model.explainer import explanation
from bench.stand_ins.model.rules import objections, signature
from bot.demo.loopback import Answer, Call
from bot.demo.model.answers import ANSWERS
from bot.demo.model.question import Question
from bot.demo.model.streaming import block_events, event, tokens_in, tool_use
from bot.model.messages import Json

FIRST_TOKEN_SHARE = 0.1  # of a call's time


@dataclass(frozen=True)
class Turn:
    """A reply other than a plain answer. With no `stop_reason`, the stream ends early."""

    content: list[Json]
    stop_reason: str | None
    error: str | None = None  # the type of an error in mid-stream
    thinking_tokens: int = 0  # billed, and not shown


@dataclass
class Exchange:
    question: Question
    size: int
    bill: Bill
    began: float
    ended: float = 0
    output_tokens: int = 0  # billed whether or not the caller stays to read them


def api_error(status: int, kind: str, message: str, **headers: str) -> Answer:
    return Answer(status, {"type": "error", "error": {"type": kind, "message": message}}, headers)


class Model:
    def __init__(self) -> None:
        self.key = f"stand-in-{secrets.token_hex(8)}"
        self.seconds_per_call = 0.0
        # By the name of the tool to answer with, which is "" in a request without tools.
        self.answers: dict[str, Callable[[Question], Json | str | Turn | Answer]] = {
            **ANSWERS,
            "submit_answer": explanation,
            "submit_rulings": rulings,
            "submit_readiness": lambda _: {"answers": [{"ready": "yes"}]},
        }
        # What a request without tools takes before its text begins.
        self.thinking_tokens: Callable[[Json], int] = lambda request: 0
        self.chat_server = chat_completions.ChatServer()
        self.exchanges: list[Exchange] = []
        self.rejected: list[str] = []
        self.cache = Cache()
        self.server = WatchedLoopback(self._respond)

    @property
    def settings(self) -> dict[str, str]:
        return {"ANTHROPIC_API_KEY": self.key, "ANTHROPIC_BASE_URL": self.server.url}

    def endpoint(self, api: str, key_env: str = "STAND_IN_KEY") -> Json:
        """An entry for `SIMMER_ENDPOINTS`. The variable `key_env` has to hold `self.key`."""
        url = f"{self.server.url}/v1" if api == "openai" else self.server.url
        return {"api": api, "url": url, "key_env": key_env}

    def _respond(self, call: Call) -> Answer:
        if call.headers.get("authorization") != f"Bearer {self.key}":
            return api_error(401, "authentication_error", "invalid API key")
        is_chat = call.path == "/v1/chat/completions"
        if not (is_chat or call.path == "/v1/messages") or not call.json.get("stream"):
            return api_error(404, "not_found_error", "the stand-in only streams its two APIs")
        version = call.headers.get("anthropic-version", "")
        found = (
            chat_completions.chat_objections(call.json)
            if is_chat
            else objections(call.json, version)
        )
        if objection := next(found, None):
            self.rejected.append(objection)
            return api_error(400, "invalid_request_error", objection)
        request = call.json
        if is_chat:
            request = self.chat_server.as_read(chat_completions.as_messages_request(request))
        bill = self.cache.bill(request)
        if is_chat:
            if refusal := self.chat_server.refusal(call.json, bill.fresh):
                return refusal
            bill = self.chat_server.billed(bill)
        question = Question(request)
        exchange = Exchange(question, len(call.body), bill, time.monotonic())
        self.exchanges.append(exchange)
        reply = self.answers.get(question.tool, _introduction)(question)
        if isinstance(reply, Answer):
            return reply
        if isinstance(reply, str) and self.thinking_tokens(request) >= request["max_tokens"]:
            reply = Turn([], "max_tokens", thinking_tokens=request["max_tokens"])
        elif isinstance(reply, str):
            reply = Turn([{"type": "text", "text": reply}], "end_turn")
        elif not isinstance(reply, Turn):
            reply = Turn([tool_use(question.tool, question.completed(reply))], "tool_use")
        written = tokens_in(reply.content) + reply.thinking_tokens
        exchange.output_tokens = min(written, request["max_tokens"])
        stream = self._stream_chat if is_chat else self._stream
        return Answer(200, stream(exchange, reply), {"Content-Type": "text/event-stream"})

    def _stream_chat(self, exchange: Exchange, turn: Turn) -> Iterator[bytes]:
        time.sleep(self.seconds_per_call)
        yield from chat_completions.text_chunks(turn.content)
        exchange.ended = time.monotonic()
        if turn.error:
            yield chat_completions.error_chunk(turn.error)
        elif turn.stop_reason:
            bill, output = exchange.bill, exchange.output_tokens
            yield from chat_completions.last_chunks(turn.stop_reason, bill, output)

    def _stream(self, exchange: Exchange, turn: Turn) -> Iterator[bytes]:
        request, bill = exchange.question.request, exchange.bill
        usage = {
            "input_tokens": bill.fresh,
            "cache_read_input_tokens": bill.read,
            "cache_creation_input_tokens": bill.written,
            "cache_creation": {
                "ephemeral_5m_input_tokens": bill.written - bill.written_for_an_hour,
                "ephemeral_1h_input_tokens": bill.written_for_an_hour,
            },
            "output_tokens": 1,
        }
        message = {"id": "msg_stand_in", "type": "message", "role": "assistant", "content": []}
        time.sleep(self.seconds_per_call * FIRST_TOKEN_SHARE)
        self.cache.publish(bill)
        yield event("message_start", message=message | {"model": request["model"], "usage": usage})
        time.sleep(self.seconds_per_call * (1 - FIRST_TOKEN_SHARE))
        bound = signature(request, request["messages"])
        thinking = {"type": "thinking", "thinking": "", "signature": bound}
        for index, block in enumerate([thinking, *turn.content]):
            yield from block_events(index, block)
        exchange.ended = time.monotonic()
        if turn.error:
            yield event("error", error={"type": turn.error, "message": turn.error})
        elif turn.stop_reason:
            output = {"output_tokens": exchange.output_tokens}
            yield event("message_delta", delta={"stop_reason": turn.stop_reason}, usage=output)
            yield event("message_stop")


def rulings(question: Question) -> Json:
    numbers = map(int, re.findall(r"(?m)^(\d+)\. ", question.first("objections")))
    evidence = "Rule-based stand-in: it upholds every objection."
    return {"rulings": [{"number": n, "evidence": evidence, "is_upheld": True} for n in numbers]}


def _introduction(_: Question) -> str:
    return "This is a stand-in, not a language model."
