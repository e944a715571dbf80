"""What people told Simmer to do, as requirements that judges check one by one."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from bot.evaluate.detect_evaluator import split_test_request
from bot.markup import joined
from bot.run.candidate import CandidateId

MOST_INSTRUCTIONS = 20

_ITEM_BREAK = re.compile(r"\n[ \t]*\n|(?:^|\n)(?:[-*•]|\d{1,2}[.)])[ \t]+")
# "A" alone is also an article, so it counts only as in "A's opening" or "from A".
_VARIANT_LETTER = re.compile(
    r"(?<![\w'’/.-])(?:([B-H])\b(?![+#-])|([Aa-h])(?=['’]s\b)|(?<=[\w,] )(A)\b)"
)
_THE_REVIEW = re.compile(
    r"\b(?:(?:review(?:er)?(?:'s|s'?)?|PR|open) (?:comments|threads|feedback|requests)"
    r"|(?:address|resolve|answer)(?: \w+){0,3} (?:comments|threads|feedback|reviews?))\b",
    re.IGNORECASE,
)
_QUOTED_LINE = re.compile(r"(?m)^ {0,3}>.*")
_AROUND_A_QUOTATION = re.compile(r"(?m)^(>.*\n)\n++|(?<=[^\n]\n)\n++(?=>)")


@dataclass(frozen=True)
class Instruction:
    text: str
    refers_to: tuple[CandidateId, ...] = ()  # variants, outside whose run it means nothing
    given_at: int = 1  # the first iteration that was to meet it; 0 if it is from an earlier run

    @property
    def is_about_the_review(self) -> bool:
        return bool(_THE_REVIEW.search(self.text))


def read_instructions(
    words: str, variants: Mapping[str, CandidateId] | None = None
) -> list[Instruction]:
    """One for each paragraph or list item. `variants` gives the ids behind lower-case letters."""
    items = [words] if "```" in words else _ITEM_BREAK.split(words.replace("\r\n", "\n"))
    known = variants or {}

    def referred(text: str) -> tuple[CandidateId, ...]:
        letters = ("".join(groups).lower() for groups in _VARIANT_LETTER.findall(text))
        return tuple(dict.fromkeys(known[letter] for letter in letters if letter in known))

    return [Instruction(item.strip(), referred(item)) for item in items if item.strip()]


@dataclass(frozen=True)
class Words:
    lasting: str  # becomes instructions
    guidance: str  # for this run alone


def sort_words(text: str) -> Words:
    """A request that the tests pass is for the checks to decide, and is done once they pass."""
    whole = _AROUND_A_QUOTATION.sub(lambda match: match[1] or "", text)  # alone, it asks nothing
    if not _QUOTED_LINE.sub("", whole).strip():
        return Words("", whole.strip())
    parts = [split_test_request(item.text) for item in read_instructions(whole)]
    return Words(joined(*(rest for _, rest in parts)), joined(*(request for request, _ in parts)))


def with_instructions(
    earlier: Iterable[Instruction], later: Iterable[Instruction]
) -> tuple[Instruction, ...]:
    """One that is given again moves to the end. Past the limit, the oldest are joined into one."""
    newest_first = {one.text.casefold(): one for one in reversed([*earlier, *later])}
    (*ordered,) = reversed(newest_first.values())
    if len(ordered) <= MOST_INSTRUCTIONS:
        return tuple(ordered)
    oldest, rest = ordered[: 1 - MOST_INSTRUCTIONS], ordered[1 - MOST_INSTRUCTIONS :]
    return (Instruction("\n".join(one.text for one in oldest)), *rest)
