"""Runs an arm on a task, scores prompts on its test cases, and keeps both."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from typing import NamedTuple

import httpx
from pydantic import TypeAdapter

from bench.race.apis import Model
from bench.race.arms import Winner
from bench.race.client import Client
from bench.race.intervals import Scores
from bench.race.proxy import Counts, Proxy, Role
from bench.race.store import Store
from bench.race.tasks import Prompts, Task

Arm = Callable[[Task, Client, int], Winner]


class Entry(NamedTuple):
    task: Task
    seed: int
    arm: str


@dataclass(frozen=True)
class Result:
    winner: Winner
    counts: Counts


@dataclass(frozen=True)
class Race:
    models: Mapping[Role, Model]
    store: Store

    def run(self, entry: Entry, arm: Arm) -> Result:
        with self._client(entry.task, entry.seed) as client:
            result = Result(arm(entry.task, client, entry.seed), client.proxy.counts())
        self.store.put("results", self._result_key(entry), asdict(result))
        return result

    def result(self, entry: Entry) -> Result | None:
        stored = self.store.get("results", self._result_key(entry))
        return TypeAdapter(Result).validate_python(stored) if stored else None

    def score_on_test(self, task: Task, prompts: Prompts) -> None:
        with self._client(task) as client:
            scores = [run.mark.score for run in client.run_cases(prompts, task.test_cases())]
        self.store.put("scores", self._scores_key(task, prompts), scores)

    def scores(self, task: Task, prompts: Prompts) -> Scores | None:
        stored: Scores | None = self.store.get("scores", self._scores_key(task, prompts))
        return stored

    def _result_key(self, entry: Entry) -> object:
        """A result for other models, or for a task that has since changed, is not this race's."""
        task = entry.task
        return {
            "arm": entry.arm,
            "seed": entry.seed,
            "task": task.name,
            "models": {role: model.name for role, model in self.models.items()},
            "start": task.start,
            "cases": [case.id for case in task.shown + task.held_back],
        }

    def _scores_key(self, task: Task, prompts: Prompts) -> object:
        return {
            "model": self.models["tested"].name,
            "max_tokens": task.max_tokens,
            "prompts": prompts,
            "cases": [case.id for case in task.test_cases()],
        }

    @contextmanager
    def _client(self, task: Task, seed: int = 0) -> Iterator[Client]:
        with (
            closing(Proxy(self.models, self.store, seed)) as proxy,
            httpx.Client(trust_env=False) as http,
        ):
            yield Client(proxy, http, task)
