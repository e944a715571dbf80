import json
import os
import re
import sys
from pathlib import Path

import pytest

from bench.stand_ins.model.provider import Provider
from bot.evaluate.cases.split import canonical_input, is_held_back
from bot.model.catalog import describe
from bot.settings import Endpoint
from tests.support.script import edits

APPLICATIONS = Path(__file__).with_name("applications")
SEED_PROMPT, GOOD_PROMPT = "Name the queue.\n", "Name the queue, in one word.\n"
BASE = "paths: [app/]\ncases: cases.jsonl\nheld_back: 0.5\niterations: 1\n"


def tickets(count, held_back):
    """Those that fall on this side, as the only input of a case."""
    texts = (f"ticket {n} is about parcel number {7919 * n}" for n in range(1000))
    on_side = (it for it in texts if is_held_back(canonical_input({"t": it}), 0.5) == held_back)
    return [next(on_side) for _ in range(count)]


SHOWN, HELD_BACK = tickets(4, held_back=False), tickets(6, held_back=True)


def queue_of(text):
    return f"queue{re.search(r'ticket ([0-9]+)', text)[1]}x"


def as_lines(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def source(name):
    return (APPLICATIONS / f"{name}.py").read_text()


def cost_of(bills):
    openai = Endpoint(api="openai")
    specs = {
        model: describe(model) if "claude" in model else describe(f"openai:{model}", openai)
        for model, _ in bills
    }
    return sum(specs[model].price(tokens).cost_usd for model, tokens in bills)


@pytest.fixture
def provider(model):
    """It names a ticket's queue only where the prompt asks for one word."""
    provider = Provider(model.key)
    provider.reply = lambda asked: queue_of(asked.text) if "one word" in asked.text else "Hmm."
    model.server.interceptors.append(provider.intercept)
    return provider


class Application:
    def __init__(self, project, model):
        self.project, self.model = project, model
        rows = [{"ticket": it, "expected": queue_of(it)} for it in (*SHOWN, *HELD_BACK)]
        files = {"app/main.py": source("plain"), "app/prompt.txt": SEED_PROMPT}
        project.write(files | {"cases.jsonl": as_lines(rows)})
        self.propose()

    def propose(self, *more, prompt=GOOD_PROMPT):
        answer = edits(("app/prompt.txt", "", prompt), *more)
        self.model.answers["submit_candidate"] = lambda question: answer

    def answer_with(self, body):
        """Gives the plain application another function, which has the old one as `usual`."""
        indented = "".join(f"    {line}\n" for line in body.strip("\n").split("\n"))
        replaced = f"usual = answer\n\n\ndef answer(ticket):\n{indented}\n\nif __name__"
        self.project.write({"app/main.py": source("plain").replace("if __name__", replaced)})

    def run(self, config="function: app/main.py:answer\n", *arguments):
        return self.project.run("app", *arguments, config=config, base=BASE)

    @property
    def told_to_roles(self):
        return "\n".join(exchange.question.text for exchange in self.model.exchanges)


@pytest.fixture
def application(project, model, provider, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return Application(project, model)
