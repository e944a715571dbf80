import json
import sqlite3
from urllib.parse import urlencode

import httpx
import pytest

from bot import limits
from bot.service.web import is_signed
from tests.support.project import simmer
from tests.support.waiting import eventually


def test_github_s_own_signature_vector():
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"

    assert is_signed(b"Hello, World!", "It's a Secret to Everybody", signature)


@pytest.fixture
def payload(page):
    comment = page.pull.store_comment("/simmer help", "maintainer")
    issue = {"number": 1, "pull_request": {"url": ""}}
    common = {"repository": page.repository.json(), "installation": {"id": 7}}
    return {
        "action": "created",
        "sender": comment["user"],
        "comment": comment,
        "issue": issue,
    } | common


@pytest.mark.parametrize("signature", [None, "", "sha1=00", "sha256=" + "0" * 64, "sha256=é"])
def test_a_delivery_without_the_right_signature_is_refused(installed, payload, signature):
    headers = {"X-GitHub-Event": "issue_comment"}
    if signature is not None:
        headers["X-Hub-Signature-256"] = signature

    assert installed.webhooks.post(json.dumps(payload).encode(), headers) == 401


def test_a_form_encoded_delivery_works(installed, page, payload):
    body = urlencode({"payload": json.dumps(payload)}).encode()

    assert installed.webhooks.post(body, installed.webhooks.headers("issue_comment", body)) == 202
    assert "### Simmer" in page.reply(f"comment-{payload['comment']['id']}")


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"{}", b"\xff", b"[" * 100_000], ids=range(6))
def test_a_malformed_delivery_is_a_400(installed, body):
    assert installed.webhooks.post(body, installed.webhooks.headers("issue_comment", body)) == 400


def test_an_oversized_delivery_is_refused_unread(installed):
    assert installed.webhooks.post(b"", {"Content-Length": str(limits.WEBHOOK_BYTES + 1)}) == 413


def test_health_metrics_and_logs_tell_of_a_run_that_leaves_nothing_behind(
    installed, page, service, model
):
    url = service.wait_for_url()
    key = page.say("/simmer")
    page.reply(key)

    eventually(lambda: "simmer_jobs_running 0.0" in httpx.get(f"{url}/metrics").text)
    assert 'simmer_commands_total{status="done"}' in httpx.get(f"{url}/metrics").text
    assert 'simmer_webhooks_total{status="202"}' in httpx.get(f"{url}/metrics").text
    assert httpx.get(f"{url}/healthz").json() == {"status": "ok"}
    entries = map(json.loads, service.log.splitlines())
    ours = [
        entry["message"] for entry in entries if entry["run_id"] == f"{page.repository.id}:{key}"
    ]
    assert {"iteration 2: regressed", "ended: done"} <= set(ours)
    assert not any(secret in service.log for secret in (model.key, *installed.accounts.grants))
    assert list(service.directory.glob(".simmer/workers/*/scratch/*")) == []


@pytest.mark.parametrize(
    ("changed", "said"),
    [
        ({"SIMMER_WEBHOOK_SECRET": " "}, "Set `SIMMER_WEBHOOK_SECRET`"),
        ({"SIMMER_APP_ID": ""}, "Set `SIMMER_APP_ID`"),
        ({"SIMMER_PRIVATE_KEY": "-----BEGIN nonsense"}, "not a valid"),
        ({"SIMMER_DATABASE_URL": "mysql://x"}, "must start with"),
        ({"SIMMER_DATABASE_URL": "sqlite:///newer.sqlite"}, "from a newer Simmer"),
        ({}, "Set `ANTHROPIC_API_KEY`"),
    ],
)
def test_the_service_refuses_to_start_and_says_why(github, monkeypatch, changed, said):
    with sqlite3.connect("newer.sqlite") as database:
        database.executescript(
            "create table simmer_schema (version); insert into simmer_schema values (99)"
        )
    for name, value in (github.app_settings | changed).items():
        monkeypatch.setenv(name, value)

    result = simmer("serve", "--port", "0")

    assert result.exit_code == 2
    assert said in result.stderr
