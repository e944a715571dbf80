"""The real service between the two stand-ins, and the reference job."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from bench.stand_ins.github.repository import Pull
from bench.stand_ins.github.server import GitHub
from bench.stand_ins.model.server import Model
from bot.demo.model import answers
from bot.demo.model.question import Question
from bot.demo.scenario import CONFIG, example
from bot.demo.service import Service, without_accounts
from bot.model.messages import Json

_EMAIL = example("email")
_CRITERIA = _EMAIL.main[CONFIG].decode().replace("judge: single\n", "")


@dataclass(frozen=True)
class Row:
    what: str
    measured: float
    target: float | None
    unit: str = ""
    at_least: bool = False

    @property
    def holds(self) -> bool:
        if self.target is None:
            return True
        return self.measured >= self.target if self.at_least else self.measured <= self.target


def weak_prose(size: int) -> str:
    text = _EMAIL.proposed["outreach.md"].decode()
    return "".join(f"## Part {n}\n\n{text}\n" for n in range(size // len(text) + 1))[:size]


def wordy_verdict(question: Question, spread: int = 0) -> Json:
    """The stand-in's verdict, padded to the length of a real judge's, since it is sent on."""
    verdict = answers.verdict(question)
    for entry in verdict["scores"].values():
        entry["evidence"] = entry["evidence"].ljust(250, ".")
        entry["score"] = max(entry["score"] - spread, 1)
    return verdict | {"asi": verdict["asi"].ljust(400, ".")}


@dataclass(frozen=True)
class Rig:
    github: GitHub
    model: Model
    service: Service

    def open(
        self,
        files: Mapping[str, str] | None = None,
        judge: str = "single",
        main: Mapping[str, str] = {},
    ) -> Pull:
        repository = self.github.create_repository({CONFIG: f"{_CRITERIA}judge: {judge}", **main})
        return repository.open_pull(files or {"text.md": weak_prose(4000)})

    def run(self, pull: Pull, command: str = "/simmer", ending: str = "Confirmed gain") -> float:
        """Returns when the comment was made, once its result is there."""
        self.model.exchanges.clear()
        before, began = len(results(pull)), time.monotonic()
        pull.comment(command)
        wait_until(lambda: len(results(pull)) > before)
        if ending not in results(pull)[-1]:
            raise RuntimeError(f"The run did not go its whole length: {results(pull)[-1][:500]}")
        return began

    @property
    def process(self) -> psutil.Process:
        return psutil.Process(self.service.process.pid)

    @property
    def webhook_process(self) -> psutil.Process:
        return min(self.process.children(), key=psutil.Process.create_time)


def results(pull: Pull) -> list[str]:
    return [c["body"] for c in pull.comments if c["body"].startswith("<!-- simmer:result")]


def wait_until(condition: Callable[[], object], seconds: float = 300) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("The service did not get there.")
        time.sleep(0.01)


@contextmanager
def fresh_rig(seconds_per_call: float) -> Iterator[Rig]:
    with TemporaryDirectory() as directory, ExitStack() as stack:
        github, model = GitHub(Path(directory, "github")), Model()
        stack.callback(github.server.close)
        stack.callback(model.server.close)
        model.answers["submit_verdict"] = wordy_verdict
        env = without_accounts(os.environ) | github.app_settings | model.settings
        service = Service(Path(directory, "service"), env)
        stack.callback(service.kill)
        github.webhooks.url = f"{service.wait_for_url()}/webhook"
        rig = Rig(github, model, service)
        rig.run(rig.open())  # a service is usually warm
        model.seconds_per_call = seconds_per_call
        yield rig
