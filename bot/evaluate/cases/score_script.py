"""`score`: the repository's own script says what a reply scores."""

import json
import re
import threading
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace

from bot.config.schema import Options
from bot.evaluate.cases.case import Assertion, Case, CaseError, Mark, digest
from bot.evaluate.cases.grading import SCRIPT
from bot.evaluate.cases.listed_answers import items_of
from bot.evaluate.script_faults import why_not_started
from bot.markup import code, one_line
from bot.model.messages import Json, json_object
from bot.sandbox.attachments import Attachments
from bot.sandbox.finished import Finished
from bot.sandbox.runner import Checkout, Runner, SetupFailure
from bot.target.boundary import Boundary

_NUMBER_AND_REASON = re.compile(
    r"\s*(\d+(?:\.\d*)?(?:[eE][-+]?\d+)?|\.\d+)(?:[:,]?(?:\s+|\Z))(.*)", re.DOTALL | re.ASCII
)


def scored_by_script(case: Case) -> Case:
    """The script takes the place of the comparison with `expected`, and of no other assertion."""
    expected = [value for it in case.assertions if it.kind == "expected" for value in it.values]
    others = (it for it in case.assertions if it.kind != "expected")
    return replace(case, assertions=(*others, Assertion(SCRIPT, tuple(expected))))


class ScoreScript:
    """It gets the answers, so it has a copy of its own, in which no candidate is ever written."""

    def __init__(self, options: Options, runner: Runner, boundary: Boundary) -> None:
        assert options.score is not None
        self._line, self._runner, self._original = options.score, runner, boundary.original
        self._lock = threading.Lock()
        self._held = ExitStack()  # for as long as the run lasts, whose host removes the copy
        self._checkout: Checkout | None = None

    def key(self, cases: Iterable[Case]) -> str:
        """A stored score depends on the script, and on columns that the prompt does not use."""
        return digest(self._line, sorted(digest(_as_data(it)) for it in cases))

    def check_it_starts(self) -> None:
        """On no real case, so it may fail in any other way."""
        finished = self._run({}, "")
        if cause := why_not_started(self._line, finished.status, finished.output):
            raise SetupFailure(f"`score` could not start. {cause}", finished.output)

    def __call__(self, case: Case, reply: str) -> Mark:
        finished = self._run(_as_data(case), reply)
        if finished.status:
            raise CaseError(f"`score` {finished.failure}")
        found = _NUMBER_AND_REASON.match(finished.stdout)
        if not found or (score := float(found[1])) > 1:
            printed = one_line(finished.redact(finished.stdout), 200)
            raise CaseError(
                "`score` must first print a number from 0 to 1, but it printed "
                f"{code(printed) if printed else 'nothing'}."
            )
        reason = finished.redact(found[2]).strip()
        return Mark(score, f"It scores {score:g} of 1. {reason}".strip() if score < 1 else "")

    def _run(self, case: Json, reply: str) -> Finished:
        with self._lock:
            if self._checkout is None:
                self._checkout = self._held.enter_context(self._runner.check_out(self._original, 0))
        given = json.dumps({"case": case, "reply": reply}) + "\n"
        return self._checkout.run(self._line, attached=Attachments(stdin=given.encode()))


def _as_data(case: Case) -> Json:
    data: Json = case.columns
    if items := items_of(expected := case.assertions[-1]):
        data["expected"] = [json_object(it) or it for it in items]
    elif expected.values:
        data["expected"] = json_object(expected.values[0]) or expected.values[0]
    return data
