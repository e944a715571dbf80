"""Connects a run to its cases: the file, the model under test, and the results so far."""

import threading
import time
from dataclasses import replace
from functools import partial

from bot import limits
from bot.config.schema import DRAFTED, CaseSettings
from bot.errors import Refusal
from bot.evaluate.cases.case import Case
from bot.evaluate.cases.files import CaseFile, read_cases
from bot.evaluate.cases.grading import RUBRIC
from bot.evaluate.cases.runner import CaseRunner
from bot.evaluate.cases.under_test import ModelUnderTest
from bot.git.files import EntryType, Tree
from bot.loop.events import CasesRan, Listener
from bot.model.caller import Caller
from bot.roles.case_grader import grade
from bot.roles.case_views import prompt_in
from bot.run.state import Run

_SECONDS_BETWEEN_EVENTS = 1


class CaseRuns:
    def __init__(
        self, run: Run, tree: Tree, under_test: Caller, grader: Caller, listener: Listener
    ) -> None:
        """Refuses a bad file now, before anything is spent."""
        file = _read(run, tree) if run.options.cases else CaseFile()
        if file.note:
            under_test.meter.notify(file.note)
        self.from_file = file.cases
        self.under_test = under_test
        self._grader = grader
        self._listener = listener
        self._model = ModelUnderTest(under_test, run.options.case_settings or CaseSettings())
        self._latest = run
        self._runner: CaseRunner | None = None
        self._lock = threading.Lock()
        self._told_at = 0.0

    @property
    def need_criteria(self) -> bool:
        return any(not case.assertions for case in self.from_file)

    def runner(self, run: Run) -> CaseRunner | None:
        """One for the whole run, made once the criteria and any drafted cases are there."""
        with self._lock:
            self._latest = run
            if self._runner is None and run.options.cases:
                self._runner = self._open(run)
            return self._runner

    def with_results(self, run: Run) -> Run:
        """A candidate's results grow while later ones are compared with it."""
        if self._runner:
            for one in [one for one in run.candidates if one.evidence.case_gain is not None]:
                results = self._runner.results(prompt_in(one.files))
                run = run.updating(replace(one, evidence=replace(one.evidence, cases=results)))
        return run

    def _open(self, run: Run) -> CaseRunner:
        options, cases, share = run.options, self.from_file, run.options.held_back
        if options.cases == DRAFTED:
            drafted = run.drafted_cases.encode()
            cases = read_cases("drafted.yaml", drafted, prompt_in(run.original)).cases
            share = 0
        grader = self._grader.model if any(map(is_graded, cases)) else ""
        return CaseRunner(
            cases,
            self._model.ask,
            partial(grade, self._grader),
            self._grader.halt,
            self._tell,
            earlier=[one.evidence.cases for one in run.candidates if one.evidence.cases],
            share=share,
            criteria="\n".join(f"{name}: {ideal}" for name, ideal in options.criteria.items()),
            setup=f"{self.under_test.model} {grader} {self._model.settings_key}",
        )

    def _tell(self, count: int) -> None:
        if time.monotonic() - self._told_at >= _SECONDS_BETWEEN_EVENTS:
            self._told_at = time.monotonic()
            self._listener(CasesRan(self._latest, count))


def is_graded(case: Case) -> bool:
    """Whether a model must read its reply."""
    return not case.assertions or any(one.kind.endswith(RUBRIC) for one in case.assertions)


def _read(run: Run, tree: Tree) -> CaseFile:
    path, target = run.options.cases, run.brief.target
    assert path is not None
    if target.kind not in ("file", "pasted"):
        raise Refusal("Cases test one prompt that exists already. Name that one file.")
    if path == DRAFTED:
        return CaseFile()
    if tree.kinds.get(path) is not EntryType.FILE:
        raise Refusal(f"`cases` names `{path}`, which is not a tracked file.")
    data = tree.read([path], limits.CASE_FILE_BYTES)[path]
    return read_cases(path, data, prompt_in(run.original), run.options.columns)
