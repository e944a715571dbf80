"""Runs an arm on a task, and keeps its result."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass

import httpx
from pydantic import TypeAdapter

from bench.race.apis import Model
from bench.race.arms import Winner
from bench.race.client import Client
from bench.race.proxy import Counts, Proxy, Role
from bench.race.store import Store
from bench.race.tasks import Task, read_cases

Arm = Callable[[Task, Client], Winner]


@dataclass(frozen=True)
class Result:
    winner: Winner
    counts: Counts
    held_back: tuple[bool, ...]


@dataclass(frozen=True)
class Race:
    models: Mapping[Role, Model]
    store: Store

    def run(self, task: Task, name: str, arm: Arm) -> None:
        with self._client(task) as client:
            winner = arm(task, client)
            counts = client.proxy.counts()  # scoring the winner is not the arm's cost
            result = Result(winner, counts, client.passes(winner.prompt, task.held_back))
        self.store.put("results", self._key(task, name), asdict(result))

    def result(self, task: Task, name: str) -> Result | None:
        stored = self.store.get("results", self._key(task, name))
        return TypeAdapter(Result).validate_python(stored) if stored else None

    def score_on_test(self, task: Task, winner: Winner) -> tuple[bool, ...]:
        with self._client(task) as client:
            return client.passes(winner.prompt, read_cases(task.folder / "test.csv"))

    def _key(self, task: Task, name: str) -> object:
        """A result for other models, or for a task that has since changed, is not this race's."""
        return {
            "arm": name,
            "task": task.name,
            "models": {role: model.name for role, model in self.models.items()},
            "seed": task.seed,
            "cases": [[asdict(case) for case in part] for part in (task.shown, task.held_back)],
        }

    @contextmanager
    def _client(self, task: Task) -> Iterator[Client]:
        with (
            closing(Proxy(self.models, self.store)) as proxy,
            httpx.Client(trust_env=False) as http,
        ):
            yield Client(proxy, http, task.max_tokens)
