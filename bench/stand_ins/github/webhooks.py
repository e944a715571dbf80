"""Signed deliveries, each tried once, as GitHub's are."""

import hmac
import itertools
import json
import secrets
import uuid
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit

from bench.stand_ins.github.accounts import timestamp


@dataclass(frozen=True)
class Delivery:
    id: int
    guid: str
    event: str
    payload: dict[str, Any]
    status: int  # 0 if nobody answered
    at: str

    def listed(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "guid": self.guid,
            "event": self.event,
            "action": self.payload.get("action"),
            "delivered_at": self.at,
            "status": "OK" if 200 <= self.status < 300 else "failed",
            "status_code": self.status,
        }


class Webhooks:
    def __init__(self) -> None:
        self.url: str | None = None
        self.secret = secrets.token_hex()
        self.deliveries: list[Delivery] = []
        self._ids = itertools.count(1)

    def deliver(self, event: str, payload: dict[str, Any], guid: str | None = None) -> Delivery:
        guid, body = guid or str(uuid.uuid4()), json.dumps(payload).encode()
        status = self.post(body, self.headers(event, body) | {"X-GitHub-Delivery": guid})
        delivery = Delivery(next(self._ids), guid, event, payload, status, timestamp())
        self.deliveries.append(delivery)
        return delivery

    def headers(self, event: str, body: bytes) -> dict[str, str]:
        signature = hmac.new(self.secret.encode(), body, "sha256").hexdigest()
        return {"X-GitHub-Event": event, "X-Hub-Signature-256": f"sha256={signature}"}

    def post(self, body: bytes, headers: dict[str, str]) -> int:
        if self.url is None:
            return 0
        url = urlsplit(self.url)
        try:
            with closing(HTTPConnection(url.netloc, timeout=10)) as connection:
                connection.request("POST", url.path, body, headers)
                return connection.getresponse().status
        except (OSError, HTTPException):
            return 0
