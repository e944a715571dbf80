"""The files that a run leaves in `output_dir`."""

import posixpath
from pathlib import PurePosixPath

from bot.markup import inline
from bot.report import plan, wording
from bot.report.blocks import Item, Listed, Markdown, Paragraph
from bot.report.markdown import as_markdown, trajectory_table
from bot.run.candidate import Candidate
from bot.run.state import Run
from bot.stored.format import evidence_json, rivals_json, run_json
from bot.stored.migrations import Document


def record_path(run: Run, name: str) -> str:
    return posixpath.normpath(f"{run.options.output_dir}/{name}")


def candidate_path(run: Run, n: int) -> str:
    return record_path(run, f"iteration-{n}-candidate{_suffix(run)}")


def result_path(run: Run) -> str:
    return record_path(run, f"result{_suffix(run)}")


def rivals_path(run: Run, n: int) -> str:
    return record_path(run, f"iteration-{n}-rivals.json")


def evidence_path(run: Run, n: int) -> str:
    return record_path(run, f"iteration-{n}-evidence.json")


def shown_candidate(run: Run) -> Candidate:
    """Whose files go with the records: the latest leader's, and at the end the head's."""
    return run.iterations[-1].leader if run.status == "running" else run.head


def records(run: Run, origin: Document | None = None) -> dict[str, bytes]:
    is_running = run.status == "running"
    trajectory = as_markdown(
        Markdown(f"# Simmer: {inline(wording.subject(run))}"),
        Paragraph("" if is_running else f"{wording.headline(run)}. {wording.explanation(run)}"),
        Markdown(trajectory_table(run, {})),
        plan.criteria(run),
        Listed("", list(map(Item, wording.caveats(run)))),
        Paragraph(wording.spend(run)),
    )
    files = {
        record_path(run, "run.json"): run_json(run, origin),
        record_path(run, "trajectory.md"): f"{trajectory}\n",
    }
    files |= {rivals_path(run, it.n): rivals_json(it) for it in run.iterations if it.rivals}
    bulky = {evidence_path(run, it.n): evidence_json(it) for it in run.iterations}
    files |= {path: text for path, text in bulky.items() if text}
    if run.brief.target.kind != "workspace":
        path = candidate_path(run, len(run.iterations) - 1) if is_running else result_path(run)
        files[path] = shown_candidate(run).files[run.brief.target.paths[0]]
    return {path: text.encode() for path, text in files.items()}


def _suffix(run: Run) -> str:
    return PurePosixPath(run.brief.target.paths[0]).suffix or ".txt"
