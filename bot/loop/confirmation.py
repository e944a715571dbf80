"""The step that asks for the verdict, and what follows if the head falls short."""

import logging
from dataclasses import replace

from bot.concurrency import spawn
from bot.errors import SimmerError
from bot.loop import judging
from bot.loop.context import LoopContext
from bot.loop.stop_rules import reason_to_stop
from bot.measures.proof import Proof
from bot.measures.verdict import verdict
from bot.run.findings import Confirmation
from bot.run.state import Run

log = logging.getLogger(__name__)

_BY_CHANCE = ("gain", "held back")
_MOST_CHANCES = 2  # each further try at these rules is one more chance of a false gain


def confirm(run: Run, context: LoopContext) -> Run:
    """A head that falls short goes back to the generator; or else an earlier one may win."""
    head = run.head
    for one in [head, *(step for step in run.steps_to(head)[-2::-1] if step.kept)]:
        if one.id not in run.shortfalls:
            run, found = _tried(one.id, run, context)
            if found.confirmed:
                return _won(run, one.id, found)
        if reason_to_stop(run) is None:
            return run
        if sum(it.missing in _BY_CHANCE for it in run.shortfalls.values()) >= _MOST_CHANCES:
            break
    return replace(run, confirmation=run.shortfalls[head.id])


def _tried(name: str, run: Run, context: LoopContext) -> tuple[Run, Confirmation]:
    for one in (run.baseline_id, name):
        run = judging.brought_up_to_date(run.candidate(one), run, context)
    context.announce(run, "confirming")
    winner = run.candidate(name)
    proof = Proof(run, winner, context)
    proving = spawn(lambda: verdict(proof))
    try:
        run = judging.call_clerk(run, context)
    except SimmerError as error:  # the last note is not worth losing a confirmation for
        log.warning("the last iteration has no clerk: %s", error)
    found = proving.result()
    context.halt.check()
    if found.missing in _BY_CHANCE and proof.decisive.is_private:
        run = replace(run, held_back_misses=(*run.held_back_misses, winner.digest))
    if not found.confirmed:
        run = _keeping_tests(replace(run, shortfalls=run.shortfalls | {name: found}), found)
    return run, found


def _keeping_tests(run: Run, found: Confirmation) -> Run:
    for name, finding in found.findings.items():
        kept, tests = run.counterexamples.get(name, ()), finding.tests
        if tests and finding.standing == "worse" and all(it.files != tests.files for it in kept):
            run = replace(run, counterexamples=run.counterexamples | {name: (*kept, tests)})
    return run


def _won(run: Run, name: str, found: Confirmation) -> Run:
    if name != run.head_id:
        because = run.shortfalls[run.head.id].held_because
        run = run.noting(f"Iteration {run.head_id} ranked higher, but is not confirmed: {because}.")
        run = replace(run, best_id=name if run.best_id == run.head_id else run.best_id)
    return replace(run, head_id=name, confirmation=found)
