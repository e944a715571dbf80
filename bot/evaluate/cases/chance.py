"""How likely a rise in score would be if there were none, from the differences case by case.

This is Gaffke's test of a bounded mean. It adds one loss as large as any could be, gives each
difference a random weight, and asks how often the losses then outweigh the gains. Where all
differences are of one size, that is the exact sign test.
"""

from collections.abc import Sequence
from math import ceil, comb, log


def chance_of_gain(differences: Sequence[float]) -> float:
    """The added loss is as large as the largest difference, so the scale does not matter."""
    return _outweighed(differences, max(map(abs, differences), default=0) or 1)


def chance_of_fall(differences: Sequence[float], tolerance: float) -> float:
    """Of differences as good as these, if the mean score had fallen by `tolerance`."""
    return _outweighed([it + tolerance for it in differences], 1 - tolerance)


def cases_to_rule_out(tolerance: float, level: float) -> int:
    """The fewest unchanged cases that show a fall to be under `tolerance`."""
    return ceil(log(level) / log(1 - tolerance))


def sign_test(fixed: int, broken: int) -> float:
    """The exact chance of so many fixes or more, if a fix and a break were equally likely."""
    changed = fixed + broken
    ways, term = 0, comb(changed, broken)
    for breaks in range(broken, -1, -1):
        ways += term
        term = term * breaks // (changed - breaks + 1)
    return ways / (1 << changed)


def _outweighed(differences: Sequence[float], added_loss: float) -> float:
    gains = sorted(it for it in differences if it > 0)
    losses = sorted([added_loss, *(-it for it in differences if it < 0)])
    if len({*gains, *losses}) == 1:
        return sign_test(len(gains), len(losses) - 1)
    # The weights are exponential, so a gain is used up before a loss in proportion to the loss.
    # `chances[n]` is that the first n + 1 losses outlast the gains so far.
    chances = [1.0] * len(losses)
    for gain in gains:
        chance = 0.0
        for n, loss in enumerate(losses):
            chance = chances[n] = (loss * chances[n] + gain * chance) / (loss + gain)
    return chances[-1]
