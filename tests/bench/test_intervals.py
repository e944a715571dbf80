import random
from dataclasses import astuple

import pytest

from bench.race.intervals import paired_interval
from bench.race.table import LANDS, START, scores_table


def pairs(both=0, first=0, second=0, neither=0):
    cells = [(True, True)] * both + [(True, False)] * first
    return tuple(zip(*cells, *[(False, True)] * second, *[(False, False)] * neither, strict=True))


def test_the_interval_matches_one_worked_by_hand():
    # 20 / 102 ± 1.96 * sqrt(31 - 20² / 102) / 102
    interval = paired_interval([pairs(60, 25, 5, 10)])
    assert astuple(interval) == pytest.approx((0.2, 0.0961, 0.2961), abs=1e-4)


def test_agreement_on_a_few_cases_is_not_certainty():
    assert astuple(paired_interval([pairs(both=8)])) == pytest.approx((0, -0.196, 0.196), abs=1e-3)


def test_tasks_weigh_the_same_whatever_their_size():
    assert paired_interval([pairs(first=10), pairs(both=990)]).difference == 0.5


@pytest.mark.parametrize("tasks", [1, 3])
def test_the_interval_holds_the_true_difference_95_times_in_100(tasks):
    generator, cells = random.Random(0), [(True, True), (True, False), (False, True)]

    def sample():
        return tuple(zip(*generator.choices(cells, (0.8, 0.15, 0.05), k=100), strict=True))

    intervals = [paired_interval([sample() for _ in range(tasks)]) for _ in range(1000)]
    assert 930 <= sum(interval.low <= 0.1 <= interval.high for interval in intervals) <= 970


def test_the_interval_holds_a_graded_difference_at_least_95_times_in_100():
    generator = random.Random(0)

    def sample():
        return [generator.choices((0, 1 / 3, 2 / 3, 1), it, k=200) for it in ((1, 1, 3, 5), None)]

    intervals = [paired_interval([sample()]) for _ in range(400)]
    assert 372 <= sum(it.low <= 11 / 15 - 1 / 2 <= it.high for it in intervals) <= 392


def rows(scores):
    lines = scores_table(scores).splitlines()[2:]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def test_the_table_gives_simmers_lead_and_no_mean_of_a_part_of_the_tasks():
    ours, theirs = pairs(60, 25, 5, 10)
    assert rows(
        {("a", 0, "gepa"): theirs, ("a", 0, "simmer"): ours, ("b", 0, "simmer"): theirs}
    ) == [
        ["a", "0", "65.0%", "85.0%", "+20.0 points (+9.6 to +29.6)", ""],
        ["b", "0", "", "65.0%", "", ""],
        ["Mean", "all", "", "75.0%", "", ""],
    ]


def test_a_second_seed_on_the_same_cases_does_not_count_as_more_cases():
    sides = dict(zip(("simmer", "gepa"), pairs(60, 25, 5, 10), strict=True))
    table = rows({("a", seed, arm): sides[arm] for seed in (0, 1) for arm in sides})
    assert [row[4] for row in table] == ["+20.0 points (+9.6 to +29.6)"] * 4


@pytest.mark.parametrize(("lost", "said"), [(4, "no (p = 0.062)"), (5, "yes (p = 0.031)")])
def test_the_table_says_whether_what_lands_is_worse(lost, said):
    scores = {("a", 0, START): [1] * 20, ("a", 0, LANDS): [2 / 3] * lost + [1] * (20 - lost)}
    assert rows(scores)[0][-1] == said
