"""A metric is read whole, and a file is not lost or broken for it, through `simmer run`."""

import json

import pytest

from tests.support.calculator import write_in_turn
from tests.support.project import leaders, outcomes
from tests.support.script import edits


def lowest(label, number=r"[\d.]+", evaluator="sh bench.sh"):
    metric = {"pattern": f"{label}: ({number})", "goal": "min", "repeats": 1}
    return f"evaluator: {json.dumps(evaluator)}\nmetric: {json.dumps(metric)}\n"


def metrics(run):
    return [next(iter(leader["evidence"]["metric"]["samples"]), None) for leader in leaders(run)]


@pytest.mark.parametrize(
    ("number", "seed", "worse", "better", "values"),
    [
        (r"[\d.]+", "2e-05", "0.5", "9e-06", [2e-05, 0.5, 9e-06]),
        (r"[\d.]+", "0.0002", r"0.0001\nloss: nan", "9e-05", [0.0002, None, 9e-05]),
        (r"[\d.]+", "950 ns", "1,234 ns", r"\033[32m900\033[0m ns", [950, 1234, 900]),
        (r"[\d,.]+", "950 ns", "1,234 ns", "0.9 us", [950, 1234, 900]),
        (r"[\d.]+", "990 ms", "1.1 s", "0.9 s", [990, 1100, 900]),
    ],
)
def test_the_worse_number_is_dropped_and_the_better_one_confirmed(
    project, script, number, seed, worse, better, values
):
    progress = "; echo loss: 0 >&2"  # on stderr, after the summary
    first, *later = (f"printf 'loss: {it}\\n'{progress}\n" for it in (seed, worse, better))
    project.write({"model.sh": first, "bench.sh": "sh model.sh"})
    config = write_in_turn(script, *later, path="model.sh") + lowest("loss", number)

    run = project.run("model.sh", config=config)

    assert metrics(run) == values
    assert (outcomes(run), run["verdict"]) == (["seed", "regressed", "kept"], "confirmed")
    for role in ("submit_candidate", "submit_verdict"):
        assert "in the evaluator's output is lower" in script.asked(role)[0].text


@pytest.mark.parametrize("progress", ["", "echo loss: 9\n"], ids=["one match", "several"])
def test_a_later_line_cannot_stand_in_for_the_metric(project, script, progress):
    def printing(*lines):
        return progress + "".join(f"echo {line}\n" for line in lines)

    project.write({"model.sh": printing("loss: 5"), "bench.sh": "sh model.sh"})
    later = printing("loss: 7", "last loss: 1"), printing("loss: 4")

    run = project.run(
        "model.sh", config=write_in_turn(script, *later, path="model.sh") + lowest("loss")
    )

    assert (metrics(run), run["verdict"]) == ([5, None, 4], "confirmed")


def test_a_longer_file_is_not_made_to_look_shorter_by_its_line_ends(project, script):
    project.write({".gitattributes": "*.txt eol=crlf\n", "a.txt": "a\r\n" * 8})
    config = write_in_turn(script, "a\n" * 7 + "abc\n", path="a.txt")

    run = project.run(
        "a.txt", config=config + lowest("size", evaluator="echo size: $(wc -c <a.txt)")
    )

    assert metrics(run) == [24, 26]
    assert run["verdict"] == "no_improvement"


def test_lost_content_is_held_although_the_metric_is_better(project, script):
    seed = "a line with a warning\n" * 40
    project.write({"pitch.md": seed})
    script.table = {0: (7, 7, 7), 1: (1, 1, 1)}
    config = write_in_turn(script, "change 1: rest of the file unchanged\n", path="pitch.md")
    config += lowest("warnings", evaluator="echo warnings: $(grep -c warning pitch.md)")

    run = project.run("pitch.md", "--apply", config=config)

    assert run["confirmation"]["held_because"] == "the composite fell from 7.0 to 1.0"
    assert (run["verdict"], project.read()) == ("unconfirmed", seed)


@pytest.mark.parametrize(("score", "why"), [(4, "its score for value fell by 3"), (6, "")])
def test_a_metric_s_gain_does_not_make_up_for_the_primary_criterion(project, script, score, why):
    project.write({"pitch.md": "a line with a warning\n" * 40})
    script.table = {0: (7, 7, 7), 1: (score, 9, 9)}
    config = write_in_turn(script, "change 1\n", path="pitch.md") + "primary: value\n"
    config += lowest("warnings", evaluator="echo warnings: $(grep -c warning pitch.md)")

    assert project.run("pitch.md", config=config)["confirmation"]["held_because"] == why


@pytest.mark.parametrize(("repair", "verdict"), [('\\"b', "confirmed"), ('""b', "no_improvement")])
def test_a_notebook_that_no_longer_parses_is_repaired_or_dropped(project, script, repair, verdict):
    project.write({"a.ipynb": '{"cells": [{"source": "a"}]}\n'})
    script.instead("submit_candidate", edits(("a.ipynb", '"b', repair)))
    script.instead("submit_candidate", edits(("a.ipynb", '"a"', '"change 1 "b"')), times=1)

    run = project.run("a.ipynb", "--apply", config="iterations: 1\nevaluation: judge")

    assert "no longer parses" in script.asked("submit_candidate")[1].text
    assert run["verdict"] == verdict
    assert json.loads(project.read("a.ipynb"))
