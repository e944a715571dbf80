"""How far apart two prompts are that met the same cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist, fmean

from bot.evaluate.cases.chance import chance_of_gain

Scores = Sequence[float]  # one for each case, from 0 to 1
Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Interval:
    difference: float
    low: float
    high: float


def paired_interval(tasks: Sequence[tuple[Scores, Scores]]) -> Interval:
    """The first score less the second, as a mean over the tasks, with its 95% interval.

    Each task's is Wald's, with half a case won, half a case lost and one tied added, so that
    agreement on a few cases is not taken for certainty. Where cases only pass or fail, that is
    Agresti and Min's (2005). The tasks count as fixed, so the interval covers the choice of cases,
    and not that of tasks or the optimiser's luck.
    """
    centres, variances = [], []
    for first, second in tasks:
        differences, count = _differences(first, second), len(first) + 2
        centres.append(sum(differences) / count)
        variances.append(
            ((sum(it**2 for it in differences) + 1) / count - centres[-1] ** 2) / count
        )
    centre, margin = fmean(centres), Z * sqrt(sum(variances)) / len(tasks)
    difference = fmean(fmean(first) - fmean(second) for first, second in tasks)
    return Interval(difference, max(-1, centre - margin), min(1, centre + margin))


def chance_of_loss(new: Scores, old: Scores) -> float:
    """The one-sided p-value that `new` is worse, by the test with which Simmer confirms a gain."""
    return chance_of_gain(_differences(old, new))


def _differences(first: Scores, second: Scores) -> list[float]:
    return [round(a - b, 9) for a, b in zip(first, second, strict=True)]
