"""A change as the runs of lines that it replaces, and how to make it or take it back elsewhere."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from bot.git.diff import gaps
from bot.git.files import Files, changed_paths, decoded, encoded, lines_of
from bot.target.sections import is_prose

Merge = Callable[[str, str, str], str | None]  # base, ours, theirs; None on a conflict


@dataclass(frozen=True, order=True)
class Hunk:
    start: int  # counted from zero
    old: tuple[str, ...]
    new: tuple[str, ...]

    @property
    def end(self) -> int:
        return self.start + len(self.old)

    def overlaps(self, other: "Hunk") -> bool:
        is_same_place = (self.start, self.end) == (other.start, other.end)
        return is_same_place or (self.start < other.end and other.start < self.end)


def hunks(before: str, after: str) -> list[Hunk]:
    old, new = lines_of(before), lines_of(after)
    return [
        Hunk(gap.old.start, tuple(old[n] for n in gap.old), tuple(new[n] for n in gap.new))
        for gap in gaps(old, new)
    ]


def laid_over(before: Files, after: Files, present: Files, merge: Merge) -> tuple[Files, list[str]]:
    """`present` with the change from `before` to `after`; and the files that conflict, and stay."""
    files: dict[str, str | None] = dict(present)
    conflicts = []
    for path in changed_paths(before, after):
        base, ours, theirs = before.get(path), present.get(path), after.get(path)
        if ours in (base, theirs):
            files[path] = theirs
            continue
        merged = None
        if base is not None and ours is not None and theirs is not None:
            merged = merge(base, ours, theirs)
        if merged is None:
            conflicts.append(path)
        else:
            files[path] = merged
    return {path: text for path, text in files.items() if text is not None}, conflicts


def taken_back(before: Files, after: Files, present: Files, merge: Merge) -> Files | None:
    """`present` without the change from `before` to `after`; None if later changes rest on it."""
    files, conflicts = laid_over(after, before, present, _by_lines)
    if conflicts and all(map(is_prose, conflicts)):
        files, conflicts = laid_over(after, before, present, partial(_by_lines_or_words, merge))
    return None if conflicts else files


def _by_lines(base: str, ours: str, theirs: str) -> str | None:
    """Unlike git, it accepts changes to neighbouring lines."""
    both = sorted({*hunks(base, ours), *hunks(base, theirs)})
    if any(one.overlaps(following) for one, following in pairwise(both)):
        return None
    lines = lines_of(base)
    for hunk in reversed(both):
        lines[hunk.start : hunk.end] = hunk.new
    return "".join(lines)


def _by_lines_or_words(merge: Merge, base: str, ours: str, theirs: str) -> str | None:
    """A paragraph is often one line. Git merges lines, so each word is given to it as one."""

    def listed(text: str) -> str:
        return "".join(f"{encoded(word).hex()}\n" for word in re.findall(r"\w+|\W", text))

    if (merged := _by_lines(base, ours, theirs)) is not None:
        return merged
    merged = merge(listed(base), listed(ours), listed(theirs))
    return merged and decoded(bytes.fromhex(merged))
