"""A kind of evidence is one class and one line of registration. This file adds one."""

from dataclasses import dataclass

import pytest

from bot.measures.catalog import KINDS
from bot.measures.judged import Instructions
from bot.measures.measure import Comparison, Measure
from tests.support.calculator import write_in_turn
from tests.support.people import Page
from tests.support.project import outcomes
from tests.support.script import CONFIG

LIMIT_SECONDS = 10
LONG = "word " * 100


@dataclass(frozen=True)
class Seconds:
    count: int


class ReadingTime(Measure[Seconds]):
    KEY, TITLE, RECORD, COLUMN = "reading", "Reading time", Seconds, "Reading time"

    def applies(self):
        return not self.profile

    def take(self, trial):
        return Seconds(len(" ".join(trial.candidate.files.values()).split()) // 4)

    def compare(self, new, old):
        after, before = (max(self.of(one).count, LIMIT_SECONDS) for one in (new, old))
        return Comparison.by(before - after, "it takes too long to read")

    def cell(self, candidate):
        return f"{seconds.count} s" if (seconds := self.of(candidate)) else ""


def register():
    KINDS.insert(KINDS.index(Instructions), ReadingTime)


@pytest.fixture(autouse=True)
def _registered():
    register()
    yield
    KINDS.remove(ReadingTime)


def test_it_ranks_is_confirmed_reaches_the_roles_and_is_shown_in_a_terminal(project, script):
    project.write({"pitch.md": LONG})
    script.table = {0: (6, 6, 6), 1: (9, 9, 9), 2: (5, 5, 5)}
    config = write_in_turn(script, f"{LONG}and then change 1", "just two change 2", path="pitch.md")

    run = project.run(config=config)

    assert outcomes(run) == ["seed", "regressed", "kept"]
    assert (run["verdict"], run["confirmation"]["decided_by"]) == ("confirmed", "reading")
    assert "Reading time, on this version: 25 s" in script.asked("submit_candidate")[0].text
    assert "Reading time, on the candidate: 1 s" in script.asked("submit_verdict")[-1].text
    assert "Confirmed gain: reading time 25 s → 1 s" in project.said
    assert "Reading time: Run again: 25 s → 1 s." in project.said


@pytest.mark.parametrize(("padding", "missing"), [(LONG, "guards"), ("", "")])
def test_it_guards_a_gain_on_another_measure(project, script, padding, missing):
    config = write_in_turn(script, f"{padding}change 1", path="pitch.md")

    run = project.run(config=f"{config}evaluator: grep -q change pitch.md")

    assert (outcomes(run), run["confirmation"]["missing"]) == (["seed", "kept"], missing)


def test_it_is_shown_on_a_pull_request_and_stored_for_more(github, script, start_service):
    write_in_turn(script, f"{LONG[:300]}change 1", "just two change 2", path="pitch.md")
    start_service(prepare=register)
    page = Page.open(github, {"pitch.md": LONG}, CONFIG)

    first, second = page.ask("/simmer iterations=1"), page.ask("/simmer more 1")

    assert "Reading time: Run again: 25 s → 15 s." in first
    assert "Reading time: Run again: 15 s → 1 s." in second
    assert "| Reading time |" in page.trajectory
