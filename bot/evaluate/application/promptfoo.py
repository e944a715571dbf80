"""`cases: promptfooconfig.yaml`: the project's own promptfoo lists the tests, runs and grades them.

It takes seconds to start, so each worker is a `promptfoo eval --watch` that stays warm.
"""

import json
import posixpath
import re
import shlex
from contextlib import AbstractContextManager
from dataclasses import replace
from importlib.resources import files as packaged
from pathlib import Path, PurePosixPath
from typing import Any

from bot import limits
from bot.config.schema import Options
from bot.errors import Refusal
from bot.evaluate.application.attempt import Attempt
from bot.evaluate.application.under_test import ApplicationUnderTest, Showing, version_of
from bot.evaluate.cases.case import Assertion, Case, CaseAnswer, CaseError, Mark, digest
from bot.evaluate.cases.grading import PROMPTFOO
from bot.evaluate.cases.split import canonical_input
from bot.gateway.routes import CHAT, MESSAGES
from bot.gateway.upstream import Upstream
from bot.git.files import Files, Tree
from bot.markup import code, head_and_tail, one_line
from bot.sandbox.runner import Checkout, SandboxedRunner, SetupFailure
from bot.target.promptfoo_files import files_of

_NOT_INSTALLED = (
    "promptfoo is not installed. Add it to the project with `npm install --save-dev promptfoo`, "
    "or put it on `PATH`."
)
_CAUSE = "^ *[A-Za-z]*(Error|Exception)(:| \\[)|Missing"
_SWITCHED_OFF = ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION", "DEBUG_LOG", "ERROR_LOG")
_KEYS = {"OPENAI_API_KEY": CHAT, "ANTHROPIC_API_KEY": MESSAGES}


class PromptfooUnderTest(ApplicationUnderTest):
    def __init__(
        self, options: Options, runner: SandboxedRunner, upstream: Upstream, tree: Tree
    ) -> None:
        super().__init__(options, runner, upstream, tree)
        assert options.promptfoo
        self._config = options.promptfoo
        self._referred = files_of(tree, self._config).every

    def cases(self, files: Files) -> tuple[Case, ...]:
        """One for each test. A test that repeats another counts once."""
        attempt = super()._attempt(Showing(version_of(files)), Case("", {}))
        if _NOT_INSTALLED in attempt.fault:
            raise SetupFailure(_NOT_INSTALLED)
        if attempt.fault:
            said = code(head_and_tail(one_line(attempt.fault), 800))
            raise SetupFailure(f"promptfoo could not load {code(self._config)}: {said}")
        listing = json.loads(attempt.text)
        if problem := _problem_with(listing["parts"], listing["templates"]):
            raise Refusal(f"{code(self._config)} {problem}")
        cases: dict[str, Case] = {}
        for number, part in enumerate(listing["parts"], 1):
            case = _case(number, part, listing)
            cases.setdefault(case.id, case)
        return tuple(cases.values())

    def _answer(self, attempt: Attempt) -> CaseAnswer:
        """What the gateway turned down, or promptfoo could not reach, is not the prompt's fault."""
        if problem := attempt.session.rejection or attempt.fault:
            raise CaseError(problem)
        return super()._answer(attempt)

    def _attempt(self, showing: Showing, case: Case) -> Attempt:
        found = super()._attempt(showing, case)
        return found if found.fault else _graded(found)

    def _checked_out(
        self, files: Files, is_held_back: bool
    ) -> AbstractContextManager[tuple[Checkout, Path]]:
        config = self._tree.read([self._config], limits.CASE_FILE_BYTES)[self._config].decode()
        files = {self._config: config, **files}
        return self._runner.check_out_for_cases(files, is_held_back, self._referred)

    def _command(self, root: Path) -> str:
        # promptfoo chooses its default grader by the keys that are set.
        keyless = [name for name, route in _KEYS.items() if not self._upstream.speaks(route)]
        return _eval_command(root, self._config, keyless)


