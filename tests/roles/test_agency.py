import shlex
import sys

import pytest

from tests.support.tools import ROOT

CONFIG = "criteria: [value, tone, action]\niterations: 1\nagency: true\n"


@pytest.fixture(autouse=True)
def _agency(monkeypatch, tmp_path):
    server = ROOT / "tests/support/agency_server.py"
    monkeypatch.setenv("SIMMER_AGENCY_COMMAND", shlex.join([sys.executable, str(server)]))
    monkeypatch.setenv("AGENCY_STATE_DIR", str(tmp_path))


def test_lenses_and_craft_come_from_agency_and_scores_go_back(project, script, tmp_path):
    run = project.run(base=CONFIG)

    lenses = {question.first("lens") for question in script.asked("submit_verdict")}
    assert lenses == {f"judge {n}: Composed for judge {n}." for n in (1, 2, 3)}
    assert script.asked("submit_candidate")[0].first("advice") == "Composed for generator."
    assert script.asked("submit_lenses") == run["notices"] == []
    roles = ("judge 1", "judge 2", "judge 3", "generator")
    assert (tmp_path / "scores").read_text().splitlines() == [f"task {r} 53 rubric" for r in roles]
    assert "secret-jwt" not in project.last.output


@pytest.mark.parametrize(
    ("name", "value", "notice"),
    [
        ("SIMMER_AGENCY_COMMAND", "", "Agency was not used"),
        ("SIMMER_AGENCY_COMMAND", "no-such-program", "Agency was not used"),
        ("SIMMER_AGENCY_COMMAND", "false", "Agency was not used"),
        ("AGENCY_BROKEN", "agency_assign", "Agency was not used"),
        ("AGENCY_BROKEN", "agency_evaluator", "Agency did not take the scores"),
    ],
)
def test_any_failure_falls_back_with_a_notice(project, script, monkeypatch, name, value, notice):
    monkeypatch.setenv(name, value)

    run = project.run(base=CONFIG)

    assert run["verdict"] == "confirmed"
    assert notice in run["notices"][0]
    assert "secret-jwt" not in project.last.output
