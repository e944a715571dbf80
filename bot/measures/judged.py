"""What judges say: whether a contract in words and the instructions are met, and the scores.

One judgement serves all three. A lead is shown afresh by readers who do not know which is newer.
"""

from statistics import fmean

from bot.languages.catalog import changes_code, may_be_a_prompt
from bot.markup import one_line
from bot.measures.forecast import Estimate, Forecast
from bot.measures.measure import Comparison, Measure
from bot.measures.trial import Fresh, Trial
from bot.model.usage import Usage
from bot.roles.comparison import BlindReader
from bot.roles.informant import Audience
from bot.run.candidate import Candidate
from bot.run.findings import Finding
from bot.run.judgement import Judgement

REQUIRED_GAIN = 0.5
TOLERATED_FALL = 2  # of the composite; from here on a gain of any kind is held
TOLERATED_FALL_ON_PRIMARY = 3  # noise alone takes two from one criterion too often
CALLS_PER_ORDER = 2
CALLS_PER_ORDER_ON_PRIMARY = 4  # one criterion is noisier than the mean of several

_UNJUDGED = Finding(standing="unknown", said="Not judged.", why="the two were not judged alike")


class _Judged(Measure[None]):
    IS_REPEATABLE, IS_OPINION = False, True

    def take(self, trial: Trial) -> None:
        return None

    def inform(self, audience: Audience, candidate: Candidate, whose: str) -> str:
        return ""  # the generator never learns a score, and a judge only the seed's

    def _alike(self, new: Candidate, old: Candidate) -> tuple[Judgement, Judgement] | None:
        """Only what the same judges said against the same instructions compares."""
        after, before = new.latest, old.latest
        return (after, before) if after and before and after.by == before.by else None

    def _read_blind(self, fresh: Fresh, only: str | None = None) -> None:
        options, instruments = self.options, self.instruments
        first = second = (fresh.old, fresh.new)
        if options.mode != "judge":  # readers must not get the very output that won
            first, second = fresh.pair(""), fresh.pair("")
        criteria = [only] if only else list(options.criteria)
        reader = BlindReader(
            instruments.reader, self.run.brief, instruments.boundary, criteria, fresh.informants
        )
        calls = CALLS_PER_ORDER_ON_PRIMARY if only else CALLS_PER_ORDER
        fresh.readings.extend(reader.read(first, second, calls))

    def _as_judged(self, fresh: Fresh, loss: str) -> Finding:
        said = f"As judged: {self.from_to(fresh.new, fresh.old)}."
        if self.run.is_reviewed:
            said = "One reviewer read the change for defects."
        return Finding(standing="worse" if loss else "level", said=said, why=loss)


class Contract(_Judged):
    KEY, TITLE, COLUMN = "contract", "Output contract", "Checks"

    def applies(self) -> bool:
        return self.options.contract_is_prose

    def failure(self, candidate: Candidate) -> str:
        breach = candidate.latest.contract_failure if candidate.latest else ""
        return breach and f"The output contract is broken:\n{breach}"

    def compare(self, new: Candidate, old: Candidate) -> Comparison:
        lead = bool(self.failure(old)) - bool(self.failure(new))
        return Comparison.by(lead, "it breaks the output contract")

    def confirm(self, fresh: Fresh, decides: bool) -> Finding:
        if decides:
            self._read_blind(fresh)
        leads = [new.meets_contract - old.meets_contract for old, new in fresh.readings]
        if sum(leads) < 0:
            return self._as_judged(fresh, "read blind, the winner met the contract less often")
        if not decides:
            return self._as_judged(fresh, self.compare(fresh.new, fresh.old).loss)
        return Finding(
            standing="better" if min(leads) > 0 else "level",
            said=f"In {leads.count(1)} of {len(leads)} blind comparisons, the winner met it and "
            f"{fresh.baseline_name} did not.",
        )

    def cell(self, candidate: Candidate) -> str:
        is_broken = self.failure(candidate)
        return "" if not candidate.latest else "contract broken" if is_broken else "contract met"

    def change(self, new: Candidate, old: Candidate) -> str:
        return self.cell(new) if new is old or self.cell(new) != self.cell(old) else ""


