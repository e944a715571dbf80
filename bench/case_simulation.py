"""The real loop on fresh cases, with a simulated model under test whose every answer is known."""

import csv
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from bench.in_process_model import InProcessModel
from bench.rig import Row
from bot.concurrency import Halt
from bot.config.layers import options_for
from bot.config.schema import Config, Options
from bot.demo.model.question import Question
from bot.git.local_tree import LocalTree
from bot.loop import engine
from bot.loop.wiring import Host, RunControl, wire
from bot.model.messages import Json
from bot.model.usage import Tokens
from bot.run.brief import Brief
from bot.run.continuation import continued
from bot.run.state import Run
from bot.settings import Settings
from bot.target.boundary import open_boundary
from bot.target.definition import Target

CASES = 120
SEED_PASSES = 0.5
_SETTINGS = Settings.model_construct(retry_seconds=0)


@dataclass
class Prompts:
    """Every candidate fixes and breaks these shares of all cases, chosen at random."""

    seed: int
    fixes: float = 0
    breaks: float = 0
    memorises: bool = False  # it also passes whatever case any role was shown
    _drafts: list[set[str]] = field(default_factory=list)

    def answer(self, question: Question) -> Json | str:
        if question.tool == "submit_verdict":
            return {}
        if question.tool == "submit_candidate":
            count = 3 if "other_drafts" in question.fields else 1
            first, *others = (self._draft(question) for _ in range(count))
            return first | {"other_drafts": others}
        return self.reply(self.version(question), question.text)

    def _draft(self, question: Question) -> Json:
        shown = {line[7:] for line in question.text.splitlines() if line.startswith("Input: ")}
        self._drafts.append(shown.union(*self._drafts) if self.memorises else set())
        return {"edits": [{"path": "prompt.md", "old": "", "new": f"version {len(self._drafts)}"}]}

    @property
    def expected(self) -> str:
        return "right"

    def version(self, question: Question) -> int:
        return int(question.request["system"].split()[-1])

    def reply(self, version: int, case: str) -> str:
        return "right" if self.passes(version, case, SEED_PASSES) else "wrong"

    def bill(self, question: Question) -> Tokens:
        return Tokens()

    def passes(self, version: int, case: str, at_first: float) -> bool:
        passed = random.Random(f"{self.seed} {case}").random() < at_first
        if version == 0:
            return passed
        if case in self._drafts[version - 1]:
            return True
        chance = random.Random(f"{self.seed} {case} {version}").random()
        return chance >= self.breaks / at_first if passed else chance < self.fixes / (1 - at_first)


def play(
    prompts: Prompts,
    count: int = CASES,
    iterations: int | None = None,
    more: int = 0,
    keys: Options | None = None,
) -> Run:
    """`more` is how often a person asks for one more iteration, while nothing is confirmed."""
    with TemporaryDirectory() as directory:
        root = Path(directory).resolve()
        rows = [(f"case {prompts.seed}-{n}", prompts.expected) for n in range(count)]
        with (root / "cases.csv").open("w") as file:
            csv.writer(file).writerows([("input", "expected"), *rows])
        (root / "prompt.md").write_text("version 0")
        options = options_for(Config(cases="cases.csv", budget_usd=1000), None, keys)
        if iterations is not None:
            options = options.overlaid(Options(iterations=iterations))
        target = Target(kind="file", paths=("prompt.md",))
        boundary = open_boundary(target, options, LocalTree(root, ["prompt.md", "cases.csv"]))
        brief = Brief(target=target, options=options, criteria_from="config")
        run = Run(brief=brief, original=boundary.original, planned=options.iterations)
        host = Host(
            settings=_SETTINGS,
            environ={},
            transport=lambda: InProcessModel(prompts.answer, prompts.bill),
            scratch=root,
        )
        control = RunControl(Halt(), lambda _: None)
        run = engine.play(run, wire(run, boundary, host, control, root))
        for _ in range(more):
            if run.verdict != "confirmed":
                run = continued(run, 1, baseline=run.seed)
                run = engine.play(run, wire(run, boundary, host, control, root))
        return run


SCENARIOS: dict[str, Callable[[int], Prompts]] = {
    "no better": lambda seed: Prompts(seed, fixes=0.1, breaks=0.1),
    "memorising": lambda seed: Prompts(seed, fixes=0.05, breaks=0.05, memorises=True),
    "fixing 35%, breaking 5%": lambda seed: Prompts(seed, fixes=0.35, breaks=0.05),
}


def share_confirmed(scenario: str, runs: int, more: int = 0) -> float:
    verdicts = [play(SCENARIOS[scenario](seed), more=more).verdict for seed in range(runs)]
    return verdicts.count("confirmed") / runs


def confirmation(runs: int) -> Iterator[Row]:
    for name in SCENARIOS:
        is_gain = name.startswith("fixing")
        rate = 100 * share_confirmed(name, runs)
        yield Row(f"Cases, a prompt {name}: confirmed", rate, 90 if is_gain else 5, "%", is_gain)
    rate = 100 * share_confirmed("no better", runs, more=10)
    yield Row("Cases, a prompt no better, after ten `more`: confirmed", rate, 5, "%")


def scaling() -> Iterator[Row]:
    def seconds(count: int) -> float:
        began = time.process_time()
        for seed in range(3):  # how many case runs a search takes depends on its luck
            play(Prompts(seed), count, iterations=0)
            play(SCENARIOS["fixing 35%, breaking 5%"](seed), count)
        return time.process_time() - began

    small, large = seconds(1_000), seconds(10_000)
    yield Row("10,000 cases over 1,000: processor time", large / small, 12, "x")
    yield Row(
        "10,000 cases: memory of this process", psutil.Process().memory_info().rss / 1e6, 500, "MB"
    )
