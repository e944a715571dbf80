"""What the providers' clients share: which headers may leave, and what a failure means."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bot.errors import SimmerError, TransientError
from bot.markup import one_line
from bot.model.progress import Progress
from bot.model.transport import (
    ModelRateLimited,
    ModelUnavailable,
    Rejected,
    RequestTooLarge,
    WindowPassed,
)
from bot.redaction import Redactor

# Of bytes that are not UTF-8 or not JSON, a number that is too long, and too deep a nesting.
UNREADABLE = (ValueError, RecursionError)

_PROTOCOL_HEADERS = {
    "accept",
    "accept-encoding",
    "anthropic-beta",
    "anthropic-version",
    "connection",
    "content-length",
    "content-type",
    "host",
    "user-agent",
}
_TOO_LARGE = re.compile(r"prompt is too long|context.(length|size|window)", re.I)
_WINDOW = re.compile(r"(?:maximum context length is |max_model_len[a-z_=]*=)([1-9]\d{2,8})\b")
_SIZES = " `SIMMER_MODELS` can give the model's sizes."
_NEVER_CONNECTED = {"ConnectError", "ConnectTimeout", "PoolTimeout", "ProxyError"}


def carrying_only(key: str | None) -> dict[str, Any]:
    """Options for an endpoint's HTTP client. The SDKs add headers from the environment."""

    def restrict(request: Any) -> None:
        for name in set(request.headers) - _PROTOCOL_HEADERS:
            del request.headers[name]
        if key:
            request.headers["authorization"] = f"Bearer {key}"

    return {"event_hooks": {"request": [restrict]}, "follow_redirects": False}


@dataclass(frozen=True)
class Failures:
    """Turns a client's failures into errors that name the setting to look at."""

    redact: Redactor
    key_setting: str
    url_setting: str

    def quote(self, text: str) -> str:
        return f"`{one_line(self.redact(text), 300).replace('`', '')}`"

    def of_connection(self, error: BaseException, progress: Progress) -> TransientError:
        if type(error.__cause__).__name__ in _NEVER_CONNECTED:
            progress.turned_away()
            return TransientError(f"no connection could be made; check {self.url_setting}")
        return TransientError("the connection failed or timed out")

    def of_status(
        self, status: int, message: str, code: str, headers: Mapping[str, str], progress: Progress
    ) -> SimmerError:
        """An error in the middle of a stream has the status 200."""
        said = self.quote(message)
        if status != 200:
            progress.turned_away()
        if "spend_limit" in code or code == "insufficient_quota":
            return ModelUnavailable(f"The model account has reached its spend limit: {said}")
        if status in (200, 408, 409, 429) or status >= 500:
            wait = headers.get("retry-after", "")
            kind = ModelRateLimited if status == 429 else TransientError
            return kind(said, float(wait) if re.fullmatch(r"\d+(\.\d+)?", wait) else 0)
        too_large = f"The request is too large for the model: {said}.{_SIZES}"
        if window := _WINDOW.search(message):
            return WindowPassed(too_large, int(window[1]))
        if status == 413 or _TOO_LARGE.search(message):
            return RequestTooLarge(too_large)
        told = f"The model API answered {status}: {said}.{self._advice(status, message)}"
        return Rejected(told, message) if status in (400, 422) else ModelUnavailable(told)

    def _advice(self, status: int, message: str) -> str:
        if status == 401:
            return f" Check {self.key_setting}."
        if status == 403:
            return " Check what the key may use."
        if status == 404 or re.search("model identifier|inference profile", message):
            return f" Check `model` in the config, and {self.url_setting}."
        return _SIZES if re.search("max_(completion_)?tokens", message) else ""
