"""Stands in for the model that a prompt is run on. It matches keywords, and understands nothing."""

import re
from collections.abc import Iterable

from bot.demo.model.question import Question

_LABEL = re.compile(r"(?m)^- (\w+): (.*?)\.?$")
_SENTENCE = re.compile(r"[^.!?]+")
_CUE = re.compile(r"\w{5,}")


def reply(question: Question) -> str:
    """The first label, in a list of `- label: cues`, that shares a long word with the message.

    If the prompt has no such list, it is the message's longest sentence.
    """
    system = question.request.get("system", "")
    prompt = system if isinstance(system, str) else "\n".join(block["text"] for block in system)
    words = set(_CUE.findall(question.text.lower()))
    labels = _LABEL.findall(prompt)
    if not labels:
        return max(_SENTENCE.findall(question.text), key=len, default="other").strip()
    return next((label for label, cues in labels if words & {*_CUE.findall(cues.lower())}), "other")


def with_cues(prompt: str, failures: Iterable[tuple[str, str]]) -> tuple[str, str] | None:
    """The prompt with the longest word of each failing input under its label, and the change.

    A failure is an input and the reply that was wanted. None if no failure gives a new cue.
    """
    added: dict[str, list[str]] = {}
    for text, wanted in failures:
        cue = max(_CUE.findall(text.lower()), key=len, default="")
        for line in _LABEL.finditer(prompt):
            if line[1] in re.findall(r"\w+", wanted) and cue not in line[2]:
                prompt = prompt.replace(line[0], f"- {line[1]}: {line[2]}, {cue}.")
                added.setdefault(line[1], []).append(cue)
                break
    return (prompt, f"more cues for {', '.join(added)}") if added else None
