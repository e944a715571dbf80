"""Runs `simmer action` as a runner does: one process for each event."""

import itertools
import json
import os
from pathlib import Path

from bench.stand_ins.github.accounts import timestamp
from tests.support.forked import Forked
from tests.support.waiting import eventually

_run_ids = itertools.count(1)


class Job:
    def __init__(self, directory, env, event, payload):
        run_id = next(_run_ids)
        self._directory = directory / f"job-{run_id}"
        self._directory.mkdir()
        without_an_app = {key: value for key, value in payload.items() if key != "installation"}
        (self._directory / "event.json").write_text(json.dumps(without_an_app))
        env = (
            os.environ
            | env
            | {
                "GITHUB_EVENT_NAME": event,
                "GITHUB_EVENT_PATH": str(self._directory / "event.json"),
                "GITHUB_OUTPUT": str(self._directory / "output"),
                "GITHUB_STEP_SUMMARY": str(self._directory / "summary"),
                "GITHUB_RUN_ID": str(run_id),
                "RUNNER_TEMP": str(self._directory),
            }
        )
        asked = timestamp()  # a real job never starts within the second of its event
        eventually(lambda: timestamp() > asked)
        self.process = Forked(["action"], Path.cwd(), env, self._directory / "log")

    def finish(self):
        self.status = self.process.wait()
        self.log = (self._directory / "log").read_text()
        assert (self._directory / "output").exists(), self.log
        lines = (self._directory / "output").read_text().splitlines()
        self.outputs = dict(line.split("=") for line in lines)
        self.summary = (self._directory / "summary").read_text()
        return self


class Runner:
    def __init__(self, directory, github, model):
        self._directory = directory
        self._env = model.settings | {
            "GITHUB_API_URL": f"{github.server.url}/api/v3",
            "GITHUB_SERVER_URL": github.server.url,
            "SIMMER_GITHUB_TOKEN": github.accounts.issue("github-actions[bot]"),
            "SIMMER_RETRY_SECONDS": "0.01",
        }

    def start(self, delivery, **env):
        return Job(self._directory, self._env | env, delivery.event, delivery.payload)

    def comment(self, page, text, env=None, **options):
        page.say(text, **options)
        return self.start(page.delivery, **(env or {})).finish()
