"""Reads and writes a cases file. A refusal may quote a held-back case: it is for the user alone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import yaml

from bot.errors import Refusal
from bot.evaluate.cases.case import Assertion, BadCase, Case
from bot.evaluate.cases.case_builder import CaseBuilder
from bot.evaluate.cases.chat import USE_THE_APPLICATION
from bot.evaluate.cases.columns import fillable
from bot.evaluate.cases.grading import RUBRIC
from bot.evaluate.cases.prompt import Prompt
from bot.evaluate.cases.rows import read_rows
from bot.evaluate.cases.split import canonical_input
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
    line = 1
    try:
        rows = read_rows(path, data)
        line = rows[0].line
        present = {name for row in rows for name in row.columns}
        seed = None if prompt is None else read_prompt(prompt, fillable(present, columns or {}))
        builder = CaseBuilder(rows, seed, columns or {})
        for row in builder.rows:
            line = row.line
            case = builder.case(row)
            cases.setdefault(case.id, case)
    except UnicodeError as error:
        raise Refusal(f"{code(path)} is not UTF-8 text. Save it as UTF-8.") from error
    except BadCase as error:
        raise Refusal(f"{code(path)}, line {error.line or line}: {error}") from error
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
