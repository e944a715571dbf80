"""What a host has to say about the place where a run's files live."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from bot.config.ceilings import within_ceilings
from bot.config.command_keys import overrides_from
from bot.config.layers import every_profile, options_for, pattern_for
from bot.config.schema import Config, Options
from bot.git.files import Files, Tree
from bot.run.candidate import CandidateId
from bot.run.instructions import Words, sort_words
from bot.run.state import Run
from bot.settings import Settings
from bot.target.boundary import Boundary
from bot.target.protection import holdout_files
from bot.target.selection import guarded_places, other_profiles


class OpenedRun(NamedTuple):
    run: Run
    boundary: Boundary


@dataclass(frozen=True, kw_only=True)
class Place:
    """As one command finds it. A run's options come from here, and never from a record."""

    config: Config
    settings: Settings
    profile: str | None
    keys: Mapping[str, object]  # the command's own

    def permitted(self, options: Options) -> tuple[Options, list[str]]:
        """Less what may not run in this place, with the notices to show."""
        return options, []

    def words(self, text: str, files: Files) -> Words:
        return sort_words(text)

    def options(self) -> tuple[Options, list[str]]:
        overrides = overrides_from(self.keys)
        options, notices = self.permitted(options_for(self.config, self.profile, overrides))
        options, lowered = within_ceilings(options, overrides, self.settings)
        return self._hiding_other_holdouts(options), notices + lowered

    def _hiding_other_holdouts(self, options: Options) -> Options:
        profiles = every_profile(self.config).values()
        theirs = sorted(set().union(*(holdout_files(other, options) for other in profiles)))
        patterns = (*options.holdout_paths, *map(pattern_for, theirs))
        return options.overlaid(Options(holdout_paths=patterns))

    def guarded(self, run: Run, reach: Iterable[str] = ()) -> Run:
        """By the other profiles that cover its target, or a path in `reach`."""

        def allowed(profile: str | None) -> Options:
            return replace(self, profile=profile, keys={}).options()[0]

        paths = () if run.brief.target.kind == "pasted" else (*run.brief.target.paths, *reach)
        brief = replace(run.brief, guarded_places=guarded_places(self.config, self.profile))
        run = replace(run, brief=brief)
        return run.guarded_by(other_profiles(self.config, run.options, paths, allowed))


@dataclass(frozen=True)
class Holding:
    held: CandidateId  # the one that the place's files hold
    chosen: CandidateId | None = None  # the one that a person last settled on, if they did
    turned_down: tuple[CandidateId, ...] = ()


class Records(Protocol):
    """A run that the place has kept. What is in them is data: none of it is run or trusted."""

    run: Run  # as it was written, and without files
    damage: str  # a sentence for files that are not those that the run had
    start_anew: str  # a sentence that says how

    def tree(self, options: Options) -> Tree:
        """As it was when the run began."""

    def changes(self) -> Mapping[CandidateId, Files]:
        """The files in which each candidate differs from that tree."""

    def evidence(self) -> Mapping[int, bytes]:
        """The bulky evidence, by iteration."""

    def position(self) -> Holding | None:
        """None if the files hold a version that the run never made."""
