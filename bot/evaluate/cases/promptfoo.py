"""Assertions as promptfoo writes them. What would mean something else here is refused by name."""

import csv
import json
import re
from collections.abc import Mapping
from typing import Any

import regex
from jsonschema import Draft7Validator, SchemaError

from bot import patterns
from bot.errors import did_you_mean
from bot.evaluate.cases.case import Assertion, BadCase
from bot.evaluate.cases.grading import RUBRIC
from bot.evaluate.cases.literal_scalars import as_text
from bot.evaluate.cases.placeholders import DOUBLED, is_jinja
from bot.markup import code

_LISTS = ("contains-any", "contains-all")
TYPES = ("equals", "contains", "icontains", *_LISTS, "starts-with", "regex", "is-json", RUBRIC)
# In a cell, text that starts with no type is a reply to equal. So the other types must be known.
_OTHER_TYPES = re.compile(
    r"(is|contains)-(html|json|sql|xml)|is-refusal|is-valid-[\w-]+-call|icontains-(all|any)"
    r"|context-(faithfulness|recall|relevance)|(answer|conversation)-relevance|rouge-[nls]"
    r"|trace-(error-spans|span-count|span-duration)|model-graded-\w+|perplexity(-score)?"
    r"|javascript|fn|eval|python|ruby|webhook|similar|levenshtein|bleu|gleu|meteor|cost|latency"
    r"|classifier|moderation|factuality|g-eval|pi|guardrails|select-best|max-score|finish-reason"
    r"|word-count|(search|agent)-rubric|tool-call-f1|skill-used|trajectory"
)
_CELL = re.compile(r"(?P<type>[a-z0-9-]+)(?:\([\d.]+\))?(?::(?P<value>.*))?", re.DOTALL)


def assertion_in_cell(cell: str, variables: Mapping[str, str]) -> Assertion:
    """From an `__expected` column: `TYPE: VALUE`, or else a reply to equal."""
    refuse_file(cell)
    if found := _CELL.fullmatch(cell):
        name = RUBRIC if found["type"] == "grade" else found["type"]
        kind = name.removeprefix("not-")
        is_misspelt = found["value"] and did_you_mean(kind, TYPES, cutoff=0.85)
        if kind in TYPES or _OTHER_TYPES.fullmatch(kind) or is_misspelt:
            return _assertion(name, (found["value"] or "").strip(), variables)
    return _assertion("equals", cell, variables)


def assertions_in_list(entries: Any, variables: Mapping[str, str]) -> list[Assertion]:
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise BadCase("`assert` must be a list of entries with a `type` and a `value`.")
    assertions = []
    for entry in entries:
        if "type" in entry:
            assertions.append(_assertion(as_text(entry["type"]), entry.get("value"), variables))
        if others := entry.keys() - {"type", "value", "metric", "weight"}:
            raise BadCase(f"{code(min(others))} is not supported in an assertion.")
        if "type" not in entry:
            raise BadCase("an assertion needs a `type`.")
        if entry.get("weight") in ("0", "0.0"):
            raise BadCase("`weight: 0` is not supported: every assertion must hold.")
    return assertions


def refuse_file(text: str) -> None:
    if text.startswith("file://"):
        raise BadCase("`file://` is not supported. Put the text itself in the cases file.")


def _assertion(name: str, value: Any, variables: Mapping[str, str]) -> Assertion:
    kind, negated = name.removeprefix("not-"), name.startswith("not-")
    if kind not in TYPES:
        advice = did_you_mean(kind, TYPES, 0.85) or f" Use one of: {', '.join(TYPES)}."
        raise BadCase(f"the assertion type {code(name)} is not supported.{advice}")
    if isinstance(value, dict | list) and kind == "equals":
        return Assertion("equals-json", (as_text(_filled_inside(value, variables)),), negated)
    if kind == "is-json":
        return Assertion(kind, (_schema(as_text(value)),) if value else (), negated)
    if kind in _LISTS and isinstance(value, list):
        values = tuple(_filled(item, variables) for item in value)
    elif kind in _LISTS:
        values = tuple(_separated(_filled(value, variables)))
    elif isinstance(value, dict | list) and kind != RUBRIC:
        raise BadCase(f"the value of {code(name)} must be text.")
    else:
        values = (_filled(value, variables),)
    if value is None or (kind != "equals" and not (values and all(values))):
        raise BadCase(f"{code(name)} needs a value.")
    if kind == "regex":
        _check_pattern(values[0])
    return Assertion(kind, values, negated)


def _filled(value: Any, variables: Mapping[str, str]) -> str:
    text = as_text(value)
    refuse_file(text)
    if is_jinja(text):
        raise BadCase("a filter or a tag in an assertion's value is not supported.")
    if unknown := DOUBLED.names(text) - variables.keys():
        raise BadCase(f"an assertion uses {code(min(unknown))}, which the case does not have.")
    return DOUBLED.fill(text, variables)


def _filled_inside(value: Any, variables: Mapping[str, str]) -> Any:
    if not isinstance(value, list):
        return value
    return [_filled(item, variables) if type(item) is str else item for item in value]


def _separated(text: str) -> list[str]:
    try:
        rows = list(csv.reader(text.splitlines(), skipinitialspace=True))
    except csv.Error as error:
        raise BadCase(f"the list of values cannot be read: {error}.") from error
    return [item.strip() for row in rows for item in row if item.strip()]


def _check_pattern(pattern: str) -> None:
    try:
        patterns.search(pattern, "", re.ASCII)
    except (regex.error, patterns.PatternTooSlow, ValueError, RecursionError) as error:
        raise BadCase(f"{code(pattern)} is not a usable pattern: {error}.") from error


def _schema(text: str) -> str:
    refuse_file(text)
    try:
        schema = json.loads(text)
        Draft7Validator.check_schema(schema)
    except (ValueError, SchemaError, RecursionError) as error:
        raise BadCase("the value of `is-json` must be a JSON Schema.") from error
    if isinstance(schema, dict):
        schema.pop("$schema", None)
    text = json.dumps(schema, ensure_ascii=False)
    # These could fetch an address, or match a pattern with no time limit.
    for keyword in ("$ref", "$schema", "patternProperties"):
        if f'"{keyword}"' in text:
            raise BadCase(f"`{keyword}` is not supported inside the schema of `is-json`.")
    if '"format": "' in text:
        raise BadCase("`format` is not supported inside the schema of `is-json`. Use `pattern`.")
    return text
