"""Reads and writes a cases file. A refusal may quote a held-back case: it is for the user alone."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import yaml

from bot import limits
from bot.errors import Refusal
from bot.evaluate.cases import promptfoo
from bot.evaluate.cases.case import Assertion, BadCase, Case
from bot.evaluate.cases.columns import Columns, choose_columns
from bot.evaluate.cases.formats import FORMATS, Rows
from bot.evaluate.cases.grading import RUBRIC
from bot.evaluate.cases.literal_scalars import as_text, unique_keys
from bot.evaluate.cases.placeholders import FILTER, placeholders
from bot.evaluate.cases.split import canonical_input
from bot.markup import code

_KINDS = {"expected": "expected", "rubric": RUBRIC}
_REFUSED = ("provider", "providers", "transform")
_NOTES = ("__description", "__metadata", "__metric")
_BESIDE_VARS = ("vars", "assert", "description", "metadata", *_KINDS)
_TOO_LONG = "the assertions are too long, once their placeholders are filled."


@dataclass(frozen=True)
class CaseFile:
    cases: tuple[Case, ...] = ()  # in the file's order; a row that repeats another counts once
    note: str = ""  # for the result, on how its columns were read


def read_cases(
    path: str, data: bytes, prompt: str, columns: Mapping[str, str] | None = None
) -> CaseFile:
    """The cases for this prompt. `columns` is the config's."""
    if found := FILTER.search(prompt):
        raise Refusal(f"The prompt has {code(found[0])}, but a placeholder takes no filter.")
    used = placeholders(prompt) or frozenset(["input"])
    rows: list[_Row] = []
    cases: dict[str, Case] = {}
    line, characters = 1, 0
    try:
        for line, written in _written_rows(path, data):
            if len(rows) == limits.CASES:
                raise Refusal(f"{code(path)} has more than the limit of {limits.CASES:,} cases.")
            fields = _fields(written, "a case")
            _refuse_unsupported(fields, used)
            rows.append(_Row(line, fields, _columns(fields)))
        if not rows:
            raise Refusal(f"{code(path)} has no cases.")
        line = rows[0].line
        present = dict.fromkeys(name for row in rows for name in row.columns)
        chosen = choose_columns(present, used, columns or {}, any(map(_is_graded, rows)))
        for row in rows:
            line = row.line
            case = _case(row, used, chosen)
            characters += sum(len(value) for each in case.assertions for value in each.values)
            if characters > limits.CASE_FILE_BYTES:
                raise BadCase(_TOO_LONG)
            cases.setdefault(case.id, case)
    except UnicodeError as error:
        raise Refusal(f"{code(path)} is not UTF-8 text. Save it as UTF-8.") from error
    except BadCase as error:
        raise Refusal(f"{code(path)}, line {error.line or line}: {error}") from error
    return CaseFile(tuple(cases.values()), chosen.note)


@dataclass(frozen=True)
class _Row:
    line: int
    fields: dict[str, Any]
    columns: dict[str, str]  # its `vars`, or else its plain fields, as text


def _written_rows(path: str, data: bytes) -> Rows:
    rows = FORMATS.get(PurePosixPath(path).suffix.lower())
    if not rows:
        raise Refusal(f"{code(path)} must end in one of: {', '.join(FORMATS)}.")
    if len(data) > limits.CASE_FILE_BYTES:
        raise Refusal(f"{code(path)} is larger than the limit of {limits.CASE_FILE_BYTES:,} bytes.")
    return rows(data.decode(json.detect_encoding(data)).replace("\r\n", "\n").replace("\r", "\n"))


def _is_graded(row: _Row) -> bool:
    return any(
        value and (name in (*_KINDS, "assert") or name.startswith("__expected"))
        for name, value in row.fields.items()
    )


def _case(row: _Row, used: frozenset[str], chosen: Columns) -> Case:
    fields, columns = dict(row.fields), dict(row.columns)
    for name, column in chosen.sources.items():
        (fields if name in _KINDS else columns)[name] = row.columns.get(column, "")
    variables = {k: v for k, v in columns.items() if "vars" in fields or k not in _KINDS}
    if missing := used - variables.keys():
        known = ", ".join(code(name) for name in list(columns)[:10]) or "nothing"
        raise BadCase(
            f"the prompt needs {code(min(missing))} as an input, but the case has {known}. "
            "In a table, the first row must name the columns. `columns` in the config can say "
            "which is which."
        )
    if not any(variables[name] for name in used):
        raise BadCase(f"{code(min(used))} is empty.")
    text = canonical_input({name: variables[name] for name in used})
    text.encode()  # an escape in JSON can spell half a character, which no API accepts
    return Case(text, variables, tuple(_assertions(fields, columns)), row.line)


def _fields(row: Any, what: str) -> dict[str, Any]:
    if not isinstance(row, dict):
        raise BadCase(f"{what} must be a mapping of names to values, such as `input`.")
    return unique_keys((name.strip().casefold(), value) for name, value in row.items())


def _refuse_unsupported(fields: Mapping[str, Any], used: frozenset[str]) -> None:
    for name, value in fields.items():
        if name == "options" and isinstance(value, dict) and value and name not in used:
            raise BadCase(f"{code(min(value))} under `options` is not supported.")
        if "vars" in fields:
            is_refused = name not in _BESIDE_VARS
        elif name.startswith("__"):
            is_refused = not name.startswith(("__expected", *_NOTES))
        else:
            is_refused = name in _REFUSED and name not in used
        if is_refused and value:
            raise BadCase(f"{code(name)} is not supported in a case.")


def _columns(fields: Mapping[str, Any]) -> dict[str, str]:
    if "vars" in fields:
        given = _fields(fields["vars"], "`vars`")
        for name, value in given.items():
            if isinstance(value, list) and value and isinstance(value[0], str):
                raise BadCase(f"a list for {code(name)} is not supported. Write a case for each.")
    else:
        given = {k: v for k, v in fields.items() if k != "assert" and not k.startswith("__")}
    columns = {name: as_text(value).strip() for name, value in given.items()}
    for text in columns.values():
        promptfoo.refuse_file(text)
    return columns


def _assertions(fields: Mapping[str, Any], columns: Mapping[str, str]) -> list[Assertion]:
    written = [value for name, value in fields.items() if name.startswith(("assert", "__expected"))]
    if as_text(written).count("{{") * max(map(len, columns.values())) > limits.CASE_FILE_BYTES:
        raise BadCase(_TOO_LONG)
    assertions = promptfoo.assertions_in_list(fields.get("assert") or [], columns)
    for name, value in sorted(fields.items()):
        if name in _KINDS and (text := as_text(value).strip()):
            assertions.append(Assertion(_KINDS[name], (text,)))
        elif name.startswith("__expected") and (text := as_text(value).strip()):
            assertions.append(promptfoo.assertion_in_cell(text, columns))
    return assertions


def drafted_case(variables: Mapping[str, str], rubric: str) -> Case:
    """`variables` has the prompt's placeholders, or else `input`."""
    plain = {name.casefold(): text.strip() for name, text in variables.items()}
    return Case(canonical_input(plain), plain, (Assertion(RUBRIC, (rubric.strip(),)),))


def write_cases(cases: Iterable[Case]) -> str:
    """Drafted cases as the text of a `.yaml` file."""
    rows = [
        {"vars": dict(case.variables), "rubric": case.assertions[0].values[0]} for case in cases
    ]
    label = "# These cases are model-written. Check them, and add real ones of your own.\n"
    return label + yaml.dump(rows, Dumper=yaml.CSafeDumper, allow_unicode=True, sort_keys=False)
