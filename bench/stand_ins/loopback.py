"""A loopback server whose calls can be watched, held up and failed."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import replace

from bot.demo.loopback import Answer, Call, Loopback

# Stands between the caller and the stand-in, to watch, delay or fail a call.
Interceptor = Callable[[Call, Callable[[], Answer]], Answer]


class WatchedLoopback(Loopback):
    def __init__(self, respond: Callable[[Call], Answer]) -> None:
        self.interceptors: list[Interceptor] = []
        self._respond = respond
        super().__init__(self._intercepted)

    def _intercepted(self, call: Call) -> Answer:
        def through(chain: list[Interceptor]) -> Answer:
            if chain:
                return chain[0](call, lambda: through(chain[1:]))
            return _conditional(call, self._respond(call))

        return through(list(self.interceptors))


def _conditional(call: Call, answer: Answer) -> Answer:
    """As on GitHub, JSON that is read has an ETag, which covers the body alone."""
    if call.method != "GET" or answer.status != 200 or not isinstance(answer.body, dict | list):
        return answer
    etag = f'W/"{hashlib.sha256(json.dumps(answer.body).encode()).hexdigest()}"'
    if call.headers.get("if-none-match") == etag:
        return Answer(304, headers={"ETag": etag})
    return replace(answer, headers={**answer.headers, "ETag": etag})
