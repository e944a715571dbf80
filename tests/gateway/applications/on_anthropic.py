"""Two steps on Anthropic's SDK: a look-up through a tool, and an answer. One is streamed."""

from pathlib import Path

import anthropic

client = anthropic.Anthropic()
SEARCH = {"name": "search", "input_schema": {"type": "object"}}


def reply(is_streamed, **request):
    request |= {"model": "claude-haiku-5-5", "max_tokens": 200, "tools": [SEARCH]}
    if not is_streamed:
        return client.messages.create(**request)
    with client.messages.stream(**request) as stream:
        return stream.get_final_message()


def answer(ticket, priority):
    streams_first = int(ticket.split()[1]) % 2
    turns = [{"role": "user", "content": f"{ticket} (priority {priority + 1})"}]
    first = reply(streams_first, messages=turns)
    (call,) = first.content
    result = {"type": "tool_result", "tool_use_id": call.id, "content": f"on {call.input['query']}"}
    turns += [first.to_param(), {"role": "user", "content": [result]}]
    system = Path(__file__).with_name("prompt.txt").read_text()
    return reply(not streams_first, system=system, messages=turns).content[0].text
