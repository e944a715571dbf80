"""What a run is asked to do."""

from dataclasses import dataclass, field
from typing import Literal

from bot.config.schema import Options
from bot.run.instructions import Instruction
from bot.target.definition import Target


@dataclass(frozen=True, kw_only=True)
class ReviewThread:
    path: str
    line: int | None
    text: str
    url: str


@dataclass(frozen=True, kw_only=True)
class Brief:
    target: Target
    options: Options
    other_profiles: dict[str, Options] = field(default_factory=dict)  # that cover the target too
    guarded_places: dict[str, Options] = field(default_factory=dict)  # by profile; not stored
    criteria_from: Literal["config", "comment", "inferred"]
    scripts_decide: bool = False  # so nobody scores, and `options` has no criteria
    unscored_criteria: dict[str, str] = field(default_factory=dict)  # the config's, in that case
    instructions: tuple[Instruction, ...] = ()  # oldest first; a later one wins
    guidance: str = ""  # binds every role, but is no requirement that can be checked
    declined: tuple[str, ...] = ()  # changes that people turned down in earlier runs
    remarks: str = ""  # what people with write access said in the conversation
    guides: dict[str, str] = field(default_factory=dict)  # style guides, by path
    diffs: dict[str, str] = field(default_factory=dict)  # the pull request's change, by path
    follows_failures: bool = False  # no path was named, so a failing seed chooses the target
    title: str = ""
    description: str = ""
    threads: tuple[ReviewThread, ...] = ()
    threads_out_of_reach: tuple[ReviewThread, ...] = ()  # without their text, which no role gets

    def cannot_meet(self, instruction: Instruction) -> bool:
        return bool(self.threads_out_of_reach) and instruction.is_about_the_review
