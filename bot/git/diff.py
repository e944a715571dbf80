"""Git's diff, of texts or of any two sequences."""

import os
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.git.process import GitFailed, run_git

# No repository, config or attributes of this machine have a say in the result.
_UNCONFIGURED = {
    **dict.fromkeys(("GIT_DIR", "GIT_CONFIG_GLOBAL", "HOME", "XDG_CONFIG_HOME"), os.devnull),
    **dict.fromkeys(("GIT_CONFIG_NOSYSTEM", "GIT_ATTR_NOSYSTEM"), "1"),
    **dict.fromkeys(("GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS", "GIT_DIFF_OPTS"), ""),
}
_DIFF = ("diff", "--no-index", "--text", "--no-renames", "--no-ext-diff", "--output=diff")
_FILE_HEADER = re.compile(r"(?m)^diff --git a/old/(\d+) .*\n(?:[^@].*\n)*+")
_HUNK_HEADER = re.compile(r"(?m)^(@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@).*")


@dataclass(frozen=True)
class Gap:
    """Items of the old sequence, and those that took their place."""

    old: range
    new: range

    @property
    def size(self) -> int:
        return max(len(self.old), len(self.new))


@lru_cache(maxsize=16)  # each role of an iteration is shown the same few changes
def unified_hunks(pairs: tuple[tuple[str, str], ...], context: int) -> tuple[str, ...]:
    """The hunks from the first text of each pair to its second, with no header for the file."""
    if all(old == new for old, new in pairs):
        return ("",) * len(pairs)
    with TemporaryDirectory(prefix="simmer-") as name:
        directory = Path(name)
        for side, texts in zip(("old", "new"), zip(*pairs, strict=True), strict=True):
            (directory / side).mkdir()
            for n, text in enumerate(texts):
                (directory / side / str(n)).write_bytes(text.encode(errors="surrogatepass"))
        try:
            run_git(directory, *_DIFF, f"--unified={context}", "old", "new", env=_UNCONFIGURED)
        except GitFailed as error:
            if error.status != 1:  # which says that they differ
                raise
        output = (directory / "diff").read_bytes().decode(errors="surrogatepass")
    # After a hunk's header git quotes a line from further up, which may be closed to the reader.
    _, *parts = _FILE_HEADER.split(_HUNK_HEADER.sub(r"\1", output))
    found = dict(zip(map(int, parts[::2]), parts[1::2], strict=True))
    return tuple(found.get(n, "") for n in range(len(pairs)))


def gaps(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Gap]:
    """Where the two differ, in order."""
    numbers: dict[Hashable, int] = {}

    def as_lines(items: Sequence[Hashable]) -> str:
        return "".join(f"{numbers.setdefault(item, len(numbers))}\n" for item in items)

    (hunks,) = unified_hunks(((as_lines(old), as_lines(new)),), 0)
    return spans_of(hunks)


def spans_of(hunks: str) -> list[Gap]:
    """The lines that each hunk of a unified diff covers."""
    headers = _HUNK_HEADER.finditer(hunks)
    return [Gap(_span(*one.group(2, 3)), _span(*one.group(4, 5))) for one in headers]


def unchanged(old: Sequence[Hashable], new: Sequence[Hashable]) -> dict[int, int]:
    """The positions in `new` that no gap holds, each with its position in `old`."""
    pairs: dict[int, int] = {}
    shift = start = 0
    for gap in gaps(old, new):
        pairs |= {n: n + shift for n in range(start, gap.new.start)}
        shift, start = gap.old.stop - gap.new.stop, gap.new.stop
    return pairs | {n: n + shift for n in range(start, len(new))}


def gaps_of_each(pairs: Sequence[tuple[Sequence[str], Sequence[str]]]) -> Iterator[list[Gap]]:
    """As `gaps` for each pair, from one run of git. Items are marked to match within their pair."""
    kept = unchanged(_marked(old for old, _ in pairs), _marked(new for _, new in pairs))
    old_start = new_start = 0
    for old, new in pairs:
        places = (n for n in range(len(new)) if new_start + n in kept)
        matches = [(kept[new_start + n] - old_start, n) for n in places]
        bounds = pairwise([(-1, -1), *matches, (len(old), len(new))])
        between = (Gap(range(a + 1, c), range(b + 1, d)) for (a, b), (c, d) in bounds)
        yield [gap for gap in between if gap.size]
        old_start, new_start = old_start + len(old), new_start + len(new)


def _marked(sequences: Iterable[Sequence[str]]) -> list[tuple[int, str]]:
    return [(n, item) for n, items in enumerate(sequences) for item in items]


def _span(line: str, count: str | None) -> range:
    """Git counts from one, and gives an empty span by the line before it."""
    length = int(count or 1)
    start = int(line) - bool(length)
    return range(start, start + length)
