"""A database that may not grow stands in for a full disk: SQLite gives the same error."""

import errno
import json

import sqlalchemy as sa
from fastapi.testclient import TestClient

from bot.concurrency import Halt
from bot.github.access import Access
from bot.github.payloads import WebhookEvent
from bot.loop.wiring import Host, RunControl
from bot.pulls import dispatcher, gate
from bot.pulls.request import from_event
from bot.retry import Retry
from bot.service import metrics
from bot.service.inbox import Inbox
from bot.service.operations import operations_app
from bot.service.web import add_webhook
from bot.settings import Settings, load_settings
from tests.support.people import Page


def dispatcher_for(github, monkeypatch, scratch):
    for name, value in github.app_settings.items():
        monkeypatch.setenv(name, value)
    settings = load_settings()
    host = Host(settings=settings, environ={}, transport=None, scratch=scratch)
    return dispatcher.Dispatcher(host, Access(settings))


def test_a_delivery_that_cannot_be_stored_and_the_health_check_name_the_disk(github):
    inbox = Inbox(Settings())
    sa.event.listen(
        inbox.database.engine, "checkout", lambda db, *_: db.execute("PRAGMA max_page_count=1")
    )
    app = operations_app(inbox.database.trouble, metrics.of_webhook)
    add_webhook(app, github.webhooks.secret, inbox.add)
    stop = Page.open(github).pull.comment("/simmer stop", path="x" * 50_000)
    body, web = json.dumps(stop.payload).encode(), TestClient(app)

    answer = web.post("/webhook", content=body, headers=github.webhooks.headers(stop.event, body))

    for said in (answer, web.get("/healthz")):
        assert said.status_code == 503
        assert "disk is full" in said.json()["status"]


def no_room(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def perform(page, by):
    request = from_event(
        page.delivery.event, WebhookEvent.model_validate(page.delivery.payload), ""
    )
    by.perform(request, RunControl(Halt(), print), Retry(first_pause=0))


def test_a_command_without_room_for_its_clone_says_so(github, monkeypatch, tmp_path):
    monkeypatch.setattr(dispatcher, "mkdtemp", no_room)
    page = Page.open(github)
    key = page.say("/simmer")

    perform(page, dispatcher_for(github, monkeypatch, tmp_path))

    assert "The disk that Simmer works on is full" in page.reply(key)


def test_a_gate_that_runs_out_of_room_fails_its_check(github, monkeypatch, tmp_path):
    monkeypatch.setattr(gate, "run_gate", no_room)
    config, files = "gate: true\npaths: a.md\ncases: a.csv\n", {"a.csv": "input,expected\na,b\n"}
    page = Page.open(github, {"a.md": "Answer.\n"}, config, files)
    page.say("/simmer iterations=0")

    perform(page, dispatcher_for(github, monkeypatch, tmp_path))

    (check,) = page.repository.check_runs.values()
    assert (check["name"], check["conclusion"]) == (gate.NAME, "failure")
