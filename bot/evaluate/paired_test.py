"""Tells a metric's gain from its noise.

Confirmation is a one-sided t-test on the trimmed mean of paired differences, made after each pair.
The level of each look depends only on its number, so allowing more pairs can only add chances.
"""

import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from bot.config.schema import MetricSettings
from bot.markup import counted

SAMPLING_SECONDS = 20 * 60
SEARCH_SAMPLES = 5
FIRST_LOOK = 3
LEVEL = 0.003  # of one look; all the looks together stay under 5%
FULL_LEVEL_LOOKS = 30  # later ones get less and less
LEVEL_OF_A_LOSS = 0.02
GIVE_UP_FROM = 10  # pairs, if the winner is not even ahead


@dataclass(frozen=True)
class PairedResult:
    holds: bool
    pairs: int
    old: float
    new: float
    change: float  # new less old, whatever the goal
    interval: tuple[float, float] | None  # of the change; none if steady, or too few pairs
    steady: bool
    out_of_time: bool = False


def centre(samples: Sequence[float]) -> float:
    """The mean, without the highest and the lowest tenth: a busy machine makes outliers."""
    cut = len(samples) // 10
    kept = sorted(samples)[cut : len(samples) - cut]
    return kept[0] if kept[0] == kept[-1] else fmean(kept)


def is_noisy(*sample_sets: Sequence[float]) -> bool:
    """Whether any one candidate gave two values."""
    return any(not math.isclose(it, samples[0]) for samples in sample_sets for it in samples)


def needs_baseline_sample(
    new_samples: Sequence[float], old_samples: Sequence[float], metric: MetricSettings
) -> bool:
    """Whether to measure the old side a second time, which shows noise, before dropping the new."""
    differs = new_samples[0] != old_samples[0]
    return len(old_samples) == 1 and differs and not _leads(new_samples, old_samples, metric)


def needs_another_sample(
    new_samples: Sequence[float],
    old_samples: Sequence[float],
    metric: MetricSettings,
    noisy: bool = False,
) -> bool:
    """Whether a candidate that is not ahead may only have been unlucky."""
    if not (noisy or is_noisy(new_samples, old_samples)):
        return False
    if len(new_samples) >= SEARCH_SAMPLES or _leads(new_samples, old_samples, metric):
        return False
    spread = sum(max(samples) - min(samples) for samples in (new_samples, old_samples))
    return len(new_samples) == 1 or abs(centre(new_samples) - centre(old_samples)) < 5 * spread


def confirm_gain(
    sample_pair: Callable[[bool], tuple[float, float]],
    metric: MetricSettings,
    clock: Callable[[], float] = time.monotonic,
    noisy: bool = False,
    earlier: tuple[Sequence[float], Sequence[float]] = ((), ()),
) -> PairedResult:
    """`sample_pair(new_first)` gives (old, new). `noisy` says that noise was seen already.

    The `earlier` samples of each side chose the winner, so they only help to show noise.
    """
    olds: list[float] = []
    news: list[float] = []
    margins: list[float] = []  # by how much each pair's gain exceeds `min_delta`
    deadline, verdict, out_of_time = math.inf, None, False
    for new_first in _orders(max(metric.repeats, metric.max_repeats)):
        if out_of_time := clock() >= deadline:
            break
        old, new = sample_pair(new_first)
        olds.append(old)
        news.append(new)
        margins.append(_gain(new, old, metric) - metric.min_delta)
        noisy = noisy or is_noisy((*earlier[0], olds[0], old), (*earlier[1], news[0], new))
        if noisy and (verdict := _look(margins)) is not None:
            break
        if len(olds) == metric.repeats:
            if not noisy:
                holds = _leads(news, olds, metric)
                return PairedResult(holds, len(olds), old, new, new - old, None, steady=True)
            deadline = clock() + SAMPLING_SECONDS
    changes = [new - old for old, new in zip(olds, news, strict=True)]
    return PairedResult(
        holds=bool(verdict),
        pairs=len(olds),
        old=centre(olds),
        new=centre(news),
        change=centre(changes),
        interval=_interval(changes),
        steady=False,
        out_of_time=out_of_time,
    )


