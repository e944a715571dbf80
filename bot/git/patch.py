"""The difference between two candidates, in the form that `git apply` takes."""

from difflib import unified_diff

from bot.git.files import Files, changed_paths, lines_of
from bot.git.process import quote_path


def patch(before: Files, after: Files) -> str:
    return "".join(
        _file_patch(path, before.get(path), after.get(path))
        for path in changed_paths(before, after)
    )


def _file_patch(path: str, before: str | None, after: str | None) -> str:
    old, new = quote_path(f"a/{path}"), quote_path(f"b/{path}")
    rows = [f"diff --git {old} {new}\n"]
    if before is None or after is None:
        rows.append(f"{'new' if before is None else 'deleted'} file mode 100644\n")
    ending = "\t" if " " in path else ""
    for row in unified_diff(
        lines_of(before or ""),
        lines_of(after or ""),
        "/dev/null" if before is None else old + ending,
        "/dev/null" if after is None else new + ending,
    ):
        rows.append(row if row.endswith("\n") else f"{row}\n\\ No newline at end of file\n")
    return "".join(rows)
