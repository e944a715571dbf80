"""Has the generator write one iteration's candidates, and measures those worth measuring."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.git.files import changed_paths
from bot.loop.context import LoopContext
from bot.loop.measuring import is_stale, measured
from bot.measures.catalog import failure
from bot.measures.ranking import decide, disqualification
from bot.model.conversation import BadReply
from bot.roles.generator import Draft, Generator
from bot.run.candidate import Candidate, Outcome, candidate_id, digest
from bot.run.state import Run
from bot.target.weakening import adds_tests

_SLIGHT_EXCESS = 0.2  # of the size limit


@dataclass(frozen=True)
class Drafter:
    run: Run
    context: LoopContext
    count: int

    def try_to_write(
        self, attempt: int, answering: threading.Event, variants: Sequence[Candidate] | None = None
    ) -> Candidate:
        try:
            return self.write(attempt, answering, variants)
        except BadReply as error:
            unchanged = self._candidate(attempt, Draft(self.run.head.files, "no candidate"))
            return dropped(
                replace(unchanged, digest=""), "missing", f"the generator failed: {error}"
            )

    def write(
        self, attempt: int, answering: threading.Event, variants: Sequence[Candidate] | None = None
    ) -> Candidate:
        """With `variants`, it is to be a further variant beside those."""
        run, context = self.run, self.context
        measures = context.measures(run)
        generator = Generator(context.writer, run, context.boundary, measures)
        if variants is None:
            draft = generator.draft(attempt, self.count, answering)
        else:
            draft = generator.draft_variant(variants, attempt, self.count)
        candidate = self._screened(self._candidate(attempt, draft))
        try:
            if excess := self._slight_excess(candidate):
                corrected = generator.shorten(excess)
            elif candidate.outcome == "unjudged" and any(
                it.needs_repair(candidate) for it in measures if not it.profile
            ):
                corrected = generator.repair(candidate, failure(run, candidate))
            else:
                return candidate
        except BadReply as error:
            return replace(candidate, reason=candidate.reason or f"not repaired: {error}")
        draft = replace(draft, files=corrected.files, wrong_test=corrected.wrong_test)
        return self._screened(self._candidate(attempt, draft))

    def _slight_excess(self, candidate: Candidate) -> int:
        """A model cannot count characters, and a shorter try costs less than an iteration."""
        run, size = self.run, self.context.boundary.size
        if candidate.outcome != "vetoed":
            return 0
        limit = run.size_limit(size)
        excess = size(candidate.files) - limit
        return excess if excess <= limit * _SLIGHT_EXCESS else 0

    def _screened(self, candidate: Candidate) -> Candidate:
        """What can be decided for free comes before what costs time or money."""
        run, size = self.run, self.context.boundary.size
        for earlier in run.candidates:
            if (
                earlier.digest == candidate.digest
                and earlier.outcome != "unjudged"
                and not is_stale(earlier, run, self.context)
            ):
                return self._repeated(candidate, earlier)
        if run.iterations and (length := size(candidate.files)) > (limit := run.size_limit(size)):
            why = f"it outgrows `max_growth`: {length:,} characters, where {limit:,} are allowed"
            return dropped(candidate, "vetoed", why)
        return measured(candidate, run, self.context)

    def _repeated(self, candidate: Candidate, earlier: Candidate) -> Candidate:
        """It has the earlier one's results, which may be enough now if the head has moved back."""
        run = self.run
        same = replace(candidate, evidence=earlier.evidence, judgement=earlier.latest)
        same = replace(same, measured_by=earlier.measured_by)
        could_win = (
            not run.options.variants
            and earlier.id not in run.turned_down
            and earlier.id not in run.shortfalls
            and earlier.outcome != "vetoed"
            and not disqualification(run, same)
        )
        if could_win and earlier.id != run.head_id:
            if earlier.latest is None or earlier.latest.by != run.judged_by:
                return replace(same, judgement=None)  # the judging has changed since
            if decide(run, same)[0] == "kept":
                return replace(same, outcome="kept")
        return dropped(same, "duplicate", f"it is identical to iteration {earlier.id}")

    def _candidate(self, attempt: int, draft: Draft) -> Candidate:
        return Candidate(
            id=candidate_id(len(self.run.iterations), attempt, self.count),
            parent=self.run.head_id,
            key_change=draft.key_change,
            why=draft.why,
            questions=draft.questions,
            wrong_test=draft.wrong_test,
            files=draft.files,
            changed=tuple(changed_paths(self.run.original, draft.files)),
            adds_tests=bool(self.run.original) and adds_tests(self.run.original, draft.files),
            digest=digest(draft.files),
            config=draft.config,
            untried=draft.untried,
        )


def dropped(candidate: Candidate, outcome: Outcome, reason: str) -> Candidate:
    return replace(candidate, outcome=outcome, reason=reason.removesuffix("."))
