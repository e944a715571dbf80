"""The trajectory comment and the result comment."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

from bot import limits
from bot.markup import code, counted, fenced, folded, inline
from bot.report import markdown, wording
from bot.report.markdown import bullets, document
from bot.run.artifact import Artifact
from bot.run.ranking import missed_until, on_plateau
from bot.run.state import Run

_HEADROOM = 1_000
_OPEN_DIFF_LINES = 80


@dataclass(frozen=True)
class RunLinks:
    """Where a run can be looked at."""

    web_url: str
    ref: str
    commits: Mapping[int, str] = field(default_factory=dict)  # those that the remote has

    def commit_link(self, commit: str) -> str:
        return f"[`{commit[:7]}`]({self.web_url}/commit/{commit})"

    @property
    def links(self) -> dict[int, str]:
        return {n: f"{self.web_url}/commit/{commit}" for n, commit in self.commits.items()}

    @property
    def ref_link(self) -> str:
        branch = self.ref.removeprefix("refs/heads/")
        is_browsable = branch != self.ref and self.commits
        return f"[`{branch}`]({self.web_url}/tree/{branch})" if is_browsable else f"`{branch}`"


def running_status(activity: str) -> str:
    return f"⏳ **{activity}.** Comment `/simmer stop` to end the run with the best so far."


def final_status(run: Run) -> str:
    return f"{_icon(run)} **{inline(wording.headline(run))}.**"


def with_status(trajectory_text: str, status: str) -> str:
    title, _, *rest = trajectory_text.split("\n\n", 2)
    return document(title, status, *rest)


def trajectory(run: Run, status: str, where: RunLinks) -> str:
    assert run.origin is not None
    judged = f", judged by {inline(wording.judges(run))}" if run.judging else ""
    return document(
        f"### Simmering {inline(wording.subject(run))}",
        status,
        markdown.trajectory_table(run, where.links),
        markdown.chart(run),
        markdown.criteria(run),
        markdown.extent(run),
        bullets(map(inline, run.notices)),
        f"<sub>Refining {where.commit_link(run.origin.base)} on {where.ref_link}{judged}.</sub>",
    )


def result(run: Run, artifact: Artifact, landing: str, offers: list[str]) -> str:
    """`landing` is Markdown that says what happened to the pull request's branch."""
    failure = wording.last_failure(run)
    top = document(
        f"### {_icon(run)} {inline(wording.headline(run))}",
        inline(wording.explanation(run)),
        failure and document("What still stands in the way:", fenced(failure[-2500:], "text")),
        landing,
    )
    bottom = document(
        bullets(inline(note, 500) for note in wording.caveats(run)),
        " · ".join(offers),
        f"<sub>{inline(wording.spend(run))}</sub>",
    )
    if run.best is None:
        return document(top, bottom)
    judged = run.winner.latest
    advice = f"**To try next:** {inline(judged.asi, 1200)}" if judged and judged.asi else ""
    room = limits.COMMENT_CHARACTERS - _HEADROOM - len(top) - len(bottom)
    notes = _fitting(room // 3, markdown.evidence(run), markdown.threads(run), advice)
    return document(top, _best_candidate(run, artifact, room - len(notes)), notes, bottom)


def _best_candidate(run: Run, artifact: Artifact, room: int) -> str:
    target, best = run.brief.target, artifact.candidates[run.winner.n]
    before = artifact.candidates[run.baseline] if run.baseline else artifact.original
    if best == before:
        return ""
    text = "" if target.kind == "workspace" else markdown.full_text(*next(iter(best.items())))
    if target.kind == "pasted" and len(text) < room:  # the text is the whole result
        difference = markdown.difference(before, best, room - len(text))
        return document(text, folded("What changed", difference))
    difference = markdown.difference(before, best, room)
    if difference.count("\n") > _OPEN_DIFF_LINES:
        difference = folded(f"The diff, {counted(difference.count(chr(10)), 'line')}", difference)
    return document(
        difference, _fitting(room - len(difference), text and folded("Full text", text))
    )


def _fitting(room: int, *sections: str) -> str:
    kept = []
    for section in sections:
        if len(section) <= room:
            kept.append(section)
            room -= len(section)
    return document(*kept)


def offers(run: Run, *, can_apply: bool, can_undo: bool) -> list[str]:
    if run.best is None:
        return ["`/simmer` tries again"]
    is_stuck = on_plateau(run) and run.judging == "single"
    offered = {
        "`/simmer apply` lands it": can_apply and run.best != run.baseline,
        "`/simmer more` goes on from the best": True,
        "`/simmer more judge=board` asks three judges, as one finds no more gains": is_stuck,
        "`/simmer apply N` picks another iteration": (can_apply or can_undo)
        and len(run.iterations) > 2,
        "`/simmer undo` reverts the landing": can_undo,
    }
    return [text for text, is_offered in offered.items() if is_offered]


def fork_instructions(run: Run, n: int, where: RunLinks) -> str:
    assert run.origin is not None
    told = "Simmer does not push to a fork."
    if n not in where.commits:
        return f"{told} The patch is below."
    start = where.commits[run.baseline] if run.baseline else run.origin.base
    changed = sorted({*run.iterations[n].changed, *run.iterations[run.baseline].changed})
    paths = shlex.join(changed)
    if len(paths) > 5_000:
        paths = shlex.join(run.brief.target.directories)
    script = (
        f"git fetch {shlex.quote(where.web_url + '.git')} {where.ref}\n"
        f"git --literal-pathspecs diff {start} {where.commits[n]} -- {paths} | git apply --3way"
    )
    return document(f"{told} To take iteration {n}, run this on your branch:", fenced(script, "sh"))


def landed(branch: str, commits: tuple[str, ...], where: RunLinks) -> str:
    links = ", ".join(map(where.commit_link, commits))
    return f"**Landed** on {code(branch)}: {links}."


def _icon(run: Run) -> str:
    if run.status != "done":
        return {"stopped": "⏹️", "out_of_budget": "💸"}.get(run.status, "❌")
    if missed_until(run):
        return "❌"
    return {"confirmed": "✅", "unconfirmed": "⚠️"}.get(run.verdict or "", "➖")
