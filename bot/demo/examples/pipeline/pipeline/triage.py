"""Routes a support ticket in two steps: it finds the complaint, and then the team for it."""

import configparser
from pathlib import Path

import anthropic

HERE = Path(__file__).parent
FIND_THE_COMPLAINT = "Copy the one sentence of this ticket that says what is wrong."

settings = configparser.ConfigParser()
settings.read(HERE / "settings.ini")
client = anthropic.Anthropic()


def ask(system: str, text: str) -> str:
    reply = client.messages.create(
        model=settings["triage"]["model"],
        max_tokens=2000,
        system=system,
        messages=[{"role": "user", "content": text}],
    )
    return "".join(block.text for block in reply.content if block.type == "text")


def route(ticket: str) -> str:
    complaint = ask(FIND_THE_COMPLAINT, ticket)
    return ask((HERE / "teams.md").read_text(), complaint)
