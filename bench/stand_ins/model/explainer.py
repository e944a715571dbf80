"""Answers `why` by reading the records back. It is not a language model."""

import re
from typing import Any

from bot.demo.model.question import Question


def explanation(question: Question) -> dict[str, Any]:
    records = {quote.name: quote.text for quote in question.quotes if quote.kind == "record"}
    asked = [
        name for name in re.findall(r"\d+[a-z]?", question.first("question")) if name in records
    ]
    lines = [_retold(name, records[name]) for name in asked or list(records)[1:]]
    return {"answer": "\n".join(["Rule-based stand-in: the records say this.", *lines])}


def _retold(name: str, record: str) -> str:
    facts = dict(re.findall(r'"(change|outcome|dropped_because)": "([^"]*)"', record))
    fate = f"dropped, as {facts['dropped_because']}" if "dropped_because" in facts else None
    return f"Iteration {name} ({facts.get('change')}) was {fate or facts.get('outcome')}."
