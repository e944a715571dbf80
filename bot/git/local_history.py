"""An earlier commit of a repository on this machine. Nothing here writes in that repository."""

from pathlib import Path

from bot.errors import Refusal
from bot.git.local_tree import LocalTree, git_root
from bot.git.process import GitFailed, run_git, split_paths

_USUAL_BASES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "HEAD")


def fork_point(root: Path, base: str | None) -> str | None:
    """Where HEAD left `base`, or else the default branch. None if there is no commit."""
    for name in [base] if base else _USUAL_BASES if git_root(root) else ():
        try:
            return run_git(root, "merge-base", "--end-of-options", name, "HEAD").decode().strip()
        except GitFailed as error:
            if base or error.status == 1:  # it exists, and they share no commit
                raise Refusal(
                    f"Git finds no commit that `{name}` and `HEAD` share. Name the base with "
                    "`--base`, and in a shallow clone fetch more history."
                ) from error
    return None


def changed_since(root: Path, commit: str) -> list[str]:
    """With the untracked files that scripts would get."""
    listing = run_git(root, "diff", "--name-only", "--no-renames", "-z", commit, "--")
    tree = LocalTree(root, ())
    return [*split_paths(listing), *({*tree.files_under(".")} - {*tree.kinds})]


def check_out(root: Path, commit: str, destination: Path) -> None:
    run_git(root, "clone", "--quiet", "--shared", "--no-checkout", "--", ".", str(destination))
    run_git(destination, "checkout", "--quiet", "--detach", commit)
