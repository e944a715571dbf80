"""Needs no SDK, so that it starts quickly. It serves as a function and as a program."""

import json
import os
import socket
import sys

MODEL = "claude-haiku-5-5"


def post(body, path="/v1/messages"):
    _, _, address, secret = os.environ["ANTHROPIC_BASE_URL"].split("/")
    data = json.dumps(body).encode()
    head = f"POST /{secret}{path} HTTP/1.1\r\nContent-Length: {len(data)}\r\n\r\n"
    with socket.create_connection(tuple(address.split(":"))) as connection:
        connection.sendall(head.encode() + data)
        return json.loads(connection.makefile("rb").read().partition(b"\r\n\r\n")[2])


def ask(text, system="", model=MODEL, max_tokens=100):
    turns = [{"role": "user", "content": text}]
    reply = post({"model": model, "max_tokens": max_tokens, "system": system, "messages": turns})
    return reply["content"][0]["text"]


def answer(ticket):
    summary = ask(ticket, "Summarise.")
    with open("app/prompt.txt") as prompt:  # noqa: PTH123
        return ask(f"{ticket} {summary}", prompt.read())


if __name__ == "__main__":
    print(answer(json.load(sys.stdin)["ticket"]))
