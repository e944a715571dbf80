"""The comment that follows a run while it goes on."""

from bot.markup import inline, joined
from bot.pulls.render.links import RunLinks
from bot.report import plan, wording
from bot.report.blocks import Item, Listed, Markdown, Paragraph
from bot.report.markdown import as_markdown, chart, trajectory_table
from bot.run.state import Run


def running_status(activity: str) -> str:
    return f"⏳ **{activity}.** Comment `/simmer stop` to end the run with the best so far."


def final_status(run: Run) -> str:
    return f"{wording.icon(run)} **{inline(wording.headline(run))}.**"


def with_status(trajectory_text: str, status: str) -> str:
    title, _, *rest = trajectory_text.split("\n\n", 2)
    return joined(title, status, *rest)


def trajectory_comment(run: Run, status: str, links: RunLinks) -> str:
    judged = f", judged by {inline(wording.judges(run))}" if run.judging else ""
    instructions = [Item(instruction.text) for instruction in run.brief.instructions]
    lasting = ", which last for this pull request (`fresh=true` forgets them):"
    base = links.commit_link(links.origin.base)
    return as_markdown(
        Paragraph(f"Simmering {wording.subject(run)}", "heading"),
        Markdown(joined(status, trajectory_table(run, links.of_candidates(run)), chart(run))),
        Listed("Instructions", instructions, lasting),
        plan.criteria(run),
        *plan.how_to_keep_criteria(run, links.origin.profile),
        *plan.extent(run),
        Listed("", list(map(Item, run.notices))),
        Markdown(f"<sub>Refining {base} on {links.ref_link}{judged}.</sub>"),
    )
