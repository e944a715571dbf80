"""Makes an application's call as Simmer makes its own: reserved, counted and tried again."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache

from bot.concurrency import Halt, spawn
from bot.config.schema import DEFAULT_MODEL
from bot.errors import Refusal, TransientError
from bot.gateway import worst_case
from bot.gateway.reply import Recorder, Recording
from bot.gateway.routes import CHAT, Route
from bot.model.caller import model_retry
from bot.model.messages import Json
from bot.model.meter import Claim, Meter
from bot.model.progress import Progress
from bot.model.transport import RawRequest, Transport

_CHARACTERS_KEPT = 100_000_000


@dataclass(frozen=True, kw_only=True)
class Outgoing:
    route: Route
    model: str  # by Simmer's name
    body: Json
    headers: Mapping[str, str]
    stored_tokens: int  # at the provider, of the calls that this one takes up
    too_late: Halt  # set when no call may start
    abandon: Halt  # set when none is waited for


class Upstream:
    """One for a run. It keeps the replies that were used last."""

    def __init__(
        self, transport: Transport, meter: Meter, halt: Halt, retry_seconds: float
    ) -> None:
        self.halt = halt
        self._transport = transport
        self._meter = meter
        self._retry_seconds = retry_seconds
        self._describe = cache(transport.describe)
        self._recordings: OrderedDict[str, Recording] = OrderedDict()
        self._characters = 0
        self._lock = threading.Lock()

    def model_for(self, route: Route, name: str) -> str:
        self._transport.check(model := self._transport.model_for(route.api, name))
        return model

    def speaks(self, route: Route) -> bool:
        """Whether the operator has a provider for this API, and its key."""
        try:
            self.model_for(route, DEFAULT_MODEL)
        except Refusal:
            return False
        return True

    def recall(self, key: str) -> Recording | None:
        with self._lock:
            if key in self._recordings:
                self._recordings.move_to_end(key)
            return self._recordings.get(key)

    def remember(self, key: str, recording: Recording) -> None:
        with self._lock:
            if self._recordings.setdefault(key, recording) is recording:
                self._characters += len(recording.events)
            while self._characters > _CHARACTERS_KEPT:
                self._characters -= len(self._recordings.popitem(last=False)[1].events)

    def send(self, call: Outgoing, pass_on: Callable[[Json], None]) -> Recording:
        """`pass_on` gets each event of a stream as it comes."""
        retry = model_retry(self._retry_seconds, call.too_late)
        body = worst_case.with_a_limit(call.route, call.body, self._describe(call.model))
        if call.route is CHAT and body.get("stream"):  # or the stream would come without its bill
            body = body | {"stream_options": {"include_usage": True}}
        return retry(lambda: self._attempt(replace(call, body=body), pass_on))

    def _attempt(self, call: Outgoing, pass_on: Callable[[Json], None]) -> Recording:
        spec, progress = self._describe(call.model), Progress()
        prompt = worst_case.dearest_prompt(call.route, call.body, spec, call.stored_tokens)
        limit = worst_case.most_output(call.route, call.body)
        recorder = Recorder(call.route, bool(call.body.get("stream")), progress)
        has_passed_on = threading.Event()

        def read() -> Recording:
            request = RawRequest(call.route.path, call.model, call.body, call.headers)
            began = time.monotonic()
            for event in self._transport.relay(request, progress):
                recorder.take(event, time.monotonic() - began)
                if call.body.get("stream"):
                    has_passed_on.set()
                    pass_on(event)
            return recorder.finish(spec, replace(prompt, output=limit))

        output = Claim(limit, limit, limit)
        with self._meter.paying_for(spec, prompt, output, progress, call.too_late):
            self.halt.check()
            call.too_late.check()
            try:
                return call.abandon.result(spawn(read))
            except TransientError as error:
                if has_passed_on.is_set():
                    error.retry_after = math.inf  # another try would repeat what it passed on
                raise
            finally:
                progress.abandon()
