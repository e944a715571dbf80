"""The rows of a cases file, each with its line, whatever the format."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import yaml

from bot.config.yaml_events import TooMuchYaml
from bot.evaluate.cases.case import BadCase
from bot.evaluate.cases.literal_scalars import JSON, NOT_A_LIST, TOO_DEEP, unique_keys, yaml_items
from bot.markup import counted

Rows = Iterator[tuple[int, Any]]

_MOST_JSON_MARKS = 1_000_000
_SPACE = re.compile(r"\s*")
_EXCEL_HINT = re.compile(r"\Asep=.(?=\n)")
_QUOTING = "Put a cell in double quotes if it holds a separator or a quote, and double its quotes."


def _table(text: str) -> Rows:
    text = _EXCEL_HINT.sub("", text)
    # Spreadsheets choose the separator by the user's language, whatever the file is called.
    separator = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True, skipinitialspace=True)
    header: list[str] = []
    line = 1
    try:
        for cells in reader:
            if "".join(cells).strip() and [cell.strip() for cell in cells] != header:
                if header:
                    yield line, _row(header, cells)
                else:
                    header = [cell.strip() for cell in cells]
                    unique_keys((name.casefold(), "") for name in header if name)
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadCase(f"the row cannot be read: {error}. {_QUOTING}", line) from error
    except BadCase as error:
        error.line = line
        raise


def _row(header: list[str], cells: list[str]) -> dict[str, str]:
    named = max(index for index, name in enumerate(header) if name) + 1
    if len(cells) < named or "".join(cells[named:]).strip():
        raise BadCase(
            f"the header has {counted(named, 'cell')}, but this row has {len(cells)}. "
            f"The first row must name the columns. {_QUOTING}"
        )
    return {name: cell for name, cell in zip(header, cells, strict=False) if name}


def _json_at(text: str, position: int, line: int) -> tuple[Any, int]:
    """The value that starts at `position`, which is on `line`, and where the next thing starts."""
    try:
        value, end = JSON.raw_decode(text, position)
    except json.JSONDecodeError as error:
        line += text.count("\n", position, error.pos)
        raise BadCase(f"not valid JSON: {error.msg}.", line) from error
    except RecursionError as error:
        raise BadCase(TOO_DEEP, line) from error
    except BadCase as error:
        error.line = line
        raise
    return value, _after_space(text, end)


def _after_space(text: str, position: int) -> int:
    found = _SPACE.match(text, position)
    return found.end() if found else position


def _refuse_crowded(text: str) -> None:
    """Millions of tiny values take far more memory than their text does."""
    if sum(map(text.count, ",[{")) > _MOST_JSON_MARKS:
        raise BadCase("the file holds too many values.", 1)


def _json_lines(text: str) -> Rows:
    _refuse_crowded(text)
    for line, row in enumerate(io.StringIO(text), start=1):
        if row := row.strip():
            value, end = _json_at(row, 0, line)
            if end < len(row):
                raise BadCase("a line must hold one JSON object and nothing else.", line)
            yield line, value


def _json_list(text: str) -> Rows:
    """Item by item, to know each one's line and to stop at the limit on cases."""
    if not text.lstrip().startswith("["):
        raise BadCase(NOT_A_LIST, 1)
    _refuse_crowded(text)
    position = _after_space(text, text.index("[") + 1)
    line = 1 + text.count("\n", 0, position)
    while not text.startswith("]", position):
        value, end = _json_at(text, position, line)
        yield line, value
        if not text.startswith((",", "]"), end):
            line += text.count("\n", position, end)
            raise BadCase("not valid JSON: a `,` or `]` is missing.", line)
        end = _after_space(text, end + 1) if text[end] == "," else end
        line, position = line + text.count("\n", position, end), end
    if text[position + 1 :].strip():
        raise BadCase("not valid JSON: there is more after the list.", line)


def _yaml_list(text: str) -> Rows:
    try:
        yield from yaml_items(text)
    except TooMuchYaml as error:
        raise BadCase(f"{error}.", error.line) from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadCase(f"not valid YAML: {error.problem}.", line) from error
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise BadCase(f"not valid YAML: {error.reason}.", line) from error


FORMATS: dict[str, Callable[[str], Rows]] = {
    ".csv": _table,
    ".tsv": _table,
    ".json": _json_list,
    ".jsonl": _json_lines,
    ".yaml": _yaml_list,
    ".yml": _yaml_list,
}
