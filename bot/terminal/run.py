"""`simmer run`: the loop on local files as they are now."""

import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from rich.console import Console

from bot.errors import Refusal, SimmerError
from bot.loop import engine
from bot.loop.estimate import estimate
from bot.loop.stop_rules import fell_short, lands_by_itself
from bot.measures.forecast import Estimate
from bot.report import summary, wording
from bot.report.plan import plan
from bot.report.records import record_path
from bot.report.result import DRAFTED_NOTE, HostWords, result
from bot.run.candidate import Candidate
from bot.run.state import Run
from bot.sandbox.runner import SetupFailure
from bot.settings import Settings
from bot.stored.format import run_json
from bot.terminal import display
from bot.terminal.apply_check import ApplyCheck
from bot.terminal.dialogue import Dialogue, GoOn
from bot.terminal.gate import gate_if_asked
from bot.terminal.local_store import DRAFTED_CASES, TESTS_PATCH, LocalStore, patch_path
from bot.terminal.more import more
from bot.terminal.new_run import (
    LocalRun,
    Project,
    new_run,
    open_project,
    select,
    with_new_tests_as_words,
)
from bot.terminal.order import LocalOrder
from bot.terminal.output_lock import locked
from bot.terminal.progress import in_progress

_WORDS = HostWords(to_draft_cases="`--cases draft`", to_answer="`--more 1 --guidance …`")


def run_locally(order: LocalOrder, settings: Settings, environ: Mapping[str, str]) -> int:
    """The exit status."""
    project = open_project(Path(next(iter(order.paths), ".")), order.config, settings, environ)
    if (status := gate_if_asked(order, project)) is not None:
        return status
    if order.base:
        raise Refusal("`--base` is for the gate, which takes `--iterations 0` and `gate: true`.")
    if not (order.paths or order.continues):
        raise Refusal("Name a file, a directory or a profile, or give `--more N`.")
    if order.continues:
        local = more(order, project)
    else:
        order = with_new_tests_as_words(order, project.root)
        local = new_run(project, select(order, project), order.guidance)
    command = _RunCommand(order, project, Console(stderr=order.as_json, highlight=False))
    if order.only_plans:
        run = command.plan(local)
    else:
        with locked(project.root, local.run.options.output_dir):
            run = command.converse(local) if order.is_interactive else command.run_once(local)
    if order.as_json:
        print(run_json(run), end="")
    return int(run.status != "running" and fell_short(run))


@dataclass(frozen=True)
class _RunCommand:
    order: LocalOrder
    project: Project
    console: Console

    def plan(self, local: LocalRun) -> Run:
        planned, cost = self._planned(local)
        display.report(self.console, *plan(planned.run, cost))
        return planned.run

    def run_once(self, local: LocalRun) -> Run:
        check = ApplyCheck(local, self.project) if self.order.apply else None
        run, store = self._play(local)
        if not (check and run.has_gain):
            fate = _unchanged(run, store)
        elif goal := lands_by_itself(run):
            fate = _write(run, goal, store, check)
        else:
            fate = f"Not applied: {wording.why_it_waits(run)}.\n{_by_hand(run, store)}"
        self._finish(run, store, fate)
        return run

    def converse(self, local: LocalRun) -> Run:
        dialogue, check = Dialogue(self.console), ApplyCheck(local, self.project)
        # A file in the way of a record is refused before any call is paid for.
        LocalStore(self.project.root, local.run, local.selection)
        planned, cost = self._planned(local)
        agreed = dialogue.agree_on_plan(planned.run, cost)
        if agreed is None:
            self.console.print(display.text("Nothing was run, and your files are unchanged."))
            return planned.run
        # The plan only foresees the judging. Seating the judges is a step of the run.
        run, store = self._play(replace(planned, run=replace(agreed, judging=local.run.judging)))
        answer = dialogue.what_next(run)
        while isinstance(answer, GoOn):
            keys = {"iterations": answer.iterations}
            further = replace(self.order, keys=keys, guidance=answer.words)
            try:
                run, store = self._play(more(further, self.project))
            except Refusal as error:
                self.console.print(display.text(str(error), "yellow"))
            answer = dialogue.what_next(run)
        if answer and dialogue.may_write(run, answer):
            self._finish(run, store, _write(run, answer, store, check))
        else:
            self._finish(run, store, _unchanged(run, store))
        return run

    def _planned(self, local: LocalRun) -> tuple[LocalRun, Estimate]:
        with in_progress(local, self.project) as context:
            try:
                run = engine.plan(local.run, context)
            except SetupFailure as error:
                raise SimmerError(display.explained(error)) from error
            planned = replace(local, run=run, boundary=context.following(run).boundary)
            return planned, estimate(run, context)

    def _play(self, local: LocalRun) -> tuple[Run, LocalStore]:
        store = LocalStore(self.project.root, local.run, local.selection)
        with in_progress(local, self.project, store) as context:
            run = engine.play(local.run, context)
            if run.iterations:
                store.record(run)
        self.console.print(display.trajectory(run))
        display.report(self.console, *result(run, _WORDS))
        if store.moved_to:
            moved = f"\nWhat the last run left is now in {os.path.relpath(store.moved_to)}/"
            self.console.print(display.text(moved), soft_wrap=True)
        return run, store

    def _finish(self, run: Run, store: LocalStore, fate: str) -> None:
        if run.iterations:
            kept = f"The records are in {os.path.relpath(store.directory)}/"
            if run.drafted_cases:
                kept += f"\n{DRAFTED_CASES} there has the drafted cases. {DRAFTED_NOTE}"
            if run.confirmation and run.confirmation.tests:
                line = _git_apply(store, record_path(run, TESTS_PATCH))
                kept += f"\nTo keep the model-written tests: {line}"
            self.console.print(display.text(f"\n{fate}\n{kept}"), soft_wrap=True)


def _write(run: Run, chosen: Candidate, store: LocalStore, check: ApplyCheck) -> str:
    if chosen.id == run.head_id and (objection := check.objection(run)):
        return f"Not applied: {objection}.\n{_by_hand(run, store)}"
    if moved := store.apply(run, chosen):
        return f"Not applied: `{moved}` changed during the run.\n{_by_hand(run, store)}"
    return "Applied to your files."


def _unchanged(run: Run, store: LocalStore) -> str:
    return f"Your files are unchanged.\n{_by_hand(run, store)}".rstrip()


def _git_apply(store: LocalStore, patch: str) -> str:
    # From a subdirectory, git would skip the files outside it without a word.
    git = ["git"] if store.root == Path.cwd() else ["git", "-C", os.path.relpath(store.root)]
    return shlex.join([*git, "apply", patch])


def _by_hand(run: Run, store: LocalStore) -> str:
    offered = {"the change": run.head} if run.has_gain else {}
    for one in summary.alternatives(run):
        offered[summary.variant_letter(one) if run.offers_variants else f"rival {one.id}"] = one
    return "\n".join(
        f"To take {name}: {_git_apply(store, patch_path(run, one))}"
        for name, one in offered.items()
        if one.files != run.baseline.files
    )
