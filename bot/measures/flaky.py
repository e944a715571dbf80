"""A test that fails unexpectedly is run again before it counts against a candidate."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from bot.measures.checks import Check
from bot.measures.measure import Measure
from bot.measures.trial import Trial

RERUNS = 2  # it must pass in each


def steadied(trial: Trial, measures: Iterable[Measure[Any]]) -> Trial:
    """The trial itself; or, if tests failed in it alone, a later one that names them as flaky."""
    checks = [it for it in measures if isinstance(it, Check) and trial.purpose == "measure"]

    def surprises(one: Trial) -> set[tuple[str, str]]:
        return {(check.key, test) for check in checks for test in check.surprises(one)}

    if not (suspects := surprises(trial)):
        return trial
    reruns: list[Trial] = []
    for _ in range(RERUNS):
        reruns.append(again := replace(trial, flaky={}))
        is_alike = _outcome(again, checks) == _outcome(reruns[0], checks)
        if not (
            is_alike and (left := surprises(again)) < suspects and _ran_all(again, trial, checks)
        ):
            return trial
    for key, test in sorted(suspects - left):
        again.flaky.setdefault(key, []).append(test)
    return again


def _outcome(trial: Trial, checks: list[Check]) -> list[tuple[int, int, int]]:
    runs = (check.take(trial) for check in checks if check.key in trial.scripts)
    return [
        (it.status, *((it.suite.passed, it.suite.failed) if it.suite else (0, 0))) for it in runs
    ]


def _ran_all(again: Trial, first: Trial, checks: list[Check]) -> bool:
    """A test that was not reached has not passed."""
    pairs = zip(_outcome(again, checks), _outcome(first, checks), strict=False)
    return all(passed + failed >= before[1] + before[2] for (_, passed, failed), before in pairs)
