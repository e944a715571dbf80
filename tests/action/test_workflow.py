"""The workflow that `simmer init` writes, and `action.yml`, run by `act` against the stand-ins.

`act` obeys conditions, inputs and outputs. It knows nothing of permissions or concurrency.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from bench.stand_ins.github.repository import WORKFLOW
from bot.pulls import check_run
from bot.terminal.init_workflow import workflow_for
from tests.support.people import Page
from tests.support.script import CONFIG, SEED
from tests.support.tools import ROOT, program, require

ACTION = "example/simmer@v1"
WHEELS = ROOT / ".tools/wheels"
PUBLISHED = ("action.yml", "pyproject.toml", "constraints.txt", "README.md")
DOES_NOTHING = "name: A stand-in\nruns: {using: composite, steps: [{run: 'true', shell: bash}]}\n"


class Act:
    def __init__(self, directory, github, model):
        self._program = program("act")
        require(WHEELS.exists(), "the folder of wheels")
        self.directory, self._github, self._model = directory, github, model
        shutil.copytree(ROOT / "bot", directory / "action/bot")
        for name in PUBLISHED:
            shutil.copy(ROOT / name, directory / "action")
        self._write("checkout/action.yml", DOES_NOTHING)
        # The steps run on this machine, which they must not change.
        self._write("bin/sudo", f"#!/bin/sh\ntouch '{directory}/sudo-was-called'\n").chmod(0o755)
        self.workflow = workflow = yaml.safe_load(workflow_for(ACTION))
        workflow["on"] = workflow.pop(True)  # as YAML 1.1 reads that key
        keep_outputs = {
            "env": {"OUTPUTS": "${{ toJSON(steps.simmer.outputs) }}"},
            "run": f"echo \"$OUTPUTS\" > '{directory}/outputs.json'",
        }
        workflow["jobs"]["simmer"]["steps"].append(keep_outputs)

    def pretend_the_job_was_cancelled(self):
        """A stand-in for GitHub's concurrency: no step runs, and the next job is told why."""
        jobs = self.workflow["jobs"]
        jobs["simmer"]["steps"] = [{"run": "true"}]
        text = json.dumps(jobs["unanswered"]).replace("needs.simmer.result", "'cancelled'")
        jobs["unanswered"] = json.loads(text)

    def _write(self, name, text):
        (path := self.directory / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def run(self, delivery, **job_env):
        directory, url = self.directory, self._github.server.url
        self._write("project/.github/workflows/simmer.yml", yaml.safe_dump(self.workflow))
        event = self._write("event.json", json.dumps(delivery.payload | {"installation": None}))
        checkout = re.search(r"actions/checkout@\w+", workflow_for(ACTION))[0]
        secrets = {
            "GITHUB_TOKEN": self._github.accounts.issue(WORKFLOW),
            "ANTHROPIC_API_KEY": self._model.settings["ANTHROPIC_API_KEY"],
        }
        job_env = {
            "GITHUB_API_URL": f"{url}/api/v3",
            "GITHUB_SERVER_URL": url,
            "GITHUB_REPOSITORY": delivery.payload["repository"]["full_name"],
            "ANTHROPIC_BASE_URL": self._model.settings["ANTHROPIC_BASE_URL"],
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": WHEELS,
        } | job_env
        command = [
            *(self._program, delivery.event, f"--eventpath={event}"),
            *("--platform=ubuntu-latest=-self-hosted", "--container-daemon-socket=-"),
            *("--no-cache-server", "--action-offline-mode", "--no-skip-checkout"),
            f"--local-repository={ACTION}={directory}/action",
            f"--local-repository={checkout}={directory}/checkout",
            *(f"--secret={name}={value}" for name, value in secrets.items()),
            *(f"--env={name}={value}" for name, value in job_env.items()),
        ]
        search_path = [f"{directory}/bin", str(Path(sys.executable).parent), os.environ["PATH"]]
        env = {
            "PATH": os.pathsep.join(search_path),
            "HOME": str(directory),
            "ACT_DISABLE_VERSION_CHECK": "1",
        }
        return subprocess.run(
            command,
            cwd=directory / "project",
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )


@pytest.fixture
def act(tmp_path, github, model):
    act = Act(tmp_path / "act", github, model)
    yield act
    assert not (act.directory / "sudo-was-called").exists(), "only a hosted runner may be changed"


def notices(page):
    return [one["body"] for one in page.pull.comments if "before it could answer" in one["body"]]


def ask_by(event, page):
    if event == "issue_comment":
        page.say("/simmer")
        return page.delivery
    if event == "workflow_dispatch":
        inputs = {"pull-request": "1", "command": "/simmer more 2"}
        return page.repository.announce(event, "", "maintainer", inputs=inputs)
    label = {"label": {"name": "simmer"}, "pull_request": page.pull.json()}
    return page.repository.announce(event, "labeled", "maintainer", **label)


def test_a_comment_lands_a_gain_and_gives_the_outputs(act, github, script):
    page = Page.open(github, config=f"{CONFIG}validate: test -s pitch.md")
    key = page.say("Looks fine.\n/simmer iterations=1")

    done = act.run(page.delivery)

    assert done.returncode == 0, done.stdout
    assert "**Landed**" in page.reply(key)
    assert page.read() == f"{SEED}change 1\n"
    assert notices(page) == []
    assert json.loads((act.directory / "outputs.json").read_text()) == {
        "status": "done",
        "verdict": "confirmed",
        "best": "1",
        "composite": "5.33",
        "score": "",
        "baseline-score": "",
        "branch": "simmer-pr1-run1",
        "cost": f"{page.record()['usage']['cost_usd']:.4f}",
    }


def test_an_ordinary_comment_starts_no_job(act, github):
    page = Page.open(github)
    page.say("See docs/simmer for more.")

    done = act.run(page.delivery)

    assert done.returncode == 0, done.stdout
    assert not (act.directory / "outputs.json").exists()
    assert len(page.pull.comments) == 1


def test_a_dispatch_that_is_refused_fails_with_one_answer(act, github):
    page = Page.open(github)

    done = act.run(ask_by("workflow_dispatch", page))

    assert done.returncode == 1, done.stdout
    assert ["no such run" in one["body"] for one in page.pull.comments] == [True], done.stdout


@pytest.mark.parametrize(
    ("event", "count"), [("pull_request", 1), ("workflow_dispatch", 1), ("issue_comment", 0)]
)
def test_a_cancelled_job_is_answered_unless_the_next_one_takes_it_over(act, github, event, count):
    page = Page.open(github)
    act.pretend_the_job_was_cancelled()

    done = act.run(ask_by(event, page))

    assert done.returncode == 0, done.stdout
    assert ["was cancelled" in notice for notice in notices(page)] == [True] * count


def test_a_job_that_fails_before_simmer_starts_is_answered(act, github):
    page = Page.open(github)

    done = act.run(ask_by("issue_comment", page), PIP_FIND_LINKS=act.directory / "no-wheels")

    assert done.returncode == 1, done.stdout
    assert [") failed before" in notice for notice in notices(page)] == [True], done.stdout


def test_no_job_is_named_as_the_check_run_is():
    """A job that is skipped counts as a success, also for a required check of its name."""
    jobs = yaml.safe_load(workflow_for(ACTION))["jobs"].values()

    assert check_run.NAME.lower() not in [job["name"].lower() for job in jobs]


@pytest.mark.parametrize("has_a_gate", [False, True])
def test_a_push_starts_simmer_only_for_a_gate(act, github, model, has_a_gate):
    config = f"paths: pitch.md\ncases: cases.csv\n{'' if has_a_gate else '# '}gate: true\n"
    files = {"pitch.md": "Answer.\n", "cases.csv": "input,expected\nHello,right\n"}
    page, model.answers[""] = Page.open(github, config=config, main=files), lambda _: "right"
    (act.directory / "simmer.yml").write_text(config)
    steps = act.workflow["jobs"]["simmer"]["steps"]
    # The stand-in for the checkout brings no file.
    steps.insert(0, {"run": f"mkdir -p .github && cp {act.directory}/simmer.yml .github"})
    pull = page.pull.json()

    done = act.run(
        page.repository.announce("pull_request", "synchronize", "maintainer", pull_request=pull)
    )

    assert done.returncode == 0, done.stdout
    outputs = json.loads((act.directory / "outputs.json").read_text())
    scores = outputs.get("score"), outputs.get("baseline-score")
    assert (scores, page.pull.comments) == (("1.0000" if has_a_gate else None,) * 2, [])
