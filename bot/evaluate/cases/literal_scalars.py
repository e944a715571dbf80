"""JSON and YAML as plain data in which every scalar keeps its spelling, such as `1.10` or `no`."""

import json
import math
import re
from collections.abc import Iterable
from typing import Any

import yaml

from bot import limits
from bot.config.yaml_events import bounded_events, line_of
from bot.evaluate.cases.case import BadCase, on_line
from bot.markup import code

_BOUNDS = limits.CONFIG_DEPTH, 50 * limits.CASES, limits.CASE_FILE_BYTES
_LITERAL = re.compile(r"true|false|-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?", re.ASCII)
_COMMENT_LIKE_TEXT = re.compile(r" +#[^\s#]\S{0,20}")
TOO_DEEP = f"it nests deeper than {limits.CONFIG_DEPTH} levels."


class Unquoted(str):
    """A number or a boolean, as it was written."""


class YamlBoolean(str):
    """`True` or `FALSE`, which JSON could not write so."""


def as_data(value: Any) -> Any:
    """With JSON's own types."""
    if isinstance(value, dict):
        return {str(key): as_data(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(as_data, value))
    if isinstance(value, float):  # NaN, which is how pandas writes a gap
        return None
    if isinstance(value, YamlBoolean):
        return value.lower() == "true"
    if isinstance(value, Unquoted):
        is_too_large = value not in ("true", "false") and math.isinf(float(value))
        return str(value) if is_too_large else json.loads(value)
    return value


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return str(value) if isinstance(value, str) else _as_json(value, 0)


def _as_json(value: Any, depth: int) -> str:
    if depth > limits.CONFIG_DEPTH:
        raise BadCase(TOO_DEEP)
    if isinstance(value, dict):
        pairs = (f"{_as_json(str(k), 0)}: {_as_json(v, depth + 1)}" for k, v in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_as_json(item, depth + 1) for item in value) + "]"
    return value if isinstance(value, Unquoted) else json.dumps(value, ensure_ascii=False)


def unique_keys(pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if not isinstance(key, str):
            raise BadCase("a key must be a plain name.")
        if key in mapping:
            raise BadCase(f"{code(key)} is given twice.")
        mapping[key] = value
    return mapping


JSON = json.JSONDecoder(object_pairs_hook=unique_keys, parse_int=Unquoted, parse_float=Unquoted)


class ListWithLines(list[Any]):
    """A list that knows each item's line."""

    lines: list[int]


def yaml_documents(text: str) -> ListWithLines:
    documents: list[tuple[int, Any]] = []
    opened: list[tuple[Any, list[tuple[int, Any]]]] = []  # each collection's start and its items
    anchored: dict[str | None, Any] = {}
    for event in bounded_events(text, yaml.CSafeLoader, *_BOUNDS):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event, []))
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            start, children = opened.pop()
            value = _collection(start, _listed(children))
        elif isinstance(event, yaml.AliasEvent):
            start, value = event, anchored[event.anchor]
        else:
            _refuse_cut_by_a_comment(text, event)
            start, value = event, _scalar(event)
        anchored[start.anchor] = value
        (opened[-1][1] if opened else documents).append((line_of(start), value))
    return _listed(documents)


def _listed(items: list[tuple[int, Any]]) -> ListWithLines:
    listed = ListWithLines(value for _, value in items)
    listed.lines = [line for line, _ in items]
    return listed


def _refuse_cut_by_a_comment(text: str, event: Any) -> None:
    if not event.style and (found := _COMMENT_LIKE_TEXT.match(text, event.end_mark.index)):
        raise BadCase(
            f"YAML drops the text from {code(found[0].strip())} on, as a comment. Put the value in "
            "quotes, or a space after the `#` if it is a comment.",
            line_of(event),
        )


def _scalar(event: Any) -> Any:
    is_plain, value = event.implicit[0], event.value
    if is_plain and value in ("", "~", "null"):
        return None
    if is_plain and value in ("True", "TRUE", "False", "FALSE"):
        return YamlBoolean(value)
    return Unquoted(value) if is_plain and _LITERAL.fullmatch(value) else value


def _collection(start: Any, children: list[Any]) -> Any:
    if not isinstance(start, yaml.MappingStartEvent):
        return children
    with on_line(line_of(start)):
        return _merged(unique_keys(zip(children[::2], children[1::2], strict=True)))


def _merged(own: dict[str, Any]) -> dict[str, Any]:
    sources = own.pop("<<", [])
    merged: dict[str, Any] = {}
    for source in reversed(sources if isinstance(sources, list) else [sources]):
        if not isinstance(source, dict):
            raise BadCase("`<<` needs a mapping.")
        merged |= source
    return merged | own
