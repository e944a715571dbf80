from collections import Counter
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.noise import NOISES
from bench.simulation import CRITERIA, World, guarded_mend, noisy_judge, noisy_metric, play
from bot.loop.stop_rules import lands_by_itself
from bot.measures.ranking import compare
from bot.report.wording import headline
from bot.sandbox.finished import Finished
from tests.support.script import prose

METRIC = {"pattern": r"m=(\S+)"}
PASSES, FAILS = Finished(0, "", ""), Finished(1, "", "")
SUMMARY = "=== short test summary info ===\n"
UNLOADED = Finished(2, f"{SUMMARY}ERROR a.py\n1 error in 0.01s", "")
STOPPED = Finished(
    1, f"{SUMMARY}FAILED a.py::a\n!!! stopping after 1 failures !!!\n1 failed in 0.01s", ""
)


def level(*_):
    return 5


def rising(version, *_):
    return 5 + version


def tap(results, status=None):
    """A test for each letter, which passes if it is a capital."""
    lines = [f"{'ok' if name.isupper() else 'not ok'} - {name.lower()}" for name in results]
    output = "\n".join([f"1..{len(results)}", *lines])
    return Finished(int(not results.isupper()) if status is None else status, output, "")


def totals(passed, failed):
    return Finished(int(failed > 0), f"{failed} failed, {passed} passed in 0.01s", "")


def metrics(*values, status=0):
    return [Finished(status, f"m={value}", "") for value in values]


def scripted(score=level, kind=World, **scripts):
    """Each script has the seed's results and a candidate's. The last result repeats."""
    calls = Counter()

    def execute(command, version):
        results = scripts[command][min(version, 1)]
        calls[command, version] += 1
        return results[min(calls[command, version], len(results)) - 1]

    return kind(score, execute)


def once(world, **keys):
    return play(world, **{"evaluator": "test", "iterations": 1, **keys})


def held(run):
    assert (run.head.n, run.verdict, lands_by_itself(run)) == (1, "unconfirmed", None)
    return f"{run.confirmation.missing}: {run.confirmation.held_because}"


def said(run):
    return run.confirmation.findings[run.confirmation.decided_by].said


def test_a_noisy_judge_s_false_gains_are_rarely_confirmed():
    rates = noisy_judge(100, gain=0)

    assert rates.best_score_alone > 0.4
    assert rates.confirmed <= 0.05


def test_a_true_gain_of_one_point_is_confirmed():
    assert noisy_judge(100, gain=1).confirmed >= 0.9


@pytest.mark.parametrize("noise", NOISES)
def test_a_noisy_metric_s_false_gains_are_rarely_confirmed(noise):
    rates = noisy_metric(40, 0, noise)

    assert rates.best_score_alone > 0.6
    assert rates.confirmed <= 0.05


def test_a_gain_within_the_noise_is_confirmed_and_no_less_often_with_more_pairs_or_repeats():
    allowances = ({"max_repeats": 10}, {}, {"repeats": 10})

    few, usual, many = (noisy_metric(20, 1.5, **keys).confirmed for keys in allowances)

    assert few < usual <= many
    assert usual >= 0.9


def test_a_seed_that_failed_once_by_accident_is_not_a_gain():
    statuses = iter([1])
    world = World(lambda *_: 5, lambda *_: Finished(next(statuses, 0), "", ""))

    run = play(world, evaluator="flaky", iterations=1)

    assert (run.best.n, run.verdict, lands_by_itself(run)) == (1, "unconfirmed", None)


@pytest.mark.parametrize("repeats", [1, 3])
def test_a_metric_that_rose_by_chance_is_not_a_gain(repeats):
    world = scripted(test=[metrics(50, *[50, 57, 59] * 10), metrics(60, *[59, 51, 56] * 10)])

    run = once(world, metric=METRIC | {"repeats": repeats})

    assert held(run).startswith("gain")
    assert said(run).endswith("That shows no clear gain.")


def test_a_steady_metric_costs_its_repeats():
    world = scripted(test=[metrics(50), metrics(51)])

    run = once(world, metric=METRIC, preflight=False)

    assert run.verdict == "confirmed"
    assert world.checkouts == 2 + 2 * 3


def test_a_candidate_that_was_unlucky_is_sampled_again():
    world = scripted(test=[metrics(*[50, 52] * 20), metrics(49, *[60, 61] * 20)])

    assert once(world, metric=METRIC).verdict == "confirmed"


