"""Each arm takes a task's seed and cases, and returns the prompt that it finds best."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Winner:
    prompt: str
    verdict: str = ""
