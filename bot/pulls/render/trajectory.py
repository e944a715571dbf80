"""The comment that follows a run while it goes on."""

from bot.loop.stop_rules import missed_until
from bot.markup import inline
from bot.pulls.render.links import RunLinks
from bot.report import markdown, wording
from bot.report.markdown import bullets, document
from bot.run.state import Run


def running_status(activity: str) -> str:
    return f"⏳ **{activity}.** Comment `/simmer stop` to end the run with the best so far."


def final_status(run: Run) -> str:
    return f"{icon(run)} **{inline(wording.headline(run))}.**"


def with_status(trajectory_text: str, status: str) -> str:
    title, _, *rest = trajectory_text.split("\n\n", 2)
    return document(title, status, *rest)


def trajectory_comment(run: Run, status: str, links: RunLinks) -> str:
    judged = f", judged by {inline(wording.judges(run))}" if run.judging else ""
    return document(
        f"### Simmering {inline(wording.subject(run))}",
        status,
        markdown.trajectory_table(run, links.of_candidates(run)),
        markdown.chart(run),
        markdown.instructions(run),
        markdown.criteria(run),
        markdown.how_to_keep_criteria(run, links.origin.profile),
        markdown.extent(run),
        bullets(map(inline, run.notices)),
        f"<sub>Refining {links.commit_link(links.origin.base)} on {links.ref_link}{judged}.</sub>",
    )


def icon(run: Run) -> str:
    if run.status != "done":
        return {"stopped": "⏹️", "out_of_budget": "💸"}.get(run.status, "❌")
    if missed_until(run):
        return "❌"
    return {"confirmed": "✅", "unconfirmed": "⚠️"}.get(run.verdict or "", "➖")
