"""Each guide is followed from top to bottom, with stand-ins for the models."""

import os
import sys
from pathlib import Path

import pytest

from bot.demo import scenario
from bot.demo.model.streaming import respond
from tests.project.manual import GUIDES, blocks, enter
from tests.support.halving import BUGGY, SOUND, VARIED, challenging, files
from tests.support.script import edits

SLOW = f"{BUGGY}\n\nWAIT = 40\n"


def follow(guide, project):
    """Adds each piece of config and runs each command. Yields what each `simmer run` printed."""
    config = ""
    for block in blocks(GUIDES[guide]):
        if block.kind == "yaml":
            project.write({scenario.CONFIG: (config := config + block.text)})
            enter("simmer check")
        for line in block.commands:
            printed = enter(line)
            if line.startswith("simmer run"):
                yield printed


@pytest.fixture(autouse=True)
def _wide(monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")


def test_an_application_is_tuned(project, model, monkeypatch):
    model.server.interceptors.append(lambda call, _: respond(call))  # as in the demo
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)  # for the SDK
    example = scenario.example("pipeline")
    tickets = b"".join(example.main["tickets.csv"].splitlines(keepends=True)[:61])
    project.write({**example.proposed, "tickets.csv": tickets})

    _plan, tuned, cheaper = follow("application", project)

    assert "Confirmed gain: held-back pass rate" in tuned
    assert project.read("pipeline/teams.md") != example.proposed["pipeline/teams.md"].decode()
    assert "cannot rule out a fall in score" in cheaper  # as the guide says, it takes more cases
    assert "claude-sonnet" in project.read("pipeline/settings.ini")
    assert "synchronize" in project.read(".github/workflows/simmer.yml")


def test_code_is_mended_and_made_faster(project, script):
    bench = "from half import WAIT\nprint('took', WAIT, 'ms')\n"
    project.write({**files(SLOW), "bench.py": bench})
    script.instead("submit_candidate", edits(("half.py", "40", "30")))
    script.instead("submit_candidate", edits(("half.py", BUGGY, SOUND)), times=1)
    challenging(script, VARIED)

    mended, faster = follow("code", project)

    assert "Confirmed gain: the check `tests` now passes" in mended
    assert "Confirmed gain" in faster
    assert project.read("half.py") == f"{SOUND}\n\nWAIT = 30\n"


def test_a_page_is_improved(project):
    page = scenario.example("email").proposed["outreach.md"].decode()
    project.write({"README.md": page})

    _plan, first, _more = follow("page", project)

    assert "Confirmed gain" in first
    assert len(project.read("README.md")) < len(page)
