from itertools import count
from random import Random

import pytest

from bench.noise import NOISES, normal
from bot.config.schema import MetricSettings
from bot.evaluate.paired_test import (
    centre,
    confirm_gain,
    describe,
    needs_another_sample,
    needs_baseline_sample,
)


def metric(**keys):
    return MetricSettings(pattern="(.)", **keys)


def sampler(errors, gain):
    def sample_pair(new_first):
        first, second = next(errors), next(errors)
        return (second, first + gain) if new_first else (first, second + gain)

    return sample_pair


def confirmed(noise, gain, runs=1000, **keys):
    rule = metric(**keys)
    return {
        seed
        for seed in range(runs)
        if confirm_gain(sampler(noise(Random(seed)), gain), rule, noisy=True).holds
    }


def survives_the_search(errors, gain, rule):
    olds, news = [next(errors)], [next(errors) + gain]
    if needs_baseline_sample(news, olds, rule):
        olds.append(next(errors))
    while needs_another_sample(news, olds, rule):
        news.append(next(errors) + gain)
    return centre(news) > centre(olds)


@pytest.mark.parametrize("noise", NOISES)
def test_noise_is_rarely_confirmed(noise):
    assert len(confirmed(NOISES[noise], 0)) <= 50


def test_a_real_gain_survives_the_search_and_is_confirmed():
    assert len(confirmed(normal, 1.5)) >= 970
    assert sum(survives_the_search(normal(Random(n)), 1.5, metric()) for n in range(1000)) >= 950


@pytest.mark.parametrize(("key", "values"), [("repeats", (1, 20)), ("max_repeats", (5, 12, 60))])
def test_allowing_more_pairs_loses_no_confirmation(key, values):
    found = [confirmed(normal, 1, runs=100, **{key: value}) for value in values]
    assert found[-1]
    assert all(found[n] <= found[n + 1] for n in range(len(found) - 1))


@pytest.mark.parametrize(
    ("new", "keys", "holds"),
    [
        (0.3, {}, True),
        (0.1, {}, False),
        (0.3, {"goal": "min"}, False),
        (0.3, {"min_delta": 0.2}, True),
        (0.3, {"min_delta": 0.21}, False),
        (0.3, {"repeats": 1}, True),
        (0.3, {"repeats": 20}, True),
    ],
)
def test_a_steady_metric_costs_its_repeats(new, keys, holds):
    result = confirm_gain(lambda _: (0.1, new), metric(**keys))
    assert (result.holds, result.pairs, result.steady) == (holds, keys.get("repeats", 3), True)


def test_a_noisy_metric_honours_its_goal_its_least_change_and_its_limit():
    assert len(confirmed(normal, -3, runs=50, goal="min")) == 50
    assert not confirmed(normal, 3, runs=50, goal="min")
    assert not confirmed(normal, 3, runs=50, min_delta=4)
    assert confirm_gain(sampler(normal(Random(0)), 0), metric(max_repeats=5)).pairs == 5


def test_a_gain_far_beyond_the_noise_costs_three_pairs_and_has_the_interval_of_the_t_table():
    pairs = iter([(100, 49), (100, 50), (100, 51)])
    result = confirm_gain(lambda _: next(pairs), metric(goal="min"))
    assert result.holds
    assert describe(result, "ms") == (
        "In 3 pairs of measurements, the metric went from 100 ms to 50 ms, a change of -50 ms "
        "(between -57.4 and -42.6 ms, allowing for noise)."
    )


def test_sampling_past_the_repeats_ends_after_twenty_minutes():
    taken = []

    def sample_pair(_):
        taken.append(len(taken) % 2)
        return 0.4, taken[-1]

    result = confirm_gain(sample_pair, metric(), lambda: len(taken) * 600)
    assert (result.holds, result.pairs, result.out_of_time) == (False, 5, True)
    assert describe(result).endswith("no clear gain. Sampling ended after 20 minutes.")


def test_each_side_goes_first_equally_often():
    orders, values = [], count()
    confirm_gain(lambda first: orders.append(first) or (0, (-1) ** next(values)), metric())
    assert orders.count(True) == orders.count(False) == 5


def test_the_search_samples_again_only_where_luck_may_be_the_cause():
    assert not needs_another_sample([1], [2, 2], metric())
    assert not needs_another_sample([3], [2, 2.1], metric())
    assert not needs_another_sample([-50, -51], [2, 2.1], metric())
    assert needs_another_sample([1], [2, 2.1], metric())
    assert needs_another_sample([1], [2], metric(), noisy=True)
