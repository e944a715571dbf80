"""Pairs the items of a new sequence with those of an old one, in linear time.

A mapping gives positions in `after`, with the matching position in `before`.
"""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

_CLOSE_LOOK_ITEMS = 150  # difflib can take cubic time, so it gets only short stretches


@dataclass(frozen=True)
class Gap:
    """Items of the old sequence, and those that took their place."""

    old: range
    new: range

    @property
    def size(self) -> int:
        return max(len(self.old), len(self.new))


def unchanged(before: list[str], after: list[str]) -> dict[int, int]:
    """The items that stand among the same neighbours as before.

    This is Heckel's diff, since difflib's can take cubic time: the two ends and
    the items that occur once on each side are paired, and then their equal neighbours.
    """
    in_before, in_after = Counter(before), Counter(after)
    unique = {item: n for n, item in enumerate(before) if in_before[item] == in_after[item] == 1}
    pairs = {n: unique[item] for n, item in enumerate(after) if item in unique}
    taken = set(pairs.values())
    pairs |= {-1: -1, len(after): len(before)}
    for step in (1, -1):
        for n in range(len(after))[::step]:
            if n not in pairs and n - step in pairs:
                old = pairs[n - step] + step
                if 0 <= old < len(before) and old not in taken and before[old] == after[n]:
                    pairs[n] = old
                    taken.add(old)
    del pairs[-1], pairs[len(after)]
    return pairs


def repeated(before: list[str], after: list[str]) -> dict[int, int]:
    """The unchanged items, and then the other equal ones in their order."""
    pairs = unchanged(before, after)
    free: defaultdict[str, deque[int]] = defaultdict(deque)
    for old in sorted(set(range(len(before))) - set(pairs.values())):
        free[before[old]].append(old)
    for n, item in enumerate(after):
        if n not in pairs and free[item]:
            pairs[n] = free[item].popleft()
    return pairs


def origins(before: list[str], after: list[str]) -> dict[int, int]:
    """The repeated items, and those that took another's place: all but the added ones."""
    pairs = repeated(before, after)
    free = set(range(len(before))) - set(pairs.values())
    for n in range(len(after)):
        following = pairs.get(n - 1, len(before)) + 1 if n else 0
        if n not in pairs and following in free:
            pairs[n] = following
            free.remove(following)
    return pairs


def gaps(old: list[str], new: list[str]) -> list[Gap]:
    """Where the two differ, in order."""
    return [gap for rough in _rough_gaps(old, new) for gap in _looked_at(rough, old, new)]


def _looked_at(gap: Gap, old: list[str], new: list[str]) -> list[Gap]:
    if gap.size > _CLOSE_LOOK_ITEMS:
        return [gap]
    matcher = SequenceMatcher(None, [old[n] for n in gap.old], [new[n] for n in gap.new])
    opcodes = matcher.get_opcodes()
    return [Gap(gap.old[a:b], gap.new[c:d]) for tag, a, b, c, d in opcodes if tag != "equal"]


def _rough_gaps(old: list[str], new: list[str]) -> Iterator[Gap]:
    old_start = new_start = 0
    for new_end, old_end in (*_in_order(unchanged(old, new)), (len(new), len(old))):
        if old_start < old_end or new_start < new_end:
            yield Gap(range(old_start, old_end), range(new_start, new_end))
        old_start, new_start = old_end + 1, new_end + 1


def _in_order(pairs: dict[int, int]) -> list[tuple[int, int]]:
    """The most pairs that rise on both sides. What moved is then shown as removed and added."""
    ends: list[int] = []  # the lowest old position that ends a chain of each length
    lengths = []
    for new, old in sorted(pairs.items()):
        length = bisect_left(ends, old)
        ends[length : length + 1] = [old]
        lengths.append((new, old, length))
    chain: list[tuple[int, int]] = []
    for new, old, length in reversed(lengths):
        if length == len(ends) - len(chain) - 1:
            chain.append((new, old))
    return chain[::-1]
