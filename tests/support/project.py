"""A local repository, refined with the real `simmer run`."""

import json
import subprocess

from typer.testing import CliRunner

from bot.cli import app
from tests.support.script import CONFIG


def simmer(*arguments):
    return CliRunner().invoke(app, list(arguments), catch_exceptions=False)


class Project:
    def __init__(self, root):
        self.root = root
        self.git("init", "--quiet")

    def git(self, *arguments):
        subprocess.run(["git", *arguments], cwd=self.root, check=True)

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        self.git("add", "--all")

    def read(self, name="pitch.md"):
        return (self.root / name).read_bytes().decode()

    @property
    def said(self):
        """What the last run told the user, on one line."""
        return " ".join(self.last.stderr.split())

    def run(self, *arguments, config="", base=CONFIG):
        """`config` adds to the usual one. Returns run.json."""
        self.write({".github/simmer.yml": base + config})
        self.last = simmer("run", *(arguments or ["pitch.md"]), "--json")
        assert self.last.stdout, self.last.stderr
        return json.loads(self.last.stdout)


def leaders(run):
    """From run.json, each iteration's leading candidate."""
    return [
        next(one for one in iteration["candidates"] if one["id"] == iteration["leader_id"])
        for iteration in run["iterations"]
    ]


def outcomes(run):
    return [leader["outcome"] for leader in leaders(run)]
