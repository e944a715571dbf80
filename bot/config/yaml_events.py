"""YAML's events, within bounds. Aliases are measured as if expanded, and never expanded."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml


class TooMuchYaml(ValueError):
    def __init__(self, problem: str, line: int) -> None:
        super().__init__(problem)
        self.line = line


@dataclass
class _Size:
    values: float = 1
    characters: float = 0
    height: int = 0

    def take_in(self, part: "_Size") -> None:
        self.values += part.values
        self.characters += part.characters
        self.height = max(self.height, part.height + 1)


def bounded_events(
    source: str | bytes,
    loader: Any,
    depth: int,
    values: float = math.inf,
    characters: float = math.inf,
) -> Iterator[Any]:
    """Those of nodes and of collections' ends. Raises at the first that is past a bound."""
    total = _Size(0)
    opened: list[tuple[str | None, _Size]] = []
    anchored: dict[str | None, _Size] = {}
    for event in yaml.parse(source, loader):
        if isinstance(event, yaml.DocumentEndEvent):
            anchored.clear()
        if not isinstance(event, yaml.NodeEvent | yaml.CollectionEndEvent):
            continue
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, _Size(height=1)))
            anchored[event.anchor] = _Size(math.inf)  # if it holds itself, it is endless
            size = _Size()
            total.take_in(size)
        else:
            if isinstance(event, yaml.CollectionEndEvent):
                anchor, size = opened.pop()
                anchored[anchor] = size
            else:
                size = anchored[event.anchor] = _size_of_leaf(event, anchored)
                total.take_in(size)
            if opened:
                opened[-1][1].take_in(size)
        if len(opened) + size.height > depth:
            raise TooMuchYaml(f"it nests deeper than {depth} levels", line_of(event))
        if total.values > values or total.characters > characters:
            raise TooMuchYaml(
                "it holds too much, once its aliases are expanded: "
                f"over {values:,} values or {characters:,} characters",
                line_of(event),
            )
        yield event


def line_of(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _size_of_leaf(event: Any, anchored: dict[str | None, _Size]) -> _Size:
    if isinstance(event, yaml.ScalarEvent):
        return _Size(characters=len(event.value))
    if event.anchor not in anchored:
        problem = f"the alias `{event.anchor}` is not defined above it"
        raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
    return anchored[event.anchor]
