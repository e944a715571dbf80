"""JSON and YAML as plain data in which every scalar keeps its spelling, such as `1.10` or `no`."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from bot import limits
from bot.config.yaml_events import bounded_events, line_of
from bot.evaluate.cases.case import BadCase
from bot.markup import code

_BOUNDS = limits.CONFIG_DEPTH, 50 * limits.CASES, limits.CASE_FILE_BYTES
_LITERAL = re.compile(r"true|false|-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?")
TOO_DEEP = f"it nests deeper than {limits.CONFIG_DEPTH} levels."
NOT_A_LIST = "the file must be a list of cases. Move a config's `tests` to a file of their own."


class Unquoted(str):
    """A number or a boolean, as it was written."""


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


def yaml_items(text: str) -> Iterator[tuple[int, Any]]:
    """The items of a list, with their lines."""
    opened: list[tuple[Any, list[Any]]] = []  # each collection's start, and what it holds so far
    anchored: dict[str | None, Any] = {}
    for event in bounded_events(text, yaml.CSafeLoader, *_BOUNDS):
        if not opened and not isinstance(event, yaml.SequenceStartEvent):
            raise BadCase(NOT_A_LIST, line_of(event))
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event, []))
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            start, children = opened.pop()
            value = _collection(start, children)
        elif isinstance(event, yaml.AliasEvent):
            start, value = event, anchored[event.anchor]
        else:
            start, value = event, _scalar(event)
        anchored[start.anchor] = value
        if len(opened) == 1:
            yield line_of(start), value
        elif opened:
            opened[-1][1].append(value)


def _scalar(event: Any) -> Any:
    is_plain, value = event.implicit[0], event.value
    if is_plain and value in ("", "~", "null"):
        return None
    return Unquoted(value) if is_plain and _LITERAL.fullmatch(value) else value


def _collection(start: Any, children: list[Any]) -> Any:
    if not isinstance(start, yaml.MappingStartEvent):
        return children
    try:
        return _merged(unique_keys(zip(children[::2], children[1::2], strict=True)))
    except BadCase as error:
        error.line = line_of(start)
        raise


def _merged(own: dict[str, Any]) -> dict[str, Any]:
    sources = own.pop("<<", [])
    for source in sources if isinstance(sources, list) else [sources]:
        if not isinstance(source, dict):
            raise BadCase("`<<` needs a mapping.")
        own = source | own
    return own
