"""What the stand-in model answered when the stored runs were made, so that it can carry on.

In each scenario iteration 1 is kept, iteration 2 is dropped, and iteration 3 is the best.
"""

import json
import re
from typing import NamedTuple

from tests.support.script import SEED, edits, iteration_of


class Scenario(NamedTuple):
    path: str
    versions: list[str]  # the file in each iteration, from the seed on


def _appended(seed):
    return [
        seed + added for added in ("", "change 1\n", "change 1\nchange 2\n", "change 1\nchange 3\n")
    ]


def _calculator(n, add, double):
    return (
        f"# change {n}\nadd() {{ {add}; }}\ndouble() {{ {double}; }}\nnegate() {{ expr 0 - $1; }}\n"
    )


SCENARIOS = {
    "prose": Scenario("pitch.md", _appended(SEED)),
    "cases": Scenario("prompt.md", _appended("Sort the ticket.\n")),
    "tests": Scenario(
        "src/calc.sh",
        [
            _calculator(0, add="expr $1 - $2", double="expr $1 + $1"),
            _calculator(1, add="echo $(($1 + $2))", double="expr $1 + $1"),
            _calculator(2, add="echo $(($1 + $2))", double="echo $(($1 * 3))"),
            _calculator(3, add="echo $(($1 + $2))", double="echo $(($1 * 2))"),
        ],
    ),
}
# No release had a challenge, and a stored config cannot turn it off.
_VARIED = '. src/calc.sh; echo 1..1; [ "$(add 7 8)" = 15 ] || printf "not "; echo ok - adds_others'
_CHALLENGE = {
    "files": [{"path": "tests/challenge.sh", "text": _VARIED}],
    "command": "sh tests/challenge.sh",
    "variations": ["adds_others"],
}


def _candidate(question):
    n, shown = iteration_of(question), question.files("file")
    path, versions = next(one for one in SCENARIOS.values() if one.path in shown)
    return edits((path, "", versions[n]), key_change=f"step {n}")


def _under_test(question):
    prompt = json.dumps(question.request.get("system", ""))
    version = max(map(int, re.findall(r"change (\d)", prompt)), default=0)
    ticket = int(re.search(r"ticket-(\d+)", question.text)[1])
    return "right" if ticket % 5 < (1, 3, 0, 5)[version] else "wrong"


def answer_as_then(script):
    script.instead("submit_candidate", _candidate)
    script.instead("submit_verdict", {"asi": "Go on."}, lambda asked: "scores" not in asked.fields)
    script.model.answers["submit_tests"] = lambda _: _CHALLENGE
    script.model.answers[""] = _under_test
