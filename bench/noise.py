"""Kinds of measurement noise. Each yields one error after another, on a scale of 1."""

import math
from collections.abc import Callable, Iterator
from itertools import count
from random import Random

Noise = Callable[[Random], Iterator[float]]


def normal(chance: Random) -> Iterator[float]:
    while True:
        yield chance.gauss()


def heavy_tailed(chance: Random) -> Iterator[float]:
    """Student's t with three degrees of freedom, scaled to a standard deviation of 1."""
    while True:
        yield chance.gauss() / math.sqrt(chance.gammavariate(1.5, 2))


def drift(chance: Random) -> Iterator[float]:
    """Normal noise on a machine that steadily warms up or cools down, and wanders besides."""
    slope, wander = chance.choice((-0.5, 0.5)), 0.0
    for step in count():
        wander += chance.gauss(0, 0.3)
        yield slope * step + wander + chance.gauss()


NOISES: dict[str, Noise] = {"normal": normal, "heavy-tailed": heavy_tailed, "drift": drift}
