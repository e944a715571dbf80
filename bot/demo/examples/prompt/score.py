"""Scores triage.md on a file of labelled tickets."""

import re
import sys
from pathlib import Path


def ask(prompt: str, ticket: str) -> str:
    """A keyword stand-in, so that the example runs offline. Call your own model here."""
    words = set(re.findall(r"\w{5,}", ticket.lower()))
    for team, cues in re.findall(r"(?m)^- (\w+): (.*)", prompt):
        if words & set(re.findall(r"\w+", cues.lower())):
            return team
    return "other"


prompt = Path("triage.md").read_text()
cases = [line.split("\t") for line in Path(sys.argv[1]).read_text().splitlines()]
right = 0
for team, ticket in cases:
    answer = ask(prompt, ticket)
    right += answer == team
    if answer != team:
        print(f'FAIL "{ticket}" expected {team}, got {answer}')
print(f"accuracy: {right / len(cases):.2f}")
