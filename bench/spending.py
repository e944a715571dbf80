"""Whether a daily limit holds, by the stand-in's own bill, across two workers and a kill."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.rig import Rig, Row, results, wait_until
from bench.stand_ins.github.server import GitHub
from bench.stand_ins.model.server import Exchange, Model, Turn
from bot.demo.model import answers
from bot.demo.model.question import Question
from bot.demo.model.streaming import tool_use
from bot.demo.service import Service, without_accounts

RUNS = 20
DAILY_USD = 2
# The default model's prices for a million tokens, stated apart from the code that is measured.
_INPUT, _OUTPUT, _CACHE_READ = 2, 10, 0.1


def _dollars(exchange: Exchange) -> float:
    bill = exchange.bill
    written = 1.25 * bill.written + 0.75 * bill.written_for_an_hour
    prompt = (bill.fresh + written) * _INPUT + bill.read * _CACHE_READ
    return (prompt + exchange.output_tokens * _OUTPUT) / 1e6


def _after_long_thought(question: Question) -> Turn:
    """It uses half of its limit, so that the runs want many times what the day allows."""
    call = tool_use(question.tool, question.completed(answers.candidate(question)))
    return Turn([call], "tool_use", thinking_tokens=question.request["max_tokens"] // 2)


def daily_limit() -> Iterator[Row]:
    with TemporaryDirectory() as directory, ExitStack() as stack:
        github, model = GitHub(Path(directory, "github")), Model()
        stack.callback(github.server.close)
        stack.callback(model.server.close)
        model.seconds_per_call = 1
        model.answers["submit_candidate"] = _after_long_thought
        shared = {
            "SIMMER_DATABASE_URL": f"sqlite:///{directory}/shared.sqlite",
            "SIMMER_MAX_DAILY_USD": str(DAILY_USD),
            "SIMMER_CONCURRENCY": str(RUNS // 2),
            "SIMMER_TAKEOVER_SECONDS": "10",
        }
        env = without_accounts(os.environ) | github.app_settings | model.settings | shared

        lasting = Service(Path(directory, "lasting"), env)
        stack.callback(lasting.kill)
        github.webhooks.url = f"{lasting.wait_for_url()}/webhook"
        doomed_model = Model()  # a stand-in of its own shows when this worker is in mid-call
        stack.callback(doomed_model.server.close)
        doomed_model.seconds_per_call, doomed_model.answers = 1, model.answers
        doomed_env = env | doomed_model.settings
        doomed = Service(Path(directory, "doomed"), doomed_env, "worker")
        stack.callback(doomed.kill)
        doomed.wait_for_url()

        rig = Rig(github, model, lasting)
        pulls = [rig.open() for _ in range(RUNS)]
        for pull in pulls:
            pull.comment("/simmer candidates=4")
        wait_until(lambda: any(not exchange.ended for exchange in doomed_model.exchanges))
        doomed.kill()
        wait_until(lambda: all(map(results, pulls)))

    billed = sum(map(_dollars, model.exchanges + doomed_model.exchanges))
    cut_short = sum("SIMMER_MAX_DAILY_USD" in results(pull)[0] for pull in pulls)
    yield Row(f"{RUNS} runs, two workers, one killed: billed", billed, DAILY_USD, "$")
    yield Row(f"{RUNS} runs, two workers, one killed: met the limit", cut_short, 1, at_least=True)
