"""JSON and YAML as plain data in which every scalar keeps its spelling, such as `1.10` or `no`."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from bot import limits
from bot.evaluate.cases.case import BadCase
from bot.markup import code

_MOST_VALUES = 50 * limits.CASES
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


@dataclass
class _Node:
    """A value with the size that it would have if its aliases were expanded."""

    value: Any
    start: Any
    count: int = 1
    characters: int = 0
    children: list[Any] = field(default_factory=list)


def yaml_items(text: str) -> Iterator[tuple[int, Any]]:
    """The items of a list, with their lines. Aliases are measured, and never expanded."""
    opened: list[_Node] = []
    anchored: dict[str, _Node] = {}
    count = characters = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        if not isinstance(event, yaml.NodeEvent | yaml.CollectionEndEvent):
            continue
        line = event.start_mark.line + 1 if event.start_mark else 1
        if not opened and not isinstance(event, yaml.SequenceStartEvent):
            raise BadCase(NOT_A_LIST, line)
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append(_Node(None, event))
            if len(opened) > limits.CONFIG_DEPTH:
                raise BadCase(TOO_DEEP, line)
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            node = _closed(opened.pop())
            count += 1
        else:
            node = _leaf(event, anchored, line)
            count, characters = count + node.count, characters + node.characters
        if count > _MOST_VALUES or characters > limits.CASE_FILE_BYTES:
            raise BadCase("the file holds too much, once any aliases are expanded.", line)
        if node.start.anchor:
            anchored[node.start.anchor] = node
        if len(opened) == 1:
            yield node.start.start_mark.line + 1, node.value
        elif opened:
            opened[-1].children.append(node.value)
            opened[-1].count += node.count
            opened[-1].characters += node.characters


def _leaf(event: Any, anchored: dict[str, _Node], line: int) -> _Node:
    if isinstance(event, yaml.AliasEvent):
        if event.anchor not in anchored:
            raise BadCase(f"the alias {code(str(event.anchor))} is not defined above it.", line)
        return anchored[event.anchor]
    is_plain, value = event.implicit[0], event.value
    if is_plain and value in ("", "~", "null"):
        return _Node(None, event)
    is_literal = is_plain and _LITERAL.fullmatch(value)
    return _Node(Unquoted(value) if is_literal else value, event, characters=len(value))


def _closed(node: _Node) -> _Node:
    node.value = node.children
    if isinstance(node.start, yaml.MappingStartEvent):
        try:
            node.value = _merged(unique_keys(zip(node.value[::2], node.value[1::2], strict=True)))
        except BadCase as error:
            error.line = node.start.start_mark.line + 1 if node.start.start_mark else 1
            raise
    return node


def _merged(own: dict[str, Any]) -> dict[str, Any]:
    sources = own.pop("<<", [])
    for source in sources if isinstance(sources, list) else [sources]:
        if not isinstance(source, dict):
            raise BadCase("`<<` needs a mapping.")
        own = source | own
    return own
