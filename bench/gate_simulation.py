"""The real gate on prompts whose replies vary from call to call. The model is simulated."""

import csv
import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.case_simulation import CASES
from bench.in_process_model import InProcessModel
from bench.rig import Row
from bot.concurrency import Halt
from bot.config.schema import Config, Options
from bot.demo.model.question import Question
from bot.git.local_tree import LocalTree
from bot.hosts.gating import GatedChange, Side, run_gate
from bot.hosts.place import Place
from bot.loop.wiring import Host, RunControl
from bot.settings import Settings

_SETTINGS = Settings.model_construct(retry_seconds=0)


@dataclass(frozen=True)
class Scenario:
    """Each case has its own chance of a right field, from 60% to 100%, and each call its luck."""

    profiles: int = 1
    fields: int = 1
    fall: float = 0

    def reply(self, seed: int, question: Question) -> str:
        prompt, case = question.request["system"], question.text
        chance = random.Random(f"{seed} {case}").uniform(0.6, 1) - self.fall * ("head" in prompt)
        luck = random.Random(f"{seed} {case} {prompt}")
        return json.dumps({n: luck.random() < chance for n in range(self.fields)})


SCENARIOS = {
    "unchanged": Scenario(),
    "unchanged, graded scores": Scenario(fields=5),
    "unchanged, two profiles": Scenario(profiles=2),
    "a fall of 0.15": Scenario(fall=0.15),
}


def share_failed(name: str, runs: int) -> float:
    scenario = SCENARIOS[name]
    paths = [f"{n}.md" for n in range(scenario.profiles)]
    profiles = {path: Options(paths=(path,), cases="cases.csv", gate=True) for path in paths}
    place = Place(config=Config(profiles=profiles), settings=_SETTINGS, profile=None, keys={})
    with TemporaryDirectory() as directory:
        root = Path(directory).resolve()
        base, head = (_side(root / side, paths, scenario.fields) for side in ("base", "head"))
        change = GatedChange(base=base, head=head, paths=paths, trusted=head.tree)

        def fails(seed: int) -> bool:
            model = InProcessModel(lambda question: scenario.reply(seed, question))
            host = Host(settings=_SETTINGS, environ={}, transport=lambda: model, scratch=root)
            result = run_gate(place, change, False, host, RunControl(Halt(), lambda _: None), root)
            if result.error:
                raise result.error
            return not result.passes

        return sum(map(fails, range(runs))) / runs


def _side(directory: Path, paths: list[str], fields: int) -> Side:
    directory.mkdir()
    expected = json.dumps(dict.fromkeys(range(fields), True))
    with (directory / "cases.csv").open("w") as file:
        rows = [(f"case {n}", expected) for n in range(CASES)]
        csv.writer(file).writerows([("input", "expected"), *rows])
    for path in paths:
        (directory / path).write_text(f"Prompt {path} of the {directory.name}")
    return Side(LocalTree(directory, [*paths, "cases.csv"]), None)


def failures(runs: int) -> Iterator[Row]:
    for name, scenario in SCENARIOS.items():
        rate = 100 * share_failed(name, runs)
        yield Row(f"Gate, {name}: fails", rate, None if scenario.fall else 5, "%")
