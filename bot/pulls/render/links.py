"""Where a run can be looked at."""

from collections.abc import Mapping
from dataclasses import dataclass

from bot.pulls.origin import Origin
from bot.run.state import Run


@dataclass(frozen=True)
class RunLinks:
    web_url: str
    ref: str
    origin: Origin
    commits: Mapping[int, str]  # those that the remote has

    def commit_link(self, commit: str) -> str:
        return f"[`{commit[:7]}`]({self.web_url}/commit/{commit})"

    def of_candidates(self, run: Run) -> dict[str, str]:
        pushed = (it for it in run.iterations if it.n in self.commits)
        return {it.leader_id: f"{self.web_url}/commit/{self.commits[it.n]}" for it in pushed}

    @property
    def ref_link(self) -> str:
        branch = self.ref.removeprefix("refs/heads/")
        is_browsable = branch != self.ref and self.commits
        return f"[`{branch}`]({self.web_url}/tree/{branch})" if is_browsable else f"`{branch}`"