@pytest.mark.parametrize(
    ("seed", "winner"),
    [
        (FAILS, PASSES),
        (tap("Abc"), tap("ABc")),
        (tap("Abc", status=0), tap("ABc", status=0)),
        (FAILS, tap("ABc")),
        (totals(1, 2), totals(3, 0)),
    ],
)
def test_fewer_failures_are_confirmed_against_the_judge_s_taste(seed, winner):
    run = once(scripted(lambda version, *_: 5 - version, test=[[seed], [winner]]))

    assert (run.verdict, run.confirmation.decided_by) == ("confirmed", "evaluator")


@pytest.mark.parametrize(
    ("seed", "winner", "reason"),
    [
        ([tap("Abc")], [tap("ABc"), tap("aBC")], "when run again, `a` passed before and now fails"),
        ([PASSES], [PASSES, FAILS], "guards: when run again, it fails the evaluator"),
        ([totals(1, 2)], [totals(2, 1)], "does not name every test"),
        ([totals(1, 2)], [Finished(0, totals(2, 1).stdout, "")], "does not name every test"),
        ([totals(1, 2)], [tap("ABc")], "does not name every test"),
        ([STOPPED], [STOPPED], "may not have run on both versions"),
        ([tap("a")], [tap("a")], "nothing shows that it is no worse"),
        ([FAILS], [FAILS], "nothing shows that it is no worse"),
        ([UNLOADED], [UNLOADED], "nothing shows that it is no worse"),
    ],
)
def test_a_judge_s_preference_does_not_confirm_what_may_be_worse(seed, winner, reason):
    assert reason in held(once(scripted(rising, test=[seed, winner])))


@pytest.mark.parametrize(
    ("seed", "winner", "verdict"),
    [
        ([tap("Ab")], [tap("Ab", status=0)], "no_improvement"),
        ([UNLOADED], [Finished(0, "1 skipped in 0.01s", "")], "no_improvement"),
        ([UNLOADED], [PASSES], "unconfirmed"),
        ([UNLOADED], [totals(1, 0)], "confirmed"),
        ([FAILS, FAILS, PASSES], [PASSES], "unconfirmed"),
    ],
    ids=["status 0 alone", "skipped", "cut short", "mended", "flaky"],
)
def test_a_mend_takes_tests_that_pass(seed, winner, verdict):
    world = scripted(test=[seed, winner])

    assert once(world).verdict == verdict


def test_a_judge_s_preference_is_confirmed_where_the_same_named_tests_fail():
    assert once(scripted(rising, test=[[tap("Ab")]] * 2)).verdict == "confirmed"


def test_a_build_that_is_mended_is_confirmed_although_the_evaluator_still_fails():
    run = once(scripted(check=[[FAILS], [PASSES]], test=[[FAILS]] * 2), validate="check")

    assert (run.verdict, run.confirmation.decided_by) == ("confirmed", "validate")


def test_the_checks_run_again_where_judges_do_not_read_their_output():
    world = scripted(rising, test=[[PASSES], [PASSES, FAILS]])

    assert "it fails the evaluator" in held(once(world, evaluation="judge"))


def test_going_second_in_each_pair_is_not_a_gain():
    ticks = count()
    world = World(level, lambda *_: metrics(next(ticks))[0])

    assert held(once(world, metric=METRIC)).startswith("gain")


def test_the_tests_in_validate_count_beside_an_evaluator():
    world = scripted(check=[[tap("AB")], [tap("A")]], test=[metrics(1), metrics(2)])

    run = once(world, validate="check", metric=METRIC)

    assert run.iterations[1].leader.reason == "`b` passed before and now is gone"


def test_fewer_failures_in_validate_are_progress():
    run = once(scripted(check=[[tap("ab")], [tap("Ab")]]), validate="check")

    assert (run.verdict, run.confirmation.decided_by) == ("confirmed", "validate")


@pytest.mark.parametrize(
    ("winner", "reason"),
    [
        (metrics(4), "the metric got worse"),
        (metrics(4, 4, 3, 4, 2, 3, 9), "the metric got worse"),
        (metrics(4, 4, 3, 4, 2, 15), ""),
        (metrics(4, 6, 3, 4, 3, 4), "the metric got worse"),
        (metrics(4, *[4, 5.9] * 6), ""),
        ([*metrics(5), PASSES], "when run again, the winner gave no metric"),
    ],
)
def test_a_fix_is_held_if_the_metric_is_worse_beyond_luck(winner, reason):
    run = once(scripted(test=[metrics(5, status=1), winner]), metric=METRIC)

    assert (run.confirmation.confirmed, run.confirmation.held_because) == (not reason, reason)


