"""The webhook's own process and its inbox, beside a worker that is stuck, gone or leaving."""

import signal
import sqlite3
from contextlib import closing
from unittest.mock import Mock

import psutil
import pytest
import sqlalchemy as sa
from fastapi.testclient import TestClient

from bot.concurrency import spawn
from bot.github.payloads import WebhookEvent
from bot.pulls.request import from_event
from bot.service import intake, operations
from bot.service.http_server import listen, url_of
from bot.service.inbox import Inbox
from bot.settings import Settings
from tests.service.test_stops import gate_at_confirmation
from tests.support.people import Page
from tests.support.script import SEED
from tests.support.waiting import eventually, has_ended


def webhook_of(service):
    return min(psutil.Process(service.process.pid).children(), key=psutil.Process.create_time)


def undelivered(page, text):
    page.say(text)
    assert page.delivery.status == 0
    return from_event(page.delivery.event, WebhookEvent.model_validate(page.delivery.payload), "")


def test_a_delivery_waits_for_neither_the_worker_nor_its_lock_and_outlasts_a_kill(
    github, start_service
):
    service, page = start_service(), Page.open(github)
    webhook = webhook_of(service)
    with closing(sqlite3.connect(service.directory / ".simmer/simmer.sqlite")) as database:
        database.execute("BEGIN IMMEDIATE")
        service.process.send_signal(signal.SIGSTOP)
        key = page.say("/simmer help")
        again = [
            github.webhooks.deliver("issue_comment", page.delivery.payload) for _ in range(400)
        ]
        assert {delivery.status for delivery in [page.delivery, *again]} == {202}
        service.kill()

    eventually(lambda: has_ended(webhook))
    start_service()

    assert "### Simmer" in page.reply(key)


def test_the_service_drains_and_fails_when_its_webhook_is_killed(start_service):
    service = start_service()

    webhook_of(service).kill()

    assert service.process.wait() == 1
    assert '"stopped"' in service.log
    assert "The webhook's process ended with status -9" in service.log


def test_a_stop_that_is_still_in_the_inbox_holds_a_landing(github, start_service, script):
    """A worker that is draining leaves the inbox to others, so nothing else takes the stop."""
    service, page = start_service(), Page.open(github)
    run, key = gate_at_confirmation(script), page.say("/simmer iterations=1")
    run.wait()
    webhook = webhook_of(service)
    webhook.terminate()  # as when a whole group gets the signal
    service.process.terminate()
    eventually(lambda: "draining" in service.log and has_ended(webhook))

    Inbox(Settings(data_dir=service.directory / ".simmer")).add(undelivered(page, "/simmer stop"))
    run.open()

    assert "`maintainer` asked for the stop" in page.reply(key)
    assert page.read() == SEED
    assert service.process.wait() == 0


def test_a_comment_that_breaks_the_parser_holds_up_no_other(github, monkeypatch, caplog):
    page, service = Page.open(github), Mock(inbox=Inbox(Settings()))
    service.dispatcher.permissions.is_known_stranger.return_value = False
    requests = [undelivered(page, f"/simmer more {n}") for n in range(1, 61)]
    for request in requests * 2:
        service.inbox.add(request)
    monkeypatch.setattr(intake, "is_stop", Mock(side_effect=[RecursionError] + [False] * 59))

    intake.collect(service)

    assert [call.args[0] for call in service.queue.submit.mock_calls] == requests[1:]
    assert service.inbox.oldest() == []
    assert "could not be read" in caplog.text


@pytest.mark.parametrize("count", [1, 51])
def test_requests_of_a_newer_release_stay_in_the_inbox_and_hold_up_no_other(github, caplog, count):
    page, inbox = Page.open(github), Inbox(Settings())
    for _ in range(count):
        inbox.add(undelivered(page, "/simmer"))
    inbox.database.execute(
        sa.text("update simmer_inbox set request = json_set(request, '$.version', 2)")
    )
    inbox.add(later := undelivered(page, "/simmer help"))

    assert inbox.oldest() == inbox.oldest() == [later]
    inbox.remove([later])

    assert caplog.text.count("this release cannot read it") == count
    assert inbox.database.execute(sa.text("select count(*) from simmer_inbox")) == [(count,)]


def test_a_worker_waits_for_another_that_is_creating_the_database(caplog):
    with closing(sqlite3.connect("queue.inbox")) as other:
        other.execute("BEGIN IMMEDIATE")
        opening = spawn(lambda: Inbox(Settings(database_url="sqlite:///queue")))
        eventually(lambda: "database is locked" in caplog.text or opening.done())

    assert opening.result().oldest() == []


def test_a_worker_that_does_not_answer_is_unhealthy(monkeypatch):
    monkeypatch.setattr(operations, "_ANSWER_SECONDS", 0.05)
    with listen("127.0.0.1", 0) as silent:
        worker = operations.WorkerStatus(url_of(silent))
        app = operations.operations_app(worker.trouble, worker.metrics)
        web = TestClient(app, client=("127.0.0.1", 1))

        answers = [web.get("/healthz"), web.get("/metrics")]

    for answer in answers:
        assert answer.status_code == 503
        assert "the worker does not answer" in answer.text
