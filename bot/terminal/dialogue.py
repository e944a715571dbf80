"""The questions of `simmer run -i`. Ctrl-C and the end of input say no to all that follow."""

import re
from dataclasses import dataclass

from rich.console import Console

from bot.config.loader import parse_keys
from bot.config.schema import find_name
from bot.errors import Refusal
from bot.git.files import changed_paths
from bot.hosts.continuing import candidate_named
from bot.markup import counted
from bot.measures.forecast import Estimate
from bot.report import plan, summary
from bot.run.candidate import Candidate
from bot.run.state import Run
from bot.terminal import display
from bot.terminal.more import named_choice
from bot.terminal.order import read_criteria

FURTHER_ITERATIONS = 3

_YES = re.compile(r"(y|yes|ok|okay|sure|more)(,? please)?[.!]?", re.IGNORECASE)
_NO = re.compile(r"(n|no|nope|q|quit|exit|stop|done|0|)(,? thanks)?[.!]?", re.IGNORECASE)
_NUMBER = re.compile(r"(\d{1,6})(?: more)?(?:[,:]\s*(.*))?")
_HOW_TO_EDIT = "Enter accepts them. `name: what 10/10 looks like` sets one, and `-name` drops one."


@dataclass(frozen=True)
class GoOn:
    iterations: int
    words: str = ""


class Dialogue:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._has_ended = False

    def agree_on_plan(self, run: Run, estimate: Estimate) -> Run | None:
        """The run with the criteria that were agreed on, or None if it is not to start."""
        if run.brief.criteria_from == "inferred" and run.options.criteria and not run.iterations:
            display.report(self._console, plan.criteria(run))
            self._say(_HOW_TO_EDIT)
            while (answer := self._ask("Criteria:")) and not _YES.fullmatch(answer):
                try:
                    run = _edited(run, answer)
                    display.report(self._console, plan.criteria(run))
                except Refusal as error:
                    self._say(str(error), "yellow")
        if not self._has_ended:
            display.report(self._console, *plan.plan(run, estimate))
        return run if self._confirms("Start?", default=True) else None

    def what_next(self, run: Run) -> GoOn | Candidate | None:
        """Further iterations; or else the candidate that the person ends with, if it is new."""
        if not run.iterations:
            return None
        while True:
            answer = self._ask(_question(run))
            if _NO.fullmatch(answer):
                return run.head if run.has_gain else None
            try:
                return _understood(run, answer)
            except Refusal as error:
                self._say(str(error), "yellow")

    def may_write(self, run: Run, chosen: Candidate) -> bool:
        paths = changed_paths(run.baseline.files, chosen.files)
        files = paths[0] if len(paths) == 1 else counted(len(paths), "file")
        is_confirmed = chosen.id == run.head_id and run.verdict == "confirmed"
        what = f"iteration {chosen.id}"
        if run.offers_variants and chosen in run.variants:
            what = f"variant {summary.variant_letter(chosen)}"
        elif not is_confirmed:
            what += ", which is not confirmed,"
        return bool(paths) and self._confirms(f"Write {what} to {files}?", default=False)

    def _confirms(self, question: str, default: bool) -> bool:
        while True:
            answer = self._ask(f"{question} [{'Y/n' if default else 'y/N'}]")
            if not answer:
                return default and not self._has_ended
            if _YES.fullmatch(answer) or _NO.fullmatch(answer):
                return bool(_YES.fullmatch(answer))
            self._say("Answer y or n.", "yellow")

    def _ask(self, question: str) -> str:
        if self._has_ended:
            return ""
        try:
            return self._console.input(display.text(f"\n{question} ", "bold")).strip()
        except (EOFError, KeyboardInterrupt):
            self._has_ended = True
            self._console.print()
            return ""

    def _say(self, message: str, style: str = "dim") -> None:
        self._console.print(display.text(message, style))


def _question(run: Run) -> str:
    if run.offers_variants:
        return "Type a letter to take that variant, or `B, shorter` to refine one. Enter ends:"
    return f"Run {FURTHER_ITERATIONS} more? [y/N, a number, or guidance]"


def _understood(run: Run, answer: str) -> GoOn | Candidate:
    name, words = named_choice(run, answer)
    chosen = candidate_named(run, name) if name else None
    if chosen and not words:
        return chosen
    if run.offers_variants and not chosen:
        raise Refusal("Start with a variant's letter.")
    if number := _NUMBER.fullmatch(answer):
        return GoOn(int(number[1]), number[2] or "")
    return GoOn(FURTHER_ITERATIONS, "" if _YES.fullmatch(answer) else answer)


def _edited(run: Run, answer: str) -> Run:
    criteria = dict(run.options.criteria)
    if ":" in answer:
        ((name, ideal),) = read_criteria([answer.lstrip("- ")])[0].items()
        criteria[find_name(name, criteria) or name] = ideal
    elif not answer.startswith("-"):
        raise Refusal(_HOW_TO_EDIT)
    elif (dropped := find_name(answer[1:], criteria)) is None:
        raise Refusal(f"There is no criterion `{answer[1:].strip()}`.")
    elif len(criteria) == 1:
        raise Refusal("One criterion has to stay. Add another first.")
    else:
        del criteria[dropped]
    return run.with_options(run.options.overlaid(parse_keys({"criteria": criteria})))
