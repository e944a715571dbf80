from hypothesis import given
from hypothesis import strategies as st

from bench.simulation import CRITERIA, World, noisy_judge, noisy_metric, play
from bot.loop.stop_rules import lands_by_itself
from bot.run.ranking import compare
from bot.sandbox.confinement import Finished
from tests.support.script import prose

METRIC = {"pattern": r"m=(\S+)"}


def test_a_noisy_judge_s_false_gains_are_rarely_confirmed():
    rates = noisy_judge(100, gain=0)

    assert rates.best_score_alone > 0.4
    assert rates.confirmed <= 0.05


def test_a_true_gain_of_one_point_is_confirmed():
    assert noisy_judge(100, gain=1).confirmed >= 0.9


def test_a_noisy_metric_s_false_gains_are_rarely_confirmed():
    rates = noisy_metric(100, 0)

    assert rates.best_score_alone > 0.6
    assert rates.confirmed <= 0.05


def test_a_seed_that_failed_once_by_accident_is_not_a_gain():
    statuses = iter([1])
    world = World(lambda *_: 5, lambda *_: Finished(next(statuses, 0), "", ""))

    run = play(world, evaluator="flaky", iterations=1)

    assert (run.best.n, run.verdict, lands_by_itself(run)) == (1, "unconfirmed", None)


def test_a_metric_that_rose_by_chance_is_not_a_gain():
    seed_then_winner_in_turns = iter([50, 60, 50, 59, 57, 58, 51, 56])
    world = World(lambda *_: 5, lambda *_: Finished(0, f"m={next(seed_then_winner_in_turns)}", ""))

    run = play(world, evaluator="noisy", metric=METRIC, iterations=1)

    assert run.verdict == "unconfirmed"
    assert "the seed gave 50, 57, 51 and the winner 59, 58, 56" in run.confirmation.detail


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
    assert compare(run.head, run.seed, run.options).sign >= 0
    assert (run.verdict == "no_improvement") == (run.best.n == 0)
