"""The daily limit and a command's budget, on real databases."""

import re
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from bot.concurrency import Halt, Stopped, spawn
from bot.model.catalog import ModelSpec
from bot.model.meter import Claim, Meter, OutOfBudget
from bot.model.progress import Progress
from bot.model.usage import Rate, Tokens, Usage
from bot.service import metrics, spending
from bot.service.database import DatabaseUnavailable, heartbeats, jobs, open_database, reservations
from bot.service.spending import DailyAccount, forget_spending_before
from bot.settings import Settings
from tests.support.postgres import Postgres
from tests.support.tools import ROOT
from tests.support.waiting import eventually

CENT_A_TOKEN = ModelSpec(name="dear", rate=Rate(0, 10_000, 0))


@pytest.fixture(scope="module")
def postgres():
    server = Postgres()
    yield server
    server.remove()


@pytest.fixture(params=["sqlite", "postgresql"])
def open_account(request):
    """Each account has a connection pool of its own, as a worker has."""
    url = request.getfixturevalue("postgres").url if request.param == "postgresql" else None
    opened, reserved = [], []

    class Account(DailyAccount):
        def reserve(self, claim, halt):
            reserved.append(reservation := super().reserve(claim, halt))
            return reservation

    def open_account(job="job", limit=2, owner="Acme"):
        opened.append(database := open_database(Settings(database_url=url, retry_seconds=0.01)))
        return Account(database, owner, limit, job)

    yield open_account
    for reservation in reserved:  # one that a test abandoned would be renewed for ever
        reservation.settle(Usage())
    forget_spending_before(opened[0], datetime.now(UTC) + timedelta(days=2))
    opened[0].execute(spending.spending.delete())
    for database in opened:
        database.engine.dispose()


def exactly(usd):
    return Claim(usd, usd, usd)


def spend(account, usd):
    account.reserve(exactly(usd), Halt()).settle(Usage(cost_usd=usd))


def assert_left(account, usd):
    account.check(usd - 0.001)
    with pytest.raises(OutOfBudget, match=r"`acme` has reached its limit of \$2 a day"):
        account.check(usd + 0.001)


def test_workers_that_spend_at_once_use_the_limit_up_and_never_pass_it(open_account):
    def spend_all(account):
        spent = 0
        while spent < 3:
            try:
                reservation = account.reserve(Claim(0.05, 0.1, 0.3), Halt())
            except OutOfBudget:
                break
            spent += reservation.usd
            reservation.settle(Usage(cost_usd=reservation.usd))
        return spent

    with ThreadPoolExecutor(8) as pool:
        total = sum(pool.map(spend_all, [open_account(f"job {n}") for n in range(8)]))

    assert 1.95 - 1e-9 <= total <= 2 + 1e-9


def test_a_call_is_charged_what_it_cost_and_only_to_its_owner(open_account):
    account = open_account()
    spend(open_account(owner="other"), 1)

    account.reserve(exactly(1.5), Halt()).settle(Usage(cost_usd=0.25))
    spend(account, 0.5)

    assert_left(open_account(owner="ACME"), 1.25)


def test_a_new_day_starts_afresh_and_a_call_counts_on_the_day_it_began(open_account, monkeypatch):
    account = open_account()
    with monkeypatch.context() as yesterday:
        yesterday.setattr(spending, "_today", lambda: "2001-01-01")
        reservation = account.reserve(exactly(2), Halt())
    spend(account, 0.5)
    reservation.settle(Usage(cost_usd=2))

    assert_left(account, 1.5)


def test_a_call_waits_for_what_another_may_give_back(open_account):
    first, second = open_account("a"), open_account("b")
    held = first.reserve(exactly(1.8), Halt())
    waiting = spawn(lambda: second.reserve(Claim(0.1, 1, 1), Halt()))
    assert not wait([waiting], timeout=0.3).done

    held.settle(Usage(cost_usd=0.1))

    assert waiting.result().usd == 1


def test_a_long_call_renews_its_reservation_and_is_still_waited_for(open_account, monkeypatch):
    monkeypatch.setattr(spending, "RENEWAL_SECONDS", 0.01)
    clock = SimpleNamespace(time=lambda: 0)
    monkeypatch.setattr(spending, "time", clock)
    account = open_account()
    held = account.reserve(exactly(2), Halt())

    clock.time = lambda: 3600

    def is_waited_for():
        with suppress(OutOfBudget):
            return account.check(2) is None

    eventually(is_waited_for)
    held.settle(Usage())


