"""Each arm takes a task's prompts and cases, and returns the prompts that it finds best."""

from dataclasses import dataclass

from bench.race.tasks import Prompts


@dataclass(frozen=True)
class Winner:
    prompts: Prompts
    verdict: str = ""
