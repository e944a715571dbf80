"""Runs a prompt on cases, in parallel, and keeps each result from the moment that it arrives."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from bot.concurrency import Halt, spawn
from bot.evaluate.cases.case import Case, CaseAnswer, CaseError, Mark, NotReached
from bot.evaluate.cases.grading import Grade, Script, mark, right_parts
from bot.evaluate.cases.results import CaseResult, CaseStatus, Figures
from bot.markup import head_and_tail

Ask = Callable[[str, Case], CaseAnswer]
"""Runs a prompt on a case, or raises CaseError."""

_REPLY_CHARACTERS = 2000
_WHY_CHARACTERS = 500
_TRACE_CHARACTERS = 4000


@dataclass(frozen=True)
class CaseCalls:
    ask: Ask
    grade: Grade
    halt: Halt
    criteria: str = ""
    script: Script | None = None
    parallel: int = 8

    def run(
        self, prompt: str, cases: Sequence[Case], keep: Callable[[Case, CaseResult], None]
    ) -> None:
        """After an error no call starts, and those under way are kept. A stop waits for none."""
        waiting, lock = iter(cases), threading.Lock()
        errors: list[BaseException] = []

        def next_case() -> Case | None:
            with lock:
                return None if errors else next(waiting, None)

        def work() -> None:
            try:
                while case := next_case():
                    self.halt.check()
                    keep(case, self._result(prompt, case))
            except BaseException as error:  # noqa: BLE001 - raised below, once the others are done
                errors.append(error)

        for worker in [spawn(work) for _ in range(min(self.parallel, len(cases)))]:
            self.halt.result(worker)
        if errors:
            raise errors[0]

    def _result(self, prompt: str, case: Case) -> CaseResult:
        reply = ""
        try:
            answer = self.ask(prompt, case)
            reply = answer.text
            is_empty = not (reply.strip() or answer.mark)
            lack = answer.lack or ("empty" if is_empty else None)
            if lack:
                found = Mark(0, f"The reply was {lack}. {answer.fault}".strip())
            else:
                found = answer.mark or mark(case, reply, self.grade, self.criteria, self.script)
        except NotReached as error:
            return _stored("not reached", reply, str(error))
        except CaseError as error:
            return _stored("errored", reply, str(error))
        result = _stored("passed" if found.score == 1 else "failed", reply, found.why)
        right = () if lack or found.score == 1 else found.right_parts or right_parts(case, reply)
        figures = Figures(found.score, answer.usd, answer.seconds, right)
        trace = _storable(answer.trace, _TRACE_CHARACTERS)
        return replace(result, non_answer=lack, figures=figures, trace=trace)


def _stored(status: CaseStatus, reply: str, why: str) -> CaseResult:
    return CaseResult(status, _storable(reply, _REPLY_CHARACTERS), _storable(why, _WHY_CHARACTERS))


def _storable(text: str, limit: int) -> str:
    return head_and_tail(text, limit).encode(errors="replace").decode()
