"""What is said about a change to the pull request's branch, made or not."""

import shlex

from bot import limits
from bot.git.files import Files
from bot.markup import code, fenced, inline, joined
from bot.pulls.render.links import RunLinks
from bot.report.changes import difference
from bot.run.candidate import Candidate
from bot.run.state import Run

_PATCH_CHARACTERS = limits.COMMENT_CHARACTERS - 5_000
_WORKFLOW_LOGIN = "github-actions[bot]"

FORCED = " With `force=true`, no script was run on it."


def waiting_workflows(pusher: str) -> str:
    """A sentence, with a leading space, where a push by `pusher` starts no CI; or nothing."""
    if pusher != _WORKFLOW_LOGIN:
        return ""
    return (
        " Your other workflows have not run on this, because it was pushed with the workflow's "
        "token. Press **Approve workflows to run** beside the merge button, or push a commit."
    )


def landed(branch: str, commits: tuple[str, ...], links: RunLinks) -> str:
    return f"**Landed** on {code(branch)}: {', '.join(map(links.commit_link, commits))}."


def applied(run: Run, name: str, branch: str, commits: tuple[str, ...], links: RunLinks) -> str:
    if not commits:
        return _unchanged(run, name, branch)
    said = landed(branch, commits, links)
    return f"✅ {said} It now has {_version(run, name)}; `/simmer undo` reverts that."


def undone(
    run: Run, name: str | None, branch: str, commits: tuple[str, ...], links: RunLinks
) -> str:
    if not commits:
        return _unchanged(run, name, branch)
    return f"↩️ **Undone** by {links.commit_link(commits[-1])}: back to {_version(run, name)}."


def taken_back(candidate: Candidate, commit: str, links: RunLinks) -> str:
    return (
        f"↩️ **Undone** by {links.commit_link(commit)}: iteration {candidate.id} alone "
        f"({inline(candidate.key_change, 200)})."
    )


def not_landed(cause: str, start: Files, goal: Files) -> str:
    patch = difference(start, goal, _PATCH_CHARACTERS)
    return joined(f"❌ **Not landed.** {inline(cause)} The patch:", patch)


def fork_instructions(
    run: Run, chosen: Candidate, links: RunLinks, with_patch: bool = False
) -> str:
    told, baseline = "Simmer does not push to a fork.", run.baseline
    # A commit holds its iteration's leader, and no rival.
    commits = {it.leader_id: links.commits.get(it.n) for it in run.iterations}
    start = commits.get(baseline.id) if baseline.n else links.origin.base
    if not (start and commits.get(chosen.id)):
        before = baseline.files if baseline.n else run.original
        patch = difference(before, chosen.files, _PATCH_CHARACTERS) if with_patch else ""
        return joined(f"{told} The patch is below.", patch)
    paths = shlex.join(sorted({*chosen.changed, *baseline.changed}))
    if len(paths) > 5_000:
        paths = shlex.join(run.brief.target.directories)
    script = (
        f"git fetch {shlex.quote(links.web_url + '.git')} {links.ref}\n"
        f"git --literal-pathspecs diff {start} {commits[chosen.id]} -- {paths} | git apply --3way"
    )
    return joined(
        f"{told} To take iteration {chosen.id}, run this on your branch:", fenced(script, "sh")
    )


def _unchanged(run: Run, name: str | None, branch: str) -> str:
    return f"{code(branch)} already has {_version(run, name)}. Nothing was changed."


def _version(run: Run, name: str | None) -> str:
    is_original = name is None or (name == run.seed.id and run.original)
    return "the original" if is_original else f"iteration {name}"
