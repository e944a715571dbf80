"""Which of a file's columns is the input, and which the answer."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from bot.config.schema import loosely
from bot.errors import did_you_mean
from bot.evaluate.cases.case import BadCase
from bot.markup import code

GRADING = ("expected", "rubric")

_USUAL_INPUTS = ("question", "text", "prompt", "query", "message", "body", "sentence")
_USUAL_ANSWERS = (
    *("answer", "label", "ideal", "output", "target", "reference", "gold"),
    *("ground_truth", "groundtruth", "correct_answer", "reference_answer"),
)


@dataclass(frozen=True)
class Columns:
    """Names are in lower case."""

    sources: Mapping[str, str]  # the column that is read for a name, where it has another
    unused: tuple[str, ...] = ()  # only in a file that grades nothing, since one may be the answer

    @property
    def note(self) -> str:
        """For the result; or nothing."""
        sentences = [
            f"The cases' column {code(column)} is read as {code(name)}."
            for name, column in self.sources.items()
        ]
        if self.unused:
            sentences.append(
                f"The cases are graded on the criteria, and nothing uses {_listed(self.unused)}. "
                "To compare replies with a column, set `columns: {expected: NAME}`."
            )
        return " ".join(sentences)


def choose_columns(
    present: Collection[str], used: Collection[str], given: Mapping[str, str], is_graded: bool
) -> Columns:
    """`used` has the prompt's inputs, and `given` the config's `columns`."""
    sources = {name.strip().casefold(): column.casefold() for name, column in given.items()}
    for name, column in sources.items():
        if name not in (*used, *GRADING):
            known = _listed([*sorted(used), *GRADING])
            raise BadCase(f"`columns` sets {code(name)}, which is none of {known}.")
        if column not in present:
            advice = did_you_mean(column, present)
            raise BadCase(f"`columns` names {code(column)}, which no case has.{advice}")
    free = [name for name in present if name not in (*used, *sources.values())]
    if "input" in used and "input" not in (*present, *sources):
        sources |= _only("input", [name for name in free if name in _USUAL_INPUTS])
    is_graded = is_graded or bool(sources.keys() & GRADING)
    if not is_graded:
        _refuse_misspelt(free)
        sources |= _only("expected", list(filter(_is_usual_answer, free)))
    if (answer := sources.get("expected")) in [sources.get(name, name) for name in used]:
        raise BadCase(f"{code(str(answer))} is the answer, so the prompt cannot be given it.")
    unused = [name for name in free if name not in sources.values()]
    return Columns(sources, () if is_graded or "expected" in sources else tuple(unused))


def _is_usual_answer(name: str) -> bool:
    return loosely(name) in _USUAL_ANSWERS or "expected" in loosely(name).split("_")


def _only(name: str, fitting: list[str]) -> dict[str, str]:
    if len(fitting) > 1:
        raise BadCase(
            f"each of {_listed(fitting)} could be `{name}`. Say which in the config, as in "
            f"{code(f'columns: {{{name}: {fitting[0]}}}')}."
        )
    return {name: fitting[0]} if fitting else {}


def _refuse_misspelt(unused: Iterable[str]) -> None:
    """Otherwise the user's answers would be ignored, and a judge paid to grade every reply."""
    for name in unused:
        advice = did_you_mean(name, (*GRADING, "assert"), cutoff=0.75)
        if advice and not _is_usual_answer(name):
            raise BadCase(f"nothing uses {code(name)}, and no case has an assertion.{advice}")


def _listed(names: Collection[str]) -> str:
    return ", ".join(map(code, list(names)[:10]))
