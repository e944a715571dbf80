"""Results test by test, from a JUnit report or from what the usual runners print."""

from bot.evaluate.suite.comparison import newly_failing, progress, regression, steady_name
from bot.evaluate.suite.junit import BadReport
from bot.evaluate.suite.reading import read_suite
from bot.evaluate.suite.results import Suite

__all__ = [
    "BadReport",
    "Suite",
    "newly_failing",
    "progress",
    "read_suite",
    "regression",
    "steady_name",
]
