"""A script that passes or fails, with the results of its tests: `validate`, and the evaluator."""

from abc import abstractmethod
from collections import Counter
from dataclasses import replace
from typing import Self

from bot.evaluate.chains import may_have_stopped
from bot.evaluate.damage import fails_only_when_run
from bot.evaluate.detect_evaluator import needs_tests
from bot.evaluate.paired_test import SEARCH_SAMPLES
from bot.evaluate.script_faults import why_not_started, why_unseen
from bot.evaluate.suite import Suite, newly_failing, steady_name
from bot.git.files import Files, changed_paths
from bot.languages.catalog import is_code_that_runs
from bot.markup import code, counted, first_few, joined, quoted
from bot.measures.forecast import Estimate, Forecast
from bot.measures.instruments import Instruments
from bot.measures.measure import Comparison, Measure
from bot.measures.script_run import ScriptRun, broken, hidden, lead_while_failing, read_run
from bot.measures.trial import Fresh, Trial
from bot.roles.failing_tests import show_failing_tests
from bot.roles.file_views import show_scripts
from bot.roles.informant import Audience
from bot.roles.prompt_parts import section
from bot.run.candidate import Candidate
from bot.run.findings import Finding
from bot.run.state import Run
from bot.sandbox.finished import NOT_STARTED
from bot.sandbox.runner import SetupFailure
from bot.target.protection import Protection, exempt_tests
from bot.target.view import View

_PAIRS_AT_LANDING = 5
_PAIRS_THAT_CONFIRM = 2  # with one, a test that fails half the time would often seem mended
_PAIRS_AFTER_A_FLAKE = 3
_UNLOADED = "No test loads it. Leave it as it was, or add a test that does."


