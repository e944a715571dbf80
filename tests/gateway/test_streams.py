"""Seeded trials of a provider's streams: split anywhere, cut short, and with a field damaged."""

import json
import random
import re
from itertools import pairwise, product

import pytest

from bench.stand_ins.model.provider import FORMATS, Asked
from bot.demo.loopback import Answer
from bot.gateway.trace import as_text
from bot.model.usage import Tokens
from tests.gateway.test_gateway import CHAT, MESSAGE, RESPONSE, _settings, gateway  # noqa: F401

# ruff: noqa: F811 - the fixtures

REQUESTS = {
    "/v1/messages": MESSAGE,
    "/v1/chat/completions": CHAT | {"max_tokens": 100, "stream_options": {"include_usage": True}},
    "/v1/responses": RESPONSE | {"max_output_tokens": 100},
}
PIECES = ("é", "😀", "\n\n", "\r", "\u2028", "data: [DONE]", '"', "\\", "a")
JUNK = (None, "text", -7, 1.5, True, [], [None], {}, {"a": 1})

# As they are sent, since Python could not read or write some of them.
ODD_VALUES = (
    *(
        b'"\xff"',
        rb'"\ud83d"',
        rb'"a\n\ndata: b"',
        b"1e999",
        b"NaN",
        b"2.5",
        b"9" * 400,
        b"9" * 5000,
    ),
    *(b"[" * depth + b"]" * depth for depth in (900, 5000)),
)

pytestmark = pytest.mark.parametrize("path", REQUESTS)


def written(path, chance):
    """The events of a reply, and its bill."""
    text = "".join(chance.choices(PIECES, k=8))
    tokens = Tokens(chance.randint(1, 50), chance.randint(2, 100))
    _, stream = FORMATS[path](Asked(path, REQUESTS[path], {}), text, tokens)
    return events_in(b"".join(stream)), tokens


def events_in(stream):
    lines = (line.removeprefix(b"data: ") for line in stream.split(b"\n") if b"data: {" in line[:7])
    return [json.loads(line) for line in lines]


def framed(events, newline="\n", between=""):
    names = (f"event: {it['type']}\n" if "type" in it else "" for it in events)
    data = (json.dumps(it, ensure_ascii=False) for it in events)
    text = "".join(f"{between}{name}data: {it}\n\n" for name, it in zip(names, data, strict=True))
    return text.replace("\n", newline).encode()


def relayed(gateway, provider, path, chunks):
    """What the application got, what was counted, and the session."""
    provider.reply = lambda asked: Answer(200, iter(chunks), {"Content-Type": "text/event-stream"})
    before = gateway.meter.usage
    with gateway.case(None) as session:
        reply = gateway.post(REQUESTS[path] | {"stream": True}, path)
    after = gateway.meter.usage
    counted = after.all_input_tokens - before.all_input_tokens
    return reply, Tokens(counted, after.output_tokens - before.output_tokens), session


def test_however_a_stream_is_split_its_events_and_bill_are_the_same(gateway, provider, path):
    for chance in map(random.Random, range(15)):
        events, bill = written(path, chance)
        data = framed(events, chance.choice(["\n", "\r\n"]), chance.choice(["", ": waiting\n\n"]))
        cuts = [0, *sorted(chance.sample(range(1, len(data)), 20)), len(data)]

        reply, counted, _ = relayed(gateway, provider, path, [data[a:b] for a, b in pairwise(cuts)])

        assert (events_in(reply.content), counted) == (events, bill)


def test_a_stream_that_is_cut_is_never_counted_low_or_taken_for_whole(gateway, provider, path):
    outages = 0
    for chance in map(random.Random, range(15)):
        events, bill = written(path, chance)
        data = framed(events)
        end = chance.randrange(data.index(b"\n\n") + 2, len(data))

        reply, counted, session = relayed(gateway, provider, path, [data[:end]])

        got = events_in(reply.content)
        assert counted.input >= bill.input and counted.output >= bill.output
        assert got[-1].get("type") == "error" if session.outage else got == events[:-1]
        assert session.outage or got[-1]["choices"][0]["finish_reason"]  # only its bill was lost
        outages += bool(session.outage)
    assert outages


def places_in(value):
    for name, inner in enumerate(value) if isinstance(value, list) else value.items():
        yield value, name
        if isinstance(inner, list | dict):
            yield from places_in(inner)


def test_a_damaged_field_costs_that_call_at_most(gateway, provider, path):
    read = ("message", "response", "usage", "choices", "output", "_tokens", "_details", "0")
    outcomes = set()
    for chance in map(random.Random, range(40)):
        events, _ = written(path, chance)
        places = (place for event in events[1:] for place in places_in(event))
        holder, name = chance.choice([it for it in places if str(it[1]).endswith(read)])
        holder[name] = chance.choice(JUNK)

        _, counted, session = relayed(gateway, provider, path, [framed(events)])

        assert counted.input > 0 and counted.output > 0
        outcomes.add(bool(session.outage))
    assert outcomes == {True, False}


@pytest.mark.parametrize("is_streamed", [True, False])
def test_an_odd_value_costs_that_call_at_most(gateway, provider, path, is_streamed):
    chance, outcomes = random.Random(0), set()
    for value, field in product(
        ODD_VALUES, ("type", "text|content|delta", "(input|prompt)_tokens")
    ):
        whole, stream = FORMATS[path](Asked(path, REQUESTS[path], {}), "Hello", Tokens(5, 5))
        data = b"".join(stream) if is_streamed else json.dumps(whole).encode()
        places = [*re.finditer(rf'"(?:{field})": (?P<value>"\w+"|\d+)'.encode(), data)]
        start, end = chance.choice(places).span("value") if places else (0, 0)
        answer = Answer(200, data[:start] + value + data[end:])
        provider.reply = lambda asked, answer=answer: answer
        before = gateway.meter.usage

        with gateway.case(None) as session:
            reply = gateway.post(REQUESTS[path] | {"stream": is_streamed}, path)

        assert b"\ndata: b" not in reply.content
        assert not session.rejection and as_text(session.steps).encode()
        assert 0 < gateway.meter.usage.cost_usd - before.cost_usd < 1
        assert isinstance(gateway.meter.usage.input_tokens, int)
        outcomes.add(bool(session.outage))
    assert outcomes == {True, False}
