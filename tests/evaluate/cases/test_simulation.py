"""Seeded simulations of the search and its confirmation, on fresh cases each time."""

from statistics import mean

from tests.evaluate.cases.simulation import World, is_kept_and_confirmed, search


def outcomes(count, fixes, breaks, memorises=False):
    for seed in range(count):
        world = World(seed)
        world.add_pair(fixes, breaks)
        if memorises:
            world.passes["new"] |= {case.input for case in world.runner().shown}
        yield is_kept_and_confirmed(world)


def test_a_real_gain_is_kept_and_confirmed():
    kept, confirmed = map(mean, zip(*outcomes(400, fixes=0.35, breaks=0.05), strict=True))

    assert kept >= 0.99
    assert confirmed >= 0.9


def test_a_prompt_that_memorises_is_rarely_confirmed():
    assert mean(confirmed for _, confirmed in outcomes(200, 0.15, 0.15, memorises=True)) <= 0.05


def test_a_prompt_that_is_no_better_is_not_favoured_by_meeting_the_failures():
    kept, confirmed = map(mean, zip(*outcomes(200, fixes=0.15, breaks=0.15), strict=True))

    assert kept <= 0.55
    assert confirmed <= 0.05


def searched(**how):
    worlds = [World(seed) for seed in range(40)]
    skills = [world.skill[search(world, **how)] for world in worlds]
    return mean(skills), mean(len(world.calls) for world in worlds)


def test_raced_drafts_take_under_400_runs_and_end_better_than_one_at_a_time():
    (raced, runs), (in_turn, _) = searched(), searched(iterations=7, rivals=1)

    assert runs < 400
    assert in_turn < raced >= searched(on_all_shown=True)[0] - 0.04


def test_among_10_000_cases_a_clear_difference_takes_few_runs():
    world = World(0, 10_000)
    world.add("head", 0.7)
    world.add("better", 0.8)
    world.add("worse", 0.7)
    runner = world.runner()

    assert runner.challenge("better", "head").gain > 0
    assert runner.challenge("worse", "better").gain < 0
    assert len(world.calls) < 1500


def test_among_10_000_cases_prompts_that_are_alike_take_at_most_1_000_runs_each():
    worlds = [World(seed, 10_000) for seed in range(5)]
    for world in worlds:
        world.add_pair(fixes=0.1, breaks=0.1)
        world.runner().challenge("new", "old")

    assert max(len(world.calls) for world in worlds) == 2_000
