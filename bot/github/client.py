"""HTTP to GitHub, with bounded waits. githubkit's own retries would post a comment four times."""

import copy
import itertools
import logging
import ssl
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import httpx
from githubkit import GitHub
from githubkit.exception import RequestError, RequestFailed, RequestTimeout

from bot.errors import SimmerError, TransientError
from bot.markup import one_line
from bot.retry import Retry
from bot.settings import Settings

log = logging.getLogger(__name__)

API_VERSION = "2022-11-28"  # the newest that every supported Enterprise Server has
ATTEMPTS = 4
SECONDARY_LIMIT_PAUSES = 60  # in units of the retry pause, so GitHub's advised minute by default
LONGEST_WAIT_SECONDS = 300
_PAGE_SIZE = 100


class Denied(SimmerError):
    """GitHub understood, and said no."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"GitHub answered {status}: `{one_line(message, 300)}`")
        self.status = status


class GitHubUnavailable(TransientError):
    """No answer now. A write may or may not have happened."""


class RateLimited(GitHubUnavailable):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"GitHub's rate limit lasts another {seconds:.0f} seconds.", seconds)


@cache
def _tls() -> ssl.SSLContext:
    """githubkit makes a client for each request, and loading certificates is most of that."""
    return httpx.create_ssl_context()


@dataclass
class _RateLimit:
    ends: float = 0


class Client:
    def __init__(
        self, settings: Settings, token: Callable[[bool], str], is_conditional: bool = False
    ) -> None:
        """`token(renew)` gives the bearer token, or nothing for a call that needs none.

        A conditional client keeps every answer, and asks only whether it has changed. GitHub does
        not count a no against the rate limit.
        """
        self.token = token
        self.retry = Retry(
            first_pause=settings.retry_seconds,
            attempts=ATTEMPTS,
            longest_pause=LONGEST_WAIT_SECONDS,
            errors=(GitHubUnavailable,),
        )
        self._settings = settings
        self._limit = _RateLimit()
        self._is_conditional = is_conditional
        self._kept: dict[str, httpx.Response] = {}
        self._github: GitHub[Any] = GitHub(
            base_url=settings.github_api_url,
            user_agent="simmer",
            timeout=30,
            ssl_verify=_tls(),
            follow_redirects=False,  # a redirected POST would become a GET and "succeed"
            auto_retry=False,
            http_cache=False,
        )

    def pausing_with(self, sleep: Callable[[float], None]) -> Self:
        """A copy that shares this one's token and rate limit."""
        client = copy.copy(self)
        client.retry = replace(self.retry, sleep=sleep)
        return client

    def json(self, method: str, path: str, body: object = None, *, repeatable: bool = True) -> Any:
        """A call that is not `repeatable` is sent again only if GitHub surely did not act on it."""
        response = self._send(method, path, body, repeatable)
        return response.json() if response.content else None

    def pages(self, path: str, **query: str) -> Iterator[Any]:
        url: str | None = str(httpx.URL(path, params={"per_page": _PAGE_SIZE, **query}))
        while url:
            response = self._send("GET", url, None, True)
            items, following = response.json(), response.links.get("next", {}).get("url")
            if len(items) == _PAGE_SIZE and not following:
                self._kept.pop(url, None)  # a further page would not change this one's ETag
            yield from items
            url = following

    def graphql(self, query: str, **variables: object) -> Any:
        url = f"{self._settings.github_api_url.removesuffix('/v3')}/graphql"
        answer = self.json("POST", url, {"query": query, "variables": variables})
        if errors := answer.get("errors"):
            raise Denied(200, errors[0]["message"])
        return answer["data"]

    def _send(self, method: str, url: str, body: object, repeatable: bool) -> httpx.Response:
        # Calling on while limited can get an App banned, so each thread waits out what any met.
        self._wait_out(self._limit.ends - time.monotonic())
        attempts = itertools.count(1)
        errors = (GitHubUnavailable if repeatable else RateLimited,)
        retry = replace(self.retry, errors=errors)
        return retry(lambda: self._attempt(method, url, body, next(attempts)))

    def _attempt(self, method: str, url: str, body: object, attempt: int) -> httpx.Response:
        response = self._once(method, url, body, renew=False)
        if response.status_code == 401:
            response = self._once(method, url, body, renew=True)
        if response.status_code < 300:
            return response
        if (limit := self._limit_seconds(response, attempt)) is not None:
            self._limit.ends = time.monotonic() + limit
            raise RateLimited(limit)
        if response.status_code < 500:
            raise Denied(response.status_code, _message(response))
        raise GitHubUnavailable(f"GitHub answered {response.status_code}.")

    def _once(self, method: str, url: str, body: object, renew: bool) -> httpx.Response:
        headers = {"X-GitHub-Api-Version": API_VERSION}
        if token := self.token(renew):
            headers["Authorization"] = f"Bearer {token}"
        kept = self._kept.get(url) if method == "GET" else None
        if kept:
            headers["If-None-Match"] = kept.headers["etag"]
        try:
            response = self._github.request(method, url, json=body, headers=headers).raw_response
        except RequestFailed as error:
            return error.response.raw_response
        except (RequestError, RequestTimeout) as error:
            log.warning("%s %s: %r", method, url, error)
            raise GitHubUnavailable("GitHub did not answer.") from error
        if kept and response.status_code == 304:
            return kept
        if self._is_conditional and method == "GET" and "etag" in response.headers:
            self._kept[url] = response
        return response

    def _limit_seconds(self, response: httpx.Response, attempt: int) -> float | None:
        headers, unit = response.headers, self._settings.retry_seconds
        if response.status_code not in (403, 429):
            return None
        if "retry-after" in headers:
            return float(headers["retry-after"])
        if headers.get("x-ratelimit-remaining") == "0" and "x-ratelimit-reset" in headers:
            return max(float(headers["x-ratelimit-reset"]) - time.time(), unit)
        if response.status_code == 429 or "secondary rate" in response.text:
            return SECONDARY_LIMIT_PAUSES * unit * 2.0 ** (attempt - 1)
        return None

    def _wait_out(self, seconds: float) -> None:
        if seconds > LONGEST_WAIT_SECONDS:
            raise RateLimited(seconds)
        if seconds > 0:
            log.warning("waiting %.0f s for GitHub's rate limit", seconds)
            self.retry.sleep(seconds)


def _message(response: httpx.Response) -> str:
    is_json = "json" in response.headers.get("content-type", "")
    return str(response.json().get("message", "")) if is_json else response.reason_phrase