def test_a_stop_ends_the_wait_for_another_call(open_account):
    account, halt = open_account(), Halt()
    account.reserve(exactly(2), halt)
    halt.set("Stop.")

    with pytest.raises(Stopped):
        account.reserve(exactly(1), halt)


def test_a_reservation_that_nobody_settles_goes_on_counting(open_account, monkeypatch):
    open_account("killed").reserve(exactly(1.5), Halt())
    monkeypatch.setattr(spending, "time", SimpleNamespace(time=lambda: time.time() + 21))

    assert open_account("other").reserve(Claim(0.1, 1, 1), Halt()).usd == 0.5


def test_a_resumed_command_counts_what_the_kill_lost_against_its_budget(open_account):
    killed = open_account("job")
    spend(open_account("another job"), 0.1)
    spend(killed, 0.2)  # saved with the run
    spend(killed, 0.3)
    in_flight = killed.reserve(exactly(0.4), Halt())
    saved = Usage(cost_usd=5.2)

    meter = Meter(saved, spent_before=5, budget_usd=1, account=open_account("job"))

    assert meter.usage.cost_usd == pytest.approx(5.9)
    assert "up to $0.70" in meter.notices[0]
    with meter.paying_for(CENT_A_TOKEN, Tokens(), Claim(1, 50, 50), Progress(), Halt()) as tokens:
        assert tokens in (9, 10)
    in_flight.settle(Usage(cost_usd=0.4))  # the worker was only paused
    assert_left(killed, 1)
    assert Meter(meter.usage, 5, 1, open_account("job")).notices == ()


def test_a_reply_may_be_no_longer_than_the_day_can_pay_for(open_account):
    account, progress = open_account(), Progress()
    spend(account, 1.745)
    meter = Meter(Usage(), 0, 100, account)

    with meter.paying_for(CENT_A_TOKEN, Tokens(), Claim(1, 50, 90), progress, Halt()) as tokens:
        progress.report("final", Tokens(output=5))

    assert tokens == 25
    assert_left(account, 0.205)


def test_a_free_model_runs_when_the_day_is_spent(open_account):
    account = open_account()
    account.reserve(exactly(2), Halt()).settle(Usage(cost_usd=2.1))

    assert account.reserve(exactly(0), Halt()).usd == 0


def test_what_is_settled_reaches_the_metrics():
    def dollars():
        return float(re.search(rb"(?m)^simmer_model_usd_total (.+)", metrics.of_worker())[1])

    before = dollars()

    spend(DailyAccount(open_database(Settings()), "acme", 2, "job"), 0.25)

    assert dollars() == before + 0.25


def test_a_stop_ends_the_wait_for_a_database_that_is_away(postgres):
    database, halt = open_database(Settings(database_url=postgres.url, retry_seconds=60)), Halt()
    postgres.stop()
    try:
        waiting = spawn(lambda: DailyAccount(database, "a", 2, "job").reserve(exactly(1), halt))
        halt.set("Stop.")

        assert isinstance(waiting.exception(30), Stopped)
        assert database.trouble() == "the database does not answer"
    finally:
        postgres.start()


def test_a_released_database_is_migrated_with_its_jobs_and_its_spending():
    with closing(sqlite3.connect("stored.sqlite")) as stored, stored:
        stored.executescript((ROOT / "tests/formats/1/queue.sql").read_text())
        stored.execute("delete from simmer_spending")
        stored.execute("insert into simmer_spending values ('acme', date('now'), 0.5)")
        before = stored.execute("select * from simmer_jobs").fetchall()

    for _ in range(2):
        database = open_database(Settings(database_url="sqlite:///stored.sqlite"))
        spend(account := DailyAccount(database, "acme", 2, "job"), 0.25)

    assert before and list(map(tuple, database.execute(jobs.select()))) == before
    assert database.execute(sa.text("select version from simmer_schema")) == [(2,)]
    assert database.execute(reservations.select()) == []
    assert_left(account, 1)


def test_a_full_database_is_named_and_unhealthy():
    database = open_database(Settings(retry_seconds=0.0001))
    assert database.trouble() is None
    database.execute(sa.text("pragma max_page_count = 1"))  # SQLite then fails as on a full disk

    with pytest.raises(DatabaseUnavailable, match="disk is full"):
        database.execute(heartbeats.insert().values(worker="w" * 100_000, beats=0))

    assert database.trouble() == "the database's disk is full"


def test_a_data_directory_without_space_is_unhealthy(monkeypatch):
    database = open_database(Settings())
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=4096))

    assert "`SIMMER_DATA_DIR` is full" in database.trouble()
