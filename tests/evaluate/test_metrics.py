import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.config.schema import MetricSettings
from bot.evaluate import metrics
from bot.evaluate.metrics import PrintedNumber, read_metric
from bot.sandbox.finished import as_plain_text

USUAL = r"m: ([\d.]+)"
quick = settings(derandomize=True, deadline=None)


def read(output, pattern=USUAL, unit=None, stderr=""):
    return read_metric(output, stderr, MetricSettings(pattern=pattern), unit)


@pytest.mark.parametrize(
    ("output", "pattern", "value", "unit"),
    [
        ("m: 2e-05", USUAL, 2e-05, ""),
        ("m: 1\nm: -0.5", USUAL, -0.5, ""),
        ("m: 0.93.", USUAL, 0.93, ""),
        ("m: .5, n: 2", USUAL, 0.5, ""),
        ("m: 1,234 ns/op", USUAL, 1234, "ns"),
        ("m: 1,234 ns", r"m: ([\d,.]+)", 1234, "ns"),
        ("m: 1,234 ns", r"m: ([\d.]+) ns", 1234, "ns"),
        ("took 1.5e3 ms", r"(\d+) ms", 1500, "ms"),
        (as_plain_text(b"m: \x1b[32m0.9\x1b[0m"), USUAL, 0.9, ""),
        ("m: 3\r\n", r"^m: (\d+)$", 3, ""),
        ("m: 1m30.5s", USUAL, 90.5, "s"),
        ("m: 1 min 30 s", USUAL, 90, "s"),
        ("m: 1 hour, 2 minutes and 3 seconds", USUAL, 3723, "s"),
        ("m: 1h2m", USUAL, 3720, "s"),
        ("m: 2 s 30 ms 7 rounds", USUAL, 2, "s"),
        ("m: 93% of 7", USUAL, 93, ""),
        ("m: 4 min: 2", USUAL, 4, ""),
        ("run,12,345", r",(\d+)$", 345, ""),
        ("top-5", r"(\d+)", 5, ""),
        ("m=7", r"m=(\S+)", 7, ""),
        ('{"m": 12,"n": 3}', r'"m": (?P<m>\d+)', 12, ""),
        ("final m 12.5", r"m.*([\d.]+)", 12.5, ""),
    ],
)
def test_the_whole_number_is_read(output, pattern, value, unit):
    assert read(output, pattern) == PrintedNumber(value, unit)


@pytest.mark.parametrize(
    ("goal", "before", "after", "value"),
    [
        ("min", "Name (time in us)  Mean  OPS (Kops/s)", "Name (time in ms)  Mean  OPS", 20_000),
        ("min", "| Command | Mean [ms] |", "| Command | Mean [s] |", 20_000),
        ("min", "2 file(s) (cached)", "2 files", 20),
        ("max", "Name (time in us)  OPS (Kops/s)", "OPS (Kops/s)\nName (time in ms)  OPS", 0.02),
    ],
)
def test_a_unit_in_a_table_s_heading_counts(goal, before, after, value):
    metric = MetricSettings(pattern=r"test_sort +([\d.]+)", goal=goal)

    seed = read_metric(f"{before}\n---\ntest_sort   464.0 (1.0)", "", metric)

    assert (
        read_metric(f"{after}\n---\ntest_sort   20.0 (1.0)", "", metric, seed.unit).value == value
    )


@pytest.mark.parametrize(
    ("printed", "unit", "value"),
    [("1.1 s", "ms", 1100), ("2 KiB", "bytes", 2048), ("900µs", "ms", 0.9), ("1.2k", "", 1200)],
)
def test_a_value_is_in_the_unit_of_the_seed(printed, unit, value):
    assert read(f"m: {printed}", unit=unit) == PrintedNumber(value, unit)


@pytest.mark.parametrize(
    ("output", "problem"),
    [
        ("m: 0.4\nm: nan", "`nan`, which is not a number"),
        ("m: 0.4\nm: -Inf", "not a number"),
        ("m: 0,5", "unclear"),
        ("m: 1.2.3", "unclear"),
        ("m: 1:23", "unclear"),
        ("m: 1e999", "too large"),
        ("m: 3 MB", "the unit `MB`, and the seed's has no unit"),
        ("n: 3", f"no number that matches `{USUAL}`"),
    ],
)
def test_an_unclear_number_is_not_used(output, problem):
    reading = read(output, unit="")
    assert reading.value is None
    assert problem in reading.problem


def test_stderr_counts_only_if_stdout_has_no_match():
    assert read("m: 0.9", stderr="m: 0.1").value == 0.9
    assert read("done", stderr="m: 0.1").value == 0.1


def test_a_match_on_stdout_that_displaces_one_on_stderr_has_another_place():
    assert read("m: 0.9", stderr="m: 0.1").place != read("done", stderr="m: 0.1").place
    assert read("m: 0.9").place == read("done", stderr="m: 0.1").place


@pytest.mark.parametrize("separator", ["\r", " "])
def test_a_long_progress_bar_is_no_obstacle(separator):
    output = f"45%|####  | 9/20{separator}" * 12_000 + "\naccuracy: 0.9"
    assert read(output, r".*accuracy: ([\d.]+)").value == 0.9


def test_a_slow_pattern_is_a_problem_and_no_hang(monkeypatch):
    monkeypatch.setattr(metrics, "PATTERN_SECONDS", 0.05)
    assert "took too long" in read("a" * 80 + "b", r"^(a|aa)+\1$").problem


@quick
@given(st.floats(-1e30, 1e30), st.sampled_from(["", "g", ".3e", ",.2f", "+.1f"]))
def test_a_number_is_read_as_python_prints_it(number, form):
    printed = format(number, form)
    assert read(f"m: {printed}\n").value == float(printed.replace(",", ""))


@quick
@given(st.text("019.,e-+_ ms:hk\u0663", max_size=14), st.sampled_from([USUAL, "m: (.*)", "(.)?"]))
def test_any_output_gives_a_number_or_a_problem(text, pattern):
    reading = read(f"m: {text}", pattern)
    assert reading.problem if reading.value is None else math.isfinite(reading.value)
