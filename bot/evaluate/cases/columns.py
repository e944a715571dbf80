"""Which of a file's columns is the input, and which the answer."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from bot.config.schema import loosely
from bot.errors import did_you_mean
from bot.evaluate.cases.case import BadCase
from bot.markup import code

GRADING = ("expected", "rubric")

USUAL_INPUTS = (
    *("input", "question", "text", "prompt", "query"),
    *("message", "messages", "body", "sentence"),
)
_USUAL_ANSWERS = (
    *("answer", "label", "ideal", "output", "target", "reference", "gold"),
    *("ground_truth", "groundtruth", "correct_answer", "reference_answer"),
)


@dataclass(frozen=True)
class Columns:
    """Names are in lower case."""

    sources: Mapping[str, str]  # the column that is read for a name, where it has another
    inputs: Mapping[str, str]  # the column of every name that may be filled, so never an answer
    unused: tuple[str, ...] = ()  # only in a file that grades nothing, since one may be the answer
    unsent: tuple[str, ...] = ()  # they look like the user's message, and the prompt has no place

    @property
    def note(self) -> str:
        """For the result; or nothing."""
        sentences = [
            f"The cases' column {code(column)} is read as {code(name)}."
            for name, column in self.sources.items()
        ]
        if self.unused:
            sentences.append(
                f"No column is read as `expected`, and the prompt uses no {_listed(self.unused)}. "
                "To compare replies with one, set `columns: {expected: NAME}`."
            )
        if self.unsent:
            sentences.append(
                f"The model is not sent {_listed(self.unsent)}. To send a column as the user's "
                "message, set `columns: {input: NAME}`."
            )
        return " ".join(sentences)


def is_usual(name: str) -> bool:
    """Whether a case is likely to have it."""
    name = name.strip().casefold()
    return name in (*USUAL_INPUTS, "rubric", "vars") or _is_usual_answer(name)


def fillable(present: Collection[str], given: Mapping[str, str]) -> set[str]:
    """The names that show a prompt to be a template. `Reply as {label}` does not."""
    names = {name.strip().casefold() for name in given} - {*GRADING}
    return {"input", *names, *(it for it in present if not _is_answer(it))}


def choose_columns(
    present: Collection[str],
    used: Collection[str] | None,
    given: Mapping[str, str],
    is_graded: bool,
    is_explicit: bool,
) -> Columns:
    """`used` has the prompt's names, or is None for an application. `given` is from the config.

    `is_explicit` says that the prompt's names cannot be mere hints at the form of the reply.
    """
    sources = {name.strip().casefold(): column.casefold() for name, column in given.items()}
    _check_sources(sources, present, used)
    taken = {*(used or ()), *sources.values()}
    free = [name for name in present if name not in taken]
    usual = [name for name in free if name in USUAL_INPUTS]
    if used is not None and "input" not in (*present, *sources) and ("input" in used or not used):
        sources |= _only("input", usual)
    is_graded = is_graded or bool(sources.keys() & GRADING)
    if not is_graded:
        _refuse_misspelt(free)
        sources |= _only("expected", sorted(filter(_is_usual_answer, free), key=_may_be_a_reply))
        is_graded = "expected" in sources
    answers = {*GRADING, *(sources[name] for name in GRADING if name in sources)}
    for name in sorted(used or sources.keys() - GRADING):
        if (column := sources.get(name, name)) in answers:
            raise BadCase(f"{code(column)} is the answer, so the prompt cannot be given it.")
        if not (is_graded or is_explicit or name in sources) and _is_usual_answer(name):
            raise BadCase(
                f"{code(name)} looks like the answer, so the prompt is not given it. If it is an "
                f"input, say so with {code(f'columns: {{{name}: {name}}}')}."
            )
    spare = [name for name in free if name not in (*sources.values(), *answers)]
    may_be_answer = _names_expected if used is None else _is_answer
    inputs = {name: name for name in used or () if name in present}
    inputs |= {name: name for name in spare if not may_be_answer(name)}
    inputs |= {name: column for name, column in sources.items() if name not in GRADING}
    if used is None:
        return Columns(sources, inputs)
    unused = () if is_graded else tuple(name for name in spare if name != "input")
    unsent = () if "input" in inputs else tuple(usual)
    return Columns(sources, inputs, unused, unsent)


def _check_sources(
    sources: Mapping[str, str], present: Collection[str], used: Collection[str] | None
) -> None:
    for name, column in sources.items():
        if used is not None and name not in (*used, "input", *GRADING):
            known = _listed([*sorted({*used, "input"}), *GRADING])
            raise BadCase(f"`columns` sets {code(name)}, which is none of {known}.")
        if column not in present:
            advice = did_you_mean(column, present)
            raise BadCase(f"`columns` names {code(column)}, which no case has.{advice}")


def _is_answer(name: str) -> bool:
    return name in GRADING or _is_usual_answer(name)


def _names_expected(name: str) -> bool:
    return "expected" in loosely(name).split("_")


def _is_usual_answer(name: str) -> bool:
    return loosely(name) in _USUAL_ANSWERS or _names_expected(name)


def _may_be_a_reply(name: str) -> bool:
    """Beside a `ground_truth`, an `answer` is what some model once gave."""
    return "truth" not in name and not _names_expected(name)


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
        advice = did_you_mean(name, GRADING, cutoff=0.75)
        if advice and not _is_usual_answer(name):
            raise BadCase(f"nothing uses {code(name)}, and no case has an assertion.{advice}")


def _listed(names: Collection[str]) -> str:
    return ", ".join(map(code, list(names)[:10]))
