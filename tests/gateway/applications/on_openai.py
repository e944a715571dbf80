"""Embeddings, Chat Completions and Responses on OpenAI's SDK, streamed and not, with tools."""

import json
from pathlib import Path

import openai

client = openai.AsyncOpenAI()
MODEL = "gpt-6-sol"
SEARCH = {"name": "search", "parameters": {"type": "object"}}


async def by_chat(ticket):
    asking = {"model": MODEL, "tools": [{"type": "function", "function": SEARCH}]}
    turns = [{"role": "user", "content": ticket}]
    first = (await client.chat.completions.create(messages=turns, **asking)).choices[0].message
    (call,) = first.tool_calls
    found = json.loads(call.function.arguments)["query"]
    turns += [first, {"role": "tool", "tool_call_id": call.id, "content": found}]
    stream = await client.chat.completions.create(messages=turns, stream=True, **asking)
    return "".join([chunk.choices[0].delta.content or "" async for chunk in stream])


async def answer(ticket):
    await client.embeddings.create(model="text-embedding-3-small", input=ticket)
    summary = await by_chat(ticket)
    asking = {"model": MODEL, "tools": [{"type": "function", **SEARCH}]}
    first = await client.responses.create(input=f"{ticket} {summary}", **asking)
    stream = await client.responses.create(
        instructions=Path(__file__).with_name("prompt.txt").read_text(),
        previous_response_id=first.id,
        input=[
            {"type": "function_call_output", "call_id": first.output[0].call_id, "output": ticket}
        ],
        stream=True,
        **asking,
    )
    return [event async for event in stream][-1].response.output_text
