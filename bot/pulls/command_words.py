"""Sorts a command's words into instructions, which last, and guidance for its own run."""

import re
from dataclasses import dataclass

from bot.evaluate.detect_evaluator import split_test_request
from bot.git.files import Files
from bot.github.payloads import Comment
from bot.markup import one_line
from bot.pulls.discussion import CONTEXT_CHARACTERS, Discussion, joined
from bot.pulls.review_lines import commented_lines, commented_text
from bot.run.brief import Brief
from bot.run.instructions import read_instructions

_CONTEXT = re.compile(
    r"(?m)^(?:This is about (?:lines \d+ to \d+|deleted text|a new file)"
    r"|The review thread so far):$"
)
_QUOTED_LINE = re.compile(r"(?m)^ {0,3}>.*")
_AROUND_A_QUOTATION = re.compile(r"(?m)^(>.*\n)\n++|(?<=[^\n]\n)\n++(?=>)")


@dataclass(frozen=True)
class Words:
    lasting: str
    guidance: str


def sort_words(text: str) -> Words:
    """ "Make the tests pass" is for the checks to decide, and is done once they pass."""
    whole = _AROUND_A_QUOTATION.sub(lambda match: match[1] or "", text)  # alone, it asks nothing
    if not _QUOTED_LINE.sub("", whole).strip():
        return Words("", whole.strip())
    parts = [split_test_request(item.text) for item in read_instructions(whole)]
    return Words(joined(*(rest for _, rest in parts)), joined(*(request for request, _ in parts)))


def command_words(
    text: str, comment: Comment | None, discussion: Discussion, files: Files
) -> Words:
    """In a review comment, "this" means its lines, and must still do so in a later run."""
    words = sort_words(discussion.without_our_words(text, files))
    lasting, about = words.lasting, ""
    if comment and (lines := commented_text(comment, files)[:CONTEXT_CHARACTERS]):
        span = commented_lines(comment)
        what = f"lines {span.start + 1} to {span.stop}" if span else "deleted text"
        about = f"This is about {what}:\n{lines}"
        lasting = lasting and f"On “{one_line(lines, 100)}” in `{comment.path}`: {lasting}"
    return Words(lasting, joined(words.guidance, about, discussion.thread_above(comment, files)))


def stored_words(brief: Brief) -> Words:
    """What an earlier run's guidance holds. Version 1 kept a command's words there too."""
    if brief.target.kind == "seedless":
        return Words("", f"This is about a new file:\n{brief.guidance}")
    context = _CONTEXT.search(brief.guidance)
    end = context.start() if context else len(brief.guidance)
    words = sort_words(brief.guidance[:end])
    return Words(words.lasting, joined(words.guidance, brief.guidance[end:]))
