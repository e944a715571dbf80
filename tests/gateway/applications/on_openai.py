"""Embeddings, Chat Completions and Responses on OpenAI's SDK, streamed and not, with tools."""

import json
from pathlib import Path

import openai

client = openai.AsyncOpenAI()
MODEL = "gpt-6-sol"
SEARCH = {"name": "search", "parameters": {"type": "object"}}


async def chat(is_streamed, turns):
    request = {
        "model": MODEL,
        "messages": turns,
        "tools": [{"type": "function", "function": SEARCH}],
    }
    if not is_streamed:
        return (await client.chat.completions.create(**request)).choices[0].message
    async with client.chat.completions.stream(**request) as stream:
        return (await stream.get_final_completion()).choices[0].message


async def respond(is_streamed, **request):
    request |= {"model": MODEL, "tools": [{"type": "function", **SEARCH}]}
    if not is_streamed:
        return await client.responses.create(**request)
    async with client.responses.stream(**request) as stream:
        return await stream.get_final_response()


async def by_chat(ticket, streams_first):
    turns = [{"role": "user", "content": ticket}]
    first = await chat(streams_first, turns)
    (call,) = first.tool_calls
    found = json.loads(call.function.arguments)["query"]
    turns += [first, {"role": "tool", "tool_call_id": call.id, "content": found}]
    return (await chat(not streams_first, turns)).content


async def answer(ticket):
    streams_first = int(ticket.split()[1]) % 2
    await client.embeddings.create(model="text-embedding-3-small", input=ticket)
    summary = await by_chat(ticket, streams_first)
    first = await respond(streams_first, input=f"{ticket} {summary}")
    result = {"type": "function_call_output", "call_id": first.output[0].call_id, "output": ticket}
    second = await respond(
        not streams_first,
        instructions=Path(__file__).with_name("prompt.txt").read_text(),
        previous_response_id=first.id,
        input=[result],
    )
    return second.output_text
