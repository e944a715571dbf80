"""A few cases, and a stand-in for the model under test that any change to the prompt mends."""

import json

from tests.support.script import CONFIG

CASES = 6
THROUGH_A_PROGRAM = f"""{CONFIG}paths: pitch.md
cases: cases.csv
program: python3 -S ask.py
gate: true
"""
_ASK = """
import json, os, sys, urllib.request
turns = [{"role": "user", "content": json.load(sys.stdin)["input"]}]
body = {"model": "claude-haiku-4-5", "max_tokens": 99, "stream": True, "messages": turns}
data = json.dumps(body | {"system": open("pitch.md").read()}).encode()
for line in urllib.request.urlopen(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", data):
    if b"text_delta" in line:
        print(json.loads(line[6:])["delta"]["text"], end="")
"""


def cases(label=""):
    return "input,expected\n" + "".join(f"{label} ticket-{n},right\n" for n in range(CASES))


def files(label=""):
    """For the default branch."""
    return {"cases.csv": cases(label), "ask.py": _ASK}


def under_test(question):
    return "right" if "change " in json.dumps(question.request.get("system")) else "wrong"
