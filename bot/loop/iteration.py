"""One iteration: each rival is written, measured and judged, and the leader may become the head."""

import threading
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial, reduce

from bot.concurrency import Stopped, settle, spawn
from bot.git.files import changed_paths
from bot.loop.context import LoopContext
from bot.model.caller import sharing_a_prefix
from bot.model.conversation import BadReply
from bot.roles.board import judge
from bot.roles.generator import Draft, Generator
from bot.roles.judge import Entry
from bot.run.candidate import Candidate, Iteration, Outcome, candidate_id, digest
from bot.run.ranking import compare, decide, growth_veto
from bot.run.state import Run


def judge_seed(run: Run, context: LoopContext) -> Run:
    """Iteration 0. Here a bad reply fails the run, since there is nothing to fall back on."""
    rivals, seed = _Rivals(run, context, 1), run.unjudged_seed
    if seed is None:
        context.announce(run, "generating")
        seed = replace(rivals.write(0, threading.Event()), key_change="first draft")
    seed = replace(rivals.judge(seed), outcome="seed")
    iteration = Iteration(n=0, candidates=(seed,), leader_id=seed.id)
    return replace(run, unjudged_seed=None).adding(iteration)


def iterate(run: Run, context: LoopContext) -> Run:
    context.announce(run, "generating")
    rivals = _Rivals(run, context, run.options.candidates)
    written = _survivors(
        sharing_a_prefix([partial(rivals.try_to_write, n) for n in range(rivals.count)])
    )
    distinct = {one.digest: one for one in reversed(written)}
    assessed = _survivors(
        [spawn(partial(rivals.assess, one)) for one in reversed(distinct.values())]
    )
    leader = reduce(rivals.better, assessed)
    candidates = tuple(
        _dropped(one, "outranked", "a rival did better") if one.kept and one is not leader else one
        for one in sorted(assessed, key=lambda one: one.id)
    )
    return run.adding(Iteration(n=leader.n, candidates=candidates, leader_id=leader.id))


@dataclass(frozen=True)
class _Rivals:
    """A candidate's outcome stays `unjudged` until something settles it."""

    run: Run
    context: LoopContext
    count: int

    def try_to_write(self, attempt: int, answering: threading.Event) -> Candidate:
        try:
            return self.write(attempt, answering)
        except BadReply as error:
            unchanged = self._candidate(attempt, Draft(self.run.head.files, "no candidate"))
            return _dropped(
                replace(unchanged, digest=""), "missing", f"the generator failed: {error}"
            )

    def write(self, attempt: int, answering: threading.Event) -> Candidate:
        generator = Generator(self.context.writer, self.run, self.context.boundary)
        draft = generator.draft(attempt, answering)
        candidate = self._measure(self._candidate(attempt, draft))
        if candidate.outcome != "unjudged" or candidate.evidence.is_valid:
            return candidate
        try:
            repaired = generator.repair(candidate.evidence.failure)
        except BadReply as error:
            return replace(candidate, reason=f"not repaired: {error}")
        return self._measure(self._candidate(attempt, replace(draft, files=repaired.files)))

    def assess(self, candidate: Candidate) -> Candidate:
        run = self.run
        if candidate.outcome != "unjudged":
            return candidate
        if run.head.evidence.is_valid and not candidate.evidence.is_valid:
            return _dropped(candidate, "regressed", "it fails `validate`")
        try:
            candidate = self.judge(candidate)
        except BadReply as error:
            return _dropped(candidate, "unjudged", f"the judging failed: {error}")
        outcome, reason = decide(candidate, run.head, run.baseline, run.options)
        return replace(candidate, outcome=outcome, reason=reason)

    def judge(self, candidate: Candidate) -> Candidate:
        self.context.announce(self.run, "judging")
        entry = Entry(self.run, self.context.boundary, candidate)
        return replace(candidate, judgement=judge(self.context.reader, entry))

    def better(self, earlier: Candidate, later: Candidate) -> Candidate:
        def tier(one: Candidate) -> tuple[bool, ...]:
            return one.kept, one.outcome not in ("duplicate", "missing"), bool(one.judgement)

        if tier(later) != tier(earlier):
            return max(earlier, later, key=tier)
        return later if compare(later, earlier, self.run.options).sign > 0 else earlier

    def _measure(self, candidate: Candidate) -> Candidate:
        """What can be decided for free comes before what costs time or money."""
        run, size = self.run, self.context.boundary.size
        for earlier in run.candidates:
            if earlier.digest == candidate.digest and earlier.outcome != "unjudged":
                return self._repeat(candidate, earlier)
        if run.iterations and (
            veto := growth_veto(size(candidate.files), size(run.seed.files), run.options)
        ):
            return _dropped(candidate, "vetoed", veto)
        if run.options.evaluator:
            self.context.announce(run, "evaluating")
        return replace(
            candidate, evidence=self.context.checks.measure(candidate.files, candidate.n)
        )

    def _repeat(self, candidate: Candidate, earlier: Candidate) -> Candidate:
        """It has the earlier one's results, which may be enough now if the head has moved back."""
        run = self.run
        same = replace(candidate, evidence=earlier.evidence, judgement=earlier.latest)
        is_comparable = earlier.latest and earlier.latest.by == run.judged_by
        is_open = is_comparable and earlier.id not in run.turned_down
        if is_open and decide(same, run.head, run.baseline, run.options)[0] == "kept":
            return replace(same, outcome="kept")
        return _dropped(same, "duplicate", f"it is identical to iteration {earlier.id}")

    def _candidate(self, attempt: int, draft: Draft) -> Candidate:
        return Candidate(
            id=candidate_id(len(self.run.iterations), attempt, self.count),
            parent=self.run.head_id,
            key_change=draft.key_change,
            files=draft.files,
            changed=tuple(changed_paths(self.run.original, draft.files)),
            digest=digest(draft.files),
            config=draft.config,
            untried=draft.untried,
        )


def _dropped(candidate: Candidate, outcome: Outcome, reason: str) -> Candidate:
    return replace(candidate, outcome=outcome, reason=reason)


def _survivors(futures: Iterable[Future[Candidate]]) -> list[Candidate]:
    """The rivals that finished. One that ran out of budget does not take the others with it."""
    candidates, errors = settle(futures)
    stop = next((error for error in errors if isinstance(error, Stopped)), None)
    if stop or not candidates:
        raise stop or errors[0]
    return candidates
