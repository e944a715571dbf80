"""One profile's cases on two versions, which may differ in their trees and in their options."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from statistics import fmean

from bot.cached import cached_property
from bot.config.schema import Options
from bot.evaluate.cases.case import Case, CaseAnswer
from bot.evaluate.cases.confirmation import PairedCounts
from bot.evaluate.cases.lost_answers import lost_answer
from bot.evaluate.cases.results import ERRORS
from bot.evaluate.cases.runner import CaseRunner
from bot.git.files import Files, Tree
from bot.measures.case_runs import CaseRuns
from bot.run.brief import Brief
from bot.run.state import Run
from bot.target.boundary import Boundary
from bot.target.definition import Target
from bot.target.protection import Protection

_OLD, _NEW = "old", "new"


@dataclass(frozen=True)
class Version:
    options: Options
    tree: Tree
    files: Files  # laid over the tree; without an application, the one prompt
    replaced: Files = field(default_factory=dict)  # the tree's files whose place those take

    @property
    def run(self) -> Run:
        """One that only measures."""
        target = Target(kind="file", paths=tuple(self.files))
        brief = Brief(target=target, options=self.options, criteria_from="config")
        return Run(brief=brief, original=self.files, planned=0)

    @property
    def boundary(self) -> Boundary:
        original = {**self.replaced, **self.files}
        return Boundary(
            tree=self.tree,
            protection=Protection(self.options, (), self.tree),
            original=original,
            paths=tuple(original),
            directories=() if original else (self.options.workspace or ".",),
            patterns=(),
            sections={},
        )


OpenCases = Callable[[Version], AbstractContextManager[CaseRuns]]


class CasePair:
    """The newer version's cases and grading serve both, so that only their replies differ."""

    def __init__(self, old: Version, new: Version, opened: Callable[[Version], CaseRuns]) -> None:
        self._versions, self._opened = {_OLD: old, _NEW: new}, opened
        self._sides = {_NEW: opened(new)}

    def compare(self) -> PairedCounts:
        self._sides[_OLD] = self._opened(old := self._versions[_OLD])
        self._sides[_OLD].runner(old.run)
        # Otherwise a change to the form of the replies would change what passes.
        self._sides[_NEW].lists_are_choices = self._sides[_OLD].lists_are_choices
        return self._runner.compare_on_all(_OLD, _NEW)

    def measure_the_newer(self) -> PairedCounts:
        return self._runner.compare_on_all(_NEW, _NEW)

    def lost_answer(self) -> str:
        return lost_answer(self._runner, _OLD, _NEW)

    @property
    def has_the_older_answered(self) -> bool:
        results = self._runner.results(_OLD)
        return any(results.status(case.id) not in (None, *ERRORS) for case in self._cases)

    @property
    def score(self) -> float:
        """The newer version's. A case that it makes end in an error scores nothing."""
        results = self._runner.results(_NEW)
        reached = (case for case in self._cases if results.status(case.id) != "not reached")
        return fmean(results.score(case.id) for case in reached)

    @property
    def read(self) -> set[str]:
        """Those of the versions' `files` on which a reply could depend."""
        read: set[str] = set()
        for name, side in self._sides.items():
            files = self._versions[name].files
            read.update(side.application.observed(files).read if side.application else files)
        return read

    @cached_property
    def _runner(self) -> CaseRunner:
        return self._sides[_NEW].runner(self._versions[_NEW].run).asking(self._ask, "pair")

    @property
    def _cases(self) -> tuple[Case, ...]:
        return self._runner.shown + self._runner.held_back

    def _ask(self, name: str, case: Case) -> CaseAnswer:
        side = self._sides[name]
        return side.ask(side.version(self._versions[name].files), case)


@contextmanager
def paired(old: Version, new: Version, open_cases: OpenCases) -> Iterator[CasePair]:
    with ExitStack() as stack:
        yield CasePair(old, new, lambda version: stack.enter_context(open_cases(version)))
