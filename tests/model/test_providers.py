"""The cloud clients, with dummy credentials and a transport that goes nowhere."""

import json
import struct
from base64 import b64encode
from dataclasses import replace
from zlib import crc32

import httpx
import httpx2
import pytest

from bot.errors import Refusal
from bot.model.anthropic_client import for_provider
from bot.model.catalog import describe
from bot.model.messages import Message, ModelRequest, Text
from bot.model.progress import Progress
from bot.model.providers import connect
from bot.model.transport import ModelUnavailable, RawRequest
from bot.model.usage import Tokens
from bot.settings import Settings

REQUEST = {
    "model": "claude-sonnet-5-6",
    "max_tokens": 9,
    "messages": [{"role": "user", "content": "Hi"}],
}


def hello(model):
    return ModelRequest(
        model=model, max_tokens=9, system="", messages=(Message("user", (Text("Hi"),)),)
    )


def as_aws_events(sse):
    headers = b"".join(
        bytes([len(name)]) + name + b"\x07" + struct.pack(">H", len(value)) + value
        for name, value in ((b":message-type", b"event"), (b":event-type", b"chunk"))
    )
    frames = b""
    for line in (line for line in sse.splitlines() if line.startswith(b"data: ")):
        payload = json.dumps({"bytes": b64encode(line[6:]).decode()}).encode()
        prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
        frame = prelude + struct.pack(">I", crc32(prelude)) + headers + payload
        frames += frame + struct.pack(">I", crc32(frame))
    return frames


@pytest.mark.parametrize(
    ("provider", "credentials", "place", "proof"),
    [
        (
            "bedrock",
            {"aws_access_key": "dummy", "aws_secret_key": "dummy", "aws_region": "us-east-1"},
            "/model/global.anthropic.claude-sonnet-5-6/invoke-with-response-stream",
            "Credential=dummy/",
        ),
        (
            "vertex",
            {"access_token": "dummy", "project_id": "p", "region": "global"},
            "/projects/p/locations/global/publishers/anthropic/models/claude-sonnet-5-6",
            "Bearer dummy",
        ),
        ("foundry", {"api_key": "dummy", "resource": "r"}, "/anthropic/v1/messages", "dummy"),
    ],
)
def test_a_cloud_provider_streams_through_its_own_client(
    model, provider, credentials, place, proof
):
    url, key = f"{model.server.url}/v1/messages", {"Authorization": f"Bearer {model.key}"}
    stream = httpx.post(url, json=REQUEST | {"stream": True}, headers=key).content
    sent, progress = [], Progress()

    def respond(request):
        sent.append(request)
        if provider == "bedrock":
            return httpx2.Response(200, content=as_aws_events(stream))
        return httpx2.Response(200, content=stream, headers={"Content-Type": "text/event-stream"})

    mock = httpx2.Client(transport=httpx2.MockTransport(respond))
    client = for_provider(Settings(provider=provider), http_client=mock, **credentials)

    reply = client.send(hello("claude-sonnet-5-6"), progress)

    assert "a stand-in" in reply.text
    assert progress.bill[1].output > 1
    own = RawRequest("/messages", REQUEST["model"], REQUEST | {"stream": True}, {})
    assert [event["type"] for event in client.relay(own, Progress())][-1] == "message_stop"
    for request in sent:
        assert place in request.url.path
        assert proof in " ".join(request.headers.values())


@pytest.mark.parametrize(
    "name", ["global.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5@20251001"]
)
def test_a_provider_s_name_for_a_model_has_that_model_s_price(name):
    assert describe(name).price(Tokens(input=1_000_000, output=1_000_000)).cost_usd == 1 + 5


@pytest.mark.parametrize(
    ("name", "is_older"),
    [
        ("us.anthropic.claude-haiku-4-5-20251001-v1:0", True),
        ("eu.anthropic.claude-opus-4-7", False),
    ],
)
def test_bedrock_is_asked_in_an_api_version_that_it_serves_for_the_model(name, is_older):
    def respond(request):
        sent.append(request)
        return httpx2.Response(400, json={"message": "The provided model identifier is invalid."})

    sent, keys = [], {"aws_access_key": "dummy", "aws_secret_key": "dummy"}
    mock = httpx2.Client(transport=httpx2.MockTransport(respond))
    client = for_provider(
        Settings(provider="bedrock"), http_client=mock, aws_region="us-east-1", **keys
    )

    with pytest.raises(ModelUnavailable, match="Check `model` in the config, and `AWS_REGION`"):
        client.send(hello(name), Progress())

    assert f"/model/{name}/" in sent[0].url.path
    assert (json.loads(sent[0].content)["anthropic_version"] == "bedrock-2023-05-31") == is_older


