"""A test that fails by chance counts against nobody, and one that a change makes flaky does."""

import uuid
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.evaluate.suite import Suite, regression
from bot.sandbox.finished import Finished
from tests.loop.test_confirmation import METRIC, once, rising, scripted, tap

BROKEN, SOUND, FLAKE = tap("aB"), tap("AB"), tap("Ab")
CRASH = Finished(1, "", "Segmentation fault")


def named_as_flaky(run):
    return "Flaky, and passed when run again: `b`" in run.confirmation.findings["evaluator"].said


@pytest.mark.parametrize(
    ("seed", "candidate"),
    [
        ([BROKEN], [FLAKE, SOUND]),
        ([BROKEN], [SOUND, FLAKE, SOUND]),
        ([BROKEN], [SOUND, SOUND, FLAKE, SOUND]),
        ([tap("ab"), BROKEN], [SOUND]),
        ([tap("ab"), BROKEN], [FLAKE, SOUND, SOUND, FLAKE, SOUND]),
    ],
    ids=["in the search", "at confirmation", "at its end", "on the seed", "on both"],
)
def test_an_unrelated_test_fails_once(seed, candidate):
    run = once(scripted(test=(seed, candidate)))

    assert (run.verdict, named_as_flaky(run)) == ("confirmed", True)


def test_the_seed_s_flake_is_not_taken_for_the_gain():
    run = once(scripted(rising, test=([FLAKE, SOUND], [SOUND])))

    assert (run.verdict, run.confirmation.decided_by) == ("confirmed", "judges")


def test_a_flake_does_not_take_the_metric_with_it():
    slow, fast = (Finished(0, f"{SOUND.stdout}\nm={n}", "") for n in (1, 2))

    assert once(scripted(test=([slow], [fast, FLAKE, fast])), metric=METRIC).verdict == "confirmed"


@pytest.mark.parametrize(
    ("candidate", "verdict"),
    [
        ([FLAKE], "no_improvement"),
        ([FLAKE, SOUND, FLAKE, SOUND], "no_improvement"),
        ([FLAKE, CRASH, SOUND], "no_improvement"),
        ([FLAKE, tap("A"), tap("A"), SOUND], "no_improvement"),
        ([FLAKE, SOUND, SOUND, FLAKE, SOUND], "unconfirmed"),
        ([SOUND, BROKEN, SOUND], "unconfirmed"),
    ],
    ids=["always", "often", "a crash", "not reached", "twice", "the mended test"],
)
def test_what_is_more_than_one_chance_failure_counts(candidate, verdict):
    assert once(scripted(test=([BROKEN], candidate))).verdict == verdict


VARYING = st.sampled_from(
    [
        st.uuids().map(str),
        st.uuids().map(lambda it: it.hex),
        st.datetimes(datetime(2001, 1, 1)).map(datetime.isoformat),
        st.floats(1e9, 2e9).map(str),
    ]
)
RESULTS = st.lists(st.booleans(), min_size=1, max_size=4)


def suite(parts, passing):
    names = (f"test_{n % 2}[{part}]" for n, part in enumerate(parts))
    results = {name: "passed" if it else "failed" for name, it in zip(names, passing, strict=False)}
    return Suite(results, sum(passing), passing.count(False), all_named=True)


@given(
    VARYING.flatmap(lambda it: st.lists(it, min_size=8, max_size=8, unique=True)), RESULTS, RESULTS
)
def test_a_name_that_holds_a_uuid_or_the_time_is_the_same_test(parts, before, after):
    after = after[: len(before)]
    is_worse = len(after) < len(before) or any(b > a for a, b in zip(after, before, strict=False))

    assert bool(regression(suite(parts[4:], after), suite(parts[:4], before))) == is_worse


def test_a_mend_lands_beside_such_a_test():
    def execute(_, version):
        ran = SOUND if version else BROKEN
        return Finished(ran.status, ran.stdout.replace("- b", f"- b {uuid.uuid4()}"), "")

    world = scripted()
    world.execute = execute

    assert once(world).verdict == "confirmed"
