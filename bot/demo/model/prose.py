"""Three habits of weak prose, each with a way to count it and a way to mend it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

LONG_SENTENCE_WORDS = 25
LONG_PARAGRAPH_WORDS = 80

_FILLER = {
    "in order to": "to",
    "due to the fact that": "because",
    "at this point in time": "now",
    "in the event that": "if",
    "has the ability to": "can",
    "a large number of": "many",
    "on a regular basis": "regularly",
    "with regard to": "about",
    "prior to": "before",
    "utilize": "use",
    "each and every": "every",
} | dict.fromkeys(
    [
        "basically",
        "actually",
        "really",
        "very",
        "just",
        "literally",
        "simply",
        "totally",
        "honestly",
        "needless to say",
    ],
    "",
)
_HEDGES = {"i was wondering if you could": "please", "might possibly": "may"} | dict.fromkeys(
    "i think that,i think,i guess,we believe that,it seems that,maybe,perhaps,hopefully".split(","),  # noqa: SIM905
    "",
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(\s+)")
_JOINT = re.compile(r"(?:;|, and|,(?= (?:but|so)\b))\s+(\w)")
_CODE_OR_BREAK = re.compile(
    r"(^```.*?^```|`[^`\n]+`|\n\s*\n|\n(?=\s*[-*#|>\d]))", re.DOTALL | re.MULTILINE
)


@dataclass(frozen=True)
class Habit:
    criterion: str
    ideal: str
    keywords: str  # a criterion whose name matches is scored by this habit
    fault: str
    advice: str
    change: str
    count: Callable[[str], int]
    mend: Callable[[str], str]

    def faults(self, text: str) -> int:
        return sum(map(self.count, _CODE_OR_BREAK.split(text)[::2]))

    def mended(self, text: str) -> str:
        parts = _CODE_OR_BREAK.split(text)
        parts[::2] = map(self.mend, parts[::2])
        return "".join(parts)

    def score(self, text: str) -> int:
        faults = self.faults(text)
        per_hundred_words = 100 * faults / max(len(text.split()), 1)
        return max(2, 8 - round(per_hundred_words)) if faults else 9


def _pattern(phrases: Mapping[str, str]) -> re.Pattern[str]:
    alternatives = "|".join(sorted(phrases, key=len, reverse=True)).replace(" ", r"\s")
    return re.compile(rf"(?<![\w/-])({alternatives})(,? |\n)(\w?)", re.IGNORECASE)


def _count(phrases: Mapping[str, str], text: str) -> int:
    return len(_pattern(phrases).findall(text))


def _replace(phrases: Mapping[str, str], text: str) -> str:
    def plainer(match: re.Match[str]) -> str:
        word = phrases.get(" ".join(match[1].lower().split()), match[1])
        new = f"{word}{match[2]}{match[3]}" if word else match[3]
        opens = re.search(r"(^|[.!?]\s)\s*$", text[max(match.start() - 5, 0) : match.start()])
        return new[:1].upper() + new[1:] if opens and match[1][0].isupper() else new

    mended = _pattern(phrases).sub(plainer, text)
    return text if mended == text else _replace(phrases, mended)


def _count_long(paragraph: str) -> int:
    sentences = _SENTENCE_END.split(paragraph)[::2]
    long = sum(len(sentence.split()) > LONG_SENTENCE_WORDS for sentence in sentences)
    return long + (len(paragraph.split()) > LONG_PARAGRAPH_WORDS)


def _break_up(paragraph: str) -> str:
    parts = _SENTENCE_END.split(paragraph)
    parts[::2] = (
        _JOINT.sub(lambda joint: f". {joint[1].upper()}", sentence)
        if len(sentence.split()) > LONG_SENTENCE_WORDS
        else sentence
        for sentence in parts[::2]
    )
    if len(paragraph.split()) > LONG_PARAGRAPH_WORDS and len(parts) > 3:
        parts[len(parts) // 2 | 1] = "\n\n"
    return "".join(parts)


HABITS = (
    Habit(
        "concision",
        "No word could be cut.",
        "concis|brev|short|simpl",
        "filler word",
        "Cut the filler words and wordy phrases.",
        "cut the filler",
        partial(_count, _FILLER),
        partial(_replace, _FILLER),
    ),
    Habit(
        "directness",
        "It says what it means, without hedging.",
        "direct|tone|action|confiden",
        "hedge",
        "Remove the hedges, so that each claim is plain.",
        "drop the hedges",
        partial(_count, _HEDGES),
        partial(_replace, _HEDGES),
    ),
    Habit(
        "readability",
        "Sentences and paragraphs are short enough to skim.",
        "read|clar|struct|skim",
        "overlong passage",
        "Break up the long sentences and paragraphs.",
        "shorter sentences",
        _count_long,
        _break_up,
    ),
)


def habit_for(criterion: str, position: int) -> Habit:
    matching = (habit for habit in HABITS if re.search(habit.keywords, criterion))
    return next(matching, HABITS[position % len(HABITS)])