class Instructions(_Judged):
    KEY, TITLE = "instructions", "Instructions"

    def applies(self) -> bool:
        return bool(self.run.brief.instructions)

    def compare(self, new: Candidate, old: Candidate) -> Comparison:
        if (judged := self._alike(new, old)) is None:
            return Comparison()
        after, before = judged
        gained, lost = after.met & before.unmet, sorted(before.met & after.unmet)
        text = one_line(self.run.brief.instructions[lost[0] - 1].text, 200) if lost else ""
        loss = text and f"it breaks an instruction: {text.removesuffix('.')}"
        return Comparison(len(gained) - len(lost), loss)

    def confirm(self, fresh: Fresh, decides: bool) -> Finding:
        if self._alike(fresh.new, fresh.old) is None:
            return _UNJUDGED
        if loss := self.compare(fresh.new, fresh.old).loss:
            return self._as_judged(fresh, loss)
        if decides:
            self._read_blind(fresh)
        leads = [
            sum(new.meets[n] - old.meets[n] for n in new.meets.keys() & old.meets.keys())
            for old, new in fresh.readings
        ]
        if leads and 2 * sum(lead < 0 for lead in leads) >= len(leads):
            return self._as_judged(fresh, "read blind, the winner met fewer instructions")
        if not decides:
            return self._as_judged(fresh, "")
        ahead = sum(lead > 0 for lead in leads)
        scores = Judges(self.run, "", self.given).confirm(fresh, decides=False)
        return Finding(
            standing="better"
            if ahead >= len(leads) - 1 or scores.standing == "better"
            else "level",
            said=f"In {ahead} of {len(leads)} blind comparisons, the winner met more of them than "
            f"{fresh.baseline_name}.",
        )

    def cell(self, candidate: Candidate) -> str:
        judged = candidate.latest
        is_current = judged and judged.by == self.run.judged_by
        count = len(self.run.brief.instructions)
        return f"{len(judged.met)} of {count} met" if judged and is_current else ""

    def change(self, new: Candidate, old: Candidate) -> str:
        after, before = (
            (len(it.met) for it in judged) if (judged := self._alike(new, old)) else (0, 0)
        )
        count = len(self.run.brief.instructions)
        return f"instructions met {before} → {after} of {count}" if after != before else ""


