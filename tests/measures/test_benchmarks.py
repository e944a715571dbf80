"""`metric` names a benchmark's JSON. The samples are real, less the machine's details."""

import json
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bench.simulation import World, play
from bot.config.loader import parse_config
from bot.errors import Refusal
from bot.evaluate.benchmarks import BadBenchmarks, read_benchmarks
from bot.stored.format import parse_run, run_json
from tests.loop.test_confirmation import PASSES, level
from tests.support import calculator
from tests.support.calculator import PATH, SOUND, write_in_turn

SAMPLES = Path(__file__).parents[1] / "evaluate/checker_output"
# A stand-in for hyperfine, whose "time" is the size of the source.
TIMER = (
    f"""printf '{{"results": [{{"command": "a", "median": %s}}]}}' $(wc -c <{PATH}) >times.json"""
)
CHECKS = "evaluator: {tests: sh tests/test_calc.sh, speed: sh tests/time.sh}\n"
METRIC = "metric: {file: times.json}\n"


def timed(**medians):
    results = [{"command": name, "median": seconds} for name, seconds in medians.items()]
    return json.dumps({"results": results}).encode()


def test_both_tools_files_are_read():
    tests = read_benchmarks((SAMPLES / "pytest-benchmark.json").read_bytes())

    assert list(tests) == ["test_speed.py::test_sum", "test_speed.py::test_sort"]
    assert tests["test_speed.py::test_sum"] == pytest.approx(2.0608e-05)
    assert read_benchmarks((SAMPLES / "hyperfine.json").read_bytes()) == {"sleep 0.01": 0.011698912}


NAMES = st.sampled_from(["a", " a", "a (2)", "a (3)", "", "b\n"])


@given(st.lists(st.tuples(NAMES, st.floats() | st.sampled_from([1, "1", None])), min_size=1))
@example([("a (3)", 1), ("a", 2), ("a", 3)])
def test_every_median_is_kept_or_the_file_is_refused(results):
    data = json.dumps({"results": [{"command": name, "median": it} for name, it in results]})
    medians = [median for _, median in results]

    if all(isinstance(it, int | float) and 0 < it < float("inf") for it in medians):
        assert list(read_benchmarks(data.encode()).values()) == medians
    else:
        with pytest.raises(BadBenchmarks) as refusal:
            read_benchmarks(data.encode())
        assert refusal.value.__cause__.error_count() == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "Invalid JSON"),
        (b"[" * 100_000, "Invalid JSON"),
        (b'{"benchmarks": []}', "holds no results"),
        (timed(a=float("nan")), "`results.0.median`"),
        (timed(a=-1), "greater than 0"),
        (b'{"results": [{"command": "a", "median": 1, "exit_codes": [0, 1]}]}', "timed failed"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(BadBenchmarks, match=cause):
        read_benchmarks(data)


@pytest.mark.parametrize(
    ("times", "verdict", "why"),
    [
        ({"a": 1.05, "b": 2}, "confirmed", ""),
        ({"a": 50, "b": 0.01}, "unconfirmed", "the benchmark `a` got slower"),
        ({"a": 1}, "no_improvement", "not the same ones: `b`"),
    ],
)
def test_the_mean_decides_and_each_benchmark_guards(times, verdict, why):
    def execute(_, version):
        world.written["t.json"] = timed(**times) if version else timed(a=1, b=4)
        return PASSES

    world = World(level, execute)

    run = play(world, evaluator="bench", metric={"file": "t.json"}, iterations=1)

    held = run.confirmation.held_because if run.confirmation else run.iterations[1].leader.reason
    assert (run.verdict, why in held) == (verdict, True)
    assert parse_run(run_json(run).encode()).run.options == run.options


@pytest.mark.parametrize(
    ("holdout", "seconds", "verdict", "said"),
    [
        ("pytest --benchmark-json=./h.json", 9, "unconfirmed", "2 s → 9 s"),
        ("hyperfine a --export-json h.json", 1, "confirmed", "2 s → 1 s"),
        ("pytest h.json", 9, "confirmed", "It gave no metric."),
    ],
)
def test_a_holdout_may_write_a_file_of_its_own(holdout, seconds, verdict, said):
    def execute(command, version):
        world.written["t.json" if command == "bench" else "h.json"] = timed(
            a=2 if not version else 1 if command == "bench" else seconds
        )
        return PASSES

    world = World(level, execute)

    run = play(world, evaluator="bench", holdout=holdout, metric={"file": "t.json"}, iterations=1)

    assert (run.verdict, said in run.confirmation.findings["holdout"].said) == (verdict, True)


def test_a_speed_up_is_confirmed_from_the_file(project, script):
    project.write(calculator.files(SOUND + ": slow\n") | {"tests/time.sh": TIMER})

    run = project.run(PATH, config=write_in_turn(script, SOUND) + CHECKS + METRIC)

    assert (run["verdict"], run["confirmation"]["decided_by"]) == ("confirmed", "metric")
    assert f"{len(SOUND) + 7} s: a" in script.asked("submit_candidate")[0].text


def test_a_committed_file_is_not_taken_for_a_measurement(project):
    project.write(calculator.files(SOUND) | {"tests/time.sh": "", "times.json": timed(a=1)})

    run = project.run(PATH, config=CHECKS + METRIC)

    assert (run["status"], run["usage"]["requests"]) == ("failed", 0)
    assert "no usable benchmarks at `times.json`. The file was not written" in run["ending"]


@pytest.mark.parametrize(
    ("metric", "said"),
    [
        ("{}", "needs either"),
        ("{file: a.json, pattern: (.)}", "needs either"),
        ("{file: a.json, goal: max}", "holds times"),
        ("{file: ../a.json}", "inside the repository"),
    ],
)
def test_a_wrong_metric_is_refused(metric, said):
    with pytest.raises(Refusal, match=said):
        parse_config(f"evaluator: a\nmetric: {metric}".encode(), "simmer.yml")
