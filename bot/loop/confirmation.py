"""Whether a gain is real. docs/confirmed.md says what that means; this is where it is decided.

The best of several noisy measurements looks like a gain even when there is none, so whatever
decided the winner is measured again.
"""

import logging
from dataclasses import replace

from bot.concurrency import spawn
from bot.config.schema import DRAFTED
from bot.errors import SimmerError
from bot.evaluate.damage import is_source
from bot.evaluate.paired_test import describe
from bot.evaluate.script_faults import why_unseen
from bot.loop.blind_confirmation import TOLERATED_FALL, Finding, name_of_baseline, read_blind
from bot.loop.case_report import findings_of
from bot.loop.context import LoopContext
from bot.loop.fresh_measurements import FreshMeasurements, GotWorse
from bot.loop.judging import call_clerk
from bot.loop.preflight import named, probe_change
from bot.markup import one_line
from bot.model.conversation import BadReply
from bot.roles.case_views import prompt_in
from bot.run.case_findings import CaseFindings
from bot.run.ranking import Comparison, Factor, compare
from bot.run.state import Confirmation, Run

log = logging.getLogger(__name__)

_BY_SCRIPTS = ("validate", "contract", "evaluator", "tests", "metric")


def confirm(run: Run, context: LoopContext) -> Run:
    context.announce(run, "confirming")
    confirmer = _Confirmer(run, context)
    confirming = spawn(confirmer.confirm)
    try:
        run = call_clerk(run, context)
    except SimmerError as error:  # the last note is not worth losing a confirmation for
        log.warning("the last iteration has no clerk: %s", error)
    confirmation = confirming.result()
    context.halt.check()
    return replace(run, confirmation=confirmation, case_findings=confirmer.case_findings)


class _Confirmer:
    def __init__(self, run: Run, context: LoopContext) -> None:
        self._run = run
        self._context = context
        self._fresh = FreshMeasurements(run, context.checks)
        self._factor = compare(run.head, run.baseline, run.options).factor
        self._is_read = self._factor not in _BY_SCRIPTS or (
            self._factor == "contract" and run.options.contract_is_prose
        )
        self._is_steady = False
        self.case_findings: CaseFindings | None = None

    def confirm(self) -> Confirmation:
        holds, seen, held_because = False, [], ""
        try:
            _check_judgement(self._run, self._factor)
            holds, said = self._by_cases() if self._cases_decide else self._by_factor()
            seen.append(said)
            if holds:
                self._check_nothing_got_worse(seen)
        except GotWorse as error:
            holds, held_because = False, str(error)
        except BadReply as error:
            seen.append(f"The blind comparison could not be completed: {error}.")
        return Confirmation(
            confirmed=holds,
            decided_by="cases" if self._cases_decide else self._factor or "composite",
            detail=" ".join(filter(None, seen)),
            is_steady=self._is_steady,
            held_because=held_because,
        )

    @property
    def _cases_decide(self) -> bool:
        """A judge's taste confirms nothing about a prompt that can be run."""
        return bool(self._run.options.cases) and self._factor not in (*_BY_SCRIPTS, "instructions")

    def _by_factor(self) -> Finding:
        run, factor, fresh = self._run, self._factor, self._fresh
        if self._is_read:
            return read_blind(run, factor, fresh, self._context)
        if factor == "metric" and run.baseline.evidence.samples:
            result = fresh.metric_gain()
            self._is_steady = result.steady
            return result.holds, describe(result, run.unit or "")
        old, new = fresh.pair()
        before = name_of_baseline(run)
        if compare(new, old, run.options) != Comparison(1, factor):
            return False, f"Run again, the {factor} check did not put the winner ahead of {before}."
        if factor == "metric":
            return True, f"Run again, the winner gave a metric and {before} gave none."
        if factor == "tests":
            return True, f"Run again, the winner passed tests that {before} failed, and broke none."
        return True, f"Run again, {before} failed the {factor} check and the winner passed."

    def _by_cases(self) -> Finding:
        run, cases = self._run, self._context.cases.runner(self._run)
        assert cases is not None
        prompts = (prompt_in(one.files) for one in (run.baseline, run.head))
        found = cases.confirm(*prompts, is_drafted=run.options.cases == DRAFTED)
        self.case_findings = replace(findings_of(run, cases), counts=found.counts)
        return found.is_confirmed, found.sentence

    def _check_nothing_got_worse(self, seen: list[str]) -> None:
        run, fresh = self._run, self._fresh
        if run.options.cases and not self._cases_decide:
            self._by_cases()
            assert self.case_findings and self.case_findings.counts
            counts = self.case_findings.counts
            if counts.broken > counts.fixed:
                raise GotWorse(f"the pass rate on cases went {counts.rates}")
            seen.append(f"The pass rate on cases is no worse: {counts.rates}.")
        if self._context.checks.runs_scripts:
            if not fresh.pairs:
                fresh.pair()
            if self._factor != "metric":
                fresh.check_metric()
            self._check_remaining_failure()
            self._check_the_scripts_see_it()
        if run.options.holdout:
            seen.append(fresh.holdout())

    def _check_remaining_failure(self) -> None:
        old, new = (one.evidence for one in self._fresh.pairs[-1])
        if not (new.failure or new.failed_tests):
            return
        suites = [(new.validation_suite, old.validation_suite), (new.suite, old.suite)]
        suite, before = suites[new.is_valid or not self._run.options.evaluator]
        if suite and not (suite.all_named and (before is None or before.all_named)):
            raise GotWorse(
                "a check still fails, and its output does not name every test, so one that "
                "passed may be failing now"
            )
        is_measured = (suite and suite.total and not suite.incomplete) or (
            new.samples and old.samples
        )
        if self._is_read and not is_measured:
            raise GotWorse("a check still fails, and nothing shows that it is no worse")

    def _check_the_scripts_see_it(self) -> None:
        run = self._run
        if not run.options.preflight:
            return
        latest = self._fresh.pairs[-1][1].evidence
        samples = [s for _, new in self._fresh.pairs for s in new.evidence.samples]
        intact = replace(latest, samples=(*run.head.evidence.samples, *samples))
        found, paths = probe_change(run, intact, not self._is_read, self._context)
        rests_on_them = not self._is_read or (
            run.options.mode == "runnable" and not self._cases_decide
        )
        # Judges take code for tested when they are shown that its tests pass.
        seems_tested = any(map(is_source, paths)) and (latest.evaluation or latest.suites)
        if found == "unseen" and (rests_on_them or seems_tested):
            raise GotWorse(
                f"the scripts do not see {named(paths)}, so the change was not tested. "
                + why_unseen(run.options).removesuffix(".")
            )


def _check_judgement(run: Run, factor: Factor | None) -> None:
    """What holds a gain for a person, whatever the checks or the metric say."""
    new, old = run.head.latest, run.baseline.latest
    if new and new.games_a_check:
        raise GotWorse(f"it was judged to game a check: {new.games_a_check.removesuffix('.')}")
    may_fall = factor == "primary"  # which is set in order to outrank the composite
    if new and old and not may_fall and old.composite - new.composite >= TOLERATED_FALL - 1e-9:
        raise GotWorse(f"the composite fell from {old.composite:.1f} to {new.composite:.1f}")
    if new and old and new.by == old.by and (broken := sorted(old.met & new.unmet)):
        text = run.brief.instructions[broken[0] - 1].text
        raise GotWorse(f"the change breaks an instruction: {one_line(text, 200).removesuffix('.')}")
