"""A few cases, and a stand-in for the model under test that any change to the prompt mends."""

import json

CASES = 6


def cases(label=""):
    return "input,expected\n" + "".join(f"{label} ticket-{n},right\n" for n in range(CASES))


def under_test(question):
    return "right" if "change " in json.dumps(question.request.get("system")) else "wrong"