class Check(Measure[ScriptRun]):
    RECORD, COLUMN = ScriptRun, "Checks"

    @property
    @abstractmethod
    def script(self) -> str: ...

    @property
    def label(self) -> str:
        """Its name, if `evaluator` names its checks."""
        return ""

    @property
    def title(self) -> str:
        title = super().title
        return title.replace(self.TITLE, f"Check {self.label}", 1) if self.label else title

    @property
    def subject(self) -> str:
        name = "the evaluator" if self.KEY == "evaluator" else code(self.KEY)
        name = f"the check {code(self.label)}" if self.label else name
        return f"{name} of profile {code(self.profile)}" if self.profile else name

    def suite(self, candidate: Candidate) -> Suite | None:
        return ran.suite if (ran := self.of(candidate)) else None

    def passes(self, candidate: Candidate) -> bool:
        """A script may exit with 0 although tests fail, as it does when piped into another."""
        ran = self.of(candidate)
        return ran is not None and ran.status == 0 and not self.failed_tests(candidate)

    def failed_tests(self, candidate: Candidate) -> int:
        return suite.failed if (suite := self.suite(candidate)) else 0

    def diagnostics(self, candidate: Candidate) -> int:
        return ran.diagnostics.total if (ran := self.of(candidate)) and ran.diagnostics else 0

    def applies(self) -> bool:
        return bool(self.script)

    def take(self, trial: Trial) -> ScriptRun:
        has_report = self.KEY == "evaluator" and trial.has_report(self.part)
        ran = read_run(trial.scripts[self.key], self.options.report if has_report else None)
        if self._is_scored and self.options.metric and not self.options.metric.is_about_faults:
            ran = replace(ran, diagnostics=None)  # a scorer lists its misses in the same form
        if ran.status and not self._is_scored:
            ran = replace(
                ran, may_have_stopped=may_have_stopped(self.script, ran.log or ran.output)
            )
        return replace(ran, flaky=tuple(trial.flaky.get(self.key, ())))

    @property
    def _is_scored(self) -> bool:
        """It may fail for anything under a full score, and the metric says by how much."""
        return bool(self.options.metric) and self.KEY == "evaluator" and not self.label

    def surprises(self, trial: Trial) -> list[str]:
        """The tests that fail in it, and did not when it or the head was last measured."""
        run, finished = self.run, trial.scripts.get(self.key)
        if not (finished and finished.status and (suite := self.take(trial).suite)):
            return []
        if run.iterations:
            before = self.suite(run.find(trial.candidate.id) or run.head)
        else:  # the seed's failures are no surprise to someone who asks for a mend
            is_mend = run.options.until == "pass" or needs_tests(run.brief.guidance)
            before = None if is_mend else Suite()
        return list(map(steady_name, newly_failing(suite, before))) if before else []

    def check_seed(self, seed: Candidate) -> None:
        if (ran := self.of(seed)) is None:
            return
        is_examined = self.options.preflight or ran.status in NOT_STARTED
        if is_examined and (cause := why_not_started(self.script, ran.status, ran.output)):
            whose = f" of profile {code(self.profile)}" if self.profile else ""
            raise SetupFailure(
                f"`{self.label or self.KEY}`{whose} could not start. {cause}", ran.output
            )
        if ran.unread and ran.status == 0:
            raise SetupFailure(
                f"{self._name} left no usable report at `{self.options.report}`. Have it write "
                "JUnit XML there, or remove `report`.",
                ran.output,
            )

    def failure(self, candidate: Candidate) -> str:
        if (ran := self.of(candidate)) is None or self.passes(candidate):
            return ""
        how = f"exited with status {ran.status}" if ran.status else "reported failing tests"
        return f"{self._name} {how}:\n{ran.excerpt}"

    @property
    def _name(self) -> str:
        if self.label:
            return f"The check {code(self.label)}"
        return "The evaluator" if self.KEY == "evaluator" else self.KEY

    def refusal(self, files: Files) -> str:
        """The run's own profile has protected its files already."""
        protection = Protection(self.options, self.run.brief.target.unprotected)
        for path in changed_paths(self.run.original, files) if self.profile else ():
            if reason := protection.reason(path, is_new=path not in self.run.original):
                return f"`{path}` may not change: it is {reason}"
        return ""

    def compare(self, new: Candidate, old: Candidate) -> Comparison:
        after, before = self.of(new), self.of(old)
        lead = self.passes(new) - self.passes(old)
        if not lead and not self.passes(new):
            found = Comparison.by(*lead_while_failing(after, before))
        else:
            found = Comparison.by(lead, f"it fails {self.subject}")
        if self.needs_repair(new) and lead:
            return Comparison(lead, found.loss, is_final=True)
        loss = broken(after, before, exempt_tests(self.run.brief.target))
        is_final = bool(loss or ((self.profile or self.label) and found.loss))
        return Comparison(found.lead, loss or found.loss, is_final)

    def confirm(self, fresh: Fresh, decides: bool) -> Finding:
        while len(fresh.pairs(self.profile)) < max(
            _PAIRS_THAT_CONFIRM * decides, _PAIRS_AFTER_A_FLAKE * bool(self._flakes(fresh)[1])
        ):
            fresh.another_pair(self.profile)
        return self._with_flakes(super().confirm(fresh, decides), fresh)

    def _flakes(self, fresh: Fresh) -> list[Counter[str]]:
        """How often each test has failed and then passed: on the old version, and on the new."""
        sides = zip((fresh.old, fresh.new), *fresh.pairs(self.profile), strict=True)
        runs = (filter(None, map(self.of, side)) for side in sides)
        return [Counter(test for ran in side for test in ran.flaky) for side in runs]

    def _with_flakes(self, found: Finding, fresh: Fresh) -> Finding:
        """A change may be what makes a test flaky, or may mend one only some of the time."""
        before, after = self._flakes(fresh)
        if not (flaky := sorted(before | after)):
            return found
        said = f"{found.said} Flaky, and passed when run again: {first_few(flaky, 5)}."
        results = suite.results if (suite := self.suite(fresh.old)) else {}
        to_mend = {steady_name(test) for test, it in results.items() if it == "failed"}
        unsteady = [it for it in after if after[it] > 1 + 2 * before[it] or it in to_mend]
        if unsteady and found.standing != "worse":
            why = f"{first_few(unsteady, 3)} fails now and then on the winner"
            return Finding(standing="worse", said=said, why=why)
        return replace(found, said=said)

    def doubt(self, new: Candidate, old: Candidate) -> str:
        ran, suite, before = self.of(new), self.suite(new), self.suite(old)
        if ran and ran.unread:
            return f"the report {code(self.options.report or '')} could not be read"
        if ran and before and not suite:
            return "tests were read in the output before, and are not now"
        if ran is None or self.passes(new):
            return ""  # what kept it from running is another measure's failure
        if suite and not (suite.all_named and (before is None or before.all_named)):
            return (
                "a check still fails, and its output does not name every test, so one that "
                "passed may be failing now"
            )
        if (earlier := self.of(old)) and (unclear := hidden(ran, earlier)):
            return unclear
        is_whole = (suite and suite.passed and not suite.incomplete) or ran.diagnostics
        is_ahead = self.of(old) is None or self.compare(new, old).lead > 0
        if is_whole or is_ahead or self._is_scored:
            return ""
        return "a check still fails, and nothing shows that it is no worse"

    def sees(self, path: str, fresh: Fresh) -> bool:
        if not self.options.preflight:
            return not self.profile or self.covers([path])
        text = fresh.new.files.get(path) or fresh.old.files.get(path)
        is_code = is_code_that_runs(path, text)
        if is_code and not self._has_tested(fresh, fails_only_when_run(path)):
            return False
        intact, damaged = fresh.probe(self.profile, path)
        # Output may differ by a timing alone, so it counts only where it is all that judges read.
        is_read = self._is_shown_to_judges and self.options.mode == "runnable"
        is_told_apart = is_read and not is_code and self.output(damaged) != self.output(intact)
        return is_told_apart or bool(self.compare(damaged, intact).loss)

    def why_blind(self, fresh: Fresh) -> str:
        checks = (it for it in fresh.informants if isinstance(it, Check))
        own = (it for it in checks if it.profile == self.profile)
        if self.options.metric or any(it._has_tested(fresh, counts_a_mend=True) for it in own):
            is_wired = self.run.sight == "seen"
            return _UNLOADED if is_wired else why_unseen(self.options)
        return (
            "No test was seen to run. Have the script print its tests' results, or name its JUnit "
            "file as `report`."
        )

    def _has_tested(self, fresh: Fresh, counts_a_mend: bool) -> bool:
        """Telling the two versions apart is a test too, if it took running the code."""
        old, new = fresh.pairs(self.profile)[-1]
        suite = self.suite(new)
        is_mended = self.passes(new) and not self.passes(old)
        return bool(suite and suite.passed) or (counts_a_mend and is_mended)

    def method(self, audience: Audience) -> str:
        commands = section("Candidates are checked with:", "commands", self.script)
        if audience.role != "judge" or self.part or not self._is_shown_to_judges:
            return commands
        boundary = self.instruments.boundary
        seed = self.run.seed.files if self.run.iterations else self.run.original
        return joined(commands, show_scripts(self.options, boundary, seed, audience.room))

    def inform(self, audience: Audience, candidate: Candidate, whose: str) -> str:
        if (ran := self.of(candidate)) is None:
            return ""
        is_read = audience.role != "generator" and self.run.options.mode != "judge"
        is_shown = is_read and (not self.passes(candidate) or self._is_shown_to_judges)
        if not (is_shown or (audience.role == "generator" and not self.passes(candidate))):
            return ""
        name = self.subject.replace("`", "")
        return joined(
            f"On {whose}, {name} exited with status {ran.status}:\n{quoted('output', ran.excerpt)}",
            self._failing_tests(candidate, ran) if self.run.brief.scripts_decide else "",
        )

    def _failing_tests(self, candidate: Candidate, ran: ScriptRun) -> str:
        results = ran.suite.results if ran.suite else {}
        names = [name for name, status in results.items() if status == "failed"]
        view = View(self.instruments.boundary, candidate.files)
        return show_failing_tests(view, names, ran.excerpt) if names else ""

    @property
    def _is_shown_to_judges(self) -> bool:
        return self.KEY == "evaluator" and not self.profile and self.options.mode != "judge"

    def output(self, candidate: Candidate) -> str:
        return (ran.log or ran.output) if (ran := self.of(candidate)) else ""

    def cell(self, candidate: Candidate) -> str:
        said = self._figures(candidate)
        return f"{self.label}: {said}" if said and self.label else said

    def from_to(self, new: Candidate, old: Candidate) -> str:
        return " → ".join(dict.fromkeys(self._figures(it) or "not measured" for it in (old, new)))

    def _figures(self, candidate: Candidate) -> str:
        """A status of 0 is shown as no more than that, since it does not prove that a test ran."""
        if (ran := self.of(candidate)) is None:
            return ""
        if ran.diagnostics:
            return counted(ran.diagnostics.total, "diagnostic")
        if (suite := ran.suite) is None:
            return "fail" if ran.status else "exit 0"
        counts = {"passed": suite.passed, "failed": suite.failed, "skipped": suite.skipped}
        said = ", ".join(f"{n:,} {word}" for word, n in counts.items() if n) or "no tests"
        return f"fail ({said})" if ran.status and not suite.failed else said

    def change(self, new: Candidate, old: Candidate) -> str:
        if new is old:
            name = self.subject if self.label else "a check"
            return f"{name} fails" if self.failure(new) else ""
        if self.failure(old) and self.passes(new):
            is_alone = self.KEY == "evaluator" and not self.label
            return "the checks now pass" if is_alone else f"{self.subject} now passes"
        before, after = self.diagnostics(old), self.diagnostics(new)
        if before and after and before != after:
            return f"diagnostics {before:,} → {after:,}"
        before, after = self.failed_tests(old), self.failed_tests(new)
        is_news = self.suite(old) and self.suite(new) and before != after
        return f"failing tests {before:,} → {after:,}" if is_news else ""

    def cost(self, forecast: Forecast) -> Estimate:
        """With a repair for every draft, a noisy metric, and a branch that moves meanwhile."""
        options, metric = self.options, self.options.metric
        samples = SEARCH_SAMPLES + 1 if metric else 1
        pairs = max(metric.repeats, metric.max_repeats, 2) if metric else 2
        probes = (2 + len(self.run.brief.target.paths)) * options.preflight
        landing = 2 * (_PAIRS_AT_LANDING if metric else 1)
        confirming = 2 * pairs * options.confirm * max(options.iterations, 1)
        most = 1 + probes + forecast.drafts * (samples + 1) + confirming + landing
        name, times = self.label or self.KEY, counted(most, "time")
        return Estimate(
            facts=(f"Runs `{self.script}` (`{name}`) at most {times}, unless a test seems flaky.",)
        )


class Validate(Check):
    KEY, TITLE = "validate", "Validate"

    @property
    def script(self) -> str:
        return self.options.validator or ""

    def needs_repair(self, candidate: Candidate) -> bool:
        return bool(self.failure(candidate))


class Evaluator(Check):
    KEY, TITLE, UNCOUNTED = "evaluator", "Evaluator", "what the evaluator spends"

    @classmethod
    def each(cls, run: Run, profile: str = "", given: Instruments | None = None) -> list[Self]:
        return [cls(run, profile, given, part) for part in cls(run, profile).options.evaluators]

    @property
    def script(self) -> str:
        return self.options.evaluators.get(self.part, "")

    @property
    def label(self) -> str:
        named = self.options.evaluator
        return self.part or (next(iter(named)) if isinstance(named, dict) else "")
