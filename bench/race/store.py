"""Replies and results on disk, as JSON files that several processes may share."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4


@dataclass(frozen=True)
class Store:
    folder: Path

    def get(self, kind: str, key: object) -> Any:
        path = self._path(kind, key)
        return json.loads(path.read_bytes())["value"] if path.exists() else None

    def put(self, kind: str, key: object, value: object) -> None:
        """A kill leaves the whole file or none of it."""
        path = self._path(kind, key)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{uuid4().hex}")
        partial.write_text(json.dumps({"key": key, "value": value}))
        partial.replace(path)

    def _path(self, kind: str, key: object) -> Path:
        digest = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
        return self.folder / kind / f"{digest}.json"
