import json
import re

import pytest

from bench.stand_ins.model.server import api_error
from bot.demo.loopback import Answer
from tests.support.project import simmer


@pytest.fixture
def installation(github, model, monkeypatch):
    for name, value in (github.app_settings | model.settings).items():
        monkeypatch.setenv(name, value)


def test_doctor_passes_a_sound_installation(installation):
    result = simmer("doctor")

    assert re.findall(r"(?m)^ok +(\w+)", result.stdout) == [
        *("git", "model", "github", "webhook", "database", "sandbox")
    ]
    assert result.exit_code == 0


def test_doctor_says_how_to_mend_each_fault(installation, github, monkeypatch, tmp_path):
    github.accounts.permissions["contents"] = "read"
    (tmp_path / "a-file").touch()
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-wrong-key")
    monkeypatch.setenv("SIMMER_DATA_DIR", "a-file/data")
    monkeypatch.delenv("SIMMER_WEBHOOK_SECRET")

    result = simmer("doctor")

    faults = dict(re.findall(r"(?m)^FAIL (\w+) +(.*)", result.stdout))
    assert result.exit_code == 1
    assert "Check `ANTHROPIC_API_KEY`" in faults["model"]
    assert "lacks the permission `contents: write`" in faults["github"]
    assert "Set `SIMMER_WEBHOOK_SECRET`" in faults["webhook"]
    assert "`SIMMER_DATA_DIR` is writable" in faults["database"]


def lines(result, mark):
    return dict(re.findall(rf"(?m)^{mark} +(\w+) +(.*)", result.stdout))


def test_doctor_passes_someone_who_only_uses_the_terminal(project):
    result = simmer("doctor")

    assert result.exit_code == 0
    assert "`simmer run` needs none" in lines(result, "note")["github"]
    assert not (project.root / ".simmer").exists()


def test_doctor_sends_each_configured_model_what_a_run_sends(project, model):
    project.write(
        {
            ".github/simmer.yml": "effort: high\njudge_model: claude-opus-5-6\n"
            "profiles: {triage: {case_model: claude-haiku-5-5}}"
        }
    )

    assert "model" in lines(simmer("doctor"), "ok")

    writer, judge, under_test = (exchange.question.request for exchange in model.exchanges)
    assert (writer["model"], judge["model"]) == ("claude-sonnet-5-6", "claude-opus-5-6")
    assert (writer["tools"][-1]["strict"], writer["output_config"]) == (True, {"effort": "high"})
    assert (under_test["model"], "tools" in under_test) == ("claude-haiku-5-5", False)


def test_doctor_tells_of_a_provider_that_forces_no_schema(project, model):
    rejection = api_error(400, "invalid_request_error", "tools.1.strict: Extra inputs")
    model.server.interceptors.append(
        lambda c, proceed: rejection if b"strict" in c.body else proceed()
    )

    assert "cannot be held to a schema" in lines(simmer("doctor"), "note")["model"]


def test_an_app_that_lacks_an_event_is_told_which(installation, github):
    def as_an_older_app(call, proceed):
        answer = proceed()
        if not call.path.endswith("/app"):
            return answer
        profile = json.loads(answer.body) if isinstance(answer.body, bytes) else answer.body
        return Answer(200, profile | {"events": older})

    older = ["issue_comment", "pull_request_review_comment", "pull_request"]
    github.server.interceptors.append(as_an_older_app)

    result = simmer("doctor")

    assert result.exit_code == 1
    assert "lacks the event `pull_request_review`" in lines(result, "FAIL")["github"]
