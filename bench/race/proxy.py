"""The server on loopback that every arm calls, so that all are stored and counted alike."""

import itertools
import json
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Literal
from uuid import uuid4

import httpx

from bench.race.apis import Api, Model, case_key, without_timings
from bench.race.application import Json
from bench.race.store import Store
from bot.demo.loopback import Answer, Call, Loopback

Role = Literal["optimiser", "tested"]
KEEP_ALIVE_SECONDS = 20.0


@dataclass(frozen=True)
class Counts:
    """A reply from the store counts like any other."""

    case_runs: int
    case_tokens: int
    optimiser_calls: int
    optimiser_tokens: int


class Proxy:
    """Asks for whole replies and stores those, and streams one to a caller that wants a stream."""

    def __init__(self, models: Mapping[Role, Model], store: Store, seed: int = 0) -> None:
        self.models = models
        self._store = store
        self._seed = seed
        self._case_runs: set[str] = set()
        self._tokens: dict[Role, list[int]] = {role: [] for role in models}
        self._samples: set[tuple[str, int]] = set()
        self._sampling = threading.Lock()
        self._http = httpx.Client(timeout=httpx.Timeout(None, connect=30))
        self._pool = ThreadPoolExecutor(max_workers=64)
        self._server = Loopback(self._respond)

    def url(self, role: Role) -> str:
        return f"{self._server.url}/{role}"

    def counts(self) -> Counts:
        cases, calls = self._tokens["tested"], self._tokens["optimiser"]
        return Counts(len(self._case_runs), sum(cases), len(calls), sum(calls))

    def close(self) -> None:
        self._server.close()
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._http.close()

    def _respond(self, call: Call) -> Answer:
        routes = {f"/{role}{model.api.path}": role for role, model in self.models.items()}
        if not (role := routes.get(call.path)):
            return Answer(404, _error(f"The race does not pass on {call.path}."))
        request = {k: v for k, v in call.json.items() if k not in ("stream", "stream_options")}
        answer = self._pool.submit(self._answer, role, request)
        is_prompt = bool(wait([answer], KEEP_ALIVE_SECONDS).done)
        if is_prompt and not (call.json.get("stream") and answer.result().status == 200):
            return answer.result()
        if not call.json.get("stream"):
            return Answer(
                200, map(str.encode, _whole(answer)), {"Content-Type": "application/json"}
            )
        events = _stream(answer, self.models[role].api)
        return Answer(200, map(str.encode, events), {"Content-Type": "text/event-stream"})

    def _answer(self, role: Role, request: Json) -> Answer:
        try:
            reply = self._run_case(request) if role == "tested" else self._optimise(request)
        except httpx.HTTPStatusError as error:
            failed = error.response
            kept = {k: v for k, v in failed.headers.items() if k in ("retry-after", "content-type")}
            return Answer(failed.status_code, failed.content, kept)
        except httpx.TransportError as error:
            return Answer(502, _error(f"{self.models[role].url} did not answer: {error}"))
        self._tokens[role].append(self.models[role].api.tokens(reply))
        return Answer(200, reply)

    def _run_case(self, request: Json) -> Json:
        """The calls of one run have one name. A call with none is a run by itself."""
        run = request.pop("metadata", {}).get("user_id") or uuid4().hex
        reply = self._reply("tested", [self.models["tested"].api.name, case_key(request)], request)
        self._case_runs.add(run)
        return reply

    def _optimise(self, request: Json) -> Json:
        """An arm that repeats a request wants another sample, so repeats are numbered."""
        asked = without_timings(request)
        text = json.dumps(asked, sort_keys=True)
        with self._sampling:
            number = next(n for n in itertools.count() if (text, n) not in self._samples)
            self._samples.add((text, number))
        key = [self.models["optimiser"].api.name, asked, self._seed, number]
        try:
            return self._reply("optimiser", key, request)
        except httpx.HTTPError:
            self._samples.remove((text, number))
            raise

    def _reply(self, role: Role, key: object, request: Json) -> Json:
        entry = self._store.get(role, key)
        return dict(
            (entry or self._store.setdefault(role, key, self._fetch(role, request)))["reply"]
        )

    def _fetch(self, role: Role, request: Json) -> Json:
        model, started = self.models[role], time.monotonic()
        response = self._http.post(
            model.url + model.api.path, json=request, headers=model.api.headers(model.key)
        )
        return {"reply": response.raise_for_status().json(), "seconds": time.monotonic() - started}


def _whole(answer: Future[Answer]) -> Iterator[str]:
    yield from _until_done(answer, "\n")
    ended = answer.result()
    yield json.dumps(ended.body if ended.status == 200 else _late_error(ended))


def _stream(answer: Future[Answer], api: Api) -> Iterator[str]:
    yield from _until_done(answer, ": waiting\n\n")
    if (ended := answer.result()).status == 200:
        yield from api.stream(ended.body)
    else:
        yield f"event: error\ndata: {json.dumps(_late_error(ended))}\n\n"


def _until_done(answer: Future[Answer], filler: str) -> Iterator[str]:
    """It keeps the caller from timing out, and asking again, while the reply is awaited."""
    while not wait([answer], KEEP_ALIVE_SECONDS).done:
        yield filler


def _late_error(ended: Answer) -> Json:
    return _error(f"The model answered {ended.status}: {ended.body}")


def _error(message: str) -> Json:
    return {"type": "error", "error": {"type": "api_error", "message": message}}
