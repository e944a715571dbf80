"""Checks of form that need no script of their own: syntax, and a contract that is a JSON Schema."""

from dataclasses import dataclass, replace

from bot.evaluate.contracts import contract_failure
from bot.evaluate.syntax import can_parse, syntax_failure
from bot.measures.measure import Comparison, Measure
from bot.measures.trial import Trial
from bot.roles.informant import Audience
from bot.roles.prompt_parts import section
from bot.run.candidate import Candidate


@dataclass(frozen=True)
class Form:
    fault: str = ""


class _FormCheck(Measure[Form]):
    RECORD = Form

    def fault(self, candidate: Candidate) -> str:
        return form.fault if (form := self.of(candidate)) else ""

    def inform(self, audience: Audience, candidate: Candidate, whose: str) -> str:
        return section(f"On {whose}, a check fails:", "fault", self.failure(candidate))


class Syntax(_FormCheck):
    KEY, TITLE = "syntax", "Syntax"

    def applies(self) -> bool:
        return not self.profile and any(map(can_parse, self.run.brief.target.paths))

    def take(self, trial: Trial) -> Form | None:
        files = trial.candidate.files
        return (
            None if trial.purpose == "breakage" else Form(syntax_failure(self.run.original, files))
        )

    def failure(self, candidate: Candidate) -> str:
        return (fault := self.fault(candidate)) and f"A file no longer parses:\n{fault}"

    def needs_repair(self, candidate: Candidate) -> bool:
        return bool(self.fault(candidate))

    def compare(self, new: Candidate, old: Candidate) -> Comparison:
        lead = self.needs_repair(old) - self.needs_repair(new)
        fault = self.fault(new).removesuffix(".")
        return Comparison(lead, fault and f"a file no longer parses: {fault}", bool(fault))

    def cell(self, candidate: Candidate) -> str:
        return "does not parse" if self.fault(candidate) else "parses"

    def change(self, new: Candidate, old: Candidate) -> str:
        return ""


class Schema(_FormCheck):
    KEY, TITLE, COLUMN = "schema", "Output contract", "Checks"

    def applies(self) -> bool:
        return self.options.has_schema

    def take(self, trial: Trial) -> Form:
        scripts = trial.scripts if trial.runner else {}
        validation, evaluation = scripts.get("validate"), scripts.get("evaluator")
        files = trial.candidate.files
        if self.profile:
            files = {path: text for path, text in files.items() if self.covers([path])}
        return Form(contract_failure(self.options, files, validation, evaluation))

    def failure(self, candidate: Candidate) -> str:
        return (fault := self.fault(candidate)) and f"The output contract is broken:\n{fault}"

    def compare(self, new: Candidate, old: Candidate) -> Comparison:
        lead = (self.of(new) == Form()) - (self.of(old) == Form())
        return replace(Comparison.by(lead, "it breaks the output contract"), is_final=lead < 0)

    def doubt(self, new: Candidate, old: Candidate) -> str:
        return "" if self.of(new) == Form() else "it does not meet the output contract"

    def cell(self, candidate: Candidate) -> str:
        form = self.of(candidate)
        return "" if form is None else "contract broken" if form.fault else "contract met"

    def change(self, new: Candidate, old: Candidate) -> str:
        return self.cell(new) if new is old or self.cell(new) != self.cell(old) else ""
