"""Waits that are too long to sit through, against a mocked loopback address."""

import time

import pytest
import respx

from bench.stand_ins.github.rest import paged
from bench.stand_ins.loopback import WatchedLoopback
from bot.concurrency import Halt, Stopped
from bot.github.client import Client, Denied, RateLimited
from bot.settings import Settings

URL = "http://127.0.0.1:9"


@pytest.fixture
def waits():
    return []


@pytest.fixture
def client(waits):
    return Client(Settings(github_api_url=URL), lambda _: "token").pausing_with(waits.append)


@respx.mock
def test_a_secondary_limit_is_backed_off_from_a_minute_up_and_then_given_up(client, waits):
    respx.get(f"{URL}/x").respond(403, json={"message": "You have exceeded a secondary rate limit"})

    with pytest.raises(RateLimited):
        client.json("GET", "/x")

    assert waits == [60, 120, 240]


@respx.mock
def test_a_distant_reset_is_not_slept_through_and_no_call_is_made_before_it(client, waits):
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 3000)}
    route = respx.get(f"{URL}/x").respond(403, headers=headers)

    for _ in range(2):
        with pytest.raises(RateLimited):
            client.json("GET", "/x")

    assert (waits, route.call_count) == ([], 1)


@respx.mock
def test_a_redirected_write_is_not_taken_for_a_success(client):
    respx.post(f"{URL}/x").respond(301, headers={"Location": f"{URL}/y"})

    with pytest.raises(Denied, match="301"):
        client.json("POST", "/x", {})


@respx.mock
def test_a_stop_ends_a_run_s_wait_and_other_callers_still_keep_to_the_limit(client, waits):
    halt, route = Halt(), respx.get(f"{URL}/x")
    route.respond(429, headers={"retry-after": "200"})
    halt.set("Enough.")

    with pytest.raises(Stopped):
        client.pausing_with(halt.sleep_if_short).json("GET", "/x")
    route.respond(200, json="the reply")

    assert client.json("GET", "/x") == "the reply"
    assert waits == [pytest.approx(200, abs=30)]


def test_a_conditional_client_pays_only_for_changes_and_misses_no_new_page():
    items, statuses = list(range(99)), []
    server = WatchedLoopback(lambda call: paged(call, items))

    def record(_, proceed):
        statuses.append((answer := proceed()).status)
        return answer

    server.interceptors.append(record)
    client = Client(Settings(github_api_url=server.url), lambda _: "token", is_conditional=True)
    try:
        for added in ([], [], [99], [100], []):
            items += added
            assert list(client.pages("/x")) == items
    finally:
        server.close()

    assert statuses == [200, 304, 200, 200, 200, 304, 304]
