"""Another profile's cases cover a changed file. They run on the baseline and on the winner."""

from math import fsum

from bot.config.measuring import how_cases_run
from bot.errors import Refusal
from bot.git.files import Files, changed_paths
from bot.markup import code
from bot.measures.case_pair import Version, paired
from bot.measures.expenses import Cost, Latency
from bot.measures.forecast import Estimate, Forecast
from bot.measures.measure import Unranked
from bot.measures.trial import Fresh
from bot.run.findings import Finding, Standing
from bot.sandbox.runner import SetupFailure
from bot.target.selection import matching

_WORST_FIRST: tuple[Standing, ...] = ("worse", "unknown", "level")


class OtherCases(Unranked[None]):
    KEY, TITLE = "other cases", "Cases"

    def applies(self) -> bool:
        are_others = how_cases_run(self.options) != how_cases_run(self.run.options)
        return bool(self.options.cases_file) and are_others

    def confirm(self, fresh: Fresh, decides: bool) -> Finding:
        old, new = fresh.old.files, fresh.new.files
        if self.options.application:
            return self._finding(fresh, old, new, self.run.original)
        prompts = [path for path in matching(self.options, changed_paths(old, new)) if path in old]
        if deleted := [path for path in prompts if path not in new]:
            why = f"it deletes {code(deleted[0])}, which has cases in {self._name}"
            return Finding(standing="worse", said="They had no prompt to run on.", why=why)
        found = [self._finding(fresh, {it: old[it]}, {it: new[it]}, {}) for it in prompts]
        nothing = Finding(standing="level", said="No prompt that they were written for changed.")
        return min(found, key=lambda it: _WORST_FIRST.index(it.standing), default=nothing)

    def _finding(self, fresh: Fresh, old: Files, new: Files, replaced: Files) -> Finding:
        tree = self.instruments.boundary.tree
        before, after = (Version(self.options, tree, files, replaced) for files in (old, new))
        try:
            with paired(before, after, self.instruments.open_cases) as pair:
                counts, lost = pair.compare(), pair.lost_answer()
                fresh.exercised.update(pair.read)
        except (Refusal, SetupFailure) as error:
            why = f"the cases of {self._name} could not run. {error}".removesuffix(".")
            return Finding(standing="unknown", said="They could not run.", why=why)
        standing: Standing = "level"
        went, why = f"went {counts.rates}", ""
        if counts.is_worse:
            standing, why = "worse", f"the {counts.noun} on the cases of {self._name} {went}"
        elif lost:
            standing, why = "worse", f"in {self._name}, {lost}"
        elif counts.possible_losses and counts.rise + fsum(counts.possible_losses) < 0:
            standing, why = "unknown", f"cases of {self._name} got no reply, and could hide a loss"
        said = [f"The {counts.noun} on all of them {went}: {counts.changes}.", *counts.remarks()]
        expenses = (kind(self.run, self.profile) for kind in (Cost, Latency))
        said += [f"{it.TITLE}: {it.amounts(counts.figures) or 'not known'}." for it in expenses]
        return Finding(standing=standing, said=" ".join(said), why=why, is_private=True)

    def sees(self, path: str, fresh: Fresh) -> bool:
        return path in fresh.exercised

    def cost(self, forecast: Forecast) -> Estimate:
        fact = (
            f"Before a gain is confirmed, the cases of {self._name} run on the baseline and on "
            "the winner. The budget pays for that, and this estimate leaves it out."
        )
        return Estimate(facts=(fact,) if self.run.options.iterations else ())

    @property
    def _name(self) -> str:
        return f"profile {code(self.profile)}"
