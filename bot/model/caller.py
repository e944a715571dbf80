"""Makes one model call: within the budget, with bounded retries, and open to a stop."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from math import ceil
from typing import TypeVar

from bot.cached import cached_property
from bot.concurrency import Halt, spawn
from bot.errors import Refusal, TransientError
from bot.model.adjustments import Adjustments
from bot.model.catalog import ModelSpec
from bot.model.messages import Message, ModelRequest, Reply, Text, is_cached
from bot.model.meter import USUAL_OUTPUT_TOKENS, Claim, Meter, OutOfBudget
from bot.model.progress import Progress
from bot.model.silent_cuts import was_cut
from bot.model.transport import (
    LONGEST_WAIT_SECONDS,
    ModelUnavailable,
    Rejected,
    RequestTooLarge,
    Transport,
    WindowPassed,
)
from bot.model.usage import Tokens, Usage, claude_name
from bot.retry import Retry

T = TypeVar("T")

ATTEMPTS = 6
LONGEST_CALL_SECONDS = 3600
AMPLE_OUTPUT_TOKENS = 8_000
FIRST_OUTPUT_LIMIT = 32_000
_ASSUMED_CONTEXT_TOKENS = 128_000
_SHORTEST_OUTPUT_LIMIT = 256
_FRAMING_TOKENS, _TOOL_FRAMING_TOKENS = 20, 500  # what a provider adds to a request

# Only in the threads of a call that others wait for, which `sharing_a_prefix` starts.
_answering: ContextVar[threading.Event] = ContextVar("answering")


@dataclass(frozen=True)
class Caller:
    """Copy it with `replace` for another model: the copies share what they learn."""

    transport: Transport
    meter: Meter
    halt: Halt
    model: str
    effort: str | None
    retry_seconds: float
    adjustments: Adjustments = field(default_factory=Adjustments)
    overhear: Callable[[ModelRequest], None] = lambda request: None  # is given what `call` sends

    @cached_property
    def _described(self) -> ModelSpec:
        return self.transport.describe(self.model)

    @property
    def spec(self) -> ModelSpec:
        stated = self.adjustments.context_tokens.get(self.model)
        return replace(self._described, context_tokens=stated) if stated else self._described

    @property
    def context_characters(self) -> int:
        """How much a whole request may hold, with room for a reply. Count in bytes of UTF-8."""
        context = self.spec.context_tokens or _ASSUMED_CONTEXT_TOKENS
        return int((context - self._reply_room(context)) * self.spec.characters_per_token)

    def check(self) -> None:
        """Refuse a model that cannot be reached for lack of a key or a package."""
        self.transport.check(self.model)

    def check_temperature(self, temperature: float) -> None:
        if not self.spec.has_temperature:
            raise Refusal(
                f"`{self.model}` has no `temperature` setting. Remove it from the config."
            )
        if temperature > 1 and claude_name(self.model):
            raise Refusal(f"`{self.model}` takes a `temperature` from 0 to 1.")

    def price(self, tokens: Tokens) -> Usage:
        return self.spec.price(tokens)

    def complete(
        self,
        system: str,
        sent: str | tuple[Message, ...],
        max_tokens: int | None = None,
        temperature: float | None = None,
    ) -> Reply:
        """One reply to a message or a conversation. Its length limit ignores the budget left."""
        if temperature is not None:
            self.check_temperature(temperature)
        messages = (Message("user", (Text(sent),)),) if isinstance(sent, str) else sent
        request = ModelRequest(system=system, messages=messages, temperature=temperature)
        return self._within_window(
            request,
            max_tokens or AMPLE_OUTPUT_TOKENS,
            lambda limit: self._send(request, Claim(limit, limit, limit)),
        )

    def call(self, request: ModelRequest) -> Reply:
        """A reply that reaches its length limit is asked for again, while the limit can rise."""
        self.overhear(request)
        send = partial(self._send_with_rising_limit, request)
        return self._within_window(request, self.spec.output_tokens, send)

    def _within_window(
        self, request: ModelRequest, wanted: int, send: Callable[[int], Reply]
    ) -> Reply:
        """`send` is given the longest reply that fits, by what is listed or the server says."""
        limit = self._fitted(request, wanted)
        while True:
            try:
                return send(limit)
            except WindowPassed as error:
                self.adjustments.context_tokens[self.model] = error.tokens
                fitted = self._fitted(request, limit)
                # If it seemed to fit, the input has more tokens than its size suggests.
                limit = fitted if fitted < limit else limit // 2
                if limit < _SHORTEST_OUTPUT_LIMIT:
                    raise

    def _send_with_rising_limit(self, request: ModelRequest, ceiling: int) -> Reply:
        first = FIRST_OUTPUT_LIMIT * (2 if self.effort in ("xhigh", "max") else 1)
        least, reached = min(USUAL_OUTPUT_TOKENS, ceiling), 0
        while True:
            ample = self.adjustments.ample_tokens.get(self.model, AMPLE_OUTPUT_TOKENS)
            ample = max(ample, least)
            output = Claim(least, min(ample, ceiling), min(max(ample, first), ceiling))
            try:
                reply = self._send(request, output)
            except OutOfBudget as error:
                if not reached:
                    raise
                raise OutOfBudget(f"A reply needs more than {reached:,} tokens. {error}") from error
            if reply.stop != "length":
                return reply
            reached = reply.max_tokens
            if reached >= ceiling:
                self.meter.notify(
                    f"A reply of `{self.model}` was cut off at the most that it can write. Ask for "
                    "a smaller change or a lower `effort`, or correct its sizes in `SIMMER_MODELS`."
                )
                return reply
            self.adjustments.ample_tokens[self.model] = 2 * reached
            least = min(reached * 3 // 2, ceiling)

    def _reply_room(self, context: int) -> int:
        return min(self.spec.output_tokens, FIRST_OUTPUT_LIMIT, context // 4)

    def _fitted(self, request: ModelRequest, output_tokens: int) -> int:
        """As many of the output tokens as the model and its context window allow."""
        context, wanted = self.spec.context_tokens, min(output_tokens, self.spec.output_tokens)
        if context is None:
            return wanted
        room = context - ceil(request.size / self.spec.characters_per_token)
        if room < min(wanted, self._reply_room(context)):
            raise RequestTooLarge(
                f"A request of {request.size:,} characters does not fit `{self.model}`, which "
                f"takes about {self.context_characters:,}. Give it less, or use a larger model."
            )
        if self.model in self.adjustments.context_tokens:  # this server allows no wrong estimate
            room = max(context - _most_tokens(request), self._reply_room(context))
        return min(wanted, room)

    def _send(self, request: ModelRequest, output: Claim) -> Reply:
        effort = self.effort if self.spec.has_effort else None
        request = replace(request, model=self.model, effort=effort)
        retry = model_retry(self.retry_seconds, self.halt)
        try:
            return retry(partial(self._negotiate, request, output))
        except TransientError as error:
            if error.retry_after > LONGEST_WAIT_SECONDS:
                raise ModelUnavailable(
                    f"The model API asks for a wait of {error.retry_after:.0f} seconds: {error}."
                ) from error
            raise ModelUnavailable(
                f"The model failed {ATTEMPTS} times in a row: {error}."
            ) from error

    def _negotiate(self, wanted: ModelRequest, output: Claim) -> Reply:
        while True:
            request = self.adjustments.applied_to(wanted)
            try:
                reply = self._attempt(request, output)
            except Rejected as error:
                if self.adjustments.learn_from(request, error.said):
                    continue
                raise
            self._refuse_if_cut(request, reply.tokens_read)
            if request.effort != self.effort:
                used = f"`{request.effort}`" if request.effort else "its default"
                self.meter.notify(
                    f"`{self.model}` does not take `effort: {self.effort}`, so it ran with {used}."
                )
            return reply

    def _refuse_if_cut(self, request: ModelRequest, tokens_read: int) -> None:
        if self.spec.may_cut_input and was_cut(request, tokens_read, self._count_input):
            raise RequestTooLarge(
                f"`{self.model}` read only {tokens_read:,} tokens of a longer request. Give its "
                "server a larger window, or that window as `context_tokens` in `SIMMER_MODELS`."
            )

    def _count_input(self, request: ModelRequest) -> int:
        return self._attempt(request, Claim(1, 1, 1)).tokens_read

    def _attempt(self, request: ModelRequest, output: Claim) -> Reply:
        self.halt.check()
        progress = Progress(_answering.get(None))
        caching = any(map(is_cached, request.parts)), request.caches_for_an_hour
        prompt = self.spec.dearest_input(_most_tokens(request), *caching)
        with self.meter.paying_for(self.spec, prompt, output, progress, self.halt) as limit:
            self.halt.check()
            began = time.monotonic()
            call = spawn(partial(self.transport.send, replace(request, max_tokens=limit), progress))
            try:
                while not wait([call], timeout=0.1).done:
                    self.halt.check()
                    if time.monotonic() > began + LONGEST_CALL_SECONDS:
                        raise ModelUnavailable("The model did not finish a reply within an hour.")
                seconds = time.monotonic() - began
            finally:
                progress.abandon()
        _, tokens = progress.bill
        return replace(
            call.result(),
            usd=self.price(tokens).cost_usd,
            seconds=seconds,
            max_tokens=limit,
            tokens_read=tokens.all_input,
        )


def _most_tokens(request: ModelRequest) -> int:
    """Only the provider can count tokens, but no token is shorter than a byte."""
    return request.size + (_TOOL_FRAMING_TOKENS if request.tools else _FRAMING_TOKENS)


def model_retry(seconds: float, halt: Halt) -> Retry:
    longest = LONGEST_WAIT_SECONDS
    return Retry(
        first_pause=2 * seconds, attempts=ATTEMPTS, longest_pause=longest, sleep=halt.sleep
    )


def sharing_a_prefix(tasks: Sequence[Callable[[], T]]) -> list[Future[T]]:
    """Start the first task, and the rest at its call's first token, so that they read its cache."""
    answering = threading.Event()

    def lead() -> T:
        _answering.set(answering)
        return tasks[0]()

    first = spawn(lead)
    first.add_done_callback(lambda _: answering.set())
    answering.wait()
    return [first, *map(spawn, tasks[1:])]
