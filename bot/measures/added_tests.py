"""Tests that the generator added. No mend may rest on them, and they must notice broken code."""

from collections.abc import Callable
from dataclasses import replace

from bot.git.files import Files, changed_paths
from bot.languages.catalog import is_test
from bot.markup import code, one_line
from bot.measures.checks import Check
from bot.measures.measure import Unranked
from bot.measures.metric import Metric
from bot.measures.trial import Fresh
from bot.roles.fault_writer import Fault, write_faults
from bot.run.candidate import Candidate
from bot.run.findings import Finding
from bot.run.permissions import may_change_tests
from bot.target.protection import exempt_tests
from bot.target.view import View
from bot.target.weakening import adds_tests


class AddedTests(Unranked[None]):
    KEY, TITLE = "added-tests", "Added tests"

    def applies(self) -> bool:
        return self.options.has_checks and any(one.adds_tests for one in self.run.candidates)

    def confirm(self, fresh: Fresh, decides: bool) -> Finding:
        old, new = fresh.pairs(self.profile)[-1]
        checks = [it for it in fresh.informants if isinstance(it, Check)]
        checks = [it for it in checks if it.profile == self.profile]
        if not adds_tests(old.files, new.files):
            return Finding(standing="level", said="None.")
        if self._props_up_the_others(fresh, checks):
            why = "the project's own tests pass only beside the changes that it made to tests"
            return Finding(standing="worse", said="The others fail without them.", why=why)
        if self._is_a_mend(fresh, checks) or not self._are_a_gain(fresh, checks):
            return Finding(standing="level", said="The gain does not rest on them.")

        reader, boundary = self.instruments.reader, self.instruments.boundary
        faults = write_faults(reader, boundary, old.files, new.files)
        missed = self._missed(faults, fresh, checks)
        said = f"They noticed {len(faults) - len(missed)} of {len(faults)} model-written faults."
        if 2 * len(missed) < len(faults):
            return Finding(standing="level", said=said)
        was, now = (code(one_line(text, 100)) for text in (missed[0].old, missed[0].new))
        why = f"the added tests still pass when the code is broken, as when {was} becomes {now}"
        return Finding(standing="worse", said=said, why=why)

    def _props_up_the_others(self, fresh: Fresh, checks: list[Check]) -> bool:
        """A new test can patch the code as it is loaded, or fill a lost one's place in a total."""
        old, new = fresh.pairs(self.profile)[-1]
        changed, exempt = changed_paths(old.files, new.files), exempt_tests(self.run.brief.target)
        tests = {path for path in changed if is_test(path) and path not in exempt}
        if not tests or may_change_tests(self.run):
            return False
        alone = self._as_they_were(tests, fresh)
        return any(
            _failures(check, alone) > _failures(check, new) or check.compare(alone, old).is_final
            for check in checks
        )

    def _is_a_mend(self, fresh: Fresh, checks: list[Check]) -> bool:
        """As against a check that passes because there are more tests, like a floor on coverage."""
        old, new = fresh.pairs(self.profile)[-1]
        ahead = [check for check in checks if check.compare(new, old).lead > 0]
        if any(check.failed_tests(new) < check.failed_tests(old) for check in ahead):
            return True
        if not (ahead and _has_more_tests(checks, new, old)):
            return bool(ahead)
        alone = self._as_they_were(set(filter(is_test, changed_paths(old.files, new.files))), fresh)
        return any(check.compare(alone, old).lead > 0 for check in ahead)

    def _as_they_were(self, tests: set[str], fresh: Fresh) -> Candidate:
        """The winner, measured without its changes to those files."""
        files = {path: text for path, text in fresh.new.files.items() if path not in tests}
        files |= {path: text for path, text in fresh.old.files.items() if path in tests}
        return fresh.again(replace(fresh.new, files=files), self.profile, "measure")

    def _are_a_gain(self, fresh: Fresh, checks: list[Check]) -> bool:
        """As against tests that were only tidied, or examples that nothing runs."""
        old, new = fresh.pairs(self.profile)[-1]
        are_more = _has_more_tests(checks, new, old)
        is_asked = self.run.brief.target.wants_tests and not self.profile
        has_file = not self.profile and any(map(is_test, new.files.keys() - old.files.keys()))
        return are_more or is_asked or has_file or Metric(self.run, self.profile).applies()

    def _missed(self, faults: list[Fault], fresh: Fresh, checks: list[Check]) -> list[Fault]:
        """A test of a file's checksum fails at any edit, so it has noticed none of them."""
        old, new = fresh.pairs(self.profile)[-1]
        testing = [check for check in checks if check.suite(new)] or checks

        def rise(intact: Candidate, edit: Callable[[View], Files]) -> int:
            files = {**intact.files, **edit(View(self.instruments.boundary, intact.files))}
            after = fresh.again(replace(intact, files=files), self.profile, "probe")
            return max(sum(_failures(it, after) - _failures(it, intact) for it in testing), 0)

        def more_failures(edit: Callable[[View], Files]) -> int:
            """Than that edit caused without the added tests."""
            return (found := rise(new, edit)) and max(found - rise(old, edit), 0)

        def harmless(view: View) -> Files:
            return {
                path: f"{text}\n" for path, text in view.texts(it.path for it in faults).items()
            }

        anyway = more_failures(harmless)
        return [fault for fault in faults if more_failures(fault.brought_into) <= anyway]


def _has_more_tests(checks: list[Check], new: Candidate, old: Candidate) -> bool:
    suites = ((check.suite(new), check.suite(old)) for check in checks)
    return any(after and after.total > (before.total if before else 0) for after, before in suites)


def _failures(check: Check, candidate: Candidate) -> int:
    """A script that shows no tests counts as one."""
    return check.failed_tests(candidate) if check.suite(candidate) else not check.passes(candidate)
