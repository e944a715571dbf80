"""The rows of a cases file, each with its line, whatever the format."""

import csv
import io
import json
import re
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any

import yaml

from bot import limits
from bot.config.yaml_events import TooMuchYaml
from bot.evaluate.cases.case import BadCase, on_line
from bot.evaluate.cases.columns import is_usual
from bot.evaluate.cases.literal_scalars import (
    JSON,
    TOO_DEEP,
    ListWithLines,
    unique_keys,
    yaml_documents,
)
from bot.markup import code, counted

Rows = Iterator[tuple[int, Any]]

_MOST_JSON_MARKS = 1_000_000
_MOST_TITLE_LINES = 10
_SPACE = re.compile(r"\s*")
_SEPARATOR = re.compile(r"[,;\t]")
_EXCEL_HINT = re.compile(r"\Asep=.(?=\n)")
_QUOTED = re.compile(r' *+"((?:[^"]|"")*+)"')
_QUOTING = "Put a cell in double quotes if it holds a separator or a quote, and double its quotes."
_LISTS_OF_CASES = ("cases", "tests", "test_cases", "examples", "samples", "evals", "items", "data")
_OF_A_CONFIG = ("prompts", "providers", "defaultTest", "evaluators")

csv.field_size_limit(limits.CASE_FILE_BYTES)


def _table(text: str) -> Rows:
    header: list[str] = []
    names: list[str] = []  # the header, without the empty cells at its end
    for line, cells in _cells(_without_title(_EXCEL_HINT.sub("", text))):
        stripped = [cell.strip() for cell in cells]
        if not any(stripped) or stripped == header:
            continue
        with on_line(line):
            if header:
                yield line, _row(names, cells)
            else:
                header = stripped
                names = header[: max(n for n, name in enumerate(header) if name) + 1]
                unique_keys((name.casefold(), "") for name in header if name)


def _without_title(text: str) -> str:
    """The header is the first line with a usual name, if what stands above it is no table."""
    *lines, rest = text.split("\n", _MOST_TITLE_LINES)
    widest = 0
    for index, line in enumerate(lines):
        cells = [name for cell in _SEPARATOR.split(line) if (name := cell.strip(' "'))]
        if usual := sum(map(is_usual, cells)):
            is_header = len(cells) > widest or len({*cells}) == len(cells) == usual > 1
            return "\n" * index + "\n".join([*lines[index:], rest]) if is_header else text
        widest = max(widest, len(cells))
    return text


