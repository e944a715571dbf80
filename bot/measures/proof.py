"""What the verdict's rules ask about a winner. Each thing is found out when it is first asked."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from bot.cached import cached_property
from bot.git.files import changed_paths
from bot.markup import one_line
from bot.measures.catalog import measures_of, taken_again
from bot.measures.instruments import Instruments
from bot.measures.measure import Measure
from bot.measures.ranking import deciding
from bot.measures.trial import Fresh
from bot.model.conversation import BadReply
from bot.roles.arbiter import upheld
from bot.run.candidate import Candidate
from bot.run.findings import Finding
from bot.run.judgement import taking_a_measurement
from bot.run.objections import objections_to
from bot.run.state import Run


class Proof:
    def __init__(self, run: Run, winner: Candidate, instruments: Instruments) -> None:
        self._run, self._winner, self._instruments = run, winner, instruments
        self._changed = changed_paths(run.baseline.files, winner.files)
        everyone = measures_of(run, instruments)
        self._measures = [it for it in everyone if not it.profile or it.covers(self._changed)]
        again = partial(taken_again, run, instruments.runners)
        self._fresh = Fresh(run.baseline, winner, again, everyone)
        # Where they rank level, as a person's choice may, only opinion is left.
        last = [measure for measure in everyone if measure.IS_OPINION][-1]
        self.deciding = deciding(run, winner, run.baseline, instruments) or last
        self.found: dict[str, Finding] = {}

    @property
    def decisive(self) -> Finding:
        return self._finding(self.deciding)

    def findings(self) -> Iterator[Finding]:
        """The weightiest last, so that the checks also answer for the runs that others made."""
        return map(self._finding, reversed(self._measures))

    def _finding(self, measure: Measure[Any]) -> Finding:
        if measure.name not in self.found:
            try:
                found = measure.confirm(self._fresh, measure.name == self.deciding.name)
            except BadReply as error:
                why = "a model's reading could not be completed"
                found = Finding(standing="unknown", said=f"It failed: {error}.", why=why)
            self.found[measure.name] = found
        return self.found[measure.name]

    @cached_property
    def unseen(self) -> list[str]:
        return [path for path in self._changed if self._seer(path) is None]

    @property
    def has_tested_part(self) -> bool:
        """Whether something is left that was run, if the unseen changes are taken out."""
        return any((seer := self._seer(path)) and not seer.IS_OPINION for path in self._changed)

    @property
    def why_blind(self) -> str:
        reasons = (measure.why_blind(self._fresh) for measure in reversed(self._measures))
        return next(filter(None, reasons), "")

    def _seer(self, path: str) -> Measure[Any] | None:
        """Those are asked first that need no probe to answer."""
        measures = sorted(self._measures, key=lambda measure: measure.IS_REPEATABLE)
        return next((measure for measure in measures if measure.sees(path, self._fresh)), None)

    @property
    def unmeasured(self) -> dict[str, str]:
        """What it would take to tell, by each instruction of the request that takes it."""
        judged = self._winner.latest
        blind = taking_a_measurement([new.measurements for _, new in self._fresh.readings])
        needed = blind | (judged.unmeasured if judged else {})
        return {text: needed[n] for n, text in self._run.request.items() if n in needed}

    @property
    def ignored(self) -> list[str]:
        """The request's unmet instructions, if the winner meets none that the baseline did not."""
        after, before = self._winner.latest, self._run.baseline.latest
        if not (after and before) or after.met & before.unmet & self._run.request.keys():
            return []
        return [text for n, text in self._run.request.items() if n in after.unmet]

    @property
    def _doubted(self) -> list[str]:
        """The request's instructions that any one reader says take a measurement."""
        judged, readings = self._winner.latest, self._fresh.readings
        said = [it.measurements for it in (judged.opinions if judged else ())]
        said += [new.measurements for _, new in readings]
        needed = {n: what for answer in said for n, what in answer.items()}
        return [
            f"reading cannot tell whether “{one_line(text, 100)}” is met. It takes {needed[n]}"
            for n, text in self._run.request.items()
            if n in needed and self.deciding.IS_OPINION
        ]

    @cached_property
    def upheld(self) -> list[str]:
        raised = [*objections_to(self._winner, self._run), *self._doubted]
        instruments = self._instruments
        boundary, informants = instruments.boundary, self._fresh.informants
        return upheld(instruments.reader, self._run, boundary, self._winner, raised, informants)
