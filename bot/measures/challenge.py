"""Tests that a fresh role writes to break the winner. They run in a copy that nothing else uses."""

import re
from dataclasses import dataclass, replace
from typing import Any

from bot.evaluate.suite import Suite
from bot.git.files import changed_paths
from bot.languages.catalog import changes_code, is_test
from bot.languages.tally import TestStatus
from bot.markup import counted, first_few, head_and_tail, joined, quoted
from bot.measures.checks import Check
from bot.measures.forecast import Estimate, Forecast
from bot.measures.measure import Measure, Unranked
from bot.measures.script_run import read_run
from bot.measures.trial import Fresh
from bot.roles.challenger import Challenger
from bot.roles.informant import Audience
from bot.roles.prompt_parts import section
from bot.run.candidate import Candidate
from bot.run.findings import Finding, WrittenTests

_OUTPUT_CHARACTERS = 4_000
_COUNTED = re.compile(r" \(\d+\)$")


@dataclass(frozen=True)
class _Results:
    tests: WrittenTests
    before: dict[str, TestStatus]
    after: dict[str, TestStatus]

    def is_variation(self, name: str) -> bool:
        return any(_is_called(name, it) for it in self.tests.variations)

    def without(self, names: set[str]) -> "_Results":
        before, after = (
            {name: status for name, status in results.items() if name not in names}
            for results in (self.before, self.after)
        )
        return _Results(self.tests, before, after)

    @property
    def passed(self) -> list[str]:
        return [name for name, status in self.after.items() if status == "passed"]

    @property
    def failed(self) -> list[str]:
        """On the winner. One that is skipped or not reached there has not passed either."""
        tried = (
            n for n, status in (*self.before.items(), *self.after.items()) if status != "skipped"
        )
        return [name for name in dict.fromkeys(tried) if self.after.get(name) != "passed"]

    @property
    def broken(self) -> list[str]:
        return [name for name in self.failed if self.before.get(name) == "passed"]

    @property
    def unmended(self) -> list[str]:
        """Any other test that fails on both versions says nothing about the change."""
        names = {*self.before, *self.after}
        if not all(any(_is_called(name, it) for name in names) for it in self.tests.variations):
            return self.failed  # any of which may be the variation that was misnamed
        return [name for name in self.failed if self.is_variation(name) or name not in self.before]

    @property
    def doubt(self) -> str:
        if not self.passed:
            return "none of them was seen to pass"
        if self.tests.variations and not any(map(self.is_variation, self.passed)):
            return "none of the `variations` was seen to pass"
        return ""