@pytest.mark.parametrize(("last", "verdict"), [(2, "unconfirmed"), (3, "confirmed")])
def test_a_composite_that_fell_by_two_is_held_whatever_the_checks_say(last, verdict):
    table = [{"a": 6, "b": 6, "c": 4}, {"a": 4, "b": 4, "c": last}]  # 16/3 - 10/3 < 2 in floats

    run = once(scripted(lambda version, name, _: table[version][name], test=[[FAILS], [PASSES]]))

    assert run.verdict == verdict


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        (PASSES, FAILS, "the holdout got worse: exit 0 → fail"),
        (*metrics(3, 2), "the holdout got worse: exit 0; 3 → 2"),
        (tap("Ab"), tap("aB"), "the holdout got worse: 1 passed, 1 failed"),
        (*metrics(3, 3), ""),
        (FAILS, PASSES, ""),
    ],
)
def test_the_holdout_must_be_no_worse(before, after, reason):
    world = scripted(test=[metrics(1), metrics(2)], hidden=[[before], [after]])

    run = once(world, holdout="hidden", metric=METRIC)

    assert (run.confirmation.confirmed, run.confirmation.held_because) == (not reason, reason)


@pytest.mark.parametrize("script", ["test", "hidden"])
@pytest.mark.parametrize(
    ("before", "after", "missing"),
    [
        (tap("aB"), tap("AB", status=1), "unknown"),
        (tap("aB"), tap("AB"), ""),
        (tap("AB", status=1), tap("AB", status=1), ""),
    ],
    ids=["for a new reason", "mended", "as it did"],
)
def test_a_check_must_not_go_on_failing_once_its_tests_pass(script, before, after, missing):
    scripts = {"test": ([tap("A")], [tap("A")]), "hidden": ([PASSES], [PASSES])}
    world = scripted(rising, **scripts | {script: ([before], [after])})

    assert once(world, holdout="hidden").confirmation.missing == missing


@pytest.mark.parametrize("on_damage", [FAILS, *metrics(1, 80)], ids=["error", "far", "near"])
@pytest.mark.parametrize("wobble", [0, 0.1], ids=["steady", "noisy"])
def test_probing_adds_at_most_two_runs(on_damage, wobble):
    def checkouts(preflight):
        samples = [metrics(*[base, base + wobble, base] * 9) for base in (100, 150)]
        world = scripted(test=samples)
        world.on_damage = on_damage
        run = once(world, metric=METRIC, preflight=preflight)
        assert run.verdict == "confirmed"
        pairs = int(said(run).split()[1])
        return world.checkouts - 2 * pairs

    assert checkouts(True) - checkouts(False) in (1, 2)


def test_a_comparison_that_cannot_be_completed_confirms_nothing(project, script):
    script.instead(
        "submit_comparison", prose(), lambda question: "change" in question.first("version-a")
    )

    run = project.run()

    assert (run["status"], run["verdict"]) == ("done", "unconfirmed")


scores = st.fixed_dictionaries(dict.fromkeys(CRITERIA, st.integers(1, 10)))
versions = st.tuples(scores, st.booleans(), st.booleans(), st.integers(0, 9))
keys = st.fixed_dictionaries(
    {},
    optional={
        "primary": st.just("a"),
        "floors": st.just({"b": 5}),
        "validate": st.just("validate"),
        "metric": st.integers(0, 3).map(lambda delta: METRIC | {"min_delta": delta}),
    },
)


@given(st.lists(versions, min_size=2, max_size=8), keys)
def test_the_result_never_ranks_below_the_seed(table, keys):
    def execute(command, version):
        _, is_valid, passes, metric = table[version % len(table)]
        return Finished(int(not (is_valid if command == "validate" else passes)), f"m={metric}", "")

    world = World(lambda version, name, _: table[version % len(table)][0][name], execute)

    run = play(world, evaluator="evaluate", iterations=len(table) - 1, **keys)

    assert run.status == "done"
    assert compare(run, run.head, run.seed).lead >= 0
    assert (run.verdict == "no_improvement") == (run.best.n == 0)


def test_a_noisy_metric_holds_a_mend_that_clearly_costs_it_and_seldom_another():
    assert guarded_mend(20, 3) == 0
    assert guarded_mend(20, 0) >= 0.9


def test_the_headline_gives_the_metric_as_it_was_measured_afresh():
    def execute(_, version):
        is_in_the_search = not has_begun
        return Finished(0, f"m={10 * version + 100 * is_in_the_search}", "")

    def listen(event):
        has_begun.extend([event] * (getattr(event, "phase", "") == "confirming"))

    has_begun = []
    world = World(lambda *_: 5, execute, listen)

    run = play(world, evaluator="check", metric={"pattern": r"m=(\d+)"}, iterations=1)

    assert "Confirmed gain: metric 0 → 10" in headline(run)