def _graded(found: Attempt) -> Attempt:
    """A test has a result for each prompt and provider, and scores the share that passed."""
    rows = json.loads(found.text)
    errors = [f"{row['provider']}: {row['error']}" for row in rows if row["error"]]
    if not found.session.usage.requests:  # then no reply caused it, as one can in a transform
        errors += [row["why"] for row in rows if row["threw"]]
    if errors or not rows:
        fault = one_line(errors[0], 400) if errors else "No prompt runs on this test."
        return replace(found, text="", fault=fault)
    failed = [row for row in rows if not row["passed"]]

    def told(field: str) -> str:
        if len(rows) == 1:
            return str(rows[0][field])
        return "\n".join(f"{row['provider']}: {row[field]}" for row in failed or rows)

    passed = tuple(row["column"] for row in rows if row["passed"])
    mark = Mark(1 - len(failed) / len(rows), told("why") if failed else "", passed)
    return replace(found, text=told("output"), mark=mark)


def _problem_with(parts: list[str], templates: list[str]) -> str:
    if not parts:
        return "has no tests. `promptfoo redteam generate` writes a config that has them."
    if len(parts) > limits.CASES:
        return f"has more than the limit of {limits.CASES:,} tests."
    for name, texts in {"_conversation": templates, "storeOutputAs": parts}.items():
        if any(name in text for text in texts):
            return f"uses `{name}`, so its tests depend on each other, and cannot run one by one."
    return ""


def _case(number: int, part: str, listing: dict[str, Any]) -> Case:
    whole, shared, templates = json.loads(part), listing["shared"], listing["templates"]
    layers = whole["tests"] or [*whole["scenarios"][0]["config"], *whole["scenarios"][0]["tests"]]
    variables = {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for layer in layers
        for name, value in (layer.get("vars") or {}).items()
    }
    own = (it for layer in layers for it in layer.get("assert") or ())
    assertions = json.dumps([*json.loads(shared), *own], ensure_ascii=False)
    wanted = Assertion(PROMPTFOO, (assertions, digest(part), str(listing["columns"])))
    asserted, prompted = ({*re.findall(r"\w+", it)} for it in (assertions, " ".join(templates)))
    answers = {
        name: it for name, it in variables.items() if name in asserted or name not in prompted
    }
    request = {"part": part, "shared": shared}
    return Case(canonical_input(variables), variables, (wanted,), number, request, withheld=answers)


def _eval_command(root: Path, config: str, keyless: list[str]) -> str:
    """The hook comes in a second config, so that the project's own is read as it stands."""
    hook = (packaged("bot.evaluate.application") / "promptfoo_hook.cjs").read_text("utf-8")
    second = '{"prompts": [], "providers": [], "extensions": ["file://%s/hook.cjs:hook"]}'
    places = (root / it / "node_modules/.bin" for it in PurePosixPath(config).parents)
    variables = [f"PROMPTFOO_DISABLE_{name}=1" for name in _SWITCHED_OFF]
    variables += [f"SIMMER_REPOSITORY={root}", "LOG_LEVEL=error", "PROMPTFOO_REQUEST_BACKOFF_MS=0"]
    lines = (
        "set -e; own=$(mktemp -d)",
        f'printf %s {shlex.quote(hook)} > "$own/hook.cjs"',
        f'printf {shlex.quote(second)} "$own" > "$own/hook.json"',
        f"cd {shlex.quote(str(root / posixpath.dirname(config)))}",
        f'PATH={shlex.quote(":".join(map(str, places)))}:"$PATH"',
        f"command -v promptfoo >/dev/null || {{ echo {shlex.quote(_NOT_INSTALLED)}; exit 127; }}",
        *(f"unset {name}" for name in keyless),
        f'export {shlex.join(variables)} PROMPTFOO_CONFIG_DIR="$own"',
        f'promptfoo eval -c {shlex.quote(f"./{posixpath.basename(config)}")} "$own/hook.json" '
        "--watch --no-cache --no-write --no-table --no-progress-bar "
        '3<&0 < /dev/null > "$own/log" 2>&1 || ended=$?',
        # Its output may end with the whole config.
        f'{{ grep -E -m 4 {shlex.quote(_CAUSE)} "$own/log" || head "$own/log"; }} | cut -c 1-250',
        'exit "${ended:-1}"',
    )
    return "\n".join(lines)
