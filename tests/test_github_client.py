"""Waits that are too long to sit through, against a mocked loopback address."""

import time

import pytest
import respx

from bot.github.client import Client, Denied, RateLimited

URL = "http://127.0.0.1:9"


@pytest.fixture
def waits():
    return []


@pytest.fixture
def client(waits):
    return Client(URL, lambda _: "token", retry_seconds=1, sleep=waits.append)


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
