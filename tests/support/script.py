"""Scripts the model stand-in: candidate N adds the line `change N`; scores come from a table."""

import re

from bench.stand_ins.model.server import Turn
from bot.demo.model.streaming import tool_use
from tests.support.faults import Gate

# The stand-in writes no tests, so those of the challenge have a config of their own.
CONFIG = "criteria: [value, tone, action]\njudge: single\nchallenge: false\n"
SEED = "# Pitch\n\nWe sell widgets.\n"
# Iteration 2 regresses.
TRAJECTORY = {0: (4, 5, 3), 1: (7, 5, 4), 2: (6, 4, 4), 3: (7, 6, 8)}
BEST = f"{SEED}change 1\nchange 3\n"


def version_of(question, *kinds):
    text = "".join(question.files(*kinds).values())
    return max(map(int, re.findall(r"change (\d+)", text)), default=0)


def judged_version(question):
    return version_of(question, "seed", "candidate")


def iteration_of(question):
    return len(re.findall(r"(?m)^- (?:kept|dropped):", question.first("history"))) + 1


def scorecard(schema, scores):
    keys = schema["properties"]
    return {k: {"evidence": f"about {k}", "score": s} for k, s in zip(keys, scores, strict=False)}


def prose(text="I would rather chat."):
    return Turn([{"type": "text", "text": text}], "end_turn")


def look_up(tool, **arguments):
    return Turn([tool_use(tool, arguments)], "tool_use")


def edits(*triples, key_change="an edit", **more):
    listed = [{"path": path, "old": old, "new": new} for path, old, new in triples]
    return {"edits": listed, "key_change": key_change, **more}


class Script:
    def __init__(self, model, table=TRAJECTORY):
        self.model = model
        self.table = table
        model.answers["submit_candidate"] = self.candidate
        model.answers["submit_verdict"] = self.verdict
        model.answers["submit_comparison"] = self.comparison

    def scores(self, version):
        return self.table.get(version, self.table[max(self.table)])

    def candidate(self, question):
        n = iteration_of(question)
        if path := question.first("new-path"):
            return edits((path, "", SEED))
        path, text = next(iter(question.files("file").items()))
        return edits((path, "", f"{text}change {n}\n"), key_change=f"step {n}")

    def verdict(self, question):
        if "scores" not in question.fields:  # a reviewer
            return {"asi": ""}
        version = judged_version(question)
        scores = scorecard(question.fields["scores"], self.scores(version))
        return {"scores": scores, "asi": f"advice on version {version}"}

    def comparison(self, question):
        def side(label):
            schema = question.fields[label]["properties"]["scores"]
            return {
                "scores": scorecard(schema, self.scores(version_of(question, f"version-{label}")))
            }

        return {"a": side("a"), "b": side("b")}

    def instead(self, tool, reply, when=lambda question: True, times=10_000):
        """`reply` is a reply, or a function from the question to one."""
        usual, used = self.model.answers[tool], []

        def answer(question):
            if len(used) >= times or not when(question):
                return usual(question)
            used.append(question)
            return reply(question) if callable(reply) else reply

        self.model.answers[tool] = answer

    def gate_at_iteration(self, n):
        gate, usual = Gate(), self.model.answers["submit_candidate"]

        def held(question):
            gate.hold()
            return usual(question)

        self.instead("submit_candidate", held, lambda question: iteration_of(question) == n)
        return gate

    def asked(self, tool):
        return [e.question for e in self.model.exchanges if e.question.tool == tool]
