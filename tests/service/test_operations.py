import asyncio

import httpx
import pytest

from bot.service.operations import operations_app


@pytest.mark.parametrize(
    ("address", "headers", "status"),
    [
        ("127.0.0.1", {}, 200),
        ("10.0.0.7", {}, 200),
        ("1.2.3.4", {}, 403),
        ("127.0.0.1", {"X-Forwarded-For": "10.0.0.7"}, 403),
    ],
)
def test_metrics_are_not_served_to_the_internet(address, headers, status):
    app = operations_app(lambda: None, lambda: b"simmer_model_usd_total 1")
    transport = httpx.ASGITransport(app, client=(address, 1))  # in this process, with no socket
    client = httpx.AsyncClient(transport=transport, base_url="http://localhost", headers=headers)

    assert asyncio.run(client.get("/metrics")).status_code == status
    assert asyncio.run(client.get("/healthz")).status_code == 200
