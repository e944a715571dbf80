"""What a config may say. The JSON Schema for editors is generated from these models."""

import json
import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

import jsonschema
import yaml
from pathspec import GitIgnoreSpec
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    StringConstraints,
    Tag,
    model_validator,
)

from bot import limits
from bot.frozen import Section, Word, as_word
from bot.markup import one_line
from bot.patterns import check_pattern

DEFAULT_MODEL = "claude-sonnet-5-6"
DRAFTED = "draft"  # as the value of `cases`, it has the model write them


def loosely(name: str) -> str:
    """The form in which names are compared: `Call to action` is `call_to_action`."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def find_name(name: str, known: Iterable[str]) -> str | None:
    return next((other for other in known if loosely(other) == loosely(name)), None)


def is_promptfoo_config(path: str) -> bool:
    return bool(re.search(r"promptfooconfig[^/]*\.(ya?ml|json)$", path))


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _patterns(patterns: tuple[str, ...]) -> tuple[str, ...]:
    anchored = tuple(re.sub(r"^(!?)\./", r"\1/", pattern) for pattern in patterns)
    try:
        GitIgnoreSpec.from_lines(anchored)  # raises ValueError on most malformed patterns
    except re.error as error:
        raise ValueError(f"is not a valid pattern: {error.msg}") from error
    return anchored


def _inside_the_repository(value: str) -> str:
    path = PurePosixPath(value)
    if path.is_absolute() or {"..", ".git"} & {part.lower() for part in path.parts}:
        raise ValueError("must be a path inside the repository")
    return str(path)


def _file_and_name(value: str) -> str:
    file, _, name = value.rpartition(":")
    if not file.endswith(".py") or not all(map(str.isidentifier, name.split("."))):
        raise ValueError("must be a Python file and a function, as in `app/triage.py:classify`")
    return f"{_inside_the_repository(file)}:{name}"


def _criteria(value: Any) -> Any:
    """Accepts a mapping, a list of names or of one-key mappings, or names with commas."""
    if isinstance(value, str):
        value = [name for name in value.split(",") if name.strip()]
    pairs: list[tuple[Any, Any]] = []
    for item in value if isinstance(value, list) else [value]:
        pairs += item.items() if isinstance(item, dict) else [(item, "")]
    criteria: dict[str, Any] = {}
    for name, description in pairs:
        if not isinstance(name, str) or not 0 < len(one_line(name)) <= 60:
            raise ValueError("each criterion needs a name of 1 to 60 characters")
        if find_name(name, criteria):
            raise ValueError(f"`{name.strip()}` is given twice")
        criteria[one_line(name)] = description or ""
    if len(criteria) > limits.CRITERIA:
        raise ValueError(f"at most {limits.CRITERIA} criteria can be judged at once")
    return criteria


def _free_text(value: Any) -> Any:
    if isinstance(value, dict | list):
        return yaml.safe_dump(value, allow_unicode=True, sort_keys=False, default_flow_style=None)
    return value


def _contract(value: str | dict[str, Any]) -> str | dict[str, Any]:
    if isinstance(value, str) and value.lstrip().startswith("{") and '"type"' in value:
        try:
            value = json.loads(value)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"looks like a JSON Schema but is not valid JSON ({error})") from error
    if isinstance(value, dict):
        dialect = jsonschema.validators.validator_for(value, jsonschema.Draft202012Validator)
        if not value.keys() & dialect.VALIDATORS.keys():
            raise ValueError("a mapping here must be a JSON Schema; write anything else as text")
        try:
            dialect.check_schema(value)
        except RecursionError as error:
            raise ValueError("nests too deeply") from error
        except jsonschema.SchemaError as error:
            raise ValueError(f"is not a valid JSON Schema: {error.message}") from error
    return value


def _capturing(pattern: str) -> str:
    if check_pattern(pattern) != 1:
        raise ValueError("needs exactly one group in parentheses, around the number")
    return pattern


NonEmpty = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, pattern=r"^[^\x00]*$")
]
FreeText = Annotated[str, BeforeValidator(_free_text, json_schema_input_type=Any)]
OneOrMany = BeforeValidator(_listed, json_schema_input_type=str | list[str])
Patterns = Annotated[tuple[NonEmpty, ...], OneOrMany, AfterValidator(_patterns)]
RepositoryPath = Annotated[NonEmpty, AfterValidator(_inside_the_repository)]
Models = Annotated[tuple[NonEmpty, ...], Field(max_length=8), OneOrMany]
Effort = Literal["low", "medium", "high", "xhigh", "max"]
Score = Annotated[float, Field(ge=1, le=10)]
Criteria = Annotated[
    dict[str, str],
    BeforeValidator(
        _criteria, json_schema_input_type=dict[str, str | None] | list[str | dict[str, str]] | str
    ),
]
CheckName = Annotated[str, StringConstraints(pattern=r"^\w[\w .-]{0,39}$")]
NamedChecks = Annotated[dict[CheckName, NonEmpty], Field(min_length=1, max_length=limits.CHECKS)]
Checks = Annotated[
    Annotated[NonEmpty, Tag("line")] | Annotated[NamedChecks, Tag("names")],
    Discriminator(lambda value: "names" if isinstance(value, dict) else "line"),
]
VariableName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Variables = Annotated[
    tuple[VariableName, ...] | dict[VariableName, str],
    BeforeValidator(_listed, json_schema_input_type=str | list[str] | dict[str, Any]),
]


class MetricSettings(Section):
    pattern: Annotated[str, AfterValidator(_capturing)] | None = None
    file: RepositoryPath | None = None  # a benchmark's JSON
    goal: Annotated[Literal["max", "min"], Word] = "max"
    min_delta: float = Field(0, ge=0)
    repeats: int = Field(3, ge=1, le=20)
    max_repeats: int = Field(30, ge=1, le=1000)

    @property
    def is_about_faults(self) -> bool:
        words = "error|warning|problem|issue|violation|offense|fail"
        return self.goal == "min" and bool(re.search(words, self.pattern or "", re.IGNORECASE))

    @model_validator(mode="before")
    @classmethod
    def _from_one_source(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        if bool(value.get("pattern")) == bool(value.get("file")):
            raise ValueError("needs either a `pattern`, or the `file` that a benchmark writes")
        if value.get("file") and as_word(value.get("goal", "min")) != "min":
            raise ValueError("a benchmark's `file` holds times, so its `goal` is `min`")
        return {"goal": "min"} | value if value.get("file") else value


class CaseSettings(Section):
    max_tokens: int | None = Field(None, ge=1)
    temperature: float | None = Field(None, ge=0, le=2)
    effort: Annotated[Literal["none", "minimal", Effort] | None, Word] = None


class Gate(Section):
    at_least: float = Field(0, ge=0, le=1)


GateSetting = Annotated[
    Annotated[bool, Tag("switch")] | Annotated[Gate, Tag("floor")],
    Discriminator(lambda value: "floor" if isinstance(value, dict | Gate) else "switch"),
]


class Lens(Section):
    name: NonEmpty
    lens: NonEmpty
    model: NonEmpty | None = None


class Options(Section):
    """The keys that the top level and each profile share."""

    paths: Patterns = ()
    workspace: RepositoryPath | None = None
    protect: Patterns = ()
    scope: Annotated[Literal["changes", "file"] | None, Word] = None

    criteria: Criteria = Field(default_factory=dict)
    primary: NonEmpty | None = None
    floors: dict[str, Score] = Field(default_factory=dict)
    max_growth: float | None = Field(None, gt=0)

    background: FreeText = ""
    output_contract: Annotated[str | dict[str, Any], AfterValidator(_contract)] = ""
    search_space: FreeText = ""
    guides: Patterns = ()

    iterations: int = Field(3, ge=0)
    candidates: int = Field(1, ge=1, le=limits.CANDIDATES)
    variants: int | None = Field(None, ge=2, le=limits.CANDIDATES)
    until: Annotated[Literal["pass"] | Score | None, Word] = None

    judge: Annotated[Literal["auto", "single", "board"], Word] = "auto"
    panel: tuple[Lens, ...] = Field((), max_length=5)
    confirm: bool = True
    challenge: bool = True
    agency: bool = False

    setup: NonEmpty | None = None
    validator: NonEmpty | None = Field(None, alias="validate")  # pydantic owns the name `validate`
    evaluator: Checks | None = None
    holdout: NonEmpty | None = None
    holdout_paths: Patterns = ()
    evaluation: Annotated[Literal["judge", "runnable", "hybrid"] | None, Word] = None
    metric: MetricSettings | None = None
    report: RepositoryPath | None = None
    preflight: bool = True
    timeout: float = Field(600, gt=0)
    network: Annotated[Literal["setup"] | bool, Word] = False
    env: Variables = ()
    gateway: bool = False

    cases: RepositoryPath | None = None
    columns: dict[NonEmpty, NonEmpty] = Field(default_factory=dict)
    score: NonEmpty | None = None
    case_model: Models | None = None
    case_settings: CaseSettings | None = None
    program: NonEmpty | None = None
    function: Annotated[NonEmpty, AfterValidator(_file_and_name)] | None = None
    held_back: float | None = Field(None, ge=0, le=0.9)
    goal: Annotated[Literal["quality", "cost", "latency"], Word] = "quality"
    tolerance: float = Field(0.05, ge=0.001, lt=1)
    gate: GateSetting = False

    model: NonEmpty = DEFAULT_MODEL
    judge_model: NonEmpty | None = None
    effort: Annotated[Effort | None, Word] = None
    budget_usd: float = Field(5, gt=0)

    apply: Annotated[Literal["auto", "manual", "suggest"], Word] = "auto"
    output_dir: RepositoryPath = "docs/simmer"
    run_branch: bool = True

    def overlaid(self, changes: "Options") -> "Options":
        """A copy with the keys that `changes` was given, so that mypy and pydantic check them."""
        return self.model_copy(update=changes.given)

    @property
    def given(self) -> dict[str, Any]:
        """The keys that were set, and not left to their defaults."""
        names = self.model_fields_set & Options.model_fields.keys()
        return {name: getattr(self, name) for name in names}

    @property
    def evaluators(self) -> dict[str, str]:
        """Each check in `evaluator`. The first goes without its name, as a lone script does."""
        if not isinstance(self.evaluator, dict):
            return {"": self.evaluator} if self.evaluator else {}
        return {name if n else "": line for n, (name, line) in enumerate(self.evaluator.items())}

    @property
    def scripts(self) -> tuple[str, ...]:
        lines = (self.setup, self.validator, *self.evaluators.values(), self.holdout, self.score)
        return tuple(filter(None, (*lines, self.application)))

    @property
    def reporter(self) -> str:
        """Which of `evaluators` writes the `report`: the one that names it, or else the first."""
        checks = self.evaluators.items()
        return next((name for name, line in checks if self.report and self.report in line), "")

    @property
    def application(self) -> str | None:
        """What the cases run through, unless the target is a bare prompt."""
        return self.program or self.function or (self.promptfoo and "promptfoo")

    @property
    def application_name(self) -> str:
        """For a message."""
        return "promptfoo" if self.promptfoo else "`program`" if self.program else "`function`"

    @property
    def promptfoo(self) -> str | None:
        """`cases`, if that is a promptfoo config."""
        return self.cases if self.cases and is_promptfoo_config(self.cases) else None

    @property
    def cases_file(self) -> str | None:
        """`cases`, unless the model is to write them."""
        return None if self.cases == DRAFTED else self.cases

    @property
    def races_drafts(self) -> bool:
        """A few cases tell a poor draft, but not a cheaper one that is nearly as good."""
        return bool(self.cases) and self.goal == "quality"

    @property
    def has_checks(self) -> bool:
        """Scripts that a candidate passes or fails."""
        return bool(self.validator or self.evaluator)

    @property
    def case_models(self) -> tuple[str, ...]:
        """The search uses the first."""
        return tuple(dict.fromkeys(self.case_model or (self.model,)))

    @property
    def passed_env(self) -> tuple[str, ...]:
        """The names of Simmer's own variables that scripts get. These need consent."""
        return () if isinstance(self.env, dict) else self.env

    @property
    def plain_env(self) -> dict[str, str]:
        return self.env if isinstance(self.env, dict) else {}

    @property
    def mode(self) -> str:
        return self.evaluation or ("hybrid" if self.evaluator else "judge")

    @property
    def has_schema(self) -> bool:
        return isinstance(self.output_contract, dict)

    @property
    def contract_is_prose(self) -> bool:
        """A contract in words is for the judge to check; a JSON Schema is checked in code."""
        return bool(self.output_contract) and isinstance(self.output_contract, str)


class Config(Options):
    """Simmer's `.github/simmer.yml`."""

    version: int = Field(1, ge=1, le=1)
    profiles: dict[str, Options] = Field(default_factory=dict)
