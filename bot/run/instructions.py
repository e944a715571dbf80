"""What people told Simmer to do, as requirements that judges check one by one."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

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
