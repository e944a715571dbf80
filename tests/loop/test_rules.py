"""What is kept, dropped and paid for, without commands."""

import os
import re
import signal
import time

import pytest

from bot.concurrency import Halt
from tests.support.project import leaders, outcomes, simmer
from tests.support.script import SEED, edits, judged_version, prose, scorecard
from tests.support.waiting import eventually


def test_a_perfect_seed_needs_no_generator(project, script, model):
    script.table = {0: (10, 10, 10)}

    run = project.run()

    assert (run["verdict"], run["ending"]) == ("no_improvement", "The score is perfect.")
    assert len(model.exchanges) == 1


def test_the_run_ends_when_until_is_met(project, script):
    assert outcomes(project.run(config="until: 5")) == ["seed", "kept"]
    assert project.last.exit_code == 0


def test_a_brief_that_balloons_is_dropped_unread(project, script):
    project.write({"pitch.md": "word " * 400})
    script.instead("submit_candidate", edits(("pitch.md", "", "word " * 8000)))

    run = project.run(config="iterations: 1")

    assert outcomes(run) == ["seed", "vetoed"]
    assert "max_growth" in leaders(run)[1]["reason"]
    assert len(script.asked("submit_verdict")) == 1


def test_a_floor_vetoes_a_higher_composite(project, script):
    script.table = {0: (4, 6, 4), 1: (9, 5, 9)}

    assert outcomes(project.run(config="iterations: 1\nfloors: {Tone: 6}")) == ["seed", "vetoed"]


def test_primary_outranks_the_composite_and_is_confirmed_in_eight_calls(project, script):
    script.table = {0: (5, 9, 9), 1: (6, 2, 2)}

    run = project.run(config="iterations: 1\nprimary: value")

    asked = script.asked("submit_comparison")
    assert (run["best"], run["verdict"], len(asked)) == (1, "confirmed", 8)
    assert list(asked[0].fields["a"]["properties"]["scores"]["properties"]) == ["value"]


def test_a_repeated_candidate_is_not_judged_again(project, script):
    script.instead("submit_candidate", edits(("pitch.md", "", f"{SEED}change 2\n")))
    script.table = {0: (5, 5, 5), 2: (4, 4, 4)}

    assert outcomes(project.run(config="iterations: 2")) == ["seed", "regressed", "duplicate"]
    assert len(script.asked("submit_verdict")) == 2


def test_rivals_compete_and_the_best_is_the_iteration(project, script):
    def rival(question):
        n = re.search(r"attempt (\d) of 3", question.text)[1]
        return edits(("pitch.md", "", f"{SEED}change {n}\n"), key_change=f"rival {n}")

    script.instead("submit_candidate", rival)
    script.table = {0: (4, 4, 4), 1: (5, 5, 5), 2: (8, 8, 8), 3: (6, 6, 6)}

    _, iteration = project.run(config="iterations: 1\ncandidates: 3")["iterations"]

    assert (iteration["key_change"], iteration["leader_id"]) == ("rival 2", "1b")
    assert [one["id"] for one in iteration["candidates"]] == ["1a", "1b", "1c"]


def test_a_contract_in_words_is_judged_and_a_breach_scores_one(project, script):
    def verdict(question):
        breach = "It is not a haiku." if judged_version(question) == 0 else ""
        scores = scorecard(question.fields["scores"], (9, 9, 9))
        return {
            "scores": scores,
            "asi": "Add flair.",
            "contract_failure": breach or "None",
            "meets_contract": not breach,
        }

    script.instead("submit_verdict", verdict)

    run = project.run(config="iterations: 1\noutput_contract: A haiku.")

    assert run["iterations"][0]["composite"] == 1
    assert script.asked("submit_candidate")[0].first("next-move").startswith("Mend the format")
    assert run["confirmation"]["decided_by"] == "contract"
    assert script.asked("submit_verdict")[1].first("calibration") == ""


def test_a_winner_that_blind_readers_find_in_breach_is_not_confirmed(project, script):
    def comparison(question):
        sides = script.comparison(question).items()
        return {
            k: v | {"meets_contract": "change" not in question.first(f"version-{k}")}
            for k, v in sides
        }

    script.instead("submit_comparison", comparison)

    assert project.run(config="output_contract: A haiku.")["verdict"] == "unconfirmed"


