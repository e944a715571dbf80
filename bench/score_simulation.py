"""The real loop on scores between 0 and 1, and with `goal: cost`. The model is simulated."""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bench.case_simulation import Prompts, play
from bench.rig import Row
from bot.config.schema import Options
from bot.demo.model.question import Question
from bot.model.usage import Tokens

GOAL_CASES = 300
_SEED_FIELDS = 0.6
_SEED_PASSES = 0.8


@dataclass
class Fields(Prompts):
    """Each candidate fixes and breaks these shares of all fields, chosen at random."""

    fields: int = 5

    @property
    def expected(self) -> str:
        return json.dumps(dict.fromkeys(range(self.fields), True))

    def reply(self, version: int, case: str) -> str:
        right = (self.passes(version, f"{case} {n}", _SEED_FIELDS) for n in range(self.fields))
        return json.dumps(dict(enumerate(right)))


@dataclass
class Lopsided(Fields):
    """Each candidate gains a field on most cases, and loses as much in a few ruined replies."""

    fields: int = 10

    def reply(self, version: int, case: str) -> str:
        if version and random.Random(f"{self.seed} {case} {version}").random() < 0.1:
            return "no object"
        return json.dumps({n: bool(n or version) for n in range(self.fields)})


@dataclass
class Cheaper(Prompts):
    """Each candidate costs `price` times the one before. A call's cost varies by about 30%."""

    price: float = 0.7

    def reply(self, version: int, case: str) -> str:
        return "right" if self.passes(version, case, _SEED_PASSES) else "wrong"

    def bill(self, question: Question) -> Tokens:
        if question.tool:
            return Tokens()
        version = self.version(question)
        luck = random.Random(f"{self.seed} {question.text} {version} cost").lognormvariate(0, 0.3)
        return Tokens(input=round(1000 * self.price**version * luck))


@dataclass(frozen=True)
class Scenario:
    prompts: Callable[[int], Prompts]
    is_gain: bool


SCORES = {
    "no better": Scenario(lambda seed: Fields(seed, fixes=0.06, breaks=0.06), False),
    "no better, lopsided": Scenario(Lopsided, False),
    "better by 0.15": Scenario(lambda seed: Fields(seed, fixes=0.21, breaks=0.06), True),
}
GOALS = {
    "cheaper, same passes": Scenario(Cheaper, True),
    "cheaper, loses 0.05": Scenario(lambda seed: Cheaper(seed, breaks=0.05), False),
    "cheaper, loses 0.05 net": Scenario(lambda seed: Cheaper(seed, fixes=0.04, breaks=0.09), False),
    "no cheaper": Scenario(lambda seed: Cheaper(seed, price=1), False),
}


def share_confirmed(name: str, runs: int) -> float:
    if name in SCORES:
        played = (play(SCORES[name].prompts(seed)) for seed in range(runs))
    else:
        keys = Options(goal="cost")
        played = (play(GOALS[name].prompts(seed), GOAL_CASES, keys=keys) for seed in range(runs))
    return sum(run.verdict == "confirmed" for run in played) / runs


def confirmation(runs: int) -> Iterator[Row]:
    for title, scenarios in (("Scores", SCORES), ("Goal of cost", GOALS)):
        for name, scenario in scenarios.items():
            rate, target = 100 * share_confirmed(name, runs), 90 if scenario.is_gain else 5
            yield Row(f"{title}, {name}: confirmed", rate, target, "%", scenario.is_gain)
