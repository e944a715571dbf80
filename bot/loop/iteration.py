"""One iteration: each rival is generated, validated, evaluated and judged, and one goes forward."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial

from bot.concurrency import Stopped, settle, spawn
from bot.evaluate.checks import Checks
from bot.git.files import Files, changed_paths
from bot.loop.events import Phase
from bot.model.caller import Caller, sharing_a_prefix
from bot.model.conversation import BadReply
from bot.roles.board import judge
from bot.roles.generator import Draft, Generator
from bot.roles.judge import Case
from bot.run.artifact import Artifact, digest
from bot.run.ranking import compare_iterations, decide, growth_veto, measured
from bot.run.state import Facts, Iteration, Outcome, Run


@dataclass(frozen=True)
class Entry:
    iteration: Iteration
    files: Files
    settled: bool = False  # its outcome is known, and nothing more is spent on it


@dataclass(frozen=True)
class Contest:
    run: Run
    artifact: Artifact
    checks: Checks
    writer: Caller
    reader: Caller
    announce: Callable[[Phase], None]

    @property
    def _n(self) -> int:
        return len(self.run.iterations)

    def measure_original(self) -> Entry:
        original = self.artifact.original
        return self._evaluate(
            self._entry(Draft(original, "seed"), self.checks.validate(original, 0))
        )

    def seed(self, original: Entry | None) -> Entry:
        """Iteration 0. Here a bad reply fails the run, since there is nothing to fall back on."""
        if original is None:
            self.announce("generating")
        judged = self._judge(original or self._evaluate(self._draft(0, threading.Event())))
        return replace(judged, iteration=judged.iteration.but(outcome="seed"))

    def hold(self) -> Entry:
        self.announce("generating")
        rivals = range(self.run.options.candidates)
        drafted = _survivors(sharing_a_prefix([partial(self._try_draft, n) for n in rivals]))
        distinct = {entry.iteration.digest: entry for entry in reversed(drafted)}
        entries = _survivors([spawn(partial(self._assess, e)) for e in reversed(distinct.values())])
        winner = entries[0]
        for entry in entries[1:]:
            if self._beats(entry.iteration, winner.iteration):
                winner = entry
        beaten = tuple(entry.iteration.key_change for entry in entries if entry is not winner)
        return replace(winner, iteration=winner.iteration.but(rivals=beaten))

    def _try_draft(self, attempt: int, answering: threading.Event) -> Entry:
        try:
            return self._draft(attempt, answering)
        except BadReply as error:
            unchanged = Draft(self.artifact.candidates[self.run.winner.n], "no candidate")
            entry = _dropped(self._entry(unchanged), "missing", f"the generator failed: {error}")
            return replace(entry, iteration=entry.iteration.but(digest=""))

    def _draft(self, attempt: int, answering: threading.Event) -> Entry:
        generator = Generator(self.writer, self.run, self.artifact)
        draft = generator.draft(attempt, answering)
        entry = self._screen(draft)
        facts = entry.iteration.facts
        if entry.settled or not facts.validation or facts.validation.passed:
            return entry
        try:
            repaired = generator.repair(facts.failure)
        except BadReply as error:
            return replace(entry, iteration=entry.iteration.but(reason=f"not repaired: {error}"))
        return self._screen(replace(draft, files=repaired.files))

    def _screen(self, draft: Draft) -> Entry:
        """What can be decided for free comes before what costs time or money."""
        entry = self._entry(draft)
        for earlier in self.run.iterations:
            if earlier.digest == entry.iteration.digest:
                same = entry.iteration.but(facts=earlier.facts, judgement=earlier.judgement)
                reason = f"it is identical to iteration {earlier.n}"
                return _dropped(Entry(same, draft.files), "duplicate", reason)
        if self.run.iterations:
            size = self.artifact.boundary.size
            sizes = size(draft.files), size(self.artifact.candidates[0])
            if veto := growth_veto(*sizes, self.run.options):
                return _dropped(entry, "vetoed", veto)
        return self._entry(draft, self.checks.validate(draft.files, self._n))

    def _assess(self, entry: Entry) -> Entry:
        if entry.settled:
            return entry
        options = self.run.options
        was_valid = measured(self.run.winner.facts, options).valid
        if was_valid and not measured(entry.iteration.facts, options).valid:
            return _dropped(entry, "regressed", "it fails `validate`")
        entry = self._evaluate(entry)
        try:
            entry = self._judge(entry)
        except BadReply as error:
            return _dropped(entry, "unjudged", f"the judging failed: {error}")
        outcome, reason = decide(entry.iteration, self.run)
        return Entry(entry.iteration.but(outcome=outcome, reason=reason), entry.files, True)

    def _evaluate(self, entry: Entry) -> Entry:
        if self.run.options.evaluator:
            self.announce("evaluating")
        facts = self.checks.evaluate(entry.files, self._n, entry.iteration.facts)
        return replace(entry, iteration=entry.iteration.but(facts=facts))

    def _judge(self, entry: Entry) -> Entry:
        self.announce("judging")
        case = Case(self.run, self.artifact, entry.files, entry.iteration.facts)
        return replace(entry, iteration=entry.iteration.but(judgement=judge(self.reader, case)))

    def _entry(self, draft: Draft, facts: Facts | None = None) -> Entry:
        iteration = Iteration(
            n=self._n,
            parent=self.run.best,
            key_change=draft.key_change if self._n or self.artifact.original else "first draft",
            changed=tuple(changed_paths(self.artifact.original, draft.files)),
            digest=digest(draft.files),
            facts=facts or Facts(),
            config=draft.config,
            untried=draft.untried,
        )
        return Entry(iteration, draft.files)

    def _beats(self, a: Iteration, b: Iteration) -> bool:
        def tier(iteration: Iteration) -> tuple[bool, ...]:
            is_new = iteration.outcome not in ("duplicate", "missing")
            return iteration.kept, is_new, iteration.judgement is not None

        if tier(a) != tier(b):
            return tier(a) > tier(b)
        return compare_iterations(a, b, self.run.options).sign > 0


def _dropped(entry: Entry, outcome: Outcome, reason: str) -> Entry:
    return Entry(entry.iteration.but(outcome=outcome, reason=reason), entry.files, settled=True)


def _survivors(futures: Iterable[Future[Entry]]) -> list[Entry]:
    """The rivals that finished. One that ran out of budget does not take the others with it."""
    entries, errors = settle(futures)
    stop = next((error for error in errors if isinstance(error, Stopped)), None)
    if stop or not entries:
        raise stop or errors[0]
    return entries
