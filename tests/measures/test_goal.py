"""Cost and latency: reported by default, and ranking with a `goal`. The model is simulated."""

from dataclasses import dataclass, replace

import pytest

from bench.case_simulation import play
from bench.score_simulation import GOALS, SCORES, Cheaper, share_confirmed
from bot.config.schema import Options
from bot.evaluate.cases.split import is_held_back
from bot.evaluate.cases.under_test import ModelUnderTest
from bot.model.transport import ModelUnavailable
from bot.report import summary, table, wording
from bot.stored.format import evidence_json, parse_run, run_json, with_evidence
from tests.support.project import outcomes, simmer

WIDE = Options(goal="cost", tolerance=0.2)  # which 15 held-back cases can show


def played(prompts, keys=WIDE, count=90, iterations=1):
    return play(prompts, count, iterations, keys=keys)


@dataclass
class Failing(Cheaper):
    """The seed passes every case, and a candidate fails this share of those on one side."""

    held_back: bool = True
    share: float = 0

    def reply(self, version, case):
        is_hit = is_held_back(case, 1 / 3) == self.held_back
        return (
            "wrong"
            if version and is_hit and int(case.split("-")[1]) % 10 < 10 * self.share
            else "right"
        )


def test_a_cheaper_prompt_is_confirmed_and_the_result_has_all_three_figures():
    run = played(Cheaper(0, price=0.5))
    stored = with_evidence(
        parse_run(run_json(run).encode()).run,
        {it.n: evidence_json(it).encode() for it in run.iterations},
    )

    cost, cases, latency, _ = summary.checked(stored)
    assert wording.headline(stored).startswith("Confirmed gain: cost $")
    assert "per 1,000 cases (-" in cost and "rule out a fall in score of 0.2" in cost
    assert cases.startswith("Cases: The pass rate on held-back cases went")
    assert " s → " in latency
    assert table.headings(stored)[1:3] == ["Cost", "Shown cases"]
    assert table.rows(stored) == table.rows(run)
    before, after = stored.side_by_side.points
    assert (before.score, after.usd / before.usd) == (after.score, pytest.approx(0.5, abs=0.1))


@pytest.mark.parametrize(
    ("goal", "verdict"), [("quality", "confirmed"), ("cost", "no_improvement")]
)
def test_a_dearer_prompt_that_passes_more_wins_unless_cost_is_the_goal(goal, verdict):
    run = played(Cheaper(0, fixes=0.2, price=2), Options(goal=goal, held_back=0.6))

    assert run.verdict == verdict
    assert "per 1,000 cases" in " ".join(summary.checked(run))


def test_at_the_same_cost_the_score_decides():
    run = played(Cheaper(0, fixes=0.2, price=1), Options(goal="cost", held_back=0.6))

    assert (run.verdict, run.confirmation.decided_by) == ("confirmed", "cases")


@pytest.mark.parametrize(("share", "outcome"), [(0.5, "regressed"), (0, "kept")])
def test_the_search_drops_a_cheaper_prompt_that_loses_too_much(share, outcome):
    run = played(Failing(0, held_back=False, share=share))

    assert run.iterations[1].leader.outcome == outcome


@pytest.mark.parametrize(("tolerance", "is_confirmed"), [(0.1, False), (0.4, True)])
def test_a_loss_on_the_held_back_cases_must_be_within_the_tolerance(tolerance, is_confirmed):
    run = played(Failing(0, share=0.1), Options(goal="cost", tolerance=tolerance), count=150)

    assert run.confirmation.confirmed == is_confirmed
    assert len(run.held_back_misses) == (not is_confirmed)
    assert not run.confirmation.goes_back


def test_held_back_cases_that_got_no_reply_count_as_lost():
    class Unreached(Failing):
        def reply(self, version, case):
            if super().reply(version, case) == "wrong":
                raise ModelUnavailable("Overloaded.")
            return "right"

    run = played(Unreached(0, share=0.2), Options(goal="cost", tolerance=0.15))

    assert "cannot rule out a fall" in run.confirmation.held_because


def test_too_few_held_back_cases_confirm_no_saving_and_the_result_says_how_many_would():
    run = played(Cheaper(0), Options(goal="cost"))

    assert run.verdict == "unconfirmed"
    assert "Ruling that out takes 63 held-back cases" in summary.checked(run)[0]


def test_with_no_case_held_back_no_saving_is_confirmed():
    run = played(Cheaper(0, price=0.5), count=30)

    assert run.confirmation.held_because == "no case is held back"


@pytest.mark.parametrize("slow", [0, 1])
def test_with_latency_as_the_goal_the_quicker_prompt_wins(monkeypatch, slow):
    ask = ModelUnderTest.ask

    def with_a_simulated_time(model, prompt, case):
        hangs = case.line % 20 == 0  # under either prompt, and for far longer than the saving
        seconds = 30 if hangs else 2 if prompt == f"version {slow}" else 1
        return replace(ask(model, prompt, case), seconds=seconds)

    monkeypatch.setattr(ModelUnderTest, "ask", with_a_simulated_time)

    run = played(Cheaper(0, price=2), Options(goal="latency", tolerance=0.2))

    assert run.verdict == ("no_improvement" if slow else "confirmed")


@pytest.mark.parametrize("is_quicker", [False, True])
def test_a_provider_that_has_become_quicker_is_no_saving(project, script, monkeypatch, is_quicker):
    ask, speed = ModelUnderTest.ask, [1]

    def with_a_simulated_time(model, prompt, case):
        saves = ("change 1" in prompt) + (is_quicker and "change 2" in prompt)
        return replace(ask(model, prompt, case), seconds=0.5**saves / speed[0])

    monkeypatch.setattr(ModelUnderTest, "ask", with_a_simulated_time)
    script.model.answers[""] = lambda _: "right"
    script.instead("submit_verdict", {"asi": "Go on."})
    project.write({"cases.csv": "input,expected\n" + "".join(f"{n},right\n" for n in range(16))})
    config = "cases: cases.csv\nheld_back: 0.5\ngoal: latency\ntolerance: 0.6\niterations: 1\n"
    assert project.run("pitch.md", "--apply", base=config)["verdict"] == "confirmed"
    speed[0] = 2

    run = project.run("--more", "1", base=config)

    assert outcomes(run)[2] == ("kept" if is_quicker else "tied")
    assert ("latency 0.25 s → 0.12 s" in project.said) == is_quicker


@pytest.mark.parametrize(("count", "is_warned"), [(90, True), (300, False)])
def test_the_plan_says_when_too_few_cases_are_held_back(project, script, count, is_warned):
    rows = "".join(f"ticket {n},right\n" for n in range(count))
    project.write({"cases.csv": f"input,expected\n{rows}"})
    project.write({".github/simmer.yml": "cases: cases.csv\ngoal: cost\n"})

    said = " ".join(simmer("run", "pitch.md", "--plan").output.split())

    assert "Ranks by cost" in said
    assert ("takes 63 held-back cases" in said) == is_warned


@pytest.mark.parametrize(("name", "scenario"), (SCORES | GOALS).items())
def test_one_run_of_each_of_the_benchmark_s_simulations(name, scenario):
    assert share_confirmed(name, 1) == scenario.is_gain