class Challenge(Unranked[None]):
    KEY, TITLE = "challenge", "Challenge"

    def applies(self) -> bool:
        options, own = self.options, self.run.options
        is_by_scripts = options.has_checks and not options.cases and options.evaluation != "judge"
        is_confirming = own.confirm and own.iterations > 0 and not own.variants
        return options.challenge and is_by_scripts and is_confirming and self.run.has_code

    def confirm(self, fresh: Fresh, decides: bool) -> Finding:
        scripts = self._scripts(fresh)
        if not (paths := self._vouched_for(fresh)):
            return Finding(standing="level", said="None, as the scripts vouch for no changed code.")
        own_challenge = Challenge(self.run, "", self.given)
        if self.profile and own_challenge.applies() and paths <= own_challenge._vouched_for(fresh):
            return Finding(standing="level", said="Left to the run's own challenge.")
        old, new = fresh.pairs(self.profile)[-1]
        checks = [it for it in scripts if isinstance(it, Check)]
        suites = (check.suite(one) for check in checks for one in (old, new))
        own = _distinctive({name for suite in suites if suite for name in suite.results})
        # The generator may have seen these, so passing them is not enough.
        for tests in self.run.counterexamples.get(self.name, ()):
            if (found := self._finding(self._results(tests, fresh, own))).standing == "worse":
                return found

        is_mend = any(_is_mended(check, new, old) for check in checks)
        instruments, gain = self.instruments, (it.change(new, old) for it in scripts)
        role = Challenger(instruments.reader, self.run, instruments.boundary, fresh.new, is_mend)
        tests = role.write(scripts, self.options.workspace or ".", ", ".join(filter(None, gain)))
        results = self._results(tests, fresh, own)
        failing = results.unmended and f"these fail: {first_few(results.unmended, 10)}"
        if not results.broken and (problem := failing or results.doubt):
            results = self._results(role.correct(problem, results.tests.output), fresh, own)
        return self._finding(results)

    def _scripts(self, fresh: Fresh) -> list[Measure[Any]]:
        measures = (it for it in fresh.informants if isinstance(it, Measure))
        return [it for it in measures if it.IS_REPEATABLE and it.profile == self.profile]

    def _vouched_for(self, fresh: Fresh) -> set[str]:
        before, after = fresh.old.files, fresh.new.files
        return {
            path
            for path in changed_paths(before, after)
            if changes_code(path, before.get(path), after.get(path)) and not is_test(path)
            if any(script.sees(path, fresh) for script in self._scripts(fresh))
        }

    def _results(self, tests: WrittenTests, fresh: Fresh, own: set[str]) -> _Results:
        """The project's `own` tests do not count, and nor do those that differ when run again."""
        before, _ = self._run(tests, fresh.old)
        after, output = self._run(tests, fresh.new)
        results = _Results(replace(tests, output=output), before, after)
        if results.passed and not results.broken:
            # The checks may not name their tests, and the command may run some of those.
            without_them, _ = self._run(replace(tests, files={}), fresh.new)
            own = own | {name for name, status in without_them.items() if status == "passed"}
        results = results.without(own - {*results.broken})
        if not (results.broken or results.unmended):
            return results
        earlier, later = self._run(tests, fresh.old)[0], self._run(tests, fresh.new)[0]
        flaky = {name for name in results.broken if earlier.get(name) != "passed"}
        return results.without(flaky | {n for n in results.failed if later.get(n) == "passed"})

    def _run(self, tests: WrittenTests, candidate: Candidate) -> tuple[dict[str, TestStatus], str]:
        runner = self.instruments.runners[self.profile]
        with runner.check_out({**candidate.files, **tests.files}, candidate.n) as checkout:
            ran = read_run(checkout.run(tests.command, self.options.report), report=None)
        suite = ran.suite or Suite()
        tested = {
            name: status for name, status in suite.results.items() if name not in suite.errors
        }
        return tested, head_and_tail(ran.output, _OUTPUT_CHARACTERS)

    def _finding(self, results: _Results) -> Finding:
        tests, passed = results.tests, counted(len(results.passed), "model-written test")
        if failed := results.broken or results.unmended:
            how = "passed before the change and not after" if results.broken else "still failed"
            why = f"in the challenge, {first_few(failed, 3)} {how}"
            if not results.after:  # so which of them is at fault is not known
                why = "the challenge's tests ran to their end before the change, and not after"
            said = f"{passed} passed, and {len(failed):,} {how}."
            was_told = any(self._failed(name) for name in self.run.shortfalls)
            return Finding(standing="worse", said=said, why=why, is_private=was_told, tests=tests)
        if results.doubt:
            why = f"the challenge wrote tests, and {results.doubt}"
            return Finding(standing="unknown", said="It proved nothing.", why=why, tests=tests)
        said = f"{passed} passed, which the generator had not seen."
        if results.failed:
            said += f" Not counted, as failing on both versions: {first_few(results.failed, 3)}."
        return Finding(standing="level", said=said, tests=replace(tests, output=""))

    def _failed(self, candidate: str) -> Finding | None:
        shortfall = self.run.shortfalls.get(candidate)
        found = shortfall.findings.get(self.name) if shortfall else None
        return found if found and found.standing == "worse" else None

    def inform(self, audience: Audience, candidate: Candidate, whose: str) -> str:
        found = self._failed(candidate.id)
        tests = found.tests if found and not found.is_private else None
        if not found and candidate.id == self.run.head_id and self.run.has_gain:
            earlier = self.run.counterexamples.get(self.name, ())
            tests = earlier[-1] if earlier and candidate.n < self.run.resumed_at else None
        if audience.role != "generator" or not tests:
            return ""
        return joined(
            f"A challenger wrote these tests to break {whose}. Others will follow:",
            *(quoted("challenge", text, path) for path, text in tests.files.items()),
            section("They printed:", "output", tests.output),
        )

    def cost(self, forecast: Forecast) -> Estimate:
        reader = self.instruments.reader
        fact = "Runs tests that a model writes to break the change (`challenge`)."
        return Estimate(forecast.calls(reader, 1, 0.5), forecast.calls(reader, 3, 0.5), (fact,))


def _is_called(name: str, given: str) -> bool:
    """A runner prints the parts of a name in another order than its report has them."""
    words = {*re.findall(r"\w+", given)} - {"py"}
    return bool(words) and words <= {*re.findall(r"\w+", name)}


def _distinctive(names: set[str]) -> set[str]:
    """A name that several tests share, such as a default message, may be a new test's too."""
    return {name for name in names if f"{_COUNTED.sub('', name)} (2)" not in names}


def _is_mended(check: Check, new: Candidate, old: Candidate) -> bool:
    """Whether a test failed that no longer does, as against a file that did not load."""
    suite = check.suite(old)
    failed = suite.failed - len(suite.errors) if suite else 0
    return failed > 0 and check.failed_tests(new) < check.failed_tests(old)
