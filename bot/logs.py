"""One JSON object per line, tagged with the run it belongs to and free of secrets."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from bot.redaction import Redactor

_run_id: ContextVar[str | None] = ContextVar("run_id", default=None)


@contextmanager
def tagged(run_id: str) -> Iterator[None]:
    token = _run_id.set(run_id)
    try:
        yield
    finally:
        _run_id.reset(token)


class JsonFormatter(logging.Formatter):
    def __init__(self, redact: Redactor) -> None:
        super().__init__()
        self._redact = redact

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "run_id": _run_id.get(),
            "message": self._redact(record.getMessage()),
        }
        if record.exc_info:
            entry["error"] = self._redact(self.formatException(record.exc_info))
        # GitHub's runner obeys "##[" anywhere in a line. JSON readers see the same text.
        return json.dumps(entry).replace("##[", "##\\u005b")


def log_as_json(redact: Redactor) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter(redact))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("bot").setLevel(logging.INFO)
    # DBOS adds a plain-text handler of its own unless it finds one.
    logging.getLogger("dbos").handlers = [handler]
    logging.getLogger("dbos").propagate = False
