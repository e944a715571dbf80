"""A stand-in for a model under test: each prompt passes the cases that it is said to."""

import random
from statistics import NormalDist

from bot.concurrency import Halt
from bot.evaluate.cases.calls import CaseCalls
from bot.evaluate.cases.case import Assertion, Case, CaseAnswer
from bot.evaluate.cases.runner import CaseRunner


def make_cases(count, name="case"):
    texts = (f"{name} {number}" for number in range(count))
    wanted = (Assertion("expected", ("right",)),)
    return [Case(text, {"input": text}, wanted, line) for line, text in enumerate(texts, start=2)]


def no_judge(*_):
    raise AssertionError("No case here has a rubric.")


def calls_to(ask, halt=None, **options):
    return CaseCalls(ask, no_judge, halt or Halt(), **options)


def is_confirmed(found):
    return found.shows_gain and not (found.exposure or found.doubt)


class World:
    def __init__(self, seed, count=120):
        self.random = random.Random(seed)
        self.cases = make_cases(count, f"world {seed} case")
        self.inputs = [case.input for case in self.cases]
        self.passes = {}
        self.calls = []
        self.skill = {}
        self._ease = {text: self.random.gauss(0, 1) for text in self.inputs}

    def ask(self, prompt, case):
        self.calls.append((prompt, case.input))
        return CaseAnswer("right" if case.input in self.passes[prompt] else "wrong")

    def runner(self, parallel=1, **options):
        return CaseRunner(self.cases, calls_to(self.ask, parallel=parallel), **options)

    def add(self, prompt, skill):
        """A prompt with this true pass rate. Prompts mostly agree on which cases are hard."""
        self.skill[prompt] = skill = min(max(skill, 0.01), 0.95)
        bar = NormalDist().inv_cdf(1 - skill)
        self.passes[prompt] = {
            text for text, ease in self._ease.items()
            if 0.85 * ease + 0.527 * self.random.gauss(0, 1) > bar
        }  # fmt: skip

    def add_pair(self, fixes, breaks, passes=0.5):
        """`old` and `new`, where the shares are of all cases."""
        draws = {text: self.random.random() for text in self.inputs}
        self.passes["old"] = {text for text, draw in draws.items() if draw < passes}
        self.passes["new"] = {t for t, draw in draws.items() if breaks <= draw < passes + fixes}


def is_kept_and_confirmed(world):
    runner = world.runner()
    runner.measure("old")
    is_kept = runner.challenge("new", "old").gain > 0
    return is_kept, is_kept and is_confirmed(runner.confirm("old", "new"))


def search(world, iterations=4, rivals=3, on_all_shown=False):
    """A weak seed, a good first edit, then edits that help as often as they harm."""
    runner, head = world.runner(rivals=rivals), "seed"
    shown = {case.input for case in runner.shown}
    world.add(head, world.random.choice([0.02, 0.3, 0.55]))
    runner.measure(head)
    for number in range(iterations):
        drafts = [f"draft {number}.{rival}" for rival in range(rivals)]
        for draft in drafts:
            world.add(draft, max(world.skill[head], 0.68) + world.random.gauss(0, 0.06))
        if on_all_shown:
            head = max([head, *drafts], key=lambda prompt: len(world.passes[prompt] & shown))
        elif runner.challenge(best := runner.race(drafts, head)[0], head).gain > 0:
            head = best
    runner.confirm("seed", head)
    return head
