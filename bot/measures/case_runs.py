"""Connects a run to its cases: the file, the model under test, and the results so far."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from bot import limits
from bot.cached import cached_property
from bot.config.loader import CONFIG_PATHS
from bot.config.schema import DRAFTED, CaseSettings
from bot.errors import Refusal
from bot.evaluate.application.promptfoo import PromptfooUnderTest
from bot.evaluate.application.under_test import ApplicationUnderTest, Observed, version_of
from bot.evaluate.cases import listed_answers
from bot.evaluate.cases.calls import CaseCalls
from bot.evaluate.cases.case import BadCase, Case, CaseAnswer
from bot.evaluate.cases.columns import USUAL_INPUTS
from bot.evaluate.cases.exposure import Exposure
from bot.evaluate.cases.files import CaseFile, read_cases, read_prompt
from bot.evaluate.cases.grading import RUBRIC, earns_by_fields, wanted_names, with_only
from bot.evaluate.cases.prompt import Prompt, refuse_unsendable
from bot.evaluate.cases.results import CaseResults
from bot.evaluate.cases.runner import CaseRunner
from bot.evaluate.cases.score_script import ScoreScript, scored_by_script
from bot.evaluate.cases.split import is_held_back, share_held_back
from bot.evaluate.cases.under_test import ModelUnderTest
from bot.git.files import EntryType, Files, Tree, plain
from bot.model.caller import Caller
from bot.model.messages import ModelRequest, Text, ToolResult
from bot.roles.case_grader import grade
from bot.roles.case_writer import draft_cases
from bot.run.candidate import BULKY
from bot.run.state import Run
from bot.target.protection import is_record

_SECONDS_BETWEEN_EVENTS = 1
_CASES_TO_FILL = 200


@dataclass(frozen=True, kw_only=True)
class CasesRecord:
    gain: float  # the estimated rise in the mean score since the seed
    results: CaseResults | None = field(default=None, metadata=BULKY)
    exposed: tuple[str, ...] = ()  # the held-back cases that have reached a role in this run
    models: tuple[str, ...] = ()  # that an application called
    read: tuple[str, ...] = ()  # those of the watched files that it opened


class CaseRuns:
    def __init__(
        self,
        run: Run,
        tree: Tree,
        under_test: Caller,
        grader: Caller,
        listener: Callable[[Run, int], None],
        score: ScoreScript | None = None,
        application: ApplicationUnderTest | None = None,
    ) -> None:
        """Refuses a bad file now, before anything is spent."""
        file = _read(run, tree) if run.options.cases else CaseFile()
        if file.note:
            under_test.meter.notify(file.note)
        self._tree = tree
        self.score = score
        self.prompt = file.prompt
        self._cases = None if run.options.promptfoo else self._scored(file.cases)
        self.application = application
        self.under_test = under_test
        self.lists_are_choices: bool | None = None  # for an application, once that is known
        self._grader = grader
        self._listener = listener
        self._model = ModelUnderTest(under_test, run.options.case_settings or CaseSettings())
        self._latest = run
        self._runner: CaseRunner | None = None
        self._lock = threading.Lock()
        self._told_at = 0.0
        self._exposure: Exposure | None = None
        self._overheard: set[str] = set()
        self._exposed = {case for record in _records(run).values() for case in record.exposed}
        self._held_back: set[str] = set()

    @property
    def are_listed(self) -> bool:
        """promptfoo has to be started for that, which waits until a step needs its tests."""
        return self._cases is not None

    @property
    def from_file(self) -> tuple[Case, ...]:
        if self._cases is None:
            assert isinstance(self.application, PromptfooUnderTest)
            self._cases = self.application.cases(self._latest.original)
        return self._cases

    @property
    def grade_themselves(self) -> bool:
        """Whether there are cases, and none needs criteria to be graded on."""
        return bool(self._latest.options.cases) and all(case.assertions for case in self.from_file)

    def check_model(self) -> None:
        options = self._latest.options
        settings = options.case_settings
        if options.cases and (options.case_model or not self.application):
            for model in options.case_models:
                caller = replace(self.under_test, model=model)
                caller.check()
                if settings and settings.temperature is not None:
                    caller.check_temperature(settings.temperature)

    def version(self, files: Files) -> str:
        """What the runner knows these files by."""
        return version_of(files) if self.application else _prompt_in(files)

    def shown_from_the_start(self, run: Run) -> list[Case]:
        """For the steps before there is a runner, which takes the criteria."""
        share = share_held_back(len(self.from_file), run.options.held_back)
        return [case for case in self.from_file if not is_held_back(case.input, share)]

    def take_a_sample(self, run: Run) -> None:
        if self.application:
            self.application.take_a_sample(run.original, self.shown_from_the_start(run))

    def close(self) -> None:
        if self.application:
            self.application.close()

    def are_wanted(self, run: Run) -> bool:
        return run.options.cases == DRAFTED and not run.drafted_cases

    def drafted(self, run: Run) -> Run:
        assert self.prompt
        drafted = draft_cases(self._grader, run.brief, _prompt_in(run.original), self.prompt.names)
        return replace(run, drafted_cases=drafted)

    def runner(self, run: Run) -> CaseRunner:
        """One for the whole run, made once the criteria and any drafted cases are there."""
        with self._lock:
            self._latest = run
            if self._runner is None:
                self._runner = self._open(run)
                self._exposure = Exposure(self._runner.held_back, self._runner.shown)
                self._held_back = {case.id for case in self._runner.held_back}
            return self._runner

    def edit_failure(self, run: Run, files: Files) -> str:
        """Why the edited prompt cannot be sent as the seed is, or nothing."""
        if self.prompt is None:
            return ""
        shown = self.runner(run).shown
        try:
            edited = Prompt(_prompt_in(files), self.prompt.columns)
            if failure := self.prompt.edit_failure(edited):
                return failure
            for case in shown[:_CASES_TO_FILL]:
                edited.turns(case)
        except BadCase as error:
            place = f" at line {error.line}" if error.line else ""
            return f"The prompt is broken{place}: {error}"
        return ""

    def on_model(self, run: Run, model: str) -> CaseRunner:
        if self.application:
            return self.runner(run).asking(partial(self.ask, other_model=model), model)
        caller = replace(self.under_test, model=model)
        other = ModelUnderTest(caller, run.options.case_settings or CaseSettings())
        return self.runner(run).asking(other.ask, model)

    def overhear(self, request: ModelRequest) -> None:
        """Every request to a role passes here, apart from the grader's."""
        if self._latest.options.cases_file:
            with self._lock:
                parts = request.messages[-1].parts
                self._overheard |= {it.text for it in parts if isinstance(it, Text | ToolResult)}

    def exposed(self, *prompts: str) -> tuple[str, ...]:
        """The held-back cases that have reached a role, or that stand in one of these."""
        with self._lock:
            if self._exposure:
                texts, self._overheard = self._overheard, set()
                self._exposed.update(*map(self._exposure.cases_in, texts))
                self._exposed.update(*map(self._exposure.cases_quoted_by, prompts))
            return tuple(sorted(self._exposed))

    def is_a_copy(self, text: str) -> bool:
        """Whether more of the held-back cases stand in it than chance would put there."""
        found = self._exposure.cases_in(text) if self._exposure else ()
        return len(found) > max(1, len(self._held_back) // 10)

    def with_results(self, run: Run) -> Run:
        """A candidate's results grow while later ones are compared with it."""
        if self._runner is None:
            return run
        for name, record in _records(run).items():
            one = run.candidate(name)
            results = self._runner.results(self.version(one.files))
            exposed = self.exposed() if one is run.seed else ()
            now = replace(record, results=results, exposed=exposed)
            if self.application:
                seen = self.application.observed(one.files) | Observed({*now.models}, {*now.read})
                now = replace(now, models=tuple(sorted(seen.models)), read=tuple(sorted(seen.read)))
            run = run.updating(replace(one, evidence=one.evidence | {"cases": now}))
        return run

    def _open(self, run: Run) -> CaseRunner:
        options, cases, share = run.options, self.from_file, run.options.held_back
        if options.cases == DRAFTED:
            drafted = run.drafted_cases.encode()
            file = read_cases("drafted.yaml", drafted, _prompt_in(run.original))
            cases, self.prompt, share = self._scored(file.cases), file.prompt, 0
        earlier = [record.results for record in _records(run).values() if record.results]
        if self.application and not self._read_lists_as_choices(run, earlier):
            cases = tuple(map(listed_answers.wanting_the_whole_list, cases))
        shown = {case for results in earlier for case in results.shown}
        if 2 * len(shown.difference(case.id for case in cases)) > len(shown):
            raise Refusal(
                "Most of the cases that this run has shown are gone or changed, so those that are "
                "held back now may have been seen. Start a new run."
            )
        sending = self._model.settings_key + (self.prompt.key if self.prompt else "")
        grader = self._grader.model if any(map(is_graded, cases)) else ""
        grader += self.score.key(cases) if self.score else ""
        grader += self._surroundings(run) if self.application or self.score else ""
        criteria = "\n".join(f"{name}: {ideal}" for name, ideal in options.criteria.items())
        grading = partial(grade, self._grader)
        return CaseRunner(
            cases,
            CaseCalls(self.ask, grading, self._grader.halt, criteria, self.score),
            self._tell,
            earlier=earlier,
            share=share,
            rivals=options.candidates if options.races_drafts else 1,
            setup=f"{self.under_test.model} {grader} {sending}",
        )

    def _surroundings(self, run: Run) -> str:
        """Any other file may decide what an application replies, or what a script scores."""
        options = run.options
        cases = [] if options.promptfoo else [options.cases or ""]  # each result names its case
        known = {*run.original, *cases, *CONFIG_PATHS}
        files = self._tree.fingerprint(lambda it: it in known or is_record(it, options.output_dir))
        return f"{files} {options.env}"

    def _read_lists_as_choices(self, run: Run, earlier: list[CaseResults]) -> bool:
        """In doubt they are not, so that no part of an answer passes for the whole."""
        found = self.lists_are_choices
        if found is None:
            found = listed_answers.were_choices(self.from_file, earlier)
        if found is None:
            ask = partial(self.ask, self.version(run.original))
            found = listed_answers.replies_with_one_item(self.shown_from_the_start(run), ask)
        if found is not None:
            note = listed_answers.ARE_CHOICES if found else listed_answers.ARE_ANSWERS
            self.under_test.meter.notify(note)
        self.lists_are_choices = found
        return bool(found)

    def ask(self, version: str, case: Case, other_model: str | None = None) -> CaseAnswer:
        if not self.application:
            return self._model.ask(version, case)
        answer = self.application.ask(version, case, case.id in self._held_back, other_model)
        if not earns_by_fields(case):
            return answer
        # If a field that no case labels were wrong, it would pay to take it from the application.
        return replace(answer, text=with_only(self._labelled_fields, answer.text))

    @cached_property
    def _labelled_fields(self) -> set[str]:
        return wanted_names(self.from_file)

    def _scored(self, cases: tuple[Case, ...]) -> tuple[Case, ...]:
        return tuple(map(scored_by_script, cases)) if self.score else cases

    def _tell(self, count: int) -> None:
        if time.monotonic() - self._told_at >= _SECONDS_BETWEEN_EVENTS:
            self._told_at = time.monotonic()
            self._listener(self.with_results(self._latest), count)


def _prompt_in(files: Files) -> str:
    (text,) = files.values()
    return plain(text)


def _records(run: Run) -> dict[str, CasesRecord]:
    return {one.id: one.evidence["cases"] for one in run.candidates if "cases" in one.evidence}


def is_graded(case: Case) -> bool:
    """Whether a model must read its reply."""
    return not case.assertions or any(one.kind == RUBRIC for one in case.assertions)


def _read(run: Run, tree: Tree) -> CaseFile:
    path, target = run.options.cases, run.brief.target
    assert path is not None
    if target.kind == "seedless":
        raise Refusal("Cases test what exists already, so they cannot go with `new`.")
    prompt = None
    if not run.options.application:
        if target.kind == "workspace":
            raise Refusal(
                "Cases test one prompt. Name that one file, or say with `function` or `program` "
                "how the application is started."
            )
        prompt = _prompt_in(run.original)
        refuse_unsendable(target.paths[0] if target.kind == "file" else "the prompt", prompt)
        if path == DRAFTED:
            return CaseFile(prompt=read_prompt(prompt, USUAL_INPUTS))
    if tree.kinds.get(path) is not EntryType.FILE:
        raise Refusal(f"`cases` names `{path}`, which is not a tracked file.")
    if run.options.promptfoo:
        return CaseFile()
    data = tree.read([path], limits.CASE_FILE_BYTES)[path]
    return read_cases(path, data, prompt, run.options.columns)
