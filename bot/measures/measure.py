"""The protocol for a kind of evidence. Only `applies`, `take` and `compare` have no default."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, Self, TypeVar

from bot.config.schema import Options
from bot.git.files import Files
from bot.measures.forecast import Estimate, Forecast
from bot.measures.instruments import Instruments
from bot.measures.trial import Fresh, Trial, part_key
from bot.roles.informant import Audience
from bot.run.candidate import Candidate
from bot.run.findings import Finding, Listing, SideBySide
from bot.run.state import Run
from bot.target.selection import matching

Record = TypeVar("Record")


@dataclass(frozen=True)
class Comparison:
    lead: float = 0  # its sign says which is ahead
    loss: str = ""  # how the new one is worse, as a clause
    is_final: bool = False  # no lead on another measure makes up for the loss

    @classmethod
    def by(cls, lead: float, loss: str) -> "Comparison":
        return cls(lead, loss if lead < 0 else "") if abs(lead) > 1e-9 else cls()


@dataclass(frozen=True)
class Measure(ABC, Generic[Record]):
    KEY: ClassVar[str]  # in stored evidence
    TITLE: ClassVar[str]
    RECORD: ClassVar[Any] = None  # the frozen dataclass that `take` gives
    COLUMN: ClassVar[str] = ""  # in the trajectory's table; measures may share one
    IS_REPEATABLE: ClassVar[bool] = True  # taking it again costs no model call
    IS_OPINION: ClassVar[bool] = False  # a model says so, and nothing was run to show it
    HOLDS_BACK: ClassVar[bool] = False  # for confirming, so earlier runs' misses count against it
    PROMPTS: ClassVar[tuple[str, ...]] = ()  # that the generator and the judges get with it
    UNCOUNTED: ClassVar[str] = ""  # what it may spend, that a run's cost leaves out

    run: Run
    profile: str = ""  # another profile's measure guards, and does not rank
    given: Instruments | None = None  # ranking and reports need none
    part: str = ""  # tells apart several of one kind

    @classmethod
    def each(cls, run: Run, profile: str = "", given: Instruments | None = None) -> list[Self]:
        return [cls(run, profile, given)]

    @property
    def key(self) -> str:
        return part_key(self.KEY, self.part)

    @property
    def name(self) -> str:
        return f"{self.key}:{self.profile}" if self.profile else self.key

    @property
    def title(self) -> str:
        return f"{self.TITLE} (profile {self.profile})" if self.profile else self.TITLE

    @property
    def options(self) -> Options:
        return self.run.brief.other_profiles[self.profile] if self.profile else self.run.options

    @property
    def instruments(self) -> Instruments:
        assert self.given is not None
        return self.given

    def covers(self, paths: Iterable[str]) -> bool:
        return bool(matching(self.options, paths))

    def of(self, candidate: Candidate) -> Record | None:
        """None if it was not taken."""
        record: Record | None = candidate.evidence.get(self.name)
        return record

    def recording(self, candidate: Candidate, record: Record) -> Candidate:
        return replace(candidate, evidence={**candidate.evidence, self.name: record})

    # Take

    @abstractmethod
    def applies(self) -> bool: ...

    @abstractmethod
    def take(self, trial: Trial) -> Record | None: ...

    def is_outdated(self, candidate: Candidate) -> bool:
        """Whether its record is of conditions that have changed since."""
        return False

    def check_seed(self, seed: Candidate) -> None:
        """Raise for a fault in the set-up, which no candidate can mend."""

    def failure(self, candidate: Candidate) -> str:
        """What it fails, with the output."""
        return ""

    def needs_repair(self, candidate: Candidate) -> bool:
        """Whether it is too broken for the later measures to be taken."""
        return False

    def refusal(self, files: Files) -> str:
        """Why an edit is sent back without being measured."""
        return ""

    def settle(
        self, new: Candidate, old: Candidate, again: Callable[[Candidate], Candidate]
    ) -> tuple[Candidate, Candidate]:
        """Both, measured further if a loss may be luck."""
        return new, old

    def races(self) -> bool:
        """Whether it can tell the best of several drafts for less than it takes to measure all."""
        return False

    def race(self, rivals: Sequence[Candidate]) -> list[Candidate]:
        """The most promising first, and each of the others with the `reason` that it is behind."""
        return list(rivals)

    # Compare

    @abstractmethod
    def compare(self, new: Candidate, old: Candidate) -> Comparison: ...

    def has_room(self, candidate: Candidate) -> bool:
        """Whether it could do better here, however content the judges are."""
        return False

    # Confirm

    def confirm(self, fresh: Fresh, decides: bool) -> Finding:
        """Only a measure that `decides` has to show a lead. The others show that none is lost."""
        pairs = fresh.pairs(self.profile)
        old, new = pairs[-1]
        said = f"Run again: {self.from_to(new, old)}."
        found = [self.compare(new, old) for old, new in pairs]
        if loss := next((one.loss for one in found if one.loss), ""):
            return Finding(standing="worse", said=said, why=f"when run again, {loss}")
        if doubt := self.doubt(new, old):
            return Finding(standing="unknown", said=said, why=doubt)
        leads = all(one.lead > 0 for one in found)
        return Finding(standing="better" if leads else "level", said=said)

    def doubt(self, new: Candidate, old: Candidate) -> str:
        """Why finding no loss does not show that there is none."""
        return "" if self.of(new) else f"nothing was read for {self.title.lower()}"

    # See

    def sees(self, path: str, fresh: Fresh) -> bool:
        """Whether a fault in this changed file could have shown in its record."""
        return False

    def why_blind(self, fresh: Fresh) -> str:
        """What a person can do about a file that it should have seen."""
        return ""

    # Inform

    def method(self, audience: Audience) -> str:
        """How candidates are measured. It must be the same in every iteration."""
        return ""

    def inform(self, audience: Audience, candidate: Candidate, whose: str) -> str:
        return (cell := self.cell(candidate)) and f"{self.title}, on {whose}: {cell}"

    def output(self, candidate: Candidate) -> str | None:
        """All that a role may page through; None if there never is any."""
        return None

    # Summarise

    def cell(self, candidate: Candidate) -> str:
        return ""

    def from_to(self, new: Candidate, old: Candidate) -> str:
        cells = dict.fromkeys(self.cell(one) or "not measured" for one in (old, new))
        return " → ".join(cells)

    def change(self, new: Candidate, old: Candidate) -> str:
        """For the headline of a gain; or, given one candidate twice, of a measurement."""
        is_news = self.cell(new) and (new is old or self.cell(new) != self.cell(old))
        return f"{self.title.lower()} {self.from_to(new, old)}" if is_news else ""

    def survey(self) -> Finding | None:
        """With `iterations=0`, a fuller measurement than the search would need."""
        return None

    def listings(self) -> list[Listing]:
        return []

    def side_by_side(self) -> SideBySide | None:
        """Once the verdict is in, and at the cost of further calls."""
        return None

    def cost(self, forecast: Forecast) -> Estimate:
        return Estimate()


class Unranked(Measure[Record]):
    """It has no say in the search, and speaks only when a gain is confirmed."""

    IS_REPEATABLE = False

    def take(self, trial: Trial) -> Record | None:
        return None

    def compare(self, new: Candidate, old: Candidate) -> Comparison:
        return Comparison()
