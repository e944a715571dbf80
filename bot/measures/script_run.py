"""What one run of a check showed, and how it stands against another."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from bot.evaluate.diagnostics import Diagnostics, new_diagnostics, read_diagnostics
from bot.evaluate.excerpt import failures_in
from bot.evaluate.suite import BadReport, Suite, progress, read_suite, regression
from bot.markup import head_and_tail
from bot.run.candidate import BULKY
from bot.sandbox.finished import Finished

OUTPUT_CHARACTERS = 6_000
LOG_CHARACTERS = 1_000_000


@dataclass(frozen=True, kw_only=True)
class ScriptRun:
    status: int
    output: str  # its head and tail
    log: str = field(default="", metadata=BULKY)  # all of it, if those leave something out
    suite: Suite | None = field(default=None, metadata=BULKY)
    unread: str = ""  # why the report of its tests could not be used
    # Only of a script that fails with no failing test: a test's own messages look like these.
    diagnostics: Diagnostics | None = field(default=None, metadata=BULKY)
    unreached: int = 0  # commands after the `&&` at which it stopped
    may_have_stopped: bool = False  # before further steps, as `make` does
    flaky: tuple[str, ...] = ()  # tests that failed in an earlier try, and passed in those after it

    @property
    def excerpt(self) -> str:
        """As long as `output`, but with the failures first if that leaves something out."""
        share = OUTPUT_CHARACTERS // 4
        failures = failures_in(self.log, 3 * share) if self.suite and self.suite.failed else ""
        return (
            f"{failures}\n[… and at its end …]\n{self.output[-share:]}" if failures else self.output
        )


def read_run(finished: Finished, report: str | None) -> ScriptRun:
    suite, unread = _tests(finished, report)
    output = finished.output
    notes = (f"[{note}]" for note in (unread, finished.hint) if note)
    objects = finished.status and not (suite and suite.failed)
    return ScriptRun(
        status=finished.status,
        output="\n".join(filter(None, (head_and_tail(output, OUTPUT_CHARACTERS), *notes))),
        log=head_and_tail(output, LOG_CHARACTERS) if len(output) > OUTPUT_CHARACTERS else "",
        suite=suite,
        unread=unread,
        diagnostics=read_diagnostics(output) if objects else None,
        unreached=finished.unreached,
    )


def _tests(finished: Finished, report: str | None) -> tuple[Suite | None, str]:
    """The tests' results; or why the report that should hold them cannot be used."""
    if report and finished.report is None:
        why = finished.report_problem or "It was not written."
        return None, f"Simmer could not read the report `{report}`. {why}"
    try:
        return read_suite(finished.raw_output, finished.report, finished.redact), ""
    except BadReport as error:
        return None, finished.redact(str(error))


def broken(new: ScriptRun | None, old: ScriptRun | None, exempt_paths: Collection[str]) -> str:
    """What is worse in `new` whatever else is better, as a clause; or nothing."""
    if not (new and old):
        return regression(None, old.suite if old else None)
    if new.unreached < old.unreached:  # what fails in the later commands may always have
        before = old.suite and replace(old.suite, incomplete=True)
        return regression(new.suite, before, exempt_paths)
    if tests := regression(new.suite, old.suite, exempt_paths):
        return tests
    if new.diagnostics and old.diagnostics and not old.diagnostics.incomplete:
        return new_diagnostics(new.diagnostics, old.diagnostics)
    return ""


def lead_while_failing(new: ScriptRun | None, old: ScriptRun | None) -> tuple[int, str]:
    """Positive if `new` is further on; and how it is worse if it is not."""
    if not (new and old):
        return progress(new.suite if new else None, old.suite if old else None), "more tests fail"
    if lead := old.unreached - new.unreached:
        return lead, "it stops at an earlier command"
    if lead := progress(new.suite, old.suite):
        return lead, "more tests fail"
    after, before = new.diagnostics, old.diagnostics
    if not (after and before):
        return 0, ""
    if after.incomplete != before.incomplete:
        return before.incomplete - after.incomplete, "the check stops before its end"
    is_unclear = _ended_otherwise(new, old) or (
        before.incomplete and new_diagnostics(after, before)
    )
    return 0 if is_unclear else before.total - after.total, "it has more diagnostics"


def hidden(new: ScriptRun, old: ScriptRun) -> str:
    """How a failing `new` could be worse than `old` without showing it, as a clause; or nothing."""
    if any(
        it.unreached or it.may_have_stopped or (it.suite and it.suite.stopped) for it in (new, old)
    ):
        return (
            "a check still fails, and what follows a failure may not have run on both versions. "
            "Give each step its own name in `evaluator`, and let runners go on after a failure"
        )
    after, before = new.diagnostics, old.diagnostics
    if _fails_beside_its_tests(new) and not (after or _fails_beside_its_tests(old)):
        return "a check still fails although its tests now pass, for a reason that may be new"
    if after and before and not (after.incomplete or before.incomplete):
        is_hidden = _ended_otherwise(new, old)
    else:
        is_hidden = bool(after or (before and not (new.suite and new.suite.failed)))
    return "a check still fails, and its diagnostics cannot all be compared" if is_hidden else ""


def _fails_beside_its_tests(ran: ScriptRun) -> bool:
    """As a floor on coverage or a leak makes it."""
    return bool(ran.status and ran.suite and not ran.suite.failed)


def _ended_otherwise(new: ScriptRun, old: ScriptRun) -> bool:
    """As a crash does. Pylint's status has a bit for each kind of message, so bits may go."""
    return bool(new.status & ~old.status)
