"""Two steps on Anthropic's SDK: a look-up through a tool, and a streamed answer."""

from pathlib import Path

import anthropic

client = anthropic.Anthropic()
SEARCH = {"name": "search", "input_schema": {"type": "object"}}


def answer(ticket, priority):
    asking = {"model": "claude-haiku-5-5", "max_tokens": 200, "tools": [SEARCH]}
    turns = [{"role": "user", "content": f"{ticket} (priority {priority + 1})"}]
    first = client.messages.create(messages=turns, **asking)
    (call,) = first.content
    result = {"type": "tool_result", "tool_use_id": call.id, "content": f"on {call.input['query']}"}
    turns += [first.to_param(), {"role": "user", "content": [result]}]
    system = Path(__file__).with_name("prompt.txt").read_text()
    with client.messages.stream(system=system, messages=turns, **asking) as stream:
        return "".join(stream.text_stream)
