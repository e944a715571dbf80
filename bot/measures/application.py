"""What the gateway saw of an application while its cases ran: its calls, and the files it read."""

import re

from bot import limits
from bot.config.schema import Options
from bot.evaluate.application.under_test import ApplicationUnderTest, Observed
from bot.gateway.trace import in_brief
from bot.git.files import changed_paths
from bot.languages.catalog import is_code_that_runs
from bot.markup import code, counted, first_few, head_and_tail
from bot.measures.case_views import how_it_is_graded, is_wanted
from bot.measures.cases import Cases
from bot.measures.forecast import Estimate, Forecast
from bot.measures.measure import Unranked
from bot.measures.trial import Fresh
from bot.roles.informant import DROPPED, Audience
from bot.roles.prompt_parts import section
from bot.run.candidate import Candidate
from bot.run.findings import Finding

_FAILURES_TRACED = 6
_CRASHES_TRACED = 3


class Application(Unranked[None]):
    """The cases' record holds what it goes by, since that grows with every case that is run."""

    KEY, TITLE = "application", "Application's models"
    PROMPTS = (*Cases.PROMPTS, "application")

    def applies(self) -> bool:
        return bool(self.options.application) and not self.profile

    def check_seed(self, seed: Candidate) -> None:
        if self.options.preflight:
            self._application.check_for_a_call(
                seed.files, self.instruments.cases.shown_from_the_start(self.run)
            )

    def confirm(self, fresh: Fresh, decides: bool) -> Finding:
        called = self._observed(fresh.new).models
        known = self._observed(self.run.seed).models | self._observed(fresh.old).models
        new = {it for it in called - known if not _stands_in(it, self.options.search_space)}
        named = self._named_models(fresh.new)
        said = _about(named)
        if copies := self._copies_of_the_cases(fresh.new, fresh.old):
            why = f"it reads {first_few(copies, 3)}, in which held-back cases stand"
            return Finding(standing="worse", said=said, why=why, is_private=True)
        if not new:
            return Finding(standing="level", said=said)
        which = first_few(sorted(new.intersection(named)), 3) or "a model"
        why = f"it calls {which}, which neither the seed nor `search_space` has"
        return Finding(standing="worse", said=said, why=why, is_private=not new <= {*named})

    def survey(self) -> Finding:
        cases = Cases(self.run, "", self.given)
        cases.runner.compare_on_all(*cases.compared())  # it is asked before the cases
        return Finding(standing="level", said=_about(self._named_models(self.run.head)))

    def sees(self, path: str, fresh: Fresh) -> bool:
        return path in self._observed(fresh.new if path in fresh.new.files else fresh.old).read

    def why_blind(self, fresh: Fresh) -> str:
        return "The application did not load or read it on any shown case."

    def method(self, audience: Audience) -> str:
        options = self.options
        facts = (
            _how_a_case_runs(options),
            f"Whichever model it asks, {options.case_models[0]} answers."
            if options.case_model
            else "",
            how_it_is_graded(options),
        )
        return section("How the application is run:", "harness", "\n".join(filter(None, facts)))

    def inform(self, audience: Audience, candidate: Candidate, whose: str) -> str:
        if not is_wanted(self.run, audience, whose):
            return ""
        cases = self.instruments.cases
        runner = cases.runner(self.run)
        results = runner.results(cases.version(candidate.files)).shown
        ran = [(case, results[case.id]) for case in runner.shown if case.id in results]
        crashed = [it for it in ran if it[1].non_answer == "missing"][:_CRASHES_TRACED]
        wrong = [it for it in ran if it[1].status == "failed" and it[1].non_answer != "missing"]
        passed = [it for it in ran if it[1].status == "passed"]
        traced = [*crashed, *wrong][:_FAILURES_TRACED] + passed[:1]
        sent: set[str] = set()
        traces = (
            f"A case that {result.status}, with the input: {head_and_tail(case.input, 300)}\n"
            f"{in_brief(result.trace, case.input, sent)}\n{result.why}".strip()
            for case, result in (crashed if whose == DROPPED else traced)
        )
        text = head_and_tail("\n\n".join(traces), audience.room // 4)
        return section(f"What {whose} sent to its models and got, call by call:", "traces", text)

    def cost(self, forecast: Forecast) -> Estimate:
        """The cases count its calls."""
        usual = self._application.usual_usage
        calls = counted(usual.requests, "call")
        return Estimate(facts=(f"A case took {calls} and ${usual.cost_usd:.5f}, on average.",))

    @property
    def _application(self) -> ApplicationUnderTest:
        assert self.instruments.cases.application is not None
        return self.instruments.cases.application

    def _copies_of_the_cases(self, winner: Candidate, baseline: Candidate) -> list[str]:
        """That the winner reads. One that the seed read too is harmless while no code changes."""
        paths = self._observed(winner).read - {*winner.files}
        if not any(map(is_code_that_runs, changed_paths(baseline.files, winner.files))):
            paths -= self._observed(self.run.seed).read
        tree, cases = self.instruments.boundary.tree, self.instruments.cases
        contents = tree.read(sorted(paths), limits.CASE_FILE_BYTES)
        return [it for it in contents if cases.is_a_copy(contents[it].decode(errors="replace"))]

    def _named_models(self, candidate: Candidate) -> list[str]:
        """Any other name could have been made of a held-back case."""
        options, usual = self.options, self._observed(self.run.seed).models
        written = "\n".join((*candidate.files.values(), options.search_space))
        called = self._observed(candidate).models
        return sorted(it for it in called if it in usual or _stands_in(it, written))

    def _observed(self, candidate: Candidate) -> Observed:
        """Also by earlier commands, whose results are not run again."""
        record = candidate.evidence.get(Cases.KEY)
        earlier = Observed({*record.models}, {*record.read}) if record else Observed()
        return earlier | self._application.observed(candidate.files)


def _how_a_case_runs(options: Options) -> str:
    if options.function:
        return f"Each case calls {code(options.function)} with its inputs by name."
    if options.program:
        return (
            f"Each case runs {code(options.program)} with its inputs as JSON on standard input. "
            "What that prints is the reply."
        )
    return "Each case is a test that promptfoo runs and grades. It fills the prompts with Nunjucks."


def _about(models: list[str]) -> str:
    return f"It called {first_few(models, 5)}." if models else "It called no known model."


def _stands_in(model: str, text: str) -> bool:
    """With or without its endpoint's name, and not as a part of a longer name."""
    names = "|".join(map(re.escape, {model, model.partition(":")[2] or model}))
    return bool(re.search(rf"(?<![\w.-])(?:{names})(?![\w-]|\.\w)", text))
