"""What each role is sent, read from the requests that reached the model."""

import json
import re

import pytest

from tests.support.project import leaders
from tests.support.script import SEED, edits, look_up

BOARD = "criteria: [value, tone, action]\njudge: board\n"


@pytest.mark.parametrize("base", [BOARD.replace("board", "single"), BOARD])
@pytest.mark.parametrize("config", ["", "evaluator: 'true'"])
def test_no_generator_sees_a_score_and_no_judge_an_intermediate_one(project, script, base, config):
    script.table = {0: (4, 5, 4), 1: (7, 7, 7), 2: (6, 6, 6), 3: (8, 8, 8)}

    def leaky(question):
        verdict = script.verdict(question)
        score = verdict["scores"]["tone"]["score"]
        return verdict | {"asi": f"Tone is {score}/10, and value scored {score}. Be warmer."}

    script.instead("submit_verdict", leaky)

    project.run(base=base, config=config)

    def numbers(question):
        text = re.sub(
            r"-[0-9a-f]{10}\b|@@.*@@|[\d,]+ (characters|is discarded)|status 0", "", question.text
        )
        return set(re.findall(r"\d+", text)) - {"0", "1", "2", "3"}  # iterations' numbers

    generators, judges = script.asked("submit_candidate"), script.asked("submit_verdict")
    assert [numbers(question) for question in generators] == [set()] * 3
    assert all("Be warmer." in question.first("next-move") for question in generators)
    assert set().union(*map(numbers, judges)) == {"4", "5"}
    assert judges[-1].first("calibration") == "value: 4\ntone: 5\naction: 4"
    assert set().union(*map(numbers, script.asked("submit_comparison"))) == set()


def test_after_a_regression_the_generator_gets_the_best_candidate_and_the_mend(project, script):
    project.run()

    third = script.asked("submit_candidate")[2]
    assert third.files("file") == {"pitch.md": f"{SEED}change 1\n"}
    assert third.first("next-move") == "advice on version 2"
    assert (
        third.first("history") == "- kept: step 1\n- dropped: step 2 (it was judged worse overall)"
    )


def test_the_confirmation_is_blind_and_takes_both_orders(project, script):
    project.run()

    asked = script.asked("submit_comparison")
    assert sorted("change" in question.first("version-a") for question in asked) == [0, 0, 1, 1]
    assert not any(re.search("seed|winner|iteration", json.dumps(q.request)) for q in asked)


@pytest.mark.parametrize(
    "path",
    [
        "../outside.txt",
        "{outside}",
        "link.txt",
        "up/outside.txt",
        ".git/config",
        "untracked.txt",
        "held/cases.txt",
        "docs/simmer/result.txt",
    ],
)
def test_tools_reach_nothing_but_the_repository_s_own_files(project, script, tmp_path, path):
    (outside := tmp_path / "outside.txt").write_text("canary")
    (project.root / "link.txt").symlink_to(outside)
    (project.root / "up").symlink_to(tmp_path)
    project.write({"held/cases.txt": "canary", "docs/simmer/result.txt": "canary"})
    project.git("config", "test.value", "canary")
    (project.root / ".git/info/exclude").write_text("untracked.txt")
    (project.root / "untracked.txt").write_text("canary")
    path = path.format(outside=outside)
    script.instead("submit_candidate", edits((path, "", "spoilt")), times=1)
    script.instead("submit_candidate", look_up("search", text="CANARY"), times=1)
    script.instead("submit_candidate", look_up("read_file", path=path), times=1)

    run = project.run("pitch.md", "--apply", config="iterations: 1\nholdout_paths: [held/]")

    last = script.asked("submit_candidate")[-1]
    assert json.dumps(last.request).count('"is_error": true') == 2
    assert "canary" not in last.text
    assert outside.read_text() == "canary"
    assert leaders(run)[1]["changed"] == ["pitch.md"]


def test_roles_can_list_search_and_read_tracked_files(project, script):
    project.write({"facts/prices.txt": "Intro\nA widget costs $5.\n"})
    for turn in (
        look_up("read_file", path="facts/prices.txt", first_line=2),
        look_up("search", text="COSTS"),
        look_up("list_files", directory="facts"),
    ):
        script.instead("submit_candidate", turn, times=1)

    project.run(config="iterations: 1")

    last = script.asked("submit_candidate")[-1]
    assert last.first("paths") == "facts/prices.txt"
    assert last.first("matches") == "facts/prices.txt:2: A widget costs $5."
    assert last.files("file")["facts/prices.txt"] == "A widget costs $5.\n"
