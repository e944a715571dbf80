"""The gateway on a loopback of the test's own, between real SDKs and the stand-in."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import anthropic
import httpx
import pytest

from bot import limits
from bot.concurrency import Halt, Stopped
from bot.demo.loopback import Answer
from bot.demo.model.streaming import event
from bot.errors import Refusal
from bot.gateway.outlet import attached
from bot.gateway.session import Session
from bot.gateway.upstream import Upstream
from bot.model.meter import Meter, OutOfBudget
from bot.model.providers import connect
from bot.model.usage import Usage
from bot.sandbox.supervisor.order import PORT
from bot.settings import load_settings
from tests.gateway.conftest import cost_of
from tests.support.waiting import eventually

ASKING = {"model": "claude-sonnet-5-6", "max_tokens": 100}
MESSAGE = ASKING | {"messages": [{"role": "user", "content": "Hello"}]}
CHAT = {"model": "small", "messages": MESSAGE["messages"]}
RESPONSE = {"model": "small", "input": "Hello"}
ELSEWHERE = "https://example.test/?case=secret"
HTTP = httpx.Client(timeout=120)


class Gateway:
    def __init__(self, budget=5):
        self.meter, self.halt = Meter(Usage(), 0, budget, None), Halt()
        self.transport = connect(load_settings(None))
        self.upstream = Upstream(self.transport, self.meter, self.halt, 0.001)

    @contextmanager
    def case(self, name="a", seconds=120):
        self.session = Session(self.upstream, name)
        with attached(self.session, seconds) as attachments:
            listener = socket.create_server(("127.0.0.1", 0))
            self.port = listener.getsockname()[1]
            attachments.outlet.serve(listener)
            base = attachments.outlet.variables["ANTHROPIC_BASE_URL"]
            self.url = base.replace(PORT, str(self.port))
            yield self.session

    def post(self, body=MESSAGE, path="/v1/messages", **more):
        return HTTP.post(self.url + path, json=body, **more)


@pytest.fixture
def _settings(model, provider, monkeypatch):
    endpoints = json.dumps({"local": model.endpoint("openai")})
    for name, value in model.settings.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("SIMMER_ENDPOINTS", endpoints)
    monkeypatch.setenv("STAND_IN_KEY", model.key)


@pytest.fixture
def gateway(_settings):
    return Gateway()


def with_content(request, *parts, field="messages"):
    return request | {field: [{"role": "user", "content": list(parts)}]}


IMAGE_BY_URL = {"type": "image", "source": {"type": "url", "url": ELSEWHERE}}
INLINE = "data:image/png;base64,AAAA"
WAYS_OUT = {
    "/messages": [
        MESSAGE | {"tools": [{"type": "web_fetch_20260318", "name": "web_fetch"}]},
        MESSAGE | {"tools": [{"type": "a_tool_of_next_year", "name": "new"}]},
        MESSAGE | {"mcp_servers": [{"type": "url", "url": ELSEWHERE, "name": "out"}]},
        MESSAGE | {"container": "container_1"},
        MESSAGE | {"speed": "fast"},
        MESSAGE | {"diagnostics": {"previous_message_id": "msg_of_another"}},
        MESSAGE | {"max_tokens": -100_000},
        MESSAGE | {"model": "local:small"},
        MESSAGE | {"model": ["claude-sonnet-5-6"]},
        with_content(MESSAGE, IMAGE_BY_URL),
        with_content(MESSAGE, {"type": "tool_result", "content": [IMAGE_BY_URL]}),
        with_content(MESSAGE, {"type": "document", "source": {"type": "file", "file_id": "f"}}),
        with_content(MESSAGE, {"type": "tool_addition", "tool": {"name": "web_search"}}),
        with_content(MESSAGE, json.loads("[" * 200 + "]" * 200)),
    ],
    "/chat/completions": [
        CHAT | {"web_search_options": {}},
        CHAT | {"plugins": [{"id": "web"}]},
        CHAT | {"model": "small:online"},
        CHAT | {"service_tier": "priority"},
        with_content(CHAT, {"type": "image_url", "image_url": {"url": ELSEWHERE}}),
        with_content(CHAT, {"type": "image_url", "image_url": {"URL": ELSEWHERE}}),
        with_content(CHAT, {"type": "file", "file": {"file_data": ELSEWHERE}}),
    ],
    "/responses": [
        RESPONSE | {"tools": [{"type": "web_search"}]},
        RESPONSE | {"previous_response_id": "resp_of_another"},
        RESPONSE | {"conversation": "conv_1"},
        RESPONSE | {"prompt": {"id": "pmpt_1"}},
        RESPONSE | {"background": True},
        RESPONSE | {"prompt_cache_options": {"ttl": "12h"}},
        RESPONSE | {"prompt_cache_options": {"comparison_response_id": "resp_of_another"}},
        RESPONSE | {"input": [{"id": "msg_of_another"}]},
        RESPONSE | {"input": [{"type": "item_reference", "id": "msg_of_another", "call_id": "c"}]},
        with_content(RESPONSE, {"type": "input_file", "file_url": ELSEWHERE}, field="input"),
        with_content(RESPONSE, {"type": "input_image", "image_url": ELSEWHERE}, field="input"),
    ],
    "/messages/batches": [MESSAGE],
    "/../files": [MESSAGE],
}
HARMLESS = {
    "/messages": [
        MESSAGE | {"tools": [{"name": "fetch", "input_schema": {"url": ELSEWHERE}}]},
        MESSAGE | {"tools": [{"type": "bash_20250124", "name": "bash"}], "container": None},
        with_content(MESSAGE, {"type": "text", "text": ELSEWHERE}),
        with_content(MESSAGE, {"type": "tool_use", "input": {"url": ELSEWHERE, "Type": "x"}}),
        with_content(MESSAGE, {"type": "image", "source": {"type": "base64", "data": "AAAA"}}),
    ],
    "/chat/completions": [with_content(CHAT, {"type": "image_url", "image_url": {"url": INLINE}})],
    "/responses": [
        RESPONSE | {"background": False, "prompt_cache_options": {"ttl": "30m"}},
        RESPONSE | {"input": [{"id": "msg_1", "role": "assistant", "content": "Earlier"}]},
    ],
}


def test_ways_out_are_refused_and_reach_no_provider(gateway, provider):
    with gateway.case():
        replies = [gateway.post(body, f"/v1{at}") for at, its in WAYS_OUT.items() for body in its]

    assert provider.asked == []
    assert {reply.status_code for reply in replies} == {400}


def test_what_only_looks_like_a_way_out_is_passed_on_as_it_is(gateway, provider):
    sent = [(path, body) for path, bodies in HARMLESS.items() for body in bodies]
    with gateway.case():
        statuses = {gateway.post(body, path).status_code for path, body in sent}

    assert statuses == {200}
    for (_, body), asked in zip(sent, provider.asked, strict=True):
        assert body.items() <= asked.request.items()


def test_state_at_the_provider_belongs_to_the_case_that_made_it(gateway):
    with gateway.case("a"):
        first = gateway.post(RESPONSE, "/v1/responses").json()
        following = RESPONSE | {"previous_response_id": first["id"]}
        assert gateway.post(following, "/v1/responses").status_code == 200
    with gateway.case("b"):
        assert "did not make" in gateway.post(following, "/v1/responses").text


def test_only_the_protocol_s_headers_go_on_and_no_key_comes_back(gateway, provider, model):
    provider.reply = lambda asked: Answer(
        400, {"error": {"message": f"bad key {model.key}"}}, {"X-Key": model.key}
    )
    sent = {"anthropic-version": "2023-06-01", "anthropic-beta": "b", "x-other": "secret"}
    with gateway.case():
        reply = gateway.post(headers=sent)

    assert sent.items() & provider.asked[0].headers.items() == sent.items() - {
        ("x-other", "secret")
    }
    assert "bad key" in reply.text
    assert model.key not in reply.text + str(reply.headers)


def test_a_path_without_the_secret_is_not_answered(gateway, provider):
    with gateway.case():
        reply = HTTP.post(f"http://127.0.0.1:{gateway.port}/v1/messages", json=MESSAGE)

    assert (reply.status_code, provider.asked) == (404, [])


def test_a_reply_is_given_again_to_its_own_case_and_still_counts_as_its_cost(gateway, provider):
    provider.reply = lambda asked: f"reply {len(provider.asked)}"
    provider.seconds_per_call = 0.05

    def twice(case):
        with gateway.case(case) as session:
            texts = [gateway.post().json()["content"][0]["text"] for _ in range(2)]
        return texts, session.usage.cost_usd, session.own_seconds(0) >= 0.05

    first, again, other = twice("a"), twice("a"), twice("b")

    assert first == again == (["reply 1", "reply 2"], cost_of(provider.bills[:2]), True)
    assert other[0] == ["reply 3", "reply 4"]
    assert gateway.meter.usage.cost_usd == pytest.approx(cost_of(provider.bills))


def test_a_stream_is_passed_on_as_it_comes(gateway, provider):
    has_arrived = threading.Event()

    def slowly():
        yield event("message_start", message={"usage": {"input_tokens": 5}})
        assert has_arrived.wait(60)
        yield event("message_delta", delta={}, usage={"output_tokens": 7})
        yield event("message_stop")

    provider.reply = lambda asked: Answer(200, slowly(), {"Content-Type": "text/event-stream"})
    with gateway.case():
        client = anthropic.Anthropic(base_url=gateway.url, api_key="none")
        with client.messages.create(stream=True, **MESSAGE) as stream:
            assert next(stream).type == "message_start"
        has_arrived.set()

    usage = gateway.meter.usage
    assert (usage.input_tokens, usage.output_tokens) == (5, 7)  # though the client hung up


def test_an_overload_is_tried_again_and_an_outage_is_not_the_application_s_fault(gateway, provider):
    overloaded = Answer(529, {"error": {"message": "Overloaded"}})
    provider.reply = lambda asked: overloaded if len(provider.asked) != 2 else "Hello"

    with gateway.case("a") as answered:
        assert gateway.post().status_code == 200
    with gateway.case("b") as unanswered:
        assert gateway.post().status_code == 503

    assert (answered.outage, unanswered.rejection) == ("", "")
    assert "Overloaded" in unanswered.outage
    assert gateway.meter.usage.requests == 1


def test_a_stream_that_is_cut_ends_in_an_error_and_counts_at_its_reservation(gateway, provider):
    start = event("message_start", message={"usage": {"input_tokens": 5}})
    provider.reply = lambda asked: Answer(200, iter([start]), {"Content-Type": "text/event-stream"})

    with gateway.case() as session:
        reply = gateway.post(MESSAGE | {"stream": True})

    assert "event: error" in reply.text and "cut off" in session.outage
    assert (len(provider.asked), gateway.meter.usage.output_tokens) == (1, 100)


def test_a_request_with_no_length_limit_gets_one_that_the_budget_covers(gateway, provider):
    with gateway.case():
        gateway.post(CHAT, "/v1/chat/completions")
        gateway.post(RESPONSE, "/v1/responses")
    with pytest.raises(OutOfBudget), gateway.case():
        gateway.post(CHAT | {"n": 100}, "/v1/chat/completions")

    chat, response = (asked.request for asked in provider.asked)
    assert chat["max_tokens"] == response["max_output_tokens"] == 16_000


def test_fifty_calls_at_once_stay_within_the_budget(_settings, provider):
    gateway = Gateway(budget=0.02)
    provider.reply, provider.seconds_per_call = lambda asked: "word " * 75, 0.05

    with pytest.raises(OutOfBudget), gateway.case(), ThreadPoolExecutor(50) as pool:
        list(pool.map(lambda _: gateway.post(), range(50)))

    assert 0.018 < cost_of(provider.bills) <= 0.02
    assert gateway.meter.usage.cost_usd == pytest.approx(cost_of(provider.bills))


def test_a_stop_waits_for_no_call_and_counts_it_at_its_reservation(gateway, provider):
    is_over = threading.Event()
    provider.reply = lambda asked: is_over.wait(60) and "late"

    def post():
        with suppress(httpx.HTTPError):
            gateway.post()

    with ThreadPoolExecutor() as pool:
        with pytest.raises(Stopped), gateway.case():
            pool.submit(post)
            eventually(lambda: provider.asked)
            gateway.halt.set("Stop.")
        is_over.set()

    assert gateway.meter.usage.output_tokens == MESSAGE["max_tokens"]


def test_a_case_that_calls_without_end_is_cut_off(gateway, provider, monkeypatch):
    monkeypatch.setattr(limits, "CALLS_PER_CASE", 2)

    with gateway.case() as session:
        statuses = [gateway.post().status_code for _ in range(5)]

    assert (statuses, len(session.steps)) == ([200, 200, 400, 400, 400], 3)


def test_a_body_may_come_in_chunks_and_must_be_a_json_object(gateway):
    data = json.dumps(MESSAGE).encode()
    with gateway.case():
        chunked = HTTP.post(f"{gateway.url}/messages?beta=true", content=iter([data[:9], data[9:]]))
        broken = HTTP.post(f"{gateway.url}/messages", content=data[:9])

    assert chunked.status_code == 200
    assert "not a JSON object" in broken.text


def test_an_api_with_several_endpoints_needs_one_to_be_named(_settings, model, monkeypatch):
    def model_for(*names):
        endpoints = dict.fromkeys(names, model.endpoint("openai"))
        monkeypatch.setenv("SIMMER_ENDPOINTS", json.dumps(endpoints))
        return connect(load_settings(None), in_terminal=True).model_for("openai", "small")

    assert (model_for("one"), model_for("one", "openai")) == ("one:small", "openai:small")
    with pytest.raises(Refusal, match="one that is named `openai`"):
        model_for("one", "two")
