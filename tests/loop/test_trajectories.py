"""Score sequences that real runs produced, played through the real loop."""

import json
from pathlib import Path

import pytest

from bench.simulation import World, play
from bot.loop.events import IterationEnded
from bot.loop.stop_rules import on_plateau

TRAJECTORIES = json.loads(Path(__file__).with_name("trajectories.json").read_text())


def as_whole_scores(case):
    """Judges give whole numbers, and some records have halves or means.

    Each row becomes two scores that keep the order of its primary criterion and of its mean.
    """
    primary = case["criteria"].index(case["primary"]) if case["primary"] else None
    keys = [
        (0 if primary is None else row[primary], round(sum(row), 6))
        for row in case["scores"].values()
    ]
    firsts, sums = (sorted(set(column)) for column in zip(*keys, strict=True))
    return [
        {"a": 1 + firsts.index(first), "b": 1 + sums.index(total), "c": 1} for first, total in keys
    ]


@pytest.mark.parametrize("case", TRAJECTORIES, ids=range(len(TRAJECTORIES)))
def test_recorded_trajectories(case):
    table, first, events = as_whole_scores(case), int(min(case["scores"])), []
    keys = {"primary": "a"} if case["primary"] else {}

    run = play(
        World(lambda version, name, _: table[version][name], listener=events.append),
        iterations=len(table) - 1,
        **keys,
    )

    states = [event.run for event in events if isinstance(event, IterationEnded)]
    assert {
        "best": first + run.best.n,
        "best_so_far": [first + state.best.n for state in states],
        "regressions": [first + one.n for one in run.candidates if one.outcome == "regressed"],
        "ties": [first + one.n for one in run.candidates if one.outcome == "tied"],
        "plateau_at": [first + n for n, state in enumerate(states) if on_plateau(state)],
    } == {key: case[key] for key in ("best", "best_so_far", "regressions", "ties", "plateau_at")}
