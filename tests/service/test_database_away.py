"""The routes and the worker, with stand-ins for a database that does not answer."""

import asyncio
import hmac
import threading
import time
from unittest.mock import Mock

import httpx

from bot.retry import Retry
from bot.service import intake, metrics, web
from bot.service.database import DatabaseUnavailable
from bot.service.operations import operations_app
from bot.service.worker import Worker
from tests.support.waiting import PATIENCE_SECONDS


def test_blocked_deliveries_hold_up_nothing_else_and_are_answered(monkeypatch):
    blocked, released = [], threading.Event()
    app = operations_app(lambda: None, metrics.of_webhook)
    web.add_webhook(app, "secret", lambda _: blocked.append(1) or released.wait(PATIENCE_SECONDS))
    monkeypatch.setattr(web, "WebhookEvent", Mock())
    monkeypatch.setattr(web, "from_event", Mock())
    monkeypatch.setattr(web, "ANSWER_SECONDS", PATIENCE_SECONDS)
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")
    signature = "sha256=" + hmac.new(b"secret", b"", "sha256").hexdigest()

    async def deliver(event="issue_comment"):
        headers = {"X-GitHub-Event": event, "X-Hub-Signature-256": signature}
        return (await client.post("/webhook", headers=headers)).status_code

    async def block(count):
        wanted = len(blocked) + count
        deliveries = [asyncio.create_task(deliver()) for _ in range(count)]
        while len(blocked) < wanted:
            await asyncio.sleep(0.01)
        return deliveries

    async def outage():
        waiting = await block(1)
        assert await deliver("ping") == 200
        waiting += await block(web.DELIVERIES_AT_ONCE - 1)
        assert (await client.get("/healthz")).status_code == 200
        monkeypatch.setattr(web, "ANSWER_SECONDS", 0.05)
        assert await deliver() == 503
        released.set()
        assert set(await asyncio.gather(*waiting)) == {202}
        monkeypatch.setattr(web, "ANSWER_SECONDS", PATIENCE_SECONDS)
        assert await deliver() == 202

    asyncio.run(asyncio.wait_for(outage(), 30))


def test_a_job_that_the_database_interrupts_is_left_to_be_taken_up_again():
    service = Mock(settings=Mock(retry_seconds=1))
    service.ledger.claim.return_value = Mock(state="active", received_at=time.time())
    service.ledger.find.side_effect = DatabaseUnavailable("away")

    Worker(service).work("job")

    service.ledger.find.assert_called_once()
    service.ledger.finish.assert_not_called()


def test_a_request_that_the_database_interrupts_is_admitted_again():
    service = Mock(settings=Mock(retry_seconds=0.001), start_next=Mock(return_value=None))
    service.draining = threading.Event()
    service.ledger.find.side_effect = [*[DatabaseUnavailable("away")] * Retry.attempts, [Mock()]]

    intake.receive(service, Mock(pull=1))

    service.start_next.assert_called_once()
