"""A prompt's results on cases. The search sees the shown ones, and the held-back ones confirm."""

from collections.abc import Sequence
from dataclasses import replace

from bot.config.schema import DRAFTED
from bot.evaluate.cases.chance import sign_test
from bot.evaluate.cases.confirmation import CaseConfirmation, level_after
from bot.evaluate.cases.lost_answers import lost_answer
from bot.evaluate.cases.results import CaseResults, difference
from bot.evaluate.cases.runner import MOST_RUNS_PER_PROMPT, CaseRunner, runs_per_prompt
from bot.evaluate.cases.split import FEWEST_TO_SPLIT, is_held_back, share_held_back
from bot.git.files import Files
from bot.markup import code, counted, joined
from bot.measures import case_views
from bot.measures.case_runs import CasesRecord, is_graded
from bot.measures.forecast import PROMPT_TOKENS, Estimate, Forecast
from bot.measures.measure import Comparison, Measure
from bot.measures.side_by_side import side_by_side
from bot.measures.trial import Fresh, Trial
from bot.model.catalog import CHARACTERS_PER_TOKEN
from bot.model.usage import Tokens, Usage
from bot.roles.informant import DROPPED, HEAD, Audience
from bot.run.candidate import Candidate
from bot.run.findings import Finding, Listing, SideBySide, Standing

_DRAFTED_CASES = 16
_REPLY_TOKENS = 200


