"""The loop itself: set up, judge the seed, iterate, confirm. It resumes from any record."""

import logging
import time
from dataclasses import dataclass, replace

from bot.concurrency import Halt, Stopped, spawn
from bot.errors import SimmerError
from bot.evaluate.checks import Checks
from bot.loop.confirmation import Confirmer
from bot.loop.events import IterationEnded, Listener, Phase, PhaseBegan
from bot.loop.iteration import Contest, Entry
from bot.model.caller import Caller
from bot.model.conversation import BadReply
from bot.model.meter import Account, Meter, OutOfBudget
from bot.model.transport import Transport
from bot.roles.agency import Agency, AgencyFailed
from bot.roles.board import distil, judge, judged_by, without_clerk
from bot.roles.judge import Case
from bot.roles.setup import choose_judging, compose_lenses, infer_criteria
from bot.run.artifact import Artifact
from bot.run.ranking import reason_to_stop
from bot.run.state import Iteration, Judgement, Run, Status, Verdict

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Means:
    """What a run works with."""

    transport: Transport
    halt: Halt
    agency: Agency
    retry_seconds: float
    account: Account | None = None


class Loop:
    def __init__(
        self, run: Run, artifact: Artifact, checks: Checks, means: Means, listener: Listener
    ) -> None:
        self._run = run
        self._artifact = artifact
        self._checks = checks
        self._means = means
        self._listener = listener
        self._began = time.monotonic() - run.seconds
        options = run.options
        self._meter = Meter(run.usage, run.spent_before, options.budget_usd, means.account)
        self._writer = Caller(
            means.transport,
            self._meter,
            means.halt,
            options.model,
            options.effort,
            means.retry_seconds,
        )
        self._reader = replace(self._writer, model=options.judge_model or options.model)

    def plan(self) -> Run:
        """The brief with its criteria, and nothing more."""
        self._settle_criteria()
        judging = choose_judging(self._run.brief, self._artifact)
        return self._snapshot().but(judging=judging)

    def play(self) -> Run:
        """Whatever goes wrong with the model or a command, the run comes back with its best."""
        status: Status = "done"
        try:
            ending = self._iterate()
            self._finish()
        except Stopped as error:
            status, ending = "stopped", str(error)
        except OutOfBudget as error:
            status, ending = "out_of_budget", str(error)
        except BadReply as error:
            status, ending = (
                "failed",
                f"The model gave {self._failed_step()} nothing to use: {error}.",
            )
        except SimmerError as error:
            status, ending = "failed", str(error)
        for iteration in self._awaiting_clerk():
            self._skip_clerk(iteration)
        self._run = self._run.but(status=status, ending=ending, verdict=self._verdict())
        self._report_to_agency()
        return self._snapshot()

    def _iterate(self) -> str:
        self._announce("setting up")
        original = None
        if self._artifact.original and not self._run.iterations:
            original = self._contest().measure_original()  # a broken command then costs nothing
        self._settle_criteria()
        self._seat_judges()
        if not self._run.iterations:
            self._record(self._contest().seed(original))
        self._judge_best_again()
        while (reason := reason_to_stop(self._run)) is None:
            self._call_clerk()
            self._record(self._contest().hold())
        return reason

    def _finish(self) -> None:
        run = self._run
        if not run.options.confirm or run.best == run.baseline:
            self._call_clerk()
            return
        self._announce("confirming")
        confirming = spawn(Confirmer(self._reader, self._checks, run, self._artifact).confirm)
        try:
            self._call_clerk()
        except SimmerError as error:  # the last note is not worth losing a confirmation for
            log.warning("the last round has no clerk: %s", error)
        confirmation = confirming.result()
        self._means.halt.check()
        self._run = self._run.but(confirmation=confirmation)

    def _settle_criteria(self) -> None:
        brief = self._run.brief
        if not brief.options.criteria:
            criteria = infer_criteria(self._reader, brief, self._artifact)
            brief = brief.but(options=brief.options.but(criteria=criteria))
            self._run = self._run.but(brief=brief)

    def _seat_judges(self) -> None:
        run = self._run
        if run.judging and run.options.judge in ("auto", run.judging):
            return
        judging = choose_judging(run.brief, self._artifact)
        run = run.but(panel=run.options.panel if judging == "board" else ())
        if run.options.agency:
            run = self._consult_agency(run, 0 if run.panel else 3 if judging == "board" else 1)
        if judging == "board" and not run.panel:
            run = run.but(panel=compose_lenses(self._reader, run.brief, self._artifact))
        self._run = run.but(judging=judging)

    def _consult_agency(self, run: Run, judges: int) -> Run:
        try:
            made = self._means.halt.result(spawn(lambda: self._means.agency.compose(run, judges)))
        except AgencyFailed as error:
            return run.noting(f"Agency was not used ({error}), so Simmer's own prompts were.")
        return run.but(panel=run.panel or made.panel, craft=made.craft, agency_tasks=made.tasks)

    def _report_to_agency(self) -> None:
        if self._run.agency_tasks and self._run.iterations and self._run.status != "stopped":
            try:
                self._means.agency.report(self._run)
            except AgencyFailed as error:
                self._run = self._run.noting(f"Agency did not take the scores ({error}).")
            self._run = self._run.but(agency_tasks={})  # each task takes one evaluation

    def _judge_best_again(self) -> None:
        """Scores from different judges do not compare."""
        run, best = self._run, self._run.winner
        if best.latest and best.latest.by != judged_by(run):
            self._announce("judging")
            case = Case(run, self._artifact, self._artifact.candidates[best.n], best.facts)
            self._run = run.replacing(best.but(rejudged=judge(self._reader, case)))

    def _awaiting_clerk(self) -> list[Iteration]:
        return [it for it in self._run.iterations if it.latest and it.latest.asi is None]

    def _call_clerk(self) -> None:
        for iteration in self._awaiting_clerk():
            try:
                self._rewrite(iteration, distil(self._reader, self._run, iteration))
            except BadReply as error:
                self._skip_clerk(iteration)
                self._run = self._run.noting(
                    f"In iteration {iteration.n} the clerk failed ({error}), "
                    "so the strictest judge's advice was used."
                )

    def _skip_clerk(self, iteration: Iteration) -> None:
        assert iteration.latest is not None
        self._rewrite(iteration, without_clerk(iteration.latest))

    def _rewrite(self, iteration: Iteration, judged: Judgement) -> None:
        field = "rejudged" if iteration.rejudged else "judgement"
        self._run = self._run.replacing(iteration.but(**{field: judged}))

    def _contest(self) -> Contest:
        return Contest(
            self._run, self._artifact, self._checks, self._writer, self._reader, self._announce
        )

    def _record(self, entry: Entry) -> None:
        self._artifact.candidates[entry.iteration.n] = entry.files
        self._run = self._run.replacing(entry.iteration)
        log.info("iteration %d: %s", entry.iteration.n, entry.iteration.outcome)
        self._listener(IterationEnded(self._snapshot(), entry.files))

    def _announce(self, phase: Phase) -> None:
        self._listener(PhaseBegan(self._snapshot(), phase))
        self._means.halt.check()

    def _snapshot(self) -> Run:
        return self._run.but(usage=self._meter.usage, seconds=time.monotonic() - self._began)

    def _failed_step(self) -> str:
        if not self._run.options.criteria or not self._run.judging:
            return "the set-up"
        return "the new judging of the best so far" if self._run.iterations else "iteration 0"

    def _verdict(self) -> Verdict:
        run = self._run
        if run.best in (None, run.baseline):
            return "no_improvement"
        return "confirmed" if run.confirmation and run.confirmation.confirmed else "unconfirmed"