def test_a_json_schema_with_no_json_to_check_is_refused(project, model):
    project.write({".github/simmer.yml": "output_contract: {type: object}"})

    assert "no `.json` file" in simmer("run", "pitch.md").stderr
    assert model.exchanges == []


def test_several_files_may_gain_siblings_and_nothing_deeper(project, script):
    project.write({"docs/a.md": SEED})
    script.instead("submit_candidate", edits(("sibling.md", "", "change 1")))
    script.instead("submit_candidate", edits(("src/deep.py", "", "change 1")), times=1)

    run = project.run("pitch.md", "docs/a.md", config="iterations: 1")

    assert leaders(run)[1]["changed"] == ["sibling.md"]


def test_parallel_calls_with_the_longest_replies_stay_within_the_budget(project, script, model):
    def longest(question):
        return prose("x" * (4 * question.request["max_tokens"] - 100))

    model.seconds_per_call = 0.1
    script.instead("submit_candidate", longest)

    run = project.run(config="candidates: 8\nbudget_usd: 0.4")

    assert run["status"] == "out_of_budget"
    assert 0.3 < run["usage"]["cost_usd"] <= 0.4


def test_a_stop_while_the_last_clerk_writes_applies_nothing(project, script, model, monkeypatch):
    reasons, set_halt = [], Halt.set

    def set_and_record(halt, reason):
        set_halt(halt, reason)
        reasons.append(reason)

    monkeypatch.setattr(Halt, "set", set_and_record)

    def interrupt(question):
        eventually(
            lambda: sum(bool(e.ended) for e in model.exchanges if "a" in e.question.fields) == 4
        )
        time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGTERM)
        eventually(lambda: "It was interrupted." in reasons)
        return prose()

    script.instead("submit_minutes", interrupt, lambda q: "version 1" in q.first("verdicts"))

    run = project.run("pitch.md", "--apply", "--judge", "board", config="iterations: 1")

    assert (run["status"], project.read()) == ("stopped", SEED)


def test_a_json_schema_is_checked_in_code(project, script):
    project.write({"data.json": '{"size": "big"}'})
    script.instead("submit_candidate", edits(("data.json", '"big"', "3")))
    contract = "output_contract: {properties: {size: {type: integer}}}"

    run = project.run("data.json", config=f"iterations: 1\n{contract}")

    assert "'big' is not of type 'integer'" in script.asked("submit_candidate")[0].text
    assert (run["confirmation"]["decided_by"], run["verdict"]) == ("schema", "confirmed")
    assert script.asked("submit_comparison") == []


def test_criteria_may_have_any_name(project, script):
    run = project.run(
        base="criteria: [明快さ, Call to action!, 簡潔]\njudge: single\niterations: 1\n"
    )

    assert run["iterations"][0]["scores"] == {"明快さ": 4, "Call to action!": 5, "簡潔": 3}


@pytest.mark.parametrize(("name", "known"), [("claude-haiku-4-5", True), ("homemade", False)])
def test_every_model_has_a_price(project, script, name, known):
    run = project.run(config=f"iterations: 1\njudge_model: {name}\neffort: low")

    judge, generator = (script.asked(f"submit_{t}")[0].request for t in ("verdict", "candidate"))
    assert (judge["model"], generator["model"]) == (name, "claude-sonnet-5-6")
    assert generator["output_config"] == {"effort": "low"}
    assert run["usage"]["price_known"] == known
    assert run["usage"]["cost_usd"] > 0


@pytest.mark.parametrize("mend", ["Keep the price in.", ""])
def test_a_dropped_move_is_not_given_again_and_its_mend_is(project, script, mend):
    script.table = {0: (5, 5, 5), 1: (4, 4, 4)}
    script.instead(
        "submit_verdict",
        lambda question: script.verdict(question) | {"asi": mend},
        lambda question: judged_version(question) == 1,
    )

    project.run(config="iterations: 2")

    first, second = script.asked("submit_candidate")
    assert first.first("next-move") == "advice on version 0"
    assert "advice on version 0" not in second.text
    assert second.first("next-move") == mend
    assert ("+change 1" in second.first("dropped")) == bool(mend)
    assert ("Choose the next move yourself" in second.text) != bool(mend)
