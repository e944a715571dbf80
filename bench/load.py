"""The service under many runs, many deliveries and large input."""

import json
import multiprocessing
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import cycle
from statistics import quantiles

import psutil

from bench.rig import Rig, Row, fresh_rig, results, wait_until, weak_prose
from bench.stand_ins.github.accounts import INSTALLATION
from bench.stand_ins.github.repository import MAINTAINER, Pull
from bench.stand_ins.github.webhooks import Webhooks
from bot.demo.model import answers
from bot.demo.model.question import Question
from bot.model.messages import Json

DELIVERIES_A_SECOND = 100
LOAD_SECONDS = 20
HOSTILE_ROUNDS = 5
_ENDING_AT_SCALE = {1: "Confirmed gain", 10: "too large for one reader"}
# Shapes that are slow in Markdown parsers. Each has a line that gets it past the quick look.
_HOSTILE = [
    (shape * 65_000)[:65_000] + "\n\n/simmer stop"
    for shape in (">#\nb\n", "- ", "> ", "`", "[", "<!--", "a\n", "/simmer`\n", "1. a\n   ")
]


def _send_on_schedule(url: str, secret: str, bodies: Sequence[bytes]) -> list[float]:
    """Timed from when each was due, so that a slow answer cannot hide those behind it."""
    webhooks, start = Webhooks(), time.monotonic() + 0.5
    webhooks.url, webhooks.secret = url, secret

    def send(n: int) -> float:
        due = start + n / DELIVERIES_A_SECOND
        time.sleep(max(due - time.monotonic(), 0))
        status = webhooks.post(bodies[n], webhooks.headers("issue_comment", bodies[n]))
        if status not in (200, 202):
            raise RuntimeError(f"A delivery was answered with {status}.")
        return time.monotonic() - due

    with ThreadPoolExecutor(32) as senders:
        return list(senders.map(send, range(len(bodies))))


def _delivery(pull: Pull, text: str, login: str = MAINTAINER) -> bytes:
    comment = pull.store_comment(text, login)
    if text != "/simmer":
        pull.comments.remove(comment)
    payload = {
        "action": "created",
        "repository": pull.repository.json(),
        "installation": {"id": INSTALLATION},
        "sender": comment["user"],
        "comment": comment,
        "issue": {"number": pull.number, "pull_request": {"url": ""}},
        "padding": [{"a_field": "that GitHub sends and Simmer ignores"}] * 250,  # about 13 KB
    }
    return json.dumps(payload).encode()


def webhook_answers() -> Iterator[Row]:
    yield Row("Webhook answer under load, p99", _p99_under_load(False), 100, "ms")


def hostile_comments() -> Iterator[Row]:
    worst = max(_p99_under_load(True) for _ in range(HOSTILE_ROUNDS))
    yield Row(f"Beside hostile comments, worst p99 of {HOSTILE_ROUNDS} rounds", worst, 100, "ms")


def _p99_under_load(with_hostile: bool) -> float:
    """In milliseconds. A tenth of the deliveries are commands, and another tenth may be hostile."""
    # In a process of its own, the sender is not slowed by the stand-ins.
    with (
        fresh_rig(5) as rig,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as sender,
    ):
        pulls, hooks = [rig.open() for _ in range(20)], rig.github.webhooks
        sender.submit(_send_on_schedule, "", "", []).result()
        rig.model.exchanges.clear()
        for pull in pulls:
            pull.comment("/simmer")
        wait_until(lambda: len(rig.model.exchanges) >= len(pulls))
        bodies = [
            _delivery(pulls[n // 10 % 20], "Looks good." if n % 10 else "/simmer")
            for n in range(DELIVERIES_A_SECOND * LOAD_SECONDS)
        ]
        hostile = range(5, len(bodies), 10) if with_hostile else range(0)
        for n, text in zip(hostile, cycle(_HOSTILE), strict=False):
            bodies[n] = _delivery(pulls[n // 10 % 20], text, f"stranger-{n}")
        seconds = sender.submit(_send_on_schedule, str(hooks.url), hooks.secret, bodies).result()
    return 1000 * quantiles((s for n, s in enumerate(seconds) if n not in hostile), n=100)[98]


@contextmanager
def _peak_megabytes(rig: Rig) -> Iterator[list[float]]:
    """The service's resident memory, and what its webhook and git hold on top, sampled."""
    peak, done, webhook = [0.0], threading.Event(), rig.webhook_process

    def sample() -> None:
        while not done.wait(0.05):
            total = rig.process.memory_info().rss + webhook.memory_full_info().uss
            for child in rig.process.children(recursive=True):
                with suppress(psutil.Error):  # it has just ended
                    memory = child.memory_info()
                    total += (memory.rss - memory.shared) * child.name().startswith("git")
            peak[0] = max(peak[0], total / 1e6)

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()


def fifty_runs() -> Iterator[Row]:
    with fresh_rig(5) as rig, _peak_megabytes(rig) as peak:
        pulls = [rig.open() for _ in range(50)]
        for pull in pulls:
            pull.comment("/simmer")
        wait_until(lambda: all(map(results, pulls)))
    landed = sum("**Landed**" in results(pull)[0] for pull in pulls)
    yield Row("50 runs at once: landed", landed, 50, at_least=True)
    yield Row("50 runs at once: memory", peak[0], 500, "MB")


def tenfold() -> Iterator[Row]:
    def cost(job: Callable[[Rig, int], object], scale: int) -> tuple[float, float]:
        with fresh_rig(0) as rig, _peak_megabytes(rig) as peak:
            before = sum(rig.process.cpu_times()[:4])
            job(rig, scale)
            return sum(rig.process.cpu_times()[:4]) - before, peak[0]

    jobs = {
        "artifact": _large_artifact,
        "iterations": _many_iterations,
        "changed files": _many_files,
    }
    for name, job in jobs.items():
        (seconds, memory), (more_seconds, more_memory) = cost(job, 1), cost(job, 10)
        yield Row(f"Ten times the {name}: processor time", more_seconds / seconds, 10, "x")
        yield Row(f"Ten times the {name}: memory", more_memory / memory, 10, "x")


def _large_artifact(rig: Rig, scale: int) -> None:
    pull = rig.open({"text.md": weak_prose(40_000 * scale)})
    rig.run(pull, "/simmer budget_usd=20", _ENDING_AT_SCALE[scale])


def _many_files(rig: Rig, scale: int) -> None:
    pull = rig.open({f"docs/{n}.md": weak_prose(600) for n in range(25 * scale)})
    rig.run(pull, ending=_ENDING_AT_SCALE[scale])


def _many_iterations(rig: Rig, scale: int) -> None:
    def never_a_repeat(question: Question) -> Json:
        answer = answers.candidate(question)
        answer["edits"][0]["new"] += f"Take {len(rig.model.exchanges)}.\n"
        return answer

    rig.model.answers["submit_candidate"] = never_a_repeat
    rig.run(rig.open(), f"/simmer iterations={2 * scale}")