def shows_loss(pairs: Sequence[tuple[float, float]], metric: MetricSettings) -> bool:
    """In one look at these (old, new) pairs."""
    losses = [-_gain(new, old, metric) for old, new in pairs]
    (error, freedom), middle = _standard_error(losses), centre(losses)
    return middle > 0 and (not error or _t_tail(middle / error, freedom) <= LEVEL_OF_A_LOSS)


def describe(result: PairedResult, unit: str = "") -> str:
    def amount(value: float, form: str) -> str:
        return f"{value:{form}} {unit}".rstrip()

    level, change = (",.10g", "+,.10g") if result.steady else (",.6g", "+.3g")
    text = (
        f"In {counted(result.pairs, 'pair')} of measurements, the metric went from "
        f"{amount(result.old, level)} to {amount(result.new, level)}, "
        f"a change of {amount(result.change, change)}"
    )
    if result.interval:
        low, high = result.interval
        text += f" (between {low:{change}} and {amount(high, change)}, allowing for noise)"
    text += "."
    if not result.holds:
        text += " That does not count as a gain." if result.steady else " That shows no clear gain."
    if result.out_of_time:
        text += f" Sampling ended after {SAMPLING_SECONDS // 60} minutes."
    return text


def _gain(new: float, old: float, metric: MetricSettings) -> float:
    return new - old if metric.goal == "max" else old - new


def _leads(news: Sequence[float], olds: Sequence[float], metric: MetricSettings) -> bool:
    new, old = centre(news), centre(olds)
    # 0.3 - 0.1 is just under 0.2.
    return new != old and _gain(new, old, metric) >= metric.min_delta * (1 - 1e-9)


def _orders(pairs: int) -> Iterator[bool]:
    """Each side goes first once in every two pairs, so that drift favours neither."""
    chance = random.Random(0)
    new_first = False
    for pair in range(pairs):
        new_first = not new_first if pair % 2 else chance.random() < 0.5
        yield new_first


def _level(pairs: int) -> float:
    return LEVEL * min(1, FULL_LEVEL_LOOKS / pairs)


def _look(margins: list[float]) -> bool | None:
    """Whether the gain holds; None to go on."""
    pairs = len(margins)
    if pairs < FIRST_LOOK:
        return None
    middle = centre(margins)
    error, freedom = _standard_error(margins)
    # A coarse metric can repeat a difference by chance, so then only the signs are counted.
    is_constant = error <= abs(middle) * 1e-9
    chance = 0.5 ** (freedom + 1) if is_constant else _t_tail(abs(middle) / error, freedom)
    if chance <= _level(pairs):
        return middle > 0
    return False if pairs >= GIVE_UP_FROM and middle <= 0 else None


def _standard_error(samples: Sequence[float]) -> tuple[float, int]:
    """Of `centre`, with its degrees of freedom, after Yuen."""
    ordered, cut = sorted(samples), len(samples) // 10
    kept = ordered[cut : len(ordered) - cut]
    winsorised = kept + [kept[0], kept[-1]] * cut
    mean = fmean(winsorised)
    deviation = math.hypot(*(value - mean for value in winsorised))
    return deviation / math.sqrt(len(kept) * (len(kept) - 1)), len(kept) - 1


def _interval(changes: list[float]) -> tuple[float, float] | None:
    """At the level of the last look, so that it holds wherever the sampling stopped."""
    if len(changes) < FIRST_LOOK:
        return None
    error, freedom = _standard_error(changes)
    low, high = 0.0, 100.0
    while high - low > 1e-4:
        t = (low + high) / 2
        low, high = (t, high) if _t_tail(t, freedom) > _level(len(changes)) else (low, t)
    return centre(changes) - high * error, centre(changes) + high * error


def _t_tail(t: float, freedom: int) -> float:
    """The chance that Student's t exceeds `t`, by the finite series for whole degrees."""
    angle = math.atan(t / math.sqrt(freedom))
    cosine, is_odd = math.cos(angle), freedom % 2
    series, term = 0.0, cosine if is_odd else 1.0
    for k in range(2 + is_odd, freedom + 1, 2):
        series += term
        term *= cosine * cosine * (k - 1) / k
    within = math.sin(angle) * series
    return (1 - ((angle + within) * 2 / math.pi if is_odd else within)) / 2