CREDENTIALS = {
    "bedrock": {"aws_access_key": "dummy", "aws_secret_key": "dummy", "aws_region": "us-east-1"},
    "vertex": {"access_token": "dummy", "project_id": "p", "region": "global"},
    "foundry": {"api_key": "dummy", "resource": "r"},
}


def sent_to(provider, request):
    sent = []
    transport = httpx2.MockTransport(lambda it: sent.append(it) or httpx2.Response(404))
    client = for_provider(
        Settings(provider=provider),
        http_client=httpx2.Client(transport=transport),
        **CREDENTIALS[provider],
    )
    with pytest.raises(ModelUnavailable):
        client.send(request, Progress())
    return sent[0]


@pytest.mark.parametrize(
    ("provider", "in_the_body"),
    [("bedrock", "bedrock-2023-05-31"), ("vertex", "vertex-2023-10-16"), ("foundry", None)],
)
def test_a_temperature_is_sent_in_an_api_version_that_takes_one(provider, in_the_body):
    sent = sent_to(provider, replace(hello("claude-haiku-4-5"), temperature=0))

    assert json.loads(sent.content).get("anthropic_version") == in_the_body
    assert sent.headers["anthropic-version"] == "2023-06-01"


@pytest.mark.parametrize(
    ("name", "suffix"),
    [
        ("claude-haiku-4-5", "-20251001-v1:0"),
        ("claude-haiku-4-5-20251001", "-v1:0"),
        ("claude-opus-4-5", "-20251101-v1:0"),
        ("claude-opus-4-6", "-v1"),
        ("claude-sonnet-4-6", ""),
    ],
)
def test_an_older_model_s_bare_name_becomes_bedrock_s_id(name, suffix):
    assert f"/model/global.anthropic.{name}{suffix}/" in sent_to("bedrock", hello(name)).url.path


def test_a_bare_name_whose_id_is_unknown_is_refused_before_any_call(monkeypatch):
    monkeypatch.setenv("AWS_REGION", "us-east-1")

    with pytest.raises(Refusal, match="Name the model by its inference profile"):
        connect(Settings(provider="bedrock")).check("claude-opus-4-1")


@pytest.mark.parametrize(("region", "dollars"), [("global", 2), ("europe-west1", 2.2)])
def test_a_region_of_vertex_is_counted_at_its_price(monkeypatch, region, dollars):
    monkeypatch.setenv("CLOUD_ML_REGION", region)

    spec = connect(Settings(provider="vertex")).describe("claude-sonnet-5-6")

    assert spec.price(Tokens(input=1_000_000)).cost_usd == pytest.approx(dollars)


def test_vertex_without_a_project_names_the_setting():
    mock = httpx2.Client(transport=httpx2.MockTransport(lambda _: httpx2.Response(500)))
    client = for_provider(
        Settings(provider="vertex"), http_client=mock, access_token="dummy", region="global"
    )

    with pytest.raises(ModelUnavailable, match="`ANTHROPIC_VERTEX_PROJECT_ID`"):
        client.send(hello("claude-sonnet-5-6"), progress := Progress())

    assert progress.bill[0] == "free"


@pytest.mark.parametrize(
    "change",
    [
        {"temperature": 0},
        {"temperature": 0, "model": "claude-haiku-4-5"},
        {"tool_choice": {"type": "any"}},
        {"messages": [{"role": "assistant", "content": "Prefill"}]},
        {"messages": [{"role": "user", "content": [{"type": "text", "text": ""}]}]},
        {
            "tools": [
                {"name": "t", "strict": True, "input_schema": {"type": "integer", "minimum": 1}}
            ]
        },
    ],
)
def test_the_stand_in_rejects_what_the_api_rejects(model, change):
    url, key = f"{model.server.url}/v1/messages", {"Authorization": f"Bearer {model.key}"}

    answer = httpx.post(url, json=REQUEST | {"stream": True} | change, headers=key)

    assert answer.status_code == 400
    model.rejected.clear()
