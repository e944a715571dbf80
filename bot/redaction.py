"""Keeps secrets out of logs, comments, records and prompts."""

import re
from base64 import b64encode
from collections.abc import Iterable

_SHORTEST_SECRET = 6  # hiding a value such as `1` or `true` would garble ordinary output
_TOKEN_SHAPES = (
    r"\bgh[pousr]_[A-Za-z0-9._-]{20,}",
    r"\bgithub_pat_\w{20,}",
    r"\bsk-ant-[\w-]{20,}",
    r"eC1hY2Nlc3MtdG9rZW46[A-Za-z0-9+/=]+",  # base64 of "x-access-token:", as git sends it
)


class Redactor:
    """Replaces the given values, their base64 forms, and anything shaped like a token."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        plain = {secret for secret in secrets if len(secret) >= _SHORTEST_SECRET}
        encoded = {b64encode(secret.encode()).decode().rstrip("=") for secret in plain}
        longest_first = sorted(plain | encoded, key=len, reverse=True)
        self._pattern = re.compile("|".join([*map(re.escape, longest_first), *_TOKEN_SHAPES]))

    def __call__(self, text: str) -> str:
        return self._pattern.sub("[redacted]", text)
