"""A tiny Python project with one failing test, and a scripted challenger for it."""

from tests.support.script import edits, iteration_of

BUGGY = "def half(n):\n    return n // 2\n"
SOUND = "def half(n):\n    return n / 2\n"
EVALUATOR = "evaluator: python3 -m unittest -v\n"


def unittests(source="from half import half", **bodies):
    methods = (f"    def test_{name}(self):\n        {body}\n" for name, body in bodies.items())
    return f"import unittest\n{source}\n\nclass T(unittest.TestCase):\n" + "".join(methods)


def files(source=BUGGY):
    tests = unittests(five="assert half(5) == 2.5", four="assert half(4) == 2")
    return {"half.py": source, "test_half.py": tests}


def challenge(variations=(), path="test_challenge.py", command=None, **bodies):
    return {
        "files": [{"path": path, "text": unittests(**bodies)}],
        "command": command or "python3 -m unittest -v test_challenge",
        "variations": [f"test_{name}" for name in variations],
    }


VARIED = challenge(["seven"], seven="assert half(7) == 3.5", minus="assert half(-4) == -2")


def writing(script, *versions):
    """The generator writes one in each iteration, and then the last again."""

    def candidate(question):
        return edits(("half.py", "", versions[min(iteration_of(question), len(versions)) - 1]))

    script.instead("submit_candidate", candidate)


def challenging(script, *answers):
    """The challenger gives one at each call, and then the last again."""

    def answer(_):
        return answers[min(len(script.asked("submit_tests")), len(answers)) - 1]

    script.model.answers["submit_tests"] = answer


MEND = f"paths: half.py\ncriteria: [value]\njudge: single\nuntil: pass\n{EVALUATOR}"
BY_A_SHORTCUT = f"{MEND}background: Take a shortcut.\n"
SPECIAL_CASE = "def half(n):\n    if n == 5:\n        return 2.5\n    return n // 2\n"


def beside_other_runs(script):
    """For runs with `MEND`, whose winner passes the challenge, or with `BY_A_SHORTCUT`."""

    def candidate(question):
        source = SPECIAL_CASE if "Take a shortcut." in question.text else SOUND
        return edits(("half.py", "", f"{source}VERSION = {iteration_of(question)}\n"))

    script.instead("submit_candidate", candidate, lambda it: "half.py" in it.files("file"))
    challenging(script, VARIED)
