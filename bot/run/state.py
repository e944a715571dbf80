"""`run.json`: all that is needed to report a run, resume it or continue it.

Released versions must keep opening. Add fields with defaults; for anything else, raise VERSION
and migrate in `parse_run`.
"""

import json
from statistics import fmean, median_low
from typing import Literal

from pydantic import Field, ValidationError, computed_field

from bot.config.schema import Lens, Options
from bot.errors import Refusal
from bot.frozen import Frozen
from bot.model.usage import Usage
from bot.run.brief import Brief

VERSION = 1

Status = Literal["running", "done", "stopped", "out_of_budget", "failed"]
Verdict = Literal["confirmed", "unconfirmed", "no_improvement"]
Outcome = Literal["seed", "kept", "regressed", "tied", "vetoed", "duplicate", "unjudged", "missing"]
Factor = Literal["validate", "contract", "evaluator", "metric", "primary", "composite"]


class CheckResult(Frozen):
    status: int
    output: str  # head and tail

    @property
    def passed(self) -> bool:
        return self.status == 0


class Facts(Frozen):
    """What was measured, as opposed to judged. None means that it was not run."""

    validation: CheckResult | None = None
    evaluation: CheckResult | None = None
    contract_failure: str = ""
    metric: float | None = None

    @property
    def failure(self) -> str:
        """The first check that failed, with the tail of its output; or nothing."""
        if self.validation and not self.validation.passed:
            return _failure("validate", self.validation)
        if self.contract_failure:
            return f"The output contract is broken:\n{self.contract_failure}"
        if self.evaluation and not self.evaluation.passed:
            return _failure("The evaluator", self.evaluation)
        return ""


def _failure(name: str, result: CheckResult) -> str:
    return f"{name} exited with status {result.status}:\n{result.output[-2000:]}"


class Opinion(Frozen):
    """One judge's."""

    judge: str
    scores: dict[str, int]
    evidence: dict[str, str]
    asi: str
    contract_failure: str = ""
    threads_addressed: tuple[int, ...] = ()


class Judgement(Frozen):
    by: str  # only scores with the same `by` compare
    opinions: tuple[Opinion, ...] = Field(min_length=1)
    asi: str | None  # None until the clerk has distilled it
    note: str = ""
    deliberated: bool = False
    absent: tuple[str, ...] = ()

    @property
    def contract_failure(self) -> str:
        failures = [o.contract_failure for o in self.opinions if o.contract_failure]
        return failures[0] if 2 * len(failures) >= len(self.opinions) else ""

    @property
    def scores(self) -> dict[str, int]:
        """The median; between two, the lower, so that it is a score that some judge gave."""
        return {
            name: 1 if self.contract_failure else median_low(o.scores[name] for o in self.opinions)
            for name in self.opinions[0].scores
        }

    @property
    def composite(self) -> float:
        return fmean(self.scores.values())

    def addresses(self, thread: int) -> bool:
        return 2 * sum(thread in o.threads_addressed for o in self.opinions) > len(self.opinions)


class Iteration(Frozen):
    n: int
    parent: int | None = None
    key_change: str
    outcome: Outcome = "unjudged"
    reason: str = ""  # why it was dropped; never holds a judge's score
    changed: tuple[str, ...] = ()  # against the files that the run began with
    digest: str = ""
    facts: Facts = Facts()
    judgement: Judgement | None = None
    rejudged: Judgement | None = None  # after the judging changed in mid-run
    config: str = ""
    untried: str = ""
    rivals: tuple[str, ...] = ()  # the key changes of the candidates that it beat

    @computed_field  # type: ignore[prop-decorator]
    @property
    def scores(self) -> dict[str, int]:
        return self.judgement.scores if self.judgement else {}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def composite(self) -> float | None:
        return self.judgement.composite if self.judgement else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def kept(self) -> bool:
        return self.outcome in ("seed", "kept")

    @property
    def latest(self) -> Judgement | None:
        return self.rejudged or self.judgement

    @property
    def failure(self) -> str:
        judged = self.latest.contract_failure if self.latest else ""
        return self.facts.failure or (judged and f"The output contract is broken:\n{judged}")


class Confirmation(Frozen):
    confirmed: bool
    decided_by: Factor
    detail: str


class Origin(Frozen):
    """The pull request that a run belongs to."""

    pull: int
    number: int
    base: str  # the pull request's head when the run started
    command: str  # the comment or event now being served, so that its retry resumes
    head: str = ""  # the pull request's head when that command began, if it is not `base`
    profile: str | None = None
    overrides: dict[str, object] = {}
    own_config: bool = False
    commits: dict[int, str] = {}  # by iteration; a commit cannot hold its own id

    @property
    def name(self) -> str:
        return f"pr{self.pull}-run{self.number}"


class Run(Frozen):
    version: int = VERSION
    status: Status = "running"
    verdict: Verdict | None = None
    iterations: tuple[Iteration, ...] = ()
    usage: Usage = Usage()
    seconds: float = 0

    brief: Brief
    planned: int  # the number of the last iteration that was asked for
    baseline: int = 0  # the iteration that a gain is measured against
    spent_before: float = 0  # dollars that earlier commands' budgets paid
    judging: Literal["single", "board"] | None = None
    panel: tuple[Lens, ...] = ()
    craft: str = ""
    agency_tasks: dict[str, str] = {}
    confirmation: Confirmation | None = None
    ending: str = ""
    notices: tuple[str, ...] = ()
    origin: Origin | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def best(self) -> int | None:
        return next((it.n for it in reversed(self.iterations) if it.kept), None)

    @property
    def winner(self) -> Iteration:
        assert self.best is not None, "the seed has not been judged"
        return self.iterations[self.best]

    @property
    def options(self) -> Options:
        return self.brief.options

    def noting(self, *notices: str | None) -> "Run":
        return self.but(notices=tuple(dict.fromkeys(filter(None, (*self.notices, *notices)))))

    def replacing(self, iteration: Iteration) -> "Run":
        n = iteration.n
        return self.but(iterations=(*self.iterations[:n], iteration, *self.iterations[n + 1 :]))

    def to_json(self) -> str:
        return json.dumps(self.model_dump(mode="json"), indent=2) + "\n"


def parse_run(data: bytes) -> Run:
    try:
        version = _Versioned.model_validate_json(data).version
        if version > VERSION:
            raise Refusal(
                f"`run.json` is version {version}, from a newer Simmer. Upgrade this one."
            )
        run = Run.model_validate_json(data)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "its JSON"
        raise Refusal(
            f"`run.json` is damaged at `{where}`. Remove it, or start a new run."
        ) from error
    if not all(_fits(run, n, iteration) for n, iteration in enumerate(run.iterations)):
        raise Refusal("`run.json` is damaged at `iterations`. Remove it, or start a new run.")
    return run


class _Versioned(Frozen):
    version: int


def _fits(run: Run, n: int, iteration: Iteration) -> bool:
    judged = iteration.latest
    if n == 0:
        placed = iteration.kept and iteration.parent is None
    else:
        placed = iteration.parent is not None and 0 <= iteration.parent < n
    scored = judged.scores.keys() == run.options.criteria.keys() if judged else not iteration.kept
    return iteration.n == n and placed and scored
