"""A pull request's diff, as review comments meet it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    """A line that can be commented on."""

    hunk: int
    text_so_far: str  # from the hunk's header down to this line


def place_in(patch: str, side: str, line: int) -> Place | None:
    return next((place for at, place in _places(patch) if at == (side, line)), None)


def _places(patch: str) -> Iterator[tuple[tuple[str, int], Place]]:
    for hunk, text in enumerate(re.split(r"(?m)^(?=@@)", patch)[1:]):
        header, *rows = text.removesuffix("\n").split("\n")
        old, new = map(int, re.findall(r" [-+](\d+)", header)[:2])
        for row in rows:
            header = f"{header}\n{row}"
            if row[:1] in " -":
                yield ("LEFT", old), Place(hunk, header)
                old += 1
            if row[:1] in " +":
                yield ("RIGHT", new), Place(hunk, header)
                new += 1
