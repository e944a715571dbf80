"""Compares what the pipeline finds with what each note holds."""

import json
from pathlib import Path

from extract import extract

hits = errors = 0
for note, expected in json.loads(Path("notes.json").read_text()).items():
    found = set(extract(note))
    hits += len(found & set(expected))
    errors += len(found ^ set(expected))
    if found != set(expected):
        print(f"FAIL {note!r}: found {sorted(found)}")
print(f"f1: {2 * hits / (2 * hits + errors):.2f}")
