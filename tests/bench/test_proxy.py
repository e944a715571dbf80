import time
from contextlib import closing

import anthropic
import openai
import pytest

from bench.race.apis import APIS, Model
from bench.race.proxy import Counts, Proxy
from bench.race.store import Store
from bot.demo.loopback import Answer
from tests.bench.conftest import anthropic_reply, openai_reply

QUESTION = {"max_tokens": 9, "messages": [{"role": "user", "content": "number 2"}]}


@pytest.fixture
def proxy(stand_in, tmp_path):
    models = {
        "optimiser": Model(APIS["anthropic"], stand_in.server.url, "big", ""),
        "tested": Model(APIS["openai"], f"{stand_in.server.url}/v1", "small", ""),
    }
    with closing(Proxy(models, Store(tmp_path))) as proxy:
        yield proxy


def stream_from_optimiser(proxy, **options):
    sdk = anthropic.Anthropic(base_url=proxy.url("optimiser"), api_key="x", max_retries=0)
    with sdk.messages.stream(model="big", **QUESTION, **options) as stream:
        return stream.get_final_message()


def completions(proxy):
    return openai.OpenAI(base_url=proxy.url("tested"), api_key="x", max_retries=0).chat.completions


def test_anthropics_sdk_reads_a_streamed_reply_whole(proxy, stand_in):
    content = [
        {"type": "thinking", "thinking": "Hm.", "signature": "s"},
        {"type": "text", "text": "Here."},
        {"type": "tool_use", "id": "t", "name": "submit", "input": {"a": [1]}},
    ]
    stand_in.server.interceptors.append(lambda *_: Answer(200, anthropic_reply(content)))
    message = stream_from_optimiser(proxy)
    assert [block.to_dict(exclude_none=True) for block in message.content] == content
    assert (message.stop_reason, message.usage.output_tokens) == ("end_turn", 3)


def test_openais_sdk_reads_a_streamed_reply_whole(proxy, stand_in):
    call = {"id": "t", "type": "function", "function": {"name": "submit", "arguments": "{}"}}
    reply = openai_reply({"content": "Here.", "tool_calls": [call]})
    stand_in.server.interceptors.append(lambda *_: Answer(200, reply))
    with completions(proxy).stream(model="small", **QUESTION) as stream:
        completion = stream.get_final_completion()
    message = completion.choices[0].message
    assert (message.content, message.tool_calls[0].function.arguments) == ("Here.", "{}")
    assert completion.usage.completion_tokens == 3


def test_a_resumed_race_finds_a_reply_whatever_its_cache_marks(proxy, stand_in, tmp_path):
    def system(**mark):
        return [{"type": "text", "text": "Hi.", "cache_control": {"type": "ephemeral", **mark}}]

    stand_in.server.interceptors.append(lambda *_: Answer(200, anthropic_reply([])))
    first = stream_from_optimiser(proxy, system=system(ttl="1h"))
    stand_in.server.interceptors[:] = [lambda *_: Answer(500, {})]

    with closing(Proxy(proxy.models, Store(tmp_path))) as resumed:
        assert stream_from_optimiser(resumed, system=system()) == first


def test_one_case_spelt_two_ways_is_paid_once_and_counted_twice(proxy, stand_in):
    create = completions(proxy).create
    create(model="small", temperature=0, **QUESTION)
    parts = [{"role": "user", "content": [{"type": "text", "text": "number 2"}]}]
    list(
        create(model="small", temperature=0.0, max_completion_tokens=9, messages=parts, stream=True)
    )
    assert (len(stand_in.calls), proxy.counts()) == (1, Counts(2, 20, 0, 0))
    create(model="small", temperature=1, **QUESTION)
    assert len(stand_in.calls) == 2


def test_a_repeated_optimiser_request_gets_a_new_sample(proxy, stand_in):
    stream_from_optimiser(proxy)
    stream_from_optimiser(proxy)
    assert (len(stand_in.calls), proxy.counts()) == (2, Counts(0, 0, 2, 20))


def test_a_rate_limit_is_passed_on_and_not_counted(proxy, stand_in):
    stand_in.server.interceptors.append(lambda *_: Answer(429, {}, {"Retry-After": "7"}))
    with pytest.raises(anthropic.RateLimitError) as raised:
        stream_from_optimiser(proxy)
    assert raised.value.response.headers["retry-after"] == "7"
    assert proxy.counts() == Counts(0, 0, 0, 0)


def test_a_slow_reply_outlasts_the_callers_timeout(proxy, stand_in, monkeypatch):
    monkeypatch.setattr("bench.race.proxy.KEEP_ALIVE_SECONDS", 0.02)
    stand_in.server.interceptors.append(lambda _, proceed: time.sleep(2.5) or proceed())
    assert stream_from_optimiser(proxy, timeout=2).stop_reason == "end_turn"


def test_a_late_failure_ends_the_stream_with_an_error(proxy, stand_in, monkeypatch):
    monkeypatch.setattr("bench.race.proxy.KEEP_ALIVE_SECONDS", 0.02)
    stand_in.server.interceptors.append(lambda *_: time.sleep(0.2) or Answer(500, b"broken"))
    with pytest.raises(anthropic.APIStatusError, match="broken"):
        stream_from_optimiser(proxy)


def test_a_slow_reply_that_is_no_stream_outlasts_it_too(proxy, stand_in, monkeypatch):
    monkeypatch.setattr("bench.race.proxy.KEEP_ALIVE_SECONDS", 0.02)
    stand_in.server.interceptors.append(lambda _, proceed: time.sleep(2.5) or proceed())
    completion = completions(proxy).create(model="small", **QUESTION, timeout=2)
    assert completion.choices[0].message.content == " EVEN\n"


def test_the_calls_of_one_case_run_count_once_and_its_name_is_not_passed_on(proxy, stand_in):
    for run in ("a", "a", "b"):
        completions(proxy).create(model="small", **QUESTION, metadata={"user_id": run})
    assert proxy.counts() == Counts(2, 30, 0, 0)
    assert stand_in.requests("small") == [{"model": "small", **QUESTION}]


def test_the_first_of_two_replies_to_one_request_holds_for_both(tmp_path):
    assert [Store(tmp_path).setdefault("replies", "key", it) for it in "ab"] == ["a", "a"]
    assert len(list(tmp_path.glob("replies/*"))) == 1


def test_the_proxy_signs_a_request_as_anthropics_sdk_does():
    theirs = {k.lower(): v for k, v in anthropic.Anthropic(api_key="k").default_headers.items()}
    assert APIS["anthropic"].headers("k").items() <= theirs.items()