def _cells(text: str) -> Iterator[tuple[int, list[str]]]:
    # Spreadsheets choose the separator by the user's language, whatever the file is called.
    first = text.lstrip(" \n").partition("\n")[0]
    separator, tabs = max(",;\t", key=first.count), first.count("\t")
    lines = partial(io.StringIO, text)
    # Programs write TSV with no quoting, so there a lone quote is text and opens nothing.
    if separator == "\t" and all(it.count("\t") == tabs or it.isspace() for it in lines()):
        for line, row in enumerate(lines(), start=1):
            yield line, list(map(_unquoted, row.removesuffix("\n").split("\t")))
        return
    reader = csv.reader(lines(), delimiter=separator, strict=True, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if separator == "\t" and _holds_whole_rows(cells, tabs):
                raise BadCase(f"a quote here takes in the rows below it. {_QUOTING}", line)
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadCase(f"the row cannot be read: {error}. {_QUOTING}", line) from error


def _holds_whole_rows(cells: list[str], tabs: int) -> bool:
    lines = "\t".join(cells).split("\n")
    return len(lines) > 1 and all(line.count("\t") >= tabs for line in lines if line)


def _unquoted(cell: str) -> str:
    return found[1].replace('""', '"') if (found := _QUOTED.fullmatch(cell)) else cell


def _row(header: list[str], cells: list[str]) -> dict[str, str]:
    named = len(header)
    if len(cells) < named or "".join(cells[named:]).strip():
        raise BadCase(
            f"the header has {counted(named, 'cell')}, but this row has {len(cells)}. "
            f"The first row must name the columns. {_QUOTING}"
        )
    return {name: cell for name, cell in zip(header, cells, strict=False) if name}


def _json_at(text: str, position: int, line: int) -> tuple[Any, int]:
    """The value that starts at `position`, which is on `line`, and where the next thing starts."""
    try:
        with on_line(line):
            value, end = JSON.raw_decode(text, position)
    except json.JSONDecodeError as error:
        raise BadCase(f"not valid JSON: {error.msg}.", error.lineno) from error
    except RecursionError as error:
        raise BadCase(TOO_DEEP, line) from error
    return value, _after_space(text, end)


def _after_space(text: str, position: int) -> int:
    found = _SPACE.match(text, position)
    return found.end() if found else position


def _refuse_crowded(text: str) -> None:
    """Millions of tiny values take far more memory than their text does."""
    if sum(map(text.count, ",[{")) > _MOST_JSON_MARKS:
        raise BadCase("the file holds too many values.", 1)


def _json(text: str) -> Rows:
    """Whatever the suffix: a list, one object after another, or an object around a list."""
    _refuse_crowded(text)
    position = _after_space(text, 0)
    line = 1 + text.count("\n", 0, position)
    if text.startswith("[", position):
        end = yield from _json_list(text, position)
        if text[end:].strip():
            line = 1 + text.count("\n", 0, end)
            raise BadCase("not valid JSON: there is more after the list.", line)
        return
    start = position
    while position < len(text):
        value, end = _json_at(text, position, line)
        if (position, end) == (start, len(text)) and (key := _key_of_cases(value, line)):
            yield from _json_list(text, _start_of_value(text, start, key))
            return
        yield line, value
        line, position = line + text.count("\n", position, end), end


def _json_list(text: str, start: int) -> Generator[tuple[int, Any], None, int]:
    """Item by item, to know each one's line and to stop at the limit on cases. Gives its end."""
    position = _after_space(text, start + 1)
    line = 1 + text.count("\n", 0, position)
    while not text.startswith("]", position):
        value, end = _json_at(text, position, line)
        yield line, value
        if not text.startswith((",", "]"), end):
            line += text.count("\n", position, end)
            raise BadCase("not valid JSON: a `,` or `]` is missing.", line)
        end = _after_space(text, end + 1) if text[end] == "," else end
        line, position = line + text.count("\n", position, end), end
    return position + 1


def _start_of_value(text: str, position: int, key: str) -> int:
    """In the valid object that starts at `position`."""
    while True:
        name, colon = _json_at(text, _after_space(text, position + 1), 1)
        position = _after_space(text, colon + 1)
        if name == key:
            return position
        _, position = _json_at(text, position, 1)


def _key_of_cases(document: Any, line: int) -> str:
    """Of the list of cases, in a document that has a title or other notes around them."""
    if not isinstance(document, dict):
        return ""
    keys = [key for key in _LISTS_OF_CASES if isinstance(document.get(key), list)]
    if setting := next((key for key in _OF_A_CONFIG if key in document), ""):
        raise BadCase(f"the file must be a list of cases, but it has {code(setting)}.", line)
    return keys[0] if len(keys) == 1 and not any(map(is_usual, document)) else ""


def _yaml(text: str) -> Rows:
    try:
        documents = yaml_documents(text)
    except TooMuchYaml as error:
        raise BadCase(f"{error}.", error.line) from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadCase(f"not valid YAML: {error.problem}.", line) from error
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise BadCase(f"not valid YAML: {error.reason}.", line) from error
    for line, document in zip(documents.lines, documents, strict=True):
        if key := _key_of_cases(document, line):
            document = document[key]
        if isinstance(document, ListWithLines):
            yield from zip(document.lines, document, strict=True)
        elif document is not None:
            yield line, document


FORMATS: dict[str, Callable[[str], Rows]] = {
    ".csv": _table,
    ".tsv": _table,
    ".json": _json,
    ".jsonl": _json,
    ".yaml": _yaml,
    ".yml": _yaml,
}
