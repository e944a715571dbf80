"""Reads and writes a cases file. A refusal may quote a held-back case: it is for the user alone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import yaml

from bot.errors import Refusal
from bot.evaluate.cases.case import BadCase, Case, on_line
from bot.evaluate.cases.case_builder import CaseBuilder
from bot.evaluate.cases.chat import USE_THE_APPLICATION
from bot.evaluate.cases.columns import fillable
from bot.evaluate.cases.prompt import Prompt
from bot.evaluate.cases.rows import read_rows
from bot.markup import code


@dataclass(frozen=True)
class CaseFile:
    cases: tuple[Case, ...] = ()  # in the file's order; a row that repeats another counts once
    note: str = ""  # for the result, on how its columns were read
    prompt: Prompt | None = None  # as it is read with these columns


def read_cases(
    path: str, data: bytes, prompt: str | None, columns: Mapping[str, str] | None = None
) -> CaseFile:
    """The cases for this prompt, or with None for an application. `columns` is the config's."""
    cases: dict[str, Case] = {}
    try:
        rows = read_rows(path, data)
        present = {name for row in rows for name in row.columns}
        seed = None if prompt is None else read_prompt(prompt, fillable(present, columns or {}))
        with on_line(rows[0].line):
            builder = CaseBuilder(rows, seed, columns or {})
        for row in builder.rows:
            with on_line(row.line):
                case = builder.case(row)
            cases.setdefault(case.id, case)
    except UnicodeError as error:
        raise Refusal(f"{code(path)} is not UTF-8 text. Save it as UTF-8.") from error
    except BadCase as error:
        raise Refusal(f"{code(path)}, line {error.line or 1}: {error}") from error
    if not any(case.input for case in cases.values()):
        raise Refusal(f"In {code(path)}, the input of every case is empty.")
    return CaseFile(tuple(cases.values()), builder.note, seed)


def read_prompt(text: str, columns: Iterable[str]) -> Prompt:
    try:
        return Prompt(text, frozenset(columns))
    except BadCase as error:
        place = f", line {error.line}" if error.line else ""
        problem = str(error).removesuffix(USE_THE_APPLICATION).rstrip()
        raise Refusal(f"In the prompt{place}: {problem} {USE_THE_APPLICATION}") from error


def write_cases(drafts: Iterable[tuple[Mapping[str, str], str]]) -> str:
    """The text of a `.yaml` file, from each drafted case's variables and its rubric."""
    rows = [
        {"vars": {name: text.strip() for name, text in variables.items()}, "rubric": rubric.strip()}
        for variables, rubric in drafts
    ]
    label = "# These cases are model-written. Check them, and add real ones of your own.\n"
    return label + yaml.dump(rows, Dumper=yaml.CSafeDumper, allow_unicode=True, sort_keys=False)
