"""The role that writes tests to break a change. It has seen no verdict, and no earlier attempt."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from pydantic import Field

from bot.frozen import Frozen
from bot.git.files import changed_paths
from bot.languages.catalog import is_code_that_runs, is_test
from bot.markup import head_and_tail, joined, one_line, printable, quoted
from bot.model.caller import Caller
from bot.model.conversation import BadReply, Conversation
from bot.model.tools import answer_tool
from bot.roles.file_views import room_for, show_diff
from bot.roles.informant import Audience, Informant
from bot.roles.lookups import lookup_tools
from bot.roles.prompt_parts import prompt, section, task
from bot.roles.scorecard import Prose
from bot.run.candidate import Candidate
from bot.run.findings import WrittenTests
from bot.run.state import Run
from bot.target.boundary import Boundary, check_vacant, normalise
from bot.target.view import View

MOST_CHARACTERS = 30_000
_EXAMPLE_CHARACTERS = 5_000


class _File(Frozen):
    text: Prose
    path: str = Field(description="From the repository's root. It must not exist yet.")


class _Tests(Frozen):
    files: tuple[_File, ...] = Field(min_length=1, max_length=5)
    command: Prose
    variations: tuple[Prose, ...] = Field(
        description="The names of the tests that vary a mended test's input, as they are printed."
    )


class Challenger:
    """One conversation: its tests, and at most one correction."""

    def __init__(
        self, caller: Caller, run: Run, boundary: Boundary, winner: Candidate, is_mend: bool
    ) -> None:
        self._run, self._boundary, self._winner, self._is_mend = run, boundary, winner, is_mend
        self._room, self._view = room_for(caller), View(boundary, winner.files)
        self._conversation = Conversation(
            caller,
            prompt("challenger", "material"),
            answer_tool("submit_tests", "Submit your tests.", _Tests, self._accept),
            lookup_tools(lambda: self._view),
        )

    def write(self, informants: Sequence[Informant], directory: str, gain: str) -> WrittenTests:
        before, audience = self._run.baseline, Audience("reader", informants, self._room)
        return self._conversation.ask(
            task(self._run.brief),
            audience.methods,
            section("The checks start in:", "paths", directory),
            audience.told_of(before, "the code before the change"),
            section("What the change gained:", "gain", gain),
            self._example(audience.output(before) or ""),
            "The change:",
            show_diff(before.files, self._winner.files, self._room // 2),
            "It mends a failing test, so `variations` are needed." * self._is_mend,
        )

    def correct(self, problem: str, output: str) -> WrittenTests:
        told = section(f"Your tests were run, and {problem}. After the change:", "output", output)
        ask = (
            "Submit all of them again. Correct what is at fault in a test or in the command. "
            "Where the code is at fault, leave the test as it is."
        )
        return self._conversation.ask(told, ask)

    def _example(self, output: str) -> str:
        """The project's test that is nearest to the change, which saves a look-up."""
        changed = changed_paths(self._run.baseline.files, self._winner.files)
        stems = [PurePosixPath(path).stem.lower() for path in changed]
        suffixes = {PurePosixPath(path).suffix for path in changed}

        def nearness(path: str) -> tuple[bool, ...]:
            name = PurePosixPath(path)
            is_namesake = any(stem in name.stem.lower() for stem in stems)
            is_blamed = self._is_mend and name.name in output
            return name.suffix in suffixes, is_blamed, is_namesake, "test" in name.stem.lower()

        tests = [path for path in self._view.paths() if is_test(path) and is_code_that_runs(path)]
        texts = self._view.texts([max(tests, key=nearness)] if tests else [])
        return joined(
            *(
                "One of the project's tests:\n"
                + quoted("context", head_and_tail(text, _EXAMPLE_CHARACTERS), path)
                for path, text in texts.items()
            )
        )

    def _accept(self, given: _Tests) -> WrittenTests:
        files = {normalise(file.path): f"{printable(file.text)}\n" for file in given.files}
        taken = {*files, *self._winner.files, *self._run.baseline.files}
        for path in files:
            check_vacant(self._boundary.tree, path)
            is_nested = any(str(parent) in taken for parent in PurePosixPath(path).parents)
            if is_nested or path in self._winner.files or path in self._run.baseline.files:
                raise BadReply(f"`{path}` is not free")
            if not is_test(path):
                raise BadReply(f"`{path}` is not named as a test, or in a directory of tests")
        if sum(map(len, files.values())) > MOST_CHARACTERS:
            raise BadReply(f"the tests may have {MOST_CHARACTERS:,} characters in all")
        if self._is_mend and not given.variations:
            raise BadReply("the change mends a failing test, so write `variations` of its input")
        return WrittenTests(
            files=files,
            command=printable(given.command)[:2_000],
            variations=tuple(one_line(name, 200) for name in given.variations[:50]),
        )
