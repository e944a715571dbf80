"""The files that a run leaves in `output_dir`."""

import posixpath
from pathlib import PurePosixPath

from bot.git.files import Files
from bot.markup import inline
from bot.report import markdown, wording
from bot.run.state import Run


def record_path(run: Run, name: str) -> str:
    return posixpath.normpath(f"{run.options.output_dir}/{name}")


def candidate_path(run: Run, n: int) -> str:
    return record_path(run, f"iteration-{n}-candidate{_suffix(run)}")


def result_path(run: Run) -> str:
    return record_path(run, f"result{_suffix(run)}")


def records(run: Run, candidate: Files) -> dict[str, bytes]:
    """`candidate` is the latest iteration's while the run goes on, and the best at its end."""
    is_running = run.status == "running"
    trajectory = markdown.document(
        f"# Simmer: {inline(wording.subject(run))}",
        "" if is_running else inline(f"{wording.headline(run)}. {wording.explanation(run)}"),
        markdown.trajectory_table(run, {}),
        markdown.criteria(run),
        markdown.bullets(map(inline, wording.caveats(run))),
        inline(wording.spend(run)),
    )
    files = {
        record_path(run, "run.json"): run.to_json(),
        record_path(run, "trajectory.md"): f"{trajectory}\n",
    }
    if run.brief.target.kind != "workspace" and candidate:
        path = candidate_path(run, len(run.iterations) - 1) if is_running else result_path(run)
        files[path] = candidate[run.brief.target.paths[0]]
    return {path: text.encode() for path, text in files.items()}


def _suffix(run: Run) -> str:
    return PurePosixPath(run.brief.target.paths[0]).suffix or ".txt"
