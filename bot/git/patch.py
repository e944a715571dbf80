"""The difference between two candidates, in the form that `git apply` takes."""

from bot.git.diff import unified_hunks
from bot.git.files import Files, changed_paths
from bot.git.process import quote_path

_CONTEXT_LINES = 3


def patch(before: Files, after: Files) -> str:
    paths = changed_paths(before, after)
    pairs = tuple((before.get(path, ""), after.get(path, "")) for path in paths)
    return "".join(
        _file_patch(path, path in before, path in after, hunks)
        for path, hunks in zip(paths, unified_hunks(pairs, _CONTEXT_LINES), strict=True)
    )


def _file_patch(path: str, existed: bool, exists: bool, hunks: str) -> str:
    old, new = quote_path(f"a/{path}"), quote_path(f"b/{path}")
    rows = [f"diff --git {old} {new}\n"]
    if not (existed and exists):
        rows.append(f"{'new' if exists else 'deleted'} file mode 100644\n")
    ending = "\t" if " " in path else ""
    if hunks:
        rows.append(f"--- {old + ending if existed else '/dev/null'}\n")
        rows.append(f"+++ {new + ending if exists else '/dev/null'}\n")
    return "".join(rows) + hunks
