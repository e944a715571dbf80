import re

import pytest

from bench.race.__main__ import main
from bench.stand_ins.loopback import WatchedLoopback
from bot.demo.loopback import Answer

SEED = "Is the number odd or even?\n"
BETTER = "Answer in one word: odd or even."


class StandIn:
    """A stand-in for both models in both APIs. `small` is right on odd numbers only if told how."""

    def __init__(self):
        self.calls = []
        self.server = WatchedLoopback(self._respond)

    def requests(self, model):
        return [call.json for call in self.calls if call.json["model"] == model]

    def _respond(self, call):
        self.calls.append(call)
        text = self._text(call.json)
        if call.path == "/v1/messages":
            return Answer(200, anthropic_reply([{"type": "text", "text": text}]))
        return Answer(200, openai_reply({"content": text}))

    def _text(self, request):
        said = request["messages"][-1]["content"]
        if request["model"] == "big":
            tagged = [f"<{it}>\n{BETTER}\n</{it}>" for it in re.findall(r"between <(\w+)>", said)]
            return "".join(tagged) or f"```\n{BETTER}\n```"
        if "brief notes" in str(request):
            return f"It says {said}"
        if said.strip() in ("odd", "EVEN"):
            return said
        if int(re.search(r"\d+", said)[0]) % 2 == 0:
            return " EVEN\n"
        return "odd" if BETTER in str(request) else "It is odd."


def anthropic_reply(content):
    usage = {"input_tokens": 7, "output_tokens": 3}
    head = {"id": "1", "type": "message", "role": "assistant", "model": "stand-in"}
    return head | {"content": content, "stop_reason": "end_turn", "usage": usage}


def openai_reply(message):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}
    return {"id": "1", "created": 1, "model": "stand-in", "choices": [choice], "usage": usage}


def write_cases(path, numbers):
    rows = (f"number {n}.,{'odd' if n % 2 else 'even'}\n" for n in numbers)
    path.write_text("input,expected\n" + "".join(rows))


@pytest.fixture
def stand_in():
    stand_in = StandIn()
    yield stand_in
    stand_in.server.close()


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "tasks/parity").mkdir(parents=True)
    (folder / "prompt.md").write_text(SEED)
    write_cases(folder / "cases.csv", range(48))
    write_cases(folder / "test.csv", range(1000, 1020))
    return folder


@pytest.fixture
def race(folder, stand_in, capsys):
    """Runs the command, and returns the cells of the tables that it printed."""

    def run(*flags, **environ):
        url = stand_in.server.url
        optimiser = f"--optimiser-model big --optimiser-url {url}"
        tested = f"--case-model small --case-api openai --case-url {url}/v1"
        usual = f"--arms one-call,gepa --gepa-runs 60 {optimiser} {tested}".split()
        main(["--tasks", str(folder.parent), *usual, *flags], environ)
        lines = [line for line in capsys.readouterr().out.splitlines() if line.startswith("| ")]
        return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]

    return run
