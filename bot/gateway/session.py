"""The calls of one case, or of one script: what they may refer to, and what they came to."""

import hashlib
import json
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from bot import limits
from bot.concurrency import Halt, Stopped
from bot.errors import Refusal, SimmerError, TransientError
from bot.gateway import restrictions
from bot.gateway.http import Incoming, Response
from bot.gateway.reply import Recording, is_last
from bot.gateway.routes import Route, route_at
from bot.gateway.trace import TracedCall, answered_step, failed_step, shortened
from bot.gateway.upstream import Outgoing, Upstream
from bot.model.messages import Json, json_object
from bot.model.transport import ModelUnavailable
from bot.model.usage import Usage
from bot.redaction import Redactor

_OVER = "The gateway takes no call now, since no case is being run."


class CallSeen(SimmerError):
    """A session that was only to look for a call has got one that it would pass on."""


class Session:
    """With a `case`, a reply is given again for the same request, and the calls are limited.

    A `model` writes every reply, whichever one the application asks.
    """

    def __init__(
        self,
        upstream: Upstream,
        case: str | None,
        *,
        model: str | None = None,
        only_looks: bool = False,
        on_answer: Callable[[str], None] = lambda model: None,
        redact: Redactor | None = None,
    ) -> None:
        self.steps: list[TracedCall] = []
        self.usage = Usage()  # also of the replies that were given again
        self.rejection = ""  # why a call was turned down, by the gateway or the provider
        self.outage = ""  # why the provider gave no reply
        self._upstream = upstream
        self._case = case
        self._model = model
        self._redact = redact or Redactor()
        self._only_looks = only_looks
        self._on_answer = on_answer
        self._fatal: BaseException | None = None
        self._calls = self._in_flight = 0
        self._waited = self._longest_call = 0.0
        self._requests: Counter[str] = Counter()
        self._ids: set[str] = set()
        self._too_late, self._abandon = Halt(), Halt()
        self._changed = threading.Condition()

    def check(self) -> None:
        """Raises what ends the run, such as a spent budget, which the application cannot catch."""
        self._upstream.halt.check()
        if self._fatal:
            raise self._fatal

    def own_seconds(self, passed: float) -> float:
        """Without the time that calls waited for the budget or for another try."""
        return max(passed - self._waited, self._longest_call)

    @contextmanager
    def open(self, seconds: float) -> Iterator[None]:
        """A call that outlives the application is read on for its bill, within `seconds`."""
        deadline = time.monotonic() + seconds
        try:
            yield
        finally:
            self._too_late.set(_OVER)
            with self._changed:
                while self._in_flight:
                    if time.monotonic() > deadline or self._upstream.halt.is_set:
                        self._abandon.set(_OVER)
                    self._changed.wait(0.1)
        self.check()

    def answer(self, call: Incoming, response: Response) -> None:
        with self._changed:
            if is_open := not (self._too_late.is_set or self._fatal):
                self._in_flight += 1
                self._calls += 1
            is_in_excess = self._case is not None and self._calls > limits.CALLS_PER_CASE
        if not is_open:
            response.fail(400, _OVER)
            return
        try:
            if is_in_excess:
                raise Refusal(f"A case may make at most {limits.CALLS_PER_CASE:,} calls.")
            self._answer(call, response)
        except Stopped as error:
            response.fail(503, str(error))
        except (Refusal, ModelUnavailable) as error:
            self.rejection = self._failed(str(error), is_in_excess)
            response.fail(400, self.rejection)
        except TransientError as error:
            self.outage = self._failed(f"The model gave no reply: {error}.")
            response.fail(503, self.outage)
        except BaseException as error:  # noqa: BLE001 - raised again by `check`
            self._fatal = error
            response.fail(400, "The run is ending.")
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def _failed(self, why: str, is_in_excess: bool = False) -> str:
        if not (is_in_excess and why == self.rejection):
            self.steps.append(shortened(failed_step(why), self._redact))
        return self._redact(why)

    def _answer(self, call: Incoming, response: Response) -> None:
        began, route, body = time.monotonic(), route_at(call.path), _body_of(call)
        restrictions.check(route, body, self._ids)
        model = self._upstream.model_for(route, (route.limits and self._model) or body["model"])
        if self._only_looks:
            raise CallSeen
        key = self._key(route, model, body, call)
        pass_on = partial(_pass_on, response, route, body)
        if recording := self._upstream.recall(key):
            self._replay(recording, pass_on)
        else:
            so_far = self.usage.all_input_tokens + self.usage.output_tokens
            outgoing = Outgoing(
                route=route,
                model=model,
                body=body,
                headers=call.headers,
                stored_tokens=so_far if any(restrictions.references(body)) else 0,
                too_late=self._too_late,
                abandon=self._abandon,
            )
            recording = self._upstream.send(outgoing, pass_on)
            if self._case is not None:
                self._upstream.remember(key, recording)
        events = [event for _, event in json.loads(recording.events)]
        step = shortened(answered_step(route, body, model, recording, events), self._redact)
        with self._changed:
            self.steps.append(step)
            self.usage += recording.usage
            self._on_answer(model)
            self._ids |= recording.ids
            self._waited += max(time.monotonic() - began - recording.seconds, 0)
            self._longest_call = max(self._longest_call, recording.seconds)
        if not body.get("stream"):
            response.whole(events[-1])
            return
        if is_last(events[-1]):
            response.event(route, events[-1])
        response.end()

    def _key(self, route: Route, model: str, body: Json, call: Incoming) -> str:
        """It tells the second of two equal requests from the first."""
        request = json.dumps([self._case, route.path, model, body, call.headers])
        digest = hashlib.sha256(request.encode()).hexdigest()
        with self._changed:
            self._requests[digest] += 1
            return f"{digest} {self._requests[digest]}"

    def _replay(self, recording: Recording, pass_on: Callable[[Json], None]) -> None:
        """At its first pace, which is the only way to time calls that overlap."""
        began = time.monotonic()
        for seconds, event in json.loads(recording.events):
            self._abandon.sleep(max(began + seconds - time.monotonic(), 0))
            pass_on(event)


def _body_of(call: Incoming) -> Json:
    if call.body is None:
        raise Refusal(f"A request may have at most {limits.GATEWAY_REQUEST_BYTES:,} bytes.")
    body = json_object(call.body.decode(errors="replace"))
    if body is None:
        raise Refusal("The request is not a JSON object.")
    return body


def _pass_on(response: Response, route: Route, body: Json, event: Json) -> None:
    """The last event waits until the call is counted, since the next call may refer to it."""
    options = body.get("stream_options")
    wants_bill = isinstance(options, dict) and options.get("include_usage")
    is_unasked_bill = event.get("choices") == [] and event.get("usage") and not wants_bill
    if body.get("stream") and not (is_last(event) or is_unasked_bill):
        response.event(route, event)
