"""How far apart two prompts are that met the same cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist, fmean

Passes = Sequence[bool]
Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Interval:
    difference: float
    low: float
    high: float


def paired_interval(tasks: Sequence[tuple[Passes, Passes]]) -> Interval:
    """The first accuracy less the second, as a mean over the tasks, with its 95% interval.

    Each task's is Agresti and Min's (2005): Wald's, with half a case added to each cell of the
    table, so that agreement on a few cases is not taken for certainty. The tasks count as fixed,
    so the interval covers the choice of cases, and not that of tasks or the optimiser's luck.
    """
    centres, variances = [], []
    for first, second in tasks:
        pairs, count = list(zip(first, second, strict=True)), len(first) + 2
        won, lost = ((pairs.count(cell) + 0.5) / count for cell in ((True, False), (False, True)))
        centres.append(won - lost)
        variances.append((won + lost - (won - lost) ** 2) / count)
    centre, margin = fmean(centres), Z * sqrt(sum(variances)) / len(tasks)
    difference = fmean(fmean(first) - fmean(second) for first, second in tasks)
    return Interval(difference, max(-1, centre - margin), min(1, centre + margin))
