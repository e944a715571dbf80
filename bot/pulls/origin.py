"""What ties a run to its pull request. It is stored in `run.json`, beside the run."""

from dataclasses import dataclass, field

from pydantic import TypeAdapter

from bot.run.candidate import CandidateId


@dataclass(frozen=True, kw_only=True)
class Origin:
    pull: int
    number: int
    base: str  # the pull request's head when the run started
    command: str  # the comment or event now being served, so that its retry resumes
    head: str  # the pull request's head when that command began; empty if that is not known
    profile: str | None = None
    overrides: dict[str, object] = field(default_factory=dict)
    own_config: bool = False
    is_fresh: bool = False  # it took nothing over from earlier runs
    choice: CandidateId | None = None  # a person's, where the pull request's branch cannot show it
    commits: dict[int, str] = field(default_factory=dict)  # by iteration

    @property
    def name(self) -> str:
        return f"pr{self.pull}-run{self.number}"


STORED_ORIGIN = TypeAdapter(Origin)
