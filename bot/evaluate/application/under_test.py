"""Runs a version of the application on a case, and keeps what it was seen to call and to read."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from bot.config.schema import Options
from bot.errors import SimmerError
from bot.evaluate.application.attempt import Attempt
from bot.evaluate.application.program import Program
from bot.evaluate.application.reads import watch_reads
from bot.evaluate.application.stage import Stage
from bot.evaluate.application.workers import Workers, function_command
from bot.evaluate.cases.case import Case, CaseAnswer, CaseError, NotReached, digest
from bot.evaluate.cases.formats import FORMATS
from bot.evaluate.cases.under_test import ERRORS_IN_A_ROW
from bot.gateway import trace
from bot.gateway.session import CallSeen, Session
from bot.gateway.upstream import Upstream
from bot.git.files import Files, Tree
from bot.languages.catalog import SOURCE_SUFFIXES
from bot.markup import code, counted, one_line
from bot.model.transport import ModelUnavailable
from bot.model.usage import Usage
from bot.sandbox.runner import Checkout, SandboxedRunner, SetupFailure

_CASES_TO_LOOK_AT, _FAULTS_TO_LOOK_AT, _CASES_TO_PRICE = 12, 3, 3
_MAY_COPY_CASES = (*FORMATS, ".txt"), SOURCE_SUFFIXES  # the likelier kind of file first
_DATA_FILES_WATCHED = 2_000
_ONLY_THE_GATEWAY = (
    "An application has no network, so its client must take its address from `ANTHROPIC_BASE_URL` "
    "or `OPENAI_BASE_URL`."
)


@dataclass
class Observed:
    models: set[str] = field(default_factory=set)
    read: set[str] = field(default_factory=set)  # files, on shown cases

    def __or__(self, other: "Observed") -> "Observed":
        return Observed(self.models | other.models, self.read | other.read)


class Showing(NamedTuple):
    version: str
    is_held_back: bool = False
    only_looks: bool = False
    other_model: str | None = None  # in the place of the first in `case_model`


def version_of(files: Files) -> str:
    """One text for any number of files."""
    return json.dumps(dict(files), sort_keys=True, ensure_ascii=False)


class ApplicationUnderTest:
    """The runner must be its own, since it keeps a version checked out from case to case."""

    def __init__(
        self, options: Options, runner: SandboxedRunner, upstream: Upstream, tree: Tree
    ) -> None:
        self._tree = tree
        self._sample: list[Usage] = []  # by case, for a plan
        self._options = options
        self._runner = runner
        self._upstream = upstream
        self._observed: dict[str, Observed] = defaultdict(Observed)
        self._stage = Stage(self._opened)
        self._unanswered: set[str] = set()  # cases
        self._in_a_row = 0

    def observed(self, files: Files) -> Observed:
        """In this process."""
        return self._observed[digest(version_of(files))]

    def ask(
        self, version: str, case: Case, is_held_back: bool, other_model: str | None = None
    ) -> CaseAnswer:
        attempt = self._attempt(Showing(version, is_held_back, other_model=other_model), case)
        session = attempt.session
        self._count_outages(case, bool(session.outage))
        if session.outage:
            raise NotReached(session.outage)
        return self._answer(attempt)

    def _answer(self, attempt: Attempt) -> CaseAnswer:
        session = attempt.session
        if session.rejection and not session.usage.requests:
            raise CaseError(session.rejection)
        ending = f"The application gave no reply. {attempt.fault}" if attempt.fault else ""
        return CaseAnswer(
            attempt.text,
            "missing" if attempt.fault else None,
            usd=session.usage.cost_usd,
            seconds=session.own_seconds(attempt.seconds),
            fault=one_line(attempt.fault.strip().rpartition("\n")[2], 300),
            trace="\n".join(filter(None, (trace.as_text(session.steps), ending))),
            mark=attempt.mark,
        )

    def take_a_sample(self, files: Files, shown: Sequence[Case]) -> None:
        for case in shown[:_CASES_TO_PRICE]:
            session = self._attempt(Showing(version_of(files)), case).session
            if not session.usage.requests and (failure := session.outage or session.rejection):
                raise SimmerError(f"The application's call failed. {failure}")
            self._sample.append(session.usage)

    @property
    def usual_usage(self) -> Usage:
        """Of a case in the sample."""
        total, count = sum(self._sample, Usage()), max(len(self._sample), 1)
        return Usage(requests=round(total.requests / count), cost_usd=total.cost_usd / count)

    def check_it_read(self, files: Files) -> None:
        if self._options.preflight and self.observed(files).read.isdisjoint(files):
            raise SetupFailure(
                "The application read none of the target's files, so no change to them could "
                "show. It may be using an installed or a built copy, or `paths` may be wrong."
            )

    def check_for_a_call(self, files: Files, shown: Sequence[Case]) -> None:
        """Raises unless it makes one that the gateway would pass on. None is passed on here."""
        key = self._options.application_name
        faults: list[str] = []
        cases = shown[:_CASES_TO_LOOK_AT]
        for case in cases:
            try:
                attempt = self._attempt(Showing(version_of(files), only_looks=True), case)
            except CallSeen:
                return
            if attempt.session.rejection:
                raise SetupFailure(f"{key} made a call that failed. {attempt.session.rejection}")
            faults += filter(None, [attempt.fault])
            if faults.count(attempt.fault) == _FAULTS_TO_LOOK_AT:
                break
        if faults:
            cause = code(one_line(faults[-1].strip().rpartition("\n")[2], 300))
            failed = f"{key} failed before it made a call through the gateway: {cause}."
            raise SetupFailure(f"{failed} {_ONLY_THE_GATEWAY}", faults[-1])
        raise SetupFailure(
            f"{key} made no call through the gateway on {counted(len(cases), 'case')}. "
            f"{_ONLY_THE_GATEWAY} `preflight: false` skips this test."
        )

    def close(self) -> None:
        self._stage.clear()

    def _count_outages(self, case: Case, is_one: bool) -> None:
        """A case counts once. The provider's words are left out, since they may quote it."""
        self._in_a_row = self._in_a_row + (case.id not in self._unanswered) if is_one else 0
        self._unanswered.update([case.id] * is_one)
        if self._in_a_row >= ERRORS_IN_A_ROW:
            raise ModelUnavailable(f"The model gave no reply in {ERRORS_IN_A_ROW} cases in a row.")

    def _attempt(self, showing: Showing, case: Case) -> Attempt:
        with self._stage.using(showing) as attempt:
            return attempt(case)

    @contextmanager
    def _opened(self, showing: Showing) -> Iterator[Callable[[Case], Attempt]]:
        options, files = self._options, json.loads(showing.version)
        observed = Observed() if showing.other_model else self.observed(files)
        model = showing.other_model or next(iter(options.case_model or ()), None)

        def new_session(name: str) -> Session:
            return Session(
                self._upstream,
                name,
                model=model,
                only_looks=showing.only_looks,
                on_answer=observed.models.add,
                redact=self._runner.redact,
            )

        self._upstream.halt.check()
        with self._checked_out(files, showing.is_held_back) as (checkout, root):
            paths = self._tree.kinds
            data = (it for kind in _MAY_COPY_CASES for it in paths if it.lower().endswith(kind))
            present = (it for it in data if (root / it).is_file() and not (root / it).is_symlink())
            watched = {*files, *islice(present, _DATA_FILES_WATCHED)}
            kind, command = Program if options.program else Workers, self._command(root)
            launcher = kind(command, checkout, new_session, options.timeout, self._runner.redact)
            with closing(launcher), closing(watch_reads(root, watched)) as reads:

                def attempt(case: Case) -> Attempt:
                    found = launcher.attempt(case.id, case.inputs)
                    if not showing.is_held_back:
                        observed.read.update(reads.newly_read())
                    return found

                yield attempt

    def _checked_out(
        self, files: Files, is_held_back: bool
    ) -> AbstractContextManager[tuple[Checkout, Path]]:
        return self._runner.check_out_for_cases(files, is_held_back)

    def _command(self, root: Path) -> str:
        function = self._options.function
        return function_command(function) if function else self._options.program or ""
