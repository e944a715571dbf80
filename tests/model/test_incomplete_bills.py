"""Streams as gateways and other servers write them."""

from types import SimpleNamespace

import pytest

from bot.model import anthropic_format, openai_format
from bot.model.messages import Text
from bot.model.progress import Progress
from bot.model.usage import Tokens


def read(api, *events):
    progress = Progress()
    reply = api.read_reply(events, SimpleNamespace(tools=(), submit=None), progress, str)
    return reply, progress.bill


def chunk(content):
    return {"choices": [{"delta": {"content": content}, "finish_reason": "stop"}]}


@pytest.mark.parametrize(
    ("counts", "bill"),
    [
        ((10, 5, 15), ("final", Tokens(10, 5))),
        ((10, 5, 900), ("final", Tokens(10, 890))),
        ((10, 0, 10), ("input", Tokens(10, 0))),
        ((0, 5, 5), ("unknown", Tokens(0, 5))),
        ((0, 0, 0), ("unknown", Tokens())),
    ],
)
def test_a_chat_bill_is_final_only_if_it_is_whole(counts, bill):
    usage = dict(zip(["prompt_tokens", "completion_tokens", "total_tokens"], counts, strict=True))

    assert read(openai_format, chunk("Hi."), {"usage": usage})[1] == bill


@pytest.mark.parametrize(
    ("first_input", "last", "bill"),
    [
        (10, {"input_tokens": 0, "output_tokens": 5}, ("final", Tokens(10, 5))),
        (0, {"input_tokens": 10, "output_tokens": 5}, ("final", Tokens(10, 5))),
        (0, {"cache_read_input_tokens": 10, "output_tokens": 5}, ("final", Tokens(0, 5, 10))),
        (10, {"output_tokens": 0}, ("input", Tokens(10, 0))),
        (0, {"output_tokens": 5}, ("unknown", Tokens(0, 5))),
        (0, {}, ("unknown", Tokens(0, 1))),
    ],
)
def test_a_messages_bill_is_final_only_if_it_is_whole(first_input, last, bill):
    first = {"input_tokens": first_input, "output_tokens": 1}
    events = [
        {"type": "message_start", "message": {"usage": first}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "A"}},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": last},
    ]

    assert read(anthropic_format, *events)[1] == bill


def test_content_in_parts_is_read_without_its_thinking():
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}

    reply, _ = read(openai_format, chunk([thinking, {"type": "text", "text": "Hi"}]), chunk("."))

    assert reply.parts == (Text("Hi."),)
