"""What the gateway and the warm workers add to an application's own time."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import psutil

from bench.rig import Row
from bench.stand_ins.model.provider import Provider
from bot.concurrency import Halt
from bot.demo.loopback import Loopback
from bot.demo.service import without_accounts
from bot.gateway.outlet import attached
from bot.gateway.session import Session
from bot.gateway.upstream import Upstream
from bot.model.meter import Meter
from bot.model.providers import connect
from bot.model.usage import Usage
from bot.sandbox.supervisor.order import PORT
from bot.settings import Settings

CALLS, CASES, SECONDS_PER_CALL = 150, 1_000, 0.2
_KEY = "for-the-stand-in"
_ON_PLAIN_HTTP = """
import json, os
from http.client import HTTPConnection
from urllib.parse import urlsplit

def answer(text):
    url = urlsplit(os.environ["ANTHROPIC_BASE_URL"])
    turns = [{"role": "user", "content": text}]
    body = json.dumps({"model": "claude-haiku-5-5", "max_tokens": 100, "messages": turns})
    key = {"Authorization": "Bearer " + os.environ["ANTHROPIC_API_KEY"]}
    connection = HTTPConnection(url.netloc)
    connection.request("POST", url.path + "/v1/messages", body, key)
    return json.load(connection.getresponse())["content"][0]["text"]
"""
_ON_THE_SDK = """
import anthropic

client = anthropic.Anthropic()

def answer(text):
    turns = [{"role": "user", "content": text}]
    reply = client.messages.create(model="claude-haiku-5-5", max_tokens=100, messages=turns)
    return reply.content[0].text
"""
_DIRECTLY = """
import json
from concurrent.futures import ThreadPoolExecutor
from main import answer

texts = [json.loads(line)["text"] for line in open("cases.jsonl")]
assert set(ThreadPoolExecutor(8).map(answer, texts)) == {"ok"}
"""
_SIMMER = ["-m", "bot", "run", "main.py"]
_CONFIG = "cases: cases.jsonl\nfunction: main.py:answer\niterations: 0\n"


@contextmanager
def _provider(seconds_per_call: float) -> Iterator[tuple[Provider, dict[str, str]]]:
    provider = Provider(_KEY)
    provider.seconds_per_call = seconds_per_call
    server = Loopback(provider.respond)
    try:
        yield provider, {"ANTHROPIC_API_KEY": _KEY, "ANTHROPIC_BASE_URL": server.url}
    finally:
        server.close()


def added_to_a_call() -> Iterator[Row]:
    with _provider(0) as (_, settings):
        transport = connect(Settings.model_validate(settings))
        session = Session(Upstream(transport, Meter(Usage(), 0, 5, None), Halt(), 1), "case")
        with attached(session, 60) as attachments:
            assert attachments.outlet is not None
            attachments.outlet.serve(listener := socket.create_server(("127.0.0.1", 0)))
            gateway = attachments.outlet.variables["ANTHROPIC_BASE_URL"]
            port = str(listener.getsockname()[1])
            bases = gateway.replace(PORT, port), settings["ANTHROPIC_BASE_URL"]
            pairs = [[_milliseconds(base, n) for base in bases] for n in range(CALLS)]
    through, direct = map(median, zip(*pairs, strict=True))
    yield Row("The gateway adds to a call", through - direct, 10, "ms")


def _milliseconds(base: str, number: int) -> float:
    turns = [{"role": "user", "content": f"Ticket {number}. " * 200}]
    body = json.dumps({"model": "claude-haiku-5-5", "max_tokens": 100, "messages": turns})
    url, began = urlsplit(base), time.monotonic()
    connection = HTTPConnection(url.netloc)
    connection.request("POST", f"{url.path}/v1/messages", body, {"Authorization": f"Bearer {_KEY}"})
    reply = connection.getresponse()
    assert reply.read() and reply.status == 200
    connection.close()
    return 1000 * (time.monotonic() - began)


@dataclass(frozen=True)
class _Took:
    seconds: float
    processor_seconds: float  # with the application's
    megabytes: float  # without them


def through_a_function() -> Iterator[Row]:
    def ratio(source: str) -> float:
        directly = _run(["-c", _DIRECTLY], source, CASES, SECONDS_PER_CALL)
        return _run(_SIMMER, source, CASES, SECONDS_PER_CALL).seconds / directly.seconds

    what = f"{CASES:,} cases through `function`, over direct calls"
    yield Row(what, ratio(_ON_PLAIN_HTTP), 1.3, "x")
    yield Row("The same, where each worker imports Anthropic's SDK", ratio(_ON_THE_SDK), None, "x")


def tenfold() -> Iterator[Row]:
    small, large = (_run(_SIMMER, _ON_PLAIN_HTTP, n, 0) for n in (CASES, 10 * CASES))
    ratio = large.processor_seconds / small.processor_seconds
    yield Row("Ten times the cases through `function`: processor time", ratio, 12, "x")
    yield Row("The same: memory besides the application's", large.megabytes, 500, "MB")


def _run(arguments: list[str], source: str, cases: int, seconds_per_call: float) -> _Took:
    with TemporaryDirectory() as directory, _provider(seconds_per_call) as (provider, settings):
        rows = (json.dumps({"text": f"ticket {n}", "expected": "ok"}) for n in range(cases))
        files = {"cases.jsonl": "\n".join(rows), "main.py": source}
        Path(directory, ".github").mkdir()
        for name, text in (files | {".github/simmer.yml": _CONFIG}).items():
            Path(directory, name).write_text(text)
        env = without_accounts(os.environ) | settings
        env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
        began, before, peak = time.monotonic(), os.times(), 0
        quiet = subprocess.DEVNULL
        process = psutil.Popen(
            [sys.executable, *arguments], cwd=directory, env=env, stdout=quiet, stderr=quiet
        )
        while process.poll() is None:
            peak = max(peak, _own_bytes(process))
            time.sleep(0.25)
        after = os.times()
        assert (process.returncode, len(provider.bills)) == (0, cases)
    used = sum(after[2:4]) - sum(before[2:4])
    return _Took(time.monotonic() - began, used, peak / 1e6)


def _own_bytes(simmer: psutil.Process) -> int:
    """Its children are the supervisors. The application runs beneath those."""
    try:
        return sum(one.memory_info().rss for one in (simmer, *simmer.children()))
    except psutil.NoSuchProcess:
        return 0
