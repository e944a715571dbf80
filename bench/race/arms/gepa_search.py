"""GEPA as it comes, with its cache on. It trains on the shown cases and validates on the rest."""

import logging
from collections.abc import Sequence
from typing import Any

from gepa.adapters.default_adapter.default_adapter import (
    ChatMessage,
    DefaultDataInst,
    EvaluationResult,
)
from gepa.api import optimize
from gepa.core.result import GEPAResult

from bench.race.arms import Winner
from bench.race.client import Client
from bench.race.tasks import Case, Task, is_right
from bot.errors import SimmerError

log = logging.getLogger(__name__)


class _Logger:
    def log(self, message: str) -> None:
        log.info("%s", message)


def improve(task: Task, client: Client, case_runs: int) -> Winner:
    # GEPA goes on after a failed reflection, and would lose the race for want of an optimiser.
    failures: list[SimmerError] = []

    def run_case(messages: Sequence[ChatMessage]) -> str:
        system, user = messages
        return client.run_case(system["content"], user["content"])

    def reflect(prompt: str | list[dict[str, Any]]) -> str:
        assert isinstance(prompt, str), "only a case with images makes a list"
        try:
            return client.ask_optimiser(prompt)
        except SimmerError as error:
            failures.append(error)
            raise

    result: GEPAResult[Any, int] = optimize(
        seed_candidate={"prompt": task.seed},
        trainset=_examples(task.shown),
        valset=_examples(task.held_back),
        task_lm=run_case,
        evaluator=_evaluate,
        reflection_lm=reflect,
        max_metric_calls=case_runs,
        stop_callbacks=lambda gepa_state: bool(failures),
        cache_evaluation=True,
        seed=0,
        logger=_Logger(),
    )
    if failures:
        raise failures[0]
    return Winner(result.candidates[result.best_idx]["prompt"])


def _examples(cases: Sequence[Case]) -> list[DefaultDataInst]:
    return [{"input": c.input, "answer": c.expected, "additional_context": {}} for c in cases]


def _evaluate(data: DefaultDataInst, response: str) -> EvaluationResult:
    """GEPA's own evaluator passes any reply that contains the answer, and its feedback says so."""
    if is_right(response, data["answer"]):
        return EvaluationResult(1.0, f"Right. The expected answer is '{data['answer']}'.")
    return EvaluationResult(
        0.0,
        f"Wrong. The expected answer is '{data['answer']}'. "
        "The whole reply must equal it, apart from letter case and outer space.",
    )