class Cases(Measure[CasesRecord]):
    KEY, TITLE, RECORD, COLUMN = "cases", "Cases", CasesRecord, "Shown cases"
    IS_REPEATABLE, HOLDS_BACK, PROMPTS = False, True, ("cases",)

    @property
    def runner(self) -> CaseRunner:
        return self.instruments.cases.runner(self.run)

    def applies(self) -> bool:
        return bool(self.options.cases) and not self.profile

    def take(self, trial: Trial) -> CasesRecord:
        prompt, gain = self.version(trial.candidate), 0.0
        if parent := self.run.find(trial.candidate.parent):
            gain = self._gain(parent) + self.runner.challenge(prompt, self.version(parent)).gain
        elif self.options.iterations:  # otherwise all of them are about to be run
            self.runner.measure(prompt)
            if (application := self.instruments.cases.application) and not self.run.iterations:
                application.check_it_read(trial.candidate.files)
        return CasesRecord(gain=gain, results=self.runner.results(prompt))

    def races(self) -> bool:
        return self.options.races_drafts

    def race(self, rivals: Sequence[Candidate]) -> list[Candidate]:
        runner, head = self.runner, self.version(self.run.head)
        by_version = {self.version(one): one for one in rivals}
        ranked = runner.race(list(by_version), head)
        best = runner.results(ranked[0])

        def placed(version: str) -> Candidate:
            own = runner.results(version)
            met = own.shown.keys() & best.shown.keys()
            ours, theirs = (round(sum(map(side.score, met)), 1) for side in (own, best))
            reason = f"it scored {ours:g} on {len(met)} cases where a rival scored {theirs:g}"
            reason = reason if ours < theirs else "it was about level with the rival that went on"
            gain = self._gain(self.run.head) + runner.lead(version, head).gain
            one = self.recording(by_version[version], CasesRecord(gain=gain, results=own))
            return replace(one, reason=reason if version != ranked[0] else "")

        return list(map(placed, ranked))

    def version(self, candidate: Candidate) -> str:
        return self.instruments.cases.version(candidate.files)

    def recorded(self, candidate: Candidate) -> CaseResults | None:
        return record.results if (record := self.of(candidate)) else None

    def _gain(self, candidate: Candidate) -> float:
        return record.gain if (record := self.of(candidate)) else 0

    def is_outdated(self, candidate: Candidate) -> bool:
        return not self.runner.results(self.version(candidate)).shown

    def check_seed(self, seed: Candidate) -> None:
        if score := self.instruments.cases.score:
            score.check_it_starts()

    def refusal(self, files: Files) -> str:
        return self.instruments.cases.edit_failure(self.run, files)

    def compare(self, new: Candidate, old: Candidate) -> Comparison:
        lead = self._gain(new) - self._gain(old) if self.of(new) and self.of(old) else 0
        results = self.recorded(new)
        has_shares = results and results.has_shares
        loss = "it scores lower on cases" if has_shares else "it passes fewer cases"
        return Comparison.by(lead, loss)

    def has_room(self, candidate: Candidate) -> bool:
        results = self.recorded(candidate)
        return any(it.status != "passed" for it in results.shown.values()) if results else False

    def on_held_back(self, fresh: Fresh) -> CaseConfirmation:
        old, new = self.version(fresh.old), self.version(fresh.new)
        cases = self.instruments.cases
        # A promptfoo config may list its tests below its prompts, and no role sees those.
        prompts = (cases.version(self.run.shown(it.files)) for it in (fresh.old, fresh.new))
        return self.runner.confirm(
            old,
            new,
            misses=len({*self.run.held_back_misses} - {fresh.new.digest}),
            is_drafted=self.options.cases == DRAFTED,
            exposed=cases.exposed(*prompts),
        )

    def confirm(self, fresh: Fresh, decides: bool) -> Finding:
        old, new = self.version(fresh.old), self.version(fresh.new)
        found, options = self.on_held_back(fresh), self.options
        is_tolerated = options.goal != "quality" and found.is_within(options.tolerance)
        standing: Standing = "level"
        counts = found.counts
        why = f"the held-back cases {'got worse' if counts.rise < 0 else 'do not show it'}"
        if not (decides or is_tolerated) and counts.is_worse:
            standing, why = "worse", f"the {counts.noun} on cases went {counts.rates}"
        elif (found.shows_gain or not decides) and (lost := lost_answer(self.runner, old, new)):
            standing, why = "worse", lost
        elif found.doubt and (decides or not is_tolerated):
            standing, why = "unknown", found.doubt
        elif found.shows_gain:
            standing = "better"
        return Finding(
            standing=standing,
            said=found.sentence if decides else found.figures,
            why=why,
            change=f"{'held-back ' if found.on_held_back else ''}{counts.noun} {counts.rates}",
            is_private=True,
            exposure=found.exposure,
        )

    def sees(self, path: str, fresh: Fresh) -> bool:
        return not self.options.application  # which need not read every file

    def method(self, audience: Audience) -> str:
        cases = self.instruments.cases
        if cases.application:
            return ""
        return case_views.how_it_is_run(self.options, cases.prompt, cases.from_file)

    def inform(self, audience: Audience, candidate: Candidate, whose: str) -> str:
        if not case_views.is_wanted(self.run, audience, whose):
            return ""
        runner, parent = self.runner, self.run.find(candidate.parent)
        version = self.version(candidate)
        is_first = len(self.run.iterations) <= 1
        failures = case_views.show_failures(runner, version, audience.room // 4, is_first)
        if parent is None or whose == HEAD:
            return failures
        what = DROPPED if whose == DROPPED else "the last change"
        changes = case_views.show_changes(runner, version, self.version(parent), what)
        return changes if whose == DROPPED else joined(changes, failures)

    def cell(self, candidate: Candidate) -> str:
        """Against its parent. It ran on chosen cases, so its share of passes is no pass rate."""
        results = self.recorded(candidate)
        if results is None or candidate.outcome in ("duplicate", "missing"):
            return ""
        parent = self.run.find(candidate.parent)
        earlier = self.recorded(parent) if parent else None
        if not results.shown or (earlier and not earlier.shown):  # they were outdated
            return ""
        if parent is None or earlier is None:
            return f"{results.failures:,} of {len(results.shown):,} failed"
        changes = [difference(results, earlier, case) for case in results.shown]
        ups, downs = sum(it > 0 for it in changes), sum(it < 0 for it in changes)
        gain = self._gain(candidate) - self._gain(parent)
        if results.has_shares or earlier.has_shares:
            return f"{ups:,} better, {downs:,} worse (score {gain:+.2f})"
        counts = f"{ups:,} fixed, {downs:,} broken"
        if (gain > 0) == (sum(changes) > 0):
            return counts
        return f"{counts} (estimated on all: {gain:+.1%})"  # the counts alone would mislead

    def from_to(self, new: Candidate, old: Candidate) -> str:
        return f"on the shown ones, {self.cell(new) or 'not run'}"

    def change(self, new: Candidate, old: Candidate) -> str:
        return ""

    def survey(self) -> Finding:
        """The prompt on every case, beside the base branch's if that differs."""
        before, after = self.compared()
        counts, hidden = self.runner.compare_on_all(before, after), len(self.runner.held_back)
        cases = counted(counts.cases + counts.left_out, "case")
        said = f"The prompt ran on all {cases}."
        change = f"{counts.noun} {counts.rate(counts.after)}"
        if before != after:
            said = f"Both prompts ran on all {cases}. This one fixes {counts.fixed:,} "
            said += f"and breaks {counts.broken:,}."
            change = f"{counts.noun} {counts.rates}, from the base branch's prompt to this one"
        notes = counts.remarks(has_before=before != after)
        if hidden:
            notes.append(f"The {hidden:,} that are held back are counted, and never listed.")
        return Finding(standing="level", said=" ".join([said, *notes]), change=change)

    def listings(self) -> list[Listing]:
        if not self.instruments.cases.are_listed:
            return []
        unit = "Test" if self.options.promptfoo else "Line"
        return case_views.listings(self.runner, *self.compared(), unit)

    def side_by_side(self) -> SideBySide | None:
        return side_by_side(self.run, self.instruments.cases, *self.compared())

    def compared(self) -> tuple[str, str]:
        base_files = self.run.base_files if self.options.iterations == 0 else None
        before = self.instruments.cases.version(base_files or self.run.baseline.files)
        return before, self.version(self.run.head)

    @property
    def inputs_held_back(self) -> int:
        """For the plan. Those that are alike count once."""
        cases = self.instruments.cases.from_file
        share = share_held_back(len(cases), self.options.held_back)
        return len({case.likeness for case in cases if is_held_back(case.input, share)})

    @property
    def next_level(self) -> float:
        """That of the next test on the held-back cases."""
        return level_after(len({*self.run.held_back_misses}))

    def cost(self, forecast: Forecast) -> Estimate:
        options, count = self.options, len(self.instruments.cases.from_file) or _DRAFTED_CASES
        share = share_held_back(count, options.held_back)
        shown = count - round(count * share)
        fewest, most = (
            (1 + forecast.drafts) * runs + 2 * (count - shown)
            for runs in (min(shown, 16), min(shown, runs_per_prompt(shown, options.candidates)))
        )
        if not options.races_drafts:
            most = (1 + forecast.drafts) * min(shown, MOST_RUNS_PER_PROMPT) + 2 * (count - shown)
        if options.iterations == 0:
            fewest, most = count, 2 * count
        first, *others = options.case_models
        each, *on_others = (self._price_of_one(it, forecast.file_tokens) for it in (first, *others))
        on_others *= (options.iterations and count - shown) or count
        source = "cases that the model drafts" if options.cases == DRAFTED else f"`{options.cases}`"
        fact = f"Runs the prompt on {source}, with `{first}`."
        if options.application:
            fact = f"Runs {code(options.application)} on {source}."
        fact += f" Runs the winner with {', '.join(map(code, others))} too." if others else ""
        fact += f" Scores each reply with {code(options.score)}." if options.score else ""
        facts = (fact, *filter(None, [self._too_few(share)]))
        return Estimate(
            sum([each] * fewest + on_others, Usage()), sum([each] * (most - fewest), Usage()), facts
        )

    def _too_few(self, share: float) -> str:
        """For the plan, if no gain could be confirmed however well the search goes."""
        if not (self.options.iterations and self.options.confirm):
            return ""
        if self.options.cases == DRAFTED:
            return "No gain can be confirmed on cases that a model drafted."
        cases, held_back = self.instruments.cases.from_file, self.inputs_held_back
        if sign_test(held_back, 0) <= self.next_level:
            return ""
        advice = "Add cases, or raise `held_back`."
        if not share and self.options.held_back is None:
            advice = f"From {FEWEST_TO_SPLIT} cases on, a third are held back to confirm it."
        return (
            f"No gain can be confirmed, with {held_back or 'none'} of the "
            f"{counted(len(cases), 'case')} held back. {advice}"
        )

    def _price_of_one(self, model: str, prompt_tokens: int) -> Usage:
        """Of average length, with its grading if most cases take one."""
        cases, settings = self.instruments.cases.from_file, self.options.case_settings
        characters = sum(len(case.input) for case in cases) / max(len(cases), 1)
        given = round(characters / CHARACTERS_PER_TOKEN)
        reply = min(_REPLY_TOKENS, (settings and settings.max_tokens) or _REPLY_TOKENS)
        under_test = replace(self.instruments.cases.under_test, model=model)
        usage = under_test.price(Tokens(prompt_tokens + given, reply))
        if application := self.instruments.cases.application:
            usage = application.usual_usage
        if 2 * sum(map(is_graded, cases)) >= len(cases):
            grading = Tokens(PROMPT_TOKENS // 3 + given + reply, _REPLY_TOKENS)
            usage += self.instruments.reader.price(grading)
        return usage
