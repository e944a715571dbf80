"""A file's rows as columns, before it is known which of them a prompt uses."""

import json
import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from bot import limits
from bot.errors import Refusal
from bot.evaluate.cases.case import BadCase, on_line
from bot.evaluate.cases.chat import is_chat
from bot.evaluate.cases.columns import GRADING, is_usual
from bot.evaluate.cases.formats import FORMATS
from bot.evaluate.cases.literal_scalars import as_text, unique_keys
from bot.markup import code, with_lf

_BESIDE_VARS = ("vars", "description", "metadata", *GRADING)
_SPECIAL_COLUMN = re.compile(r"__(expected|prefix|suffix|threshold|config)")
_FOR_PROMPTFOO = (
    "is for promptfoo to read. List this file under `tests` in a `promptfooconfig.yaml`, and give "
    "that as `cases`."
)


@dataclass(frozen=True)
class Row:
    """Names are in lower case."""

    line: int
    fields: dict[str, Any]  # all that it has
    columns: dict[str, Any]  # its `vars`, or else its plain fields
    spelling: dict[str, str]  # of each column's name

    @property
    def is_graded(self) -> bool:
        return any(as_text(self.fields.get(name)).strip() for name in GRADING)


def read_rows(path: str, data: bytes) -> list[Row]:
    written_rows = FORMATS.get(PurePosixPath(path).suffix.lower())
    if not written_rows:
        raise Refusal(f"{code(path)} must end in one of: {', '.join(FORMATS)}.")
    if len(data) > limits.CASE_FILE_BYTES:
        raise Refusal(f"{code(path)} is larger than the limit of {limits.CASE_FILE_BYTES:,} bytes.")
    if data.startswith(b"version https://git-lfs."):
        raise Refusal(f"{code(path)} is kept in Git LFS. Commit the cases as a plain file.")
    text = with_lf(data.decode(json.detect_encoding(data)))
    rows: list[Row] = []
    names: set[str] = set()
    for line, written in written_rows(text):
        with on_line(line):
            rows.append(_row(line, written))
        if len(rows) == 2 and _is_heading(*rows):
            del rows[0]
        names.update(rows[-1].columns)
        if len(names) > limits.CASE_COLUMNS:
            raise Refusal(f"{code(path)} is over the limit of {limits.CASE_COLUMNS:,} columns.")
        if len(rows) > limits.CASES:
            raise Refusal(f"{code(path)} has more than the limit of {limits.CASES:,} cases.")
    if not rows:
        raise Refusal(f"{code(path)} has no cases.")
    return rows


def _is_heading(first: Row, second: Row) -> bool:
    """A row that describes the file, such as `{"_meta": …}` or `{"canary": …}`."""
    is_apart = first.fields.keys().isdisjoint(second.fields) and any(map(is_usual, second.fields))
    return ("_meta" in first.fields or is_apart) and not any(map(is_usual, first.fields))


def _row(line: int, written: Any) -> Row:
    fields = _by_lower_case(written, "a case")
    _refuse_promptfoo(fields)
    if "vars" in fields:
        given, columns = fields["vars"], _by_lower_case(fields["vars"], "`vars`")
    else:
        given = written
        columns = {name: value for name, value in fields.items() if not name.startswith("__")}
    spelling = {name.strip().casefold(): name.strip() for name in given}
    return Row(line, fields, columns, spelling)


def _by_lower_case(row: Any, what: str) -> dict[str, Any]:
    if not isinstance(row, dict):
        raise BadCase(f"{what} must be a mapping of names to values, such as `input`.")
    return unique_keys((name.strip().casefold(), value) for name, value in row.items())


def with_last_turn_as_answer(rows: list[Row]) -> list[Row] | None:
    """The rows of a fine-tuning file, or None for any other."""
    chats = [row.columns.get("messages") for row in rows]
    if not all(map(is_chat, chats)) or any(row.is_graded for row in rows):
        return None
    answered = []
    for row in rows:
        *before, last = row.columns["messages"]
        is_answer = last["role"] == "assistant" and isinstance(last.get("content"), str)
        changes = {"messages": before, "expected": last["content"]} if is_answer else {}
        answered.append(Row(row.line, row.fields | changes, row.columns | changes, row.spelling))
    return answered if any(row.is_graded for row in answered) else None


def _refuse_promptfoo(fields: dict[str, Any]) -> None:
    """What promptfoo would act on, and Simmer would take for an idle column or for text."""
    for name, value in fields.items():
        is_beside = "vars" in fields and name not in _BESIDE_VARS
        if value and (is_beside or name == "assert" or _SPECIAL_COLUMN.match(name)):
            raise BadCase(f"{code(name)} {_FOR_PROMPTFOO}")
    variables = fields.get("vars")
    for name, value in variables.items() if isinstance(variables, dict) else ():
        if isinstance(value, list) and value and isinstance(value[0], str):
            raise BadCase(f"a list for {code(name)} under `vars` {_FOR_PROMPTFOO}")
    values = variables.values() if isinstance(variables, dict) else fields.values()
    if any(isinstance(it, str) and it.strip().startswith("file://") for it in values):
        raise BadCase(f"`file://` {_FOR_PROMPTFOO}")
