"""A bare prompt, and the messages that its application would send for a case."""

import re
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from bot.errors import Refusal
from bot.evaluate.bounded import BoundedProcess, CallFailed
from bot.evaluate.cases.case import BadCase, Case, Turn
from bot.evaluate.cases.chat import USE_THE_APPLICATION, is_chat, turns_in
from bot.evaluate.cases.formats import FORMATS
from bot.evaluate.cases.placeholders import DOUBLED, FORMAT, SINGLE, among, syntax_of, unfillable
from bot.languages.catalog import is_code_that_runs, language_of
from bot.markup import code, one_line

_SECONDS_TO_RENDER = 5
_JSON_CHAT = re.compile(r'\s*+\[\s*+\{\s*+"(?:role|content)"')
_YAML_CHAT = re.compile(r"(?:\s*+(?:#.*+|---))*+\s*+-\s++(?:role|content):")
_OF_A_TOOL = re.compile(r"\.(?:prompty|prompt|prompt\.ya?ml|prompt\.md|baml|poml)$")
_FRONT_MATTER = re.compile(r"---\n(?:(?!---).*\n)*?(?:model|inputs?|sample|config):")
_ROLE_HEADING = re.compile(r"(?i)(?:\s*+\{#.*+)*+\s*+#? *+system: *+\n")
_ASKS_FOR_A_LIST = re.compile(r"(?i)\b(?:json|array|list (?:all|each|every|the)|as a list)\b")


class Prompt:
    """`columns` has the lower-case names that a case can fill. Raises BadCase."""

    def __init__(self, text: str, columns: Collection[str]) -> None:
        self.columns = columns
        self.chat = _chat_in(text)
        self._texts = [turn.text for turn in self.chat] or [text]
        whole = "\n".join(self._texts)
        self.asks_for_a_list = bool(_ASKS_FOR_A_LIST.search(whole))
        self.syntax = syntax_of(self._texts, columns)
        if self.syntax is None:
            self._process = BoundedProcess("bot.evaluate.cases.jinja_process", _SECONDS_TO_RENDER)
            self._spellings = self._ask_jinja("names_in")
            self.names = frozenset(name.casefold() for name in self._spellings)
        elif found := unfillable(whole, columns):
            raise BadCase(f"Simmer cannot fill {code(found)}. {USE_THE_APPLICATION}")
        elif self.syntax in (DOUBLED, FORMAT):
            self.names = self.syntax.names(whole)
        else:
            self.names = among(self.syntax.names(whole), columns)

    @property
    def key(self) -> str:
        """Part of what finds a stored result. Text and `{{name}}` have always had none."""
        syntax = "" if self.syntax is DOUBLED else " template"
        return syntax + " chat" * bool(self.chat)

    @property
    def note(self) -> str:
        """For the result, if the prompt may be a template whose column has another name."""
        names = () if self.names else SINGLE.names("\n".join(self._texts))
        if len(names) != 1:
            return ""
        return (
            f"{code(SINGLE.written(*names))} is sent as it is written, since no input has that "
            "name. To fill it, name its column in `columns`."
        )

    def how_it_is_sent(self, input_follows: bool) -> str:
        """For the roles."""
        input_follows = input_follows or not (self.names or self.chat)
        what = "its system prompt" if input_follows else "its user message"
        said = f"The prompt is {'a list of chat messages' if self.chat else what}"
        if self.names:
            said += f", with {self._listed(self.names)} filled in from each case"
        if input_follows:
            said += ", and each case's input is the user's message"
        advice = {
            " Keep every placeholder.": self.names,
            " Jinja renders it.": self.syntax is None,
            " Python's `format` fills it, so write any other brace twice.": self.syntax is FORMAT,
        }
        return said + "." + "".join(text for text, applies in advice.items() if applies)

    def _listed(self, names: Iterable[str]) -> str:
        return ", ".join(
            code(self.syntax.written(name) if self.syntax else name) for name in sorted(names)
        )

    def turns(self, case: Case) -> tuple[Turn, ...]:
        """The case's `input` follows the prompt, unless the prompt has a place for it."""
        texts = self._filled(case)
        follows = not among(self.names, ["input"]) and case.message
        if not (follows or self.names or any(turn.role == "user" for turn in self.chat)):
            raise BadCase("the case has no `input`.")
        roles = [turn.role for turn in self.chat] or ["system" if follows else "user"]
        turns = (*map(Turn, roles, texts), *(case.message if follows else ()))
        if all(turn.role != "user" for turn in turns):
            raise BadCase("neither the prompt nor the case has a message of the user's.")
        return turns

    def _filled(self, case: Case) -> list[str]:
        if self.syntax is None:
            values = {name.casefold(): it for name, it in case.inputs.items()}
            given = {it: values[key] for it in self._spellings if (key := it.casefold()) in values}
            return self._ask_jinja("render", given)
        if missing := self.names - case.variables.keys():
            raise BadCase(f"the case has no {code(min(missing))}.")
        return [self.syntax.fill(text, case.variables) for text in self._texts]

    def _ask_jinja(self, function: str, *arguments: object) -> list[str]:
        try:
            return list(self._process.call(function, self._texts, *arguments))
        except CallFailed as error:
            cause = one_line(str(error), 300).rstrip(".")
        raise BadCase(f"Jinja cannot render the prompt: {cause}.")

    def edit_failure(self, edited: "Prompt") -> str:
        """Why the application could not send the edited prompt as it sends this one, or nothing."""
        if bool(self.chat) != bool(edited.chat):
            return f"The prompt must stay {'a list of messages' if self.chat else 'plain text'}."
        problems = []
        if lost := self.names - edited.names:
            problems.append(f"The prompt must keep {self._listed(lost)}.")
        if added := edited.names - self.names:
            problems.append(f"The prompt must not add {edited._listed(added)}: nothing fills it.")
        if problems or edited.syntax is self.syntax:
            return " ".join(problems)
        if (self.syntax, edited.syntax) == (FORMAT, SINGLE):
            return "Python's `format` fills the prompt, so write any other brace twice."
        if (self.syntax, edited.syntax) == (SINGLE, FORMAT):
            is_the_same = not any("{{" in text or "}}" in text for text in edited._texts)
            return "" if is_the_same else "The prompt's braces are sent as written: double none."
        if (self.syntax, edited.syntax) == (None, DOUBLED):
            return ""
        return "The prompt must keep its kind of placeholders, and add no other template syntax."


def refuse_unsendable(path: str, text: str) -> None:
    """Only its application knows which part of such a file is sent."""
    name = PurePosixPath(path).name.lower()
    if is_code_that_runs(path, text):
        what = "is source code"
    elif _OF_A_TOOL.search(name) or _FRONT_MATTER.match(text) or _ROLE_HEADING.match(text):
        what = "is in a prompt tool's own format"
    elif language_of(path) and not (_JSON_CHAT.match(text) or _YAML_CHAT.match(text)):
        what = "holds data other than a list of chat messages"
    else:
        return
    raise Refusal(f"{code(path)} {what}, so it is not sent as a prompt. {USE_THE_APPLICATION}")


def _chat_in(text: str) -> tuple[Turn, ...]:
    suffix = ".json" if _JSON_CHAT.match(text) else ".yaml" if _YAML_CHAT.match(text) else ""
    if not suffix:
        return ()
    messages = [message for _, message in FORMATS[suffix](text)]
    if not is_chat(messages):
        raise BadCase("each of the prompt's messages needs a `role` and a `content`.")
    return turns_in(messages)
