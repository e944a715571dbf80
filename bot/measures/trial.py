"""Measurements in the making: one of a candidate, and the fresh ones that confirm a gain."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from bot.cached import cached_property
from bot.config.schema import Options
from bot.evaluate.benchmarks import written_by
from bot.evaluate.chains import marked, unmarked
from bot.evaluate.damage import damaged_alone, fails_only_when_run
from bot.languages.catalog import is_test
from bot.roles.comparison import Pair, Reading
from bot.roles.informant import Informant
from bot.run.candidate import Candidate
from bot.sandbox.finished import NOT_STARTED, Finished
from bot.sandbox.runner import Checkout, Runner, SetupFailure

Purpose = Literal[
    "measure",
    "breakage",  # a file is damaged so that it does not even parse
    "probe",  # a file is damaged so that it fails when it is run, and every script gets its turn
    "holdout",  # that script takes the evaluator's place
]


@dataclass(frozen=True)
class Trial:
    """One profile's measures share it, so that its scripts run once for all of them."""

    candidate: Candidate
    options: Options
    runner: Runner | None
    purpose: Purpose
    flaky: dict[str, list[str]] = field(default_factory=dict)  # by check: failed, and then passed

    @cached_property
    def scripts(self) -> dict[str, Finished]:
        """By the key of the check that reads it."""
        options, is_holdout, ran = self.options, self.purpose == "holdout", {}
        checks = {"": options.holdout or ""} if is_holdout else options.evaluators
        assert self.runner is not None
        with self.runner.check_out(self.candidate.files, self.candidate.n, is_holdout) as checkout:
            if options.validator:
                ran["validate"] = _run(checkout, options.validator)
            is_valid = not any(one.status for one in ran.values())
            for part, script in checks.items():
                if is_valid or self.purpose in ("probe", "holdout"):
                    ran[part_key("evaluator", part)] = self._check(checkout, part, script)
        if is_holdout and ran["evaluator"].status in NOT_STARTED:
            raise SetupFailure(f"`holdout` could not start (status {ran['evaluator'].status}).")
        return ran

    def _check(self, checkout: Checkout, part: str, script: str) -> Finished:
        report = self.options.report if self.has_report(part) else None
        if not (file := self.options.metric and self.options.metric.file):
            return _run(checkout, script, report)
        if self.purpose == "holdout":
            file = written_by(script) or file
        checkout.collect(file)  # one that is committed, or that `setup` left
        finished = _run(checkout, script, report)
        content, problem = checkout.collect(file)
        return replace(finished, benchmarks=content, benchmarks_problem=problem)

    def has_report(self, part: str) -> bool:
        return self.purpose != "holdout" and part == self.options.reporter


def part_key(key: str, part: str) -> str:
    return f"{key}/{part}" if part else key


def _run(checkout: Checkout, script: str, report: str | None = None) -> Finished:
    return unmarked(script, checkout.run(marked(script), report))


@dataclass(frozen=True)
class Fresh:
    """The best of several noisy measurements looks like a gain even if there is none, so a
    confirmation takes its own. `again` takes one profile's measures on a candidate."""

    old: Candidate
    new: Candidate
    again: Callable[[Candidate, str, Purpose], Candidate]
    informants: Sequence[Informant] = ()  # for the blind readers
    readings: list[tuple[Reading, Reading]] = field(default_factory=list)  # blind, if any were made
    exercised: set[str] = field(default_factory=set)  # the files that other profiles' cases met
    _pairs: dict[str, list[Pair]] = field(default_factory=lambda: defaultdict(list))
    _probes: dict[tuple[str, str], Pair] = field(default_factory=dict)

    @property
    def baseline_name(self) -> str:
        return f"iteration {self.old.id}" if self.old.n else "the seed"

    def pair(self, profile: str, new_first: bool = False) -> Pair:
        """One right after the other, so that a machine's drift falls on both."""
        order = (self.new, self.old) if new_first else (self.old, self.new)
        first, second = (self.again(one, profile, "measure") for one in order)
        self._pairs[profile].append((second, first) if new_first else (first, second))
        return self._pairs[profile][-1]

    def pairs(self, profile: str) -> list[Pair]:
        """All so far, whatever they were taken for, and at least one."""
        return self._pairs[profile] or [self.pair(profile)]

    def another_pair(self, profile: str) -> None:
        """In the other order than the last."""
        self.pair(profile, new_first=len(self.pairs(profile)) % 2 == 1)

    def probe(self, profile: str, path: str) -> Pair:
        """A version that has the file: intact, and with that file alone damaged.

        One that the change deletes is deleted, since what `setup` built from it may stay behind.
        """
        if (profile, path) not in self._probes:
            old, new = self.pairs(profile)[-1]
            intact = new if path in new.files else old
            files = {name: text for name, text in intact.files.items() if name != path}
            if path in new.files or is_test(path):
                files[path] = damaged_alone(path, intact.files[path], old.files.get(path, ""))
            broken = replace(intact, files=files)
            purpose: Purpose = "probe" if fails_only_when_run(path) else "breakage"
            self._probes[profile, path] = intact, self.again(broken, profile, purpose)
        return self._probes[profile, path]
