"""Pairs the items of a new sequence with those of an old one, in linear time.

Each function gives positions in `after`, with the matching position in `before`.
"""

from collections import Counter, defaultdict, deque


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
