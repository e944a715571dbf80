"""The real loop, with a simulated judge or evaluator of known noise in place of the real one."""

import random
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bench.in_process_model import InProcessModel
from bench.noise import NOISES
from bench.rig import Row
from bot.concurrency import Halt
from bot.config.schema import MetricSettings, Options
from bot.demo.model.question import Question
from bot.git.files import Files
from bot.git.local_tree import LocalTree
from bot.loop import engine
from bot.loop.events import Listener
from bot.loop.wiring import Host, RunControl, wire
from bot.model.messages import Json
from bot.run.brief import Brief
from bot.run.state import Run
from bot.sandbox.attachments import NOTHING_ATTACHED, Attachments
from bot.sandbox.finished import Finished
from bot.settings import Settings
from bot.target.boundary import Boundary
from bot.target.definition import Target
from bot.target.protection import Protection

RUNS = 1000
NOISE = 0.5
POSITION_BIAS = 0.3
CRITERIA = ("a", "b", "c")
PATH = "text.md"
_INTACT = re.compile(r"version = \d+\s*")
_SETTINGS = Settings.model_construct(retry_seconds=0)
_NO_FILES = LocalTree(Path(__file__).parent, ())


def version(text: str) -> int:
    return int(text.split()[-1])


@dataclass
class World:
    """Stands in for the model and the scripts. Version 0 is the seed."""

    score: Callable[[int, str, float], int]  # from a version, a criterion and a position's bias
    execute: Callable[[str, int], Finished] = lambda command, version: Finished(0, "", "")
    listener: Listener = lambda event: None
    on_damage: Finished = field(default_factory=lambda: Finished(2, "", "syntax error"))
    path: str = PATH
    written: dict[str, bytes] = field(default_factory=dict, init=False)  # by `execute`
    drafts: int = field(default=0, init=False)
    checkouts: int = field(default=0, init=False)

    @contextmanager
    def check_out(
        self, candidate: Files, iteration: int, with_holdout: bool = False
    ) -> Iterator["_Checkout"]:
        self.checkouts += 1
        yield _Checkout(self, candidate[self.path])

    def retarget(self, boundary: Boundary) -> None:
        raise NotImplementedError("a simulated run has only its one file")

    def answer(self, question: Question) -> Json:
        if question.tool == "submit_candidate":
            self.drafts += 1
            return {"edits": [{"path": self.path, "old": "", "new": f"version = {self.drafts}"}]}
        if question.tool == "submit_verdict":
            text = question.first("candidate") or question.first("seed")
            return self._scores(text, 0) | {"asi": "Go on."}
        a, b = question.first("version-a"), question.first("version-b")
        return {"a": self._scores(a, POSITION_BIAS), "b": self._scores(b, 0)}

    def _scores(self, text: str, bias: float) -> Json:
        scores = {name: self.score(version(text), name, bias) for name in CRITERIA}
        return {"scores": {name: {"evidence": "-", "score": n} for name, n in scores.items()}}


@dataclass(frozen=True)
class _Checkout:
    world: World
    text: str

    def run(
        self, command: str, report: str | None = None, attached: Attachments = NOTHING_ATTACHED
    ) -> Finished:
        if not _INTACT.fullmatch(self.text):
            return self.world.on_damage
        return self.world.execute(command, version(self.text))

    def collect(self, path: str) -> tuple[bytes | None, str]:
        return self.world.written.pop(path, None), ""


def play(world: World, **keys: object) -> Run:
    options = Options.model_validate({"criteria": list(CRITERIA), "judge": "single", **keys})
    brief = Brief(
        target=Target(kind="file", paths=(world.path,)), options=options, criteria_from="config"
    )
    seed = {world.path: "version = 0"}
    boundary = Boundary(_NO_FILES, Protection(options), seed, [world.path], (), (), {})
    host = Host(
        settings=_SETTINGS,
        environ={},
        transport=lambda: InProcessModel(world.answer),
        scratch=_NO_FILES.root,
    )
    run = Run(brief=brief, original=seed, planned=options.iterations)
    control = RunControl(Halt(), world.listener)
    return engine.play(run, wire(run, boundary, host, control, host.scratch, world))


