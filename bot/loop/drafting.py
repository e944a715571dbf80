"""Has the generator write one iteration's candidates, and measures those worth measuring."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bot.git.files import changed_paths
from bot.loop.context import LoopContext
from bot.loop.measuring import is_stale, measured
from bot.measures.catalog import failure
from bot.measures.measure import Measure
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

    def write(self, attempt: int, variants: Sequence[Candidate] | None = None) -> Candidate:
        """With `variants`, it is to be a further variant beside those."""
        generator = self._generator(1)
        try:
            if variants is None:
                draft = generator.draft(attempt, self.count)
            else:
                draft = generator.draft_variant(variants, attempt, self.count)
            return self._corrected(generator, attempt, draft)
        except BadReply as error:
            if not self.run.iterations:  # a first draft has no head to fall back on
                raise
            return self._missing(attempt, error)

    def race(self, racer: Measure[Any]) -> list[Candidate]:
        """One answer has all the drafts, so that they differ. Only the best is measured in full."""
        generator = self._generator(self.count)
        try:
            first = generator.draft(0, 1)
        except BadReply as error:
            return [replace(self, count=1)._missing(0, error)]
        return replace(self, count=1 + len(first.others))._raced(racer, generator, first)

    def _raced(self, racer: Measure[Any], generator: Generator, first: Draft) -> list[Candidate]:
        drafts = distinct(self._candidate(*each) for each in enumerate((first, *first.others)))
        settled = {one.id: found for one in drafts if (found := self._settled_for_free(one))}
        entrants = [one for one in drafts if one.id not in settled]
        if len(drafts) == 1 or not entrants:
            settled[drafts[0].id], entrants = self._corrected(generator, 0, first), []
        has_finalist = False
        for one in racer.race(entrants) if entrants else ():
            if has_finalist:
                settled[one.id] = dropped(one, "outranked", one.reason)
            else:
                settled[one.id] = measured(replace(one, reason=""), self.run, self.context)
                has_finalist = not failure(self.run, settled[one.id])
        return [settled[one.id] for one in drafts]

    def _generator(self, drafts: int) -> Generator:
        run, context = self.run, self.context
        return Generator(context.writer, run, context.boundary, context.measures(run), drafts)

    def _corrected(self, generator: Generator, attempt: int, draft: Draft) -> Candidate:
        run, measures = self.run, self.context.measures(self.run)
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
        return self._settled_for_free(candidate) or measured(candidate, self.run, self.context)

    def _settled_for_free(self, candidate: Candidate) -> Candidate | None:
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
        return None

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

    def _missing(self, attempt: int, error: BadReply) -> Candidate:
        unchanged = self._candidate(attempt, Draft(self.run.head.files, "no candidate"))
        return dropped(replace(unchanged, digest=""), "missing", f"the generator failed: {error}")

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


def distinct(candidates: Iterable[Candidate]) -> list[Candidate]:
    first: dict[str, Candidate] = {}
    for candidate in candidates:
        first.setdefault(candidate.digest, candidate)
    return list(first.values())


def dropped(candidate: Candidate, outcome: Outcome, reason: str) -> Candidate:
    return replace(candidate, outcome=outcome, reason=reason.removesuffix("."))
