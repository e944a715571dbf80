"""GEPA as it comes, with its cache on. It trains on the shown cases and validates on the rest."""

import logging
from typing import Any

from gepa.api import optimize
from gepa.core.adapter import EvaluationBatch, GEPAAdapter
from gepa.core.result import GEPAResult

from bench.race.arms import Winner
from bench.race.client import CaseRun, Client
from bench.race.tasks import Task
from bot.errors import SimmerError
from bot.evaluate.cases.case import Case
from bot.evaluate.cases.grading import earns_by_fields, wanted

log = logging.getLogger(__name__)


class _Logger:
    def log(self, message: str) -> None:
        log.info("%s", message)


class _Adapter(GEPAAdapter[Case, CaseRun, str]):
    """Each prompt is a component. For one prompt, the records are those of GEPA's own adapter."""

    def __init__(self, task: Task, client: Client) -> None:
        self._task = task
        self._client = client

    def evaluate(
        self, batch: list[Case], candidate: dict[str, str], capture_traces: bool = False
    ) -> EvaluationBatch[CaseRun, str]:
        runs = self._client.run_cases(tuple(candidate[name] for name in self._task.files), batch)
        return EvaluationBatch(
            outputs=[run.steps[-1].output for run in runs],
            scores=[run.mark.score for run in runs],
            trajectories=runs if capture_traces else None,
        )

    def make_reflective_dataset(
        self,
        candidate: dict[str, str],
        eval_batch: EvaluationBatch[CaseRun, str],
        components_to_update: list[str],
    ) -> dict[str, list[dict[str, Any]]]:
        runs = eval_batch.trajectories or []
        return {name: [self._record(name, run) for run in runs] for name in components_to_update}

    def _record(self, name: str, run: CaseRun) -> dict[str, Any]:
        own = self._task.files.index(name)
        record = {"Inputs": run.steps[own].input, "Generated Outputs": run.steps[own].output}
        if background := self._task.background:
            record["Application"] = f"{background} The assistant here is step {own + 1}."
        for n, step in enumerate(run.steps):
            if n != own:
                record |= {
                    f"Step {n + 1}'s input": step.input,
                    f"Step {n + 1}'s output": step.output,
                }
        return record | {"Feedback": _feedback(run)}


def improve(task: Task, client: Client, seed: int, case_runs: int) -> Winner:
    # GEPA goes on after a failed reflection, and would lose the race for want of an optimiser.
    failures: list[SimmerError] = []

    def reflect(prompt: str | list[dict[str, Any]]) -> str:
        assert isinstance(prompt, str), "only a case with images makes a list"
        try:
            return client.ask_optimiser(prompt)
        except SimmerError as error:
            failures.append(error)
            raise

    result: GEPAResult[str, int] = optimize(
        seed_candidate=dict(zip(task.files, task.start, strict=True)),
        trainset=list(task.shown),
        valset=list(task.held_back),
        adapter=_Adapter(task, client),
        reflection_lm=reflect,
        max_metric_calls=case_runs,
        stop_callbacks=lambda gepa_state: bool(failures),
        cache_evaluation=True,
        seed=seed,
        logger=_Logger(),
    )
    if failures:
        raise failures[0]
    return Winner(tuple(result.candidates[result.best_idx][name] for name in task.files))


def _feedback(run: CaseRun) -> str:
    expected = f"The expected answer is '{wanted(run.case)}'."
    if run.mark.score == 1:
        return f"Right. {expected}"
    if run.mark.score:
        return f"Partly right, with a score of {run.mark.score:.2f}. {expected} {run.mark.why}"
    if earns_by_fields(run.case):
        return (
            f"Wrong. {expected} The whole reply must be JSON, and earns its share of right fields."
        )
    return (
        f"Wrong. {expected} The whole reply must equal it, apart from letter case and outer space."
    )