@dataclass(frozen=True)
class Rates:
    best_score_alone: float  # how often some candidate ranked above the seed
    confirmed: float


def _rates(runs: Iterable[Run]) -> Rates:
    verdicts = [run.verdict for run in runs]
    count = len(verdicts)
    return Rates(1 - verdicts.count("no_improvement") / count, verdicts.count("confirmed") / count)


def noisy_judge(runs: int, gain: float, **keys: object) -> Rates:
    """Every candidate is truly `gain` points better than the seed, on each criterion."""

    def world(seed: int) -> World:
        truth = {name: random.Random(f"{seed} {name}").uniform(4, 7) for name in CRITERIA}
        # One stream for each thing scored, so that the order of parallel calls changes no sum.
        streams: dict[str, random.Random] = {}

        def score(version: int, name: str, bias: float) -> int:
            key = f"{seed} {version} {name} {bias}"
            noise = streams.setdefault(key, random.Random(key)).gauss(0, NOISE)
            return min(max(round(truth[name] + gain * (version > 0) + bias + noise), 1), 10)

        return World(score)

    return _rates(play(world(seed), **keys) for seed in range(runs))


def noisy_metric(
    runs: int, gain_in_deviations: float, noise: str = "normal", **metric_keys: object
) -> Rates:
    def world(seed: int) -> World:
        errors = NOISES[noise](random.Random(seed))

        def execute(_: str, version: int) -> Finished:
            return Finished(0, f"m={gain_in_deviations * (version > 0) + next(errors):.6f}", "")

        return World(lambda *_: 5, execute)

    metric = MetricSettings.model_validate({"pattern": r"m=(\S+)", **metric_keys})
    return _rates(play(world(seed), evaluator="simulated", metric=metric) for seed in range(runs))


def guarded_mend(runs: int, loss_in_deviations: float) -> float:
    """How often a mend is confirmed, when every candidate costs this much of a noisy metric."""

    def world(seed: int) -> World:
        errors = NOISES["normal"](random.Random(seed))

        def execute(command: str, version: int) -> Finished:
            if command == "tests":
                return Finished(int(version == 0), "", "")
            return Finished(0, f"m={next(errors) - loss_in_deviations * (version > 0):.6f}", "")

        return World(lambda *_: 5, execute)

    keys = {"evaluator": {"tests": "tests", "speed": "speed"}, "metric": {"pattern": r"m=(\S+)"}}
    return _rates(play(world(seed), **keys) for seed in range(runs)).confirmed


def confirmation_rates(runs: int = RUNS) -> Iterator[Row]:
    for name, keys in (("Noisy judge", {}), ("Noisy judge with primary", {"primary": "a"})):
        yield from _rows(f"{name}, no gain", noisy_judge(runs, 0, **keys), 5, at_least=False)
        yield from _rows(f"{name}, one point", noisy_judge(runs, 1, **keys), 90, at_least=True)
    yield from metric_rates(runs)
    for loss, target in ((0, 90), (1.5, None), (3, 5)):
        what = f"A mend that costs a metric {loss} deviations: confirmed"
        yield Row(what, 100 * guarded_mend(runs, loss), target, "%", at_least=not loss)


def metric_rates(runs: int) -> Iterator[Row]:
    for noise in NOISES:
        name = f"Metric, {noise}"
        yield from _rows(f"{name}, no gain", noisy_metric(runs, 0, noise), 5, at_least=False)
        rates, least = noisy_metric(runs, 1.5, noise), 90 if noise == "normal" else None
        yield from _rows(f"{name}, 1.5 deviations", rates, least, at_least=True)
        if least:
            more = noisy_metric(runs, 1.5, noise, max_repeats=100).confirmed
            what = f"{name}, 1.5 deviations, 100 pairs: confirmed"
            yield Row(what, 100 * more, 100 * rates.confirmed, "%", at_least=True)


def _rows(name: str, rates: Rates, target: float | None, at_least: bool) -> Iterator[Row]:
    yield Row(f"{name}: best score alone", 100 * rates.best_score_alone, None, "%")
    yield Row(f"{name}: confirmed", 100 * rates.confirmed, target, "%", at_least)
