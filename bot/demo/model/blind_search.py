"""Blind search, for an artifact that an evaluator scores. It understands nothing of the code."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from bot.demo.model.question import Question

_SWAPS = {" < ": " <= ", " > ": " >= ", " <= ": " < ", " >= ": " > ", " - 1": "", " + 1": ""}


@dataclass(frozen=True)
class Move:
    path: str
    text: str
    change: str
    config: str = ""


def moves(question: Question) -> Iterator[Move]:
    """Those that the history does not show as tried."""
    files, history = question.files("file"), question.first("history")
    every = (
        *_settings(files, question.first("search-space")),
        *_operators(files),
    )
    return (move for move in every if move.change not in history)


def _settings(files: Mapping[str, str], search_space: str) -> Iterator[Move]:
    """For each line `name: a, b, c`, sets `name` to each other value."""
    for name, listed in re.findall(r"(?m)^(\w+): \[?(.+?)\]?$", search_space):
        assignment = re.compile(rf"(?m)^({name}\s*[=:]\s*).+$")
        for value in re.findall(r"[\w.-]+", listed):
            for path, text in files.items():
                if (changed := assignment.sub(rf"\g<1>{value}", text)) != text:
                    yield Move(path, changed, f"set {name} to {value}", f"{name}={value}")


def _operators(files: Mapping[str, str]) -> Iterator[Move]:
    for path, text in files.items():
        for match in re.finditer("|".join(map(re.escape, _SWAPS)), text):
            line, new = text.count("\n", 0, match.start()) + 1, _SWAPS[match[0]]
            what = f"use `{new.strip()}`" if new else f"drop `{match[0].strip()}`"
            yield Move(
                path, text[: match.start()] + new + text[match.end() :], f"{what} on line {line}"
            )
