"""The lines that a review comment is on."""

from bot.git.files import Files, lines_of, plain
from bot.github.payloads import Comment


def commented_lines(comment: Comment) -> range:
    """In the pull request's version of the file, counted from zero."""
    if not comment.line or comment.side == "LEFT":
        return range(0)
    first = comment.start_line if comment.start_side != "LEFT" else None
    return range((first or comment.line) - 1, comment.line)


def commented_text(comment: Comment, files: Files) -> str:
    if not comment.path or comment.path not in files:
        return ""
    if comment.side == "LEFT":
        return deleted_text(comment.diff_hunk, comment.start_line, comment.line)
    span = commented_lines(comment)
    return "".join(lines_of(plain(files[comment.path]))[span.start : span.stop])


def deleted_text(diff_hunk: str, first: int | None, last: int | None) -> str:
    """A comment's hunk ends with the last line that it is on."""
    old = [row[1:] for row in lines_of(plain(diff_hunk)) if row[0] in " -"]
    return "".join(old[-max(last - first + 1, 1) if first and last else -1 :])