class Judges(_Judged):
    KEY, TITLE = "judges", "Judges"

    def applies(self) -> bool:
        return True

    def compare(self, new: Candidate, old: Candidate) -> Comparison:
        if (judged := self._alike(new, old)) is None:
            return Comparison()
        after, before = judged
        found = (
            Comparison.by(
                self._on_primary(new, old), "it was judged worse on the primary criterion"
            ),
            Comparison.by(after.composite - before.composite, "it was judged worse overall"),
            Comparison.by(before.defect_count - after.defect_count, "it has more plain defects"),
        )
        first = next((one for one in found if one.lead), Comparison())
        for name, floor in self.options.floors.items():
            if after.scores[name] < floor <= before.scores[name]:
                return Comparison(first.lead, f"it falls under the floor for {name}", is_final=True)
        return first

    def _on_primary(self, new: Candidate, old: Candidate) -> int:
        judged, primary = self._alike(new, old), self.options.primary
        return judged[0].scores[primary] - judged[1].scores[primary] if judged and primary else 0

    def confirm(self, fresh: Fresh, decides: bool) -> Finding:
        if (judged := self._alike(fresh.new, fresh.old)) is None:
            return _UNJUDGED
        after, before = (one.composite for one in judged)
        found = self.compare(fresh.new, fresh.old)
        only = self.options.primary if decides and self._on_primary(fresh.new, fresh.old) else None
        if found.is_final:
            return self._as_judged(fresh, found.loss)
        if before - after >= TOLERATED_FALL - 1e-9 and not only:  # `primary` outranks the composite
            return self._as_judged(fresh, f"the composite fell from {before:.1f} to {after:.1f}")
        if (fall := -self._on_primary(fresh.new, fresh.old)) >= TOLERATED_FALL_ON_PRIMARY:
            return self._as_judged(fresh, f"its score for {self.options.primary} fell by {fall}")
        if decides and self.options.cases:
            why = "a judge's taste confirms nothing about a prompt that can be run"
            return Finding(standing="level", said="They alone prefer the winner.", why=why)
        if decides:
            self._read_blind(fresh, only)
        if not (fresh.readings and self.options.criteria):
            return self._as_judged(fresh, "")
        old, new = (fmean(one.score for one in side) for side in zip(*fresh.readings, strict=True))
        said = (
            f"In {len(fresh.readings)} blind comparisons{f' on {only}' if only else ''}, "
            f"{fresh.baseline_name} averaged {old:.1f} and the winner {new:.1f}: {new - old:+.2f}"
            + (f", where {REQUIRED_GAIN:+.1f} confirms." if decides else ".")
        )
        if old - new >= TOLERATED_FALL - 1e-9:
            why = f"read blind, its score fell from {old:.1f} to {new:.1f}"
            return Finding(standing="worse", said=said, why=why)
        leads = new - old >= REQUIRED_GAIN - 1e-9 and not self.options.cases
        return Finding(standing="better" if leads else "level", said=said)

    def sees(self, path: str, fresh: Fresh) -> bool:
        """Reading is enough for prose, comments, stubs and settings, and not for code that runs."""
        if self.options.evaluation in ("judge", "runnable"):
            return self.options.evaluation == "judge"
        if self.options.application and may_be_a_prompt(path):  # whose wording is for the cases
            return False
        return not changes_code(path, fresh.old.files.get(path), fresh.new.files.get(path))

    def why_blind(self, fresh: Fresh) -> str:
        profiles = (self.options, *self.run.brief.other_profiles.values())
        if any(it.validator or it.evaluator or it.application for it in profiles):
            return ""
        return (
            "No script ran. Configure an `evaluator` that runs the tests, or set "
            "`evaluation: judge` to rely on reading."
        )

    def cell(self, candidate: Candidate) -> str:
        judged = candidate.latest
        if judged is None or judged.is_unread:
            return ""
        return f"composite {judged.composite:.1f}" if judged.scores else "read for defects"

    def from_to(self, new: Candidate, old: Candidate) -> str:
        if old.latest and old.latest.is_unread:
            return self.cell(new)
        return super().from_to(new, old).replace("→ composite", "→")

    def change(self, new: Candidate, old: Candidate) -> str:
        if (judged := self._alike(new, old)) is None or not self.options.criteria:
            return ""
        if new is old:
            return self.cell(new)
        (after, before), primary = judged, self.options.primary
        parts = [f"{primary} {before.scores[primary]} → {after.scores[primary]}"] if primary else []
        if before.composite != after.composite:
            parts.append(f"composite {before.composite:.1f} → {after.composite:.1f}")
        return ", ".join(parts)

    def cost(self, forecast: Forecast) -> Estimate:
        options, is_board = self.options, self.run.judging == "board"

        def calls(count: int, copies: float = 1.5) -> Usage:
            return forecast.calls(self.instruments.reader, count, copies)

        if self.run.is_reviewed:
            return Estimate(calls(forecast.reviews, 0.5))
        verdicts = (1 + forecast.reviews) * ((len(options.panel) or 3) if is_board else 1)
        total = Estimate(calls(verdicts))
        if is_board:
            seating = calls(not options.panel, 1) + calls(1 + options.iterations, 0)
            total += Estimate(seating, calls(verdicts))
        is_opinion = not (options.variants or options.cases or self.run.brief.scripts_decide)
        if options.confirm and forecast.drafts and is_opinion:
            further = (CALLS_PER_ORDER_ON_PRIMARY - CALLS_PER_ORDER) * bool(options.primary)
            total += Estimate(calls(2 * CALLS_PER_ORDER), calls(2 * further))
        return total
