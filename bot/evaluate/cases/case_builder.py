"""Makes a case of each row, by rules that are settled once for the whole file."""

from collections.abc import Collection, Mapping
from typing import Any

from bot.evaluate.cases.case import Assertion, BadCase, Case, Turn
from bot.evaluate.cases.chat import is_chat, transcript, turns_in
from bot.evaluate.cases.columns import GRADING, choose_columns
from bot.evaluate.cases.grading import RUBRIC
from bot.evaluate.cases.listed_answers import ARE_CHOICES, as_choices
from bot.evaluate.cases.literal_scalars import Unquoted, as_data, as_text
from bot.evaluate.cases.placeholders import DOUBLED, among, root
from bot.evaluate.cases.prompt import Prompt
from bot.evaluate.cases.rows import Row, with_last_turn_as_answer
from bot.evaluate.cases.split import canonical_input
from bot.markup import code

_ROW_NUMBERS = ("id", "index", "uuid", "case_id", "test_id")


class CaseBuilder:
    """With no prompt, the cases are an application's, which gets every column but the answers."""

    def __init__(self, rows: list[Row], prompt: Prompt | None, given: Mapping[str, str]) -> None:
        answered = None if "expected" in given else with_last_turn_as_answer(rows)
        self.rows = answered or rows
        self._prompt = prompt
        present = dict.fromkeys(name for row in self.rows for name in row.columns)
        used = {it if it in present else root(it) for it in prompt.names} if prompt else None
        is_graded = any(row.is_graded for row in self.rows)
        is_explicit = bool(prompt and prompt.syntax is DOUBLED)
        self._columns = choose_columns(present, used, given, is_graded, is_explicit)
        self._spelling = {name.strip().casefold(): name.strip() for name in given}
        answers = [self._grading(row, "expected") for row in self.rows]
        self._has_answers = any(as_text(answer).strip() for answer in answers)
        # A reply with one item of a list that is itself the answer must not pass.
        self._lists_are_choices = [] not in answers and not (prompt and prompt.asks_for_a_list)
        self._shared_system = self._system_of_every_case()
        notes = {
            "The last assistant turn of each case is read as `expected`.": answered,
            "The prompt replaces the system message that every case has.": self._shared_system,
            ARE_CHOICES: prompt and any(map(self._is_choice, answers)),
        }
        said = [self._columns.note, *(text for text, applies in notes.items() if applies)]
        self.note = " ".join(filter(None, [*said, prompt.note if prompt else ""]))

    def case(self, row: Row) -> Case:
        values = self._values(row)
        names = self._prompt.names if self._prompt else values.keys()
        assertions = self._assertions(row)
        if self._has_answers and not assertions:
            raise BadCase(
                "the case has no `expected`, though others do. Give it one, or a `rubric`."
            )
        variables = {name: as_text(value).strip() for name, value in values.items()}
        variables |= {it: _nested(it, values) for it in among(names, values) - values.keys()}
        sent = {name: variables[name] for name in names if name in variables}
        if not self._prompt:  # or one input, under two numbers, could be both shown and held back
            sent = {name: it for name, it in sent.items() if name not in _ROW_NUMBERS} or sent
        message = self._message(values) if self._prompt else ()
        if message and not among(names, ["input"]):
            sent["input"] = transcript(message)
        self._refuse_missing(row, sent)
        if not (assertions or any(sent.values())):
            raise BadCase(f"{code(min(sent))} is empty.")
        text = canonical_input(sent)
        # An escape in JSON can spell half a character, which no API accepts.
        "".join([text, *(value for it in assertions for value in it.values)]).encode()
        spelling = row.spelling | self._spelling
        inputs = {spelling.get(name, name): as_data(value) for name, value in values.items()}
        withheld = row.columns.keys() - {*values, *GRADING}
        others = {name: as_text(row.columns[name]).strip() for name in sorted(withheld)}
        others |= {name: it for name, it in variables.items() if name not in {*sent, *_ROW_NUMBERS}}
        case = Case(text, variables, assertions, row.line, inputs, message, others)
        is_conversation = is_chat(values.get("input"))
        if self._prompt and (self._prompt.chat or not self._prompt.syntax or is_conversation):
            self._prompt.turns(case)
        return case

    def _values(self, row: Row) -> dict[str, Any]:
        sources = self._columns.inputs
        values = {name: row.columns[it] for name, it in sources.items() if it in row.columns}
        return {name: _stripped(value) for name, value in values.items()}

    def _grading(self, row: Row, name: str) -> Any:
        column = self._columns.sources.get(name)
        return row.columns.get(column) if column else row.fields.get(name)

    def _message(self, values: Mapping[str, Any]) -> tuple[Turn, ...]:
        assert self._prompt
        value = values.get("input")
        if value is None or among(self._prompt.names, ["input"]):
            return ()
        if is_chat(value):
            return turns_in(value)[len(self._shared_system) :]
        return (Turn("user", as_text(value)),) if value != "" or not self._prompt.names else ()

    def _system_of_every_case(self) -> list[Any]:
        """In a file of conversations, that is the prompt that they were written with."""
        if not self._prompt or among(self._prompt.names, ["input"]):
            return []
        chats = [row.columns.get(self._columns.inputs.get("input", "")) for row in self.rows]
        firsts = [chat[0] if chat and is_chat(chat) else None for chat in chats]
        is_system = firsts[0] and firsts[0]["role"] in ("system", "developer")
        return firsts[:1] if is_system and firsts.count(firsts[0]) == len(firsts) else []

    def _refuse_missing(self, row: Row, sent: Collection[str]) -> None:
        """A Jinja template may do without a value, and says so itself if it cannot."""
        names = self._prompt.names if self._prompt else frozenset()
        missing = names.difference(sent) if self._prompt and self._prompt.syntax else ()
        if missing or not sent:
            known = ", ".join(code(name) for name in list(row.columns)[:10]) or "nothing"
            raise BadCase(
                f"the prompt needs {code(min(missing or names or ['input']))} as an input, but the "
                f"case has {known}. In a table, the first row must name the columns. `columns` in "
                "the config can say which is which."
            )

    def _is_choice(self, answer: Any) -> bool:
        is_texts = isinstance(answer, list) and all(isinstance(it, str) for it in answer)
        is_words = is_texts and not all(isinstance(it, Unquoted) for it in answer)
        return is_words and self._lists_are_choices

    def _assertions(self, row: Row) -> tuple[Assertion, ...]:
        found = []
        if self._is_choice(answer := self._grading(row, "expected")):
            found.append(as_choices(answer))
        elif text := as_text(answer).strip():
            found.append(Assertion("expected", (text,)))
        if text := as_text(self._grading(row, "rubric")).strip():
            found.append(Assertion(RUBRIC, (text,)))
        return tuple(found)


def _stripped(value: Any) -> Any:
    return value.strip() if type(value) is str else value


def _nested(name: str, values: Mapping[str, Any]) -> str:
    """The value of a placeholder such as `user.name`."""
    value: Any = values
    for key in name.split("."):
        inside = dict(enumerate(value)) if isinstance(value, list) else value
        keys = {str(it).casefold(): it for it in inside} if isinstance(inside, dict) else {}
        if key not in keys:
            raise BadCase(f"the prompt needs {code(name)}, but the case has no {code(key)} there.")
        value = inside[keys[key]]
    return as_text(value).strip()
