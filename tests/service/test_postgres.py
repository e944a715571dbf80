import signal

import httpx
import pytest
import sqlalchemy as sa

from bot.service.database import database_url, heartbeats
from bot.settings import Settings
from tests.service.test_crashes import assert_one_whole_run
from tests.support.people import Page
from tests.support.postgres import Postgres
from tests.support.waiting import eventually


@pytest.fixture
def postgres():
    server = Postgres()
    yield server
    server.remove()


def fewest_beats(postgres):
    url = database_url(Settings(database_url=postgres.url))
    with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
        return connection.scalar(sa.func.min(heartbeats.c.beats))


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "paused"])
def test_another_worker_takes_over_and_keeps_the_pull_request_s_order(
    postgres, github, start_service, script, fate
):
    shared = {"database_url": postgres.url, "takeover_seconds": 4}
    first, page = start_service(home="first", **shared), Page.open(github)
    gate = script.gate_at_iteration(2)
    key = page.say("/simmer")
    gate.wait()
    queued = page.say("/simmer apply")
    page.reply(queued, "queued")
    second = start_service("worker", home="second", **shared)
    # A worker that is alive keeps its runs. It beats six times in `takeover_seconds`.
    eventually(lambda: fewest_beats(postgres) > 7)
    assert (len(script.asked("submit_candidate")), page.replies("result")) == (2, [])

    first.process.send_signal(fate)
    gate.open()

    page.reply(key)
    assert "already has iteration 3" in page.reply(queued)
    assert "resuming from iteration 1" in second.log
    if fate == signal.SIGSTOP:
        first.process.send_signal(signal.SIGCONT)
        eventually(lambda: "simmer_jobs_running 0.0" in httpx.get(f"{first.url}/metrics").text)
    assert len(page.replies("result", key)) == 1
    page.pull.comments.remove(page.pull.comments[-1])
    assert_one_whole_run(page)


def test_health_follows_the_database_and_a_run_outlasts_its_outage(
    postgres, github, start_service, script
):
    service, page = start_service(database_url=postgres.url, retry_seconds=0.2), Page.open(github)
    gate = script.gate_at_iteration(2)
    key = page.say("/simmer")
    gate.wait()

    postgres.stop()
    gate.open()
    health = httpx.get(f"{service.url}/healthz")
    eventually(lambda: "attempt 1 of" in service.log)
    postgres.start()

    assert (health.status_code, health.json()) == (503, {"status": "the database does not answer"})
    page.reply(key)
    assert_one_whole_run(page)
    assert httpx.get(f"{service.url}/healthz").status_code == 200
