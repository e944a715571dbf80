"""A second evaluator that the search never meets. Only its status and its figures leave here."""

from bot.markup import code
from bot.measures.checks import Evaluator
from bot.measures.forecast import Estimate, Forecast
from bot.measures.measure import Unranked
from bot.measures.metric import Metric
from bot.measures.trial import Fresh, Trial
from bot.run.candidate import Candidate
from bot.run.findings import Finding, Standing


class Holdout(Unranked[None]):
    KEY, TITLE = "holdout", "Holdout"

    def applies(self) -> bool:
        return bool(self.options.holdout)

    def confirm(self, fresh: Fresh, decides: bool) -> Finding:
        check, metric = Evaluator(self.run, self.profile), Metric(self.run, self.profile)

        def again(candidate: Candidate, *_: object) -> Candidate:
            trial = Trial(
                candidate, self.options, self.instruments.runners[self.profile], "holdout"
            )
            taken = check.recording(candidate, check.take(trial))
            return metric.recording(taken, metric.take(trial)) if metric.applies() else taken

        hidden = Fresh(fresh.old, fresh.new, again)
        measures = (metric, check) if metric.applies() else (check,)
        standings = {measure.confirm(hidden, decides=False).standing for measure in measures}
        old, new = hidden.pairs(self.profile)[-1]
        figures = "; ".join(
            m.from_to(new, old) for m in measures[::-1] if m.cell(new) or m.cell(old)
        )
        standing: Standing = "level"
        why = ""
        if "worse" in standings:
            standing, why = "worse", f"the holdout got worse: {figures}"
        elif "unknown" in standings or not (
            check.passes(new) or check.suite(new) or metric.cell(new)
        ):
            standing, why = "unknown", f"the holdout does not show that it is no worse: {figures}"
        unread = " It gave no metric." if metric.applies() and not metric.cell(new) else ""
        return Finding(standing=standing, said=f"{figures}.{unread}", why=why, is_private=True)

    def cost(self, forecast: Forecast) -> Estimate:
        return Estimate(facts=(f"Runs {code(self.options.holdout or '')} (`holdout`) to confirm.",))
