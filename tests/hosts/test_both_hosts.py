"""The same commands have the same effect on a pull request and in a terminal."""

import json

import pytest

from tests.support.people import Page
from tests.support.project import simmer
from tests.support.script import CONFIG, SEED, edits

ONE = f"{CONFIG}iterations: 1\nconfirm: false\n"


class OnAPullRequest:
    def __init__(self, request, config, files):
        self.page = Page.open(request.getfixturevalue("installed"), config=config, main=files)

    def start(self, words="", **keys):
        return self._ask("pitch.md", words, keys)

    def more(self, words="", **keys):
        name, _, rest = words.rpartition(", ")
        return self._ask(f"more {name} 1", f", {rest}" if rest else "", keys)

    def _ask(self, opening, words, keys):
        pairs = " ".join(f"{key}={value}" for key, value in keys.items())
        return self.page.ask(f"/simmer {opening} {pairs}".strip() + f" {words}".replace(" ,", ","))

    def edit(self, text):
        self.page.pull.push({"pitch.md": text})

    def record(self):
        return self.page.record(sum("simmer-pr" in ref for ref in self.page.store.refs()))


class InATerminal:
    def __init__(self, request, config, files):
        self.project = request.getfixturevalue("project")
        self.project.write({".github/simmer.yml": config, **files})

    def start(self, words="", **keys):
        return self._run(["pitch.md"], words, keys)

    def more(self, words="", **keys):
        return self._run(["--more", "1"], words, keys)

    def _run(self, opening, words, keys):
        flags = (f"--{key}={value}" for key, value in keys.items())
        return " ".join(simmer("run", *opening, "--guidance", words, *flags).output.split())

    def edit(self, text):
        self.project.write({"pitch.md": text})

    def record(self):
        return json.loads(self.project.read("docs/simmer/run.json"))


@pytest.fixture(params=[OnAPullRequest, InATerminal])
def host_with(request, script):
    return lambda config=ONE, files=None: request.param(request, config, files or {})


def instructions(record):
    return [one["text"] for one in record["brief"]["instructions"]]


def test_a_board_that_takes_over_gets_two_extra_iterations(host_with):
    host = host_with()
    host.start()

    host.more(judge="board")

    assert host.record()["planned"] == 4
    host.more()
    assert host.record()["planned"] == 5


def test_a_request_for_passing_tests_is_left_to_the_checks(host_with):
    host = host_with(f"{ONE}validate: grep -q Pitch pitch.md")
    host.start()

    host.more("make the tests pass and never say cheap")

    assert instructions(host.record()) == ["never say cheap"]
    assert host.record()["brief"]["guidance"] == "make the tests pass"


def test_a_quotation_belongs_to_the_words_around_it(host_with):
    host = host_with()

    host.start("shorten this\n\n> We sell widgets.")

    assert instructions(host.record()) == ["shorten this\n> We sell widgets."]


def test_a_variant_of_a_target_that_has_changed_is_refused(host_with, script):
    host = host_with()
    host.start(variants=2)
    host.edit(f"My own opening.\n\n{SEED}")
    script.model.exchanges.clear()

    assert "has changed since A was written" in host.more("A, shorter")
    assert script.model.exchanges == []


def test_a_new_run_from_an_edited_target_keeps_the_aims(host_with):
    host = host_with()
    host.start("no table", criteria="pace")
    host.edit("My own words.\n")

    assert "this is a new run from your version" in host.more("stay warm")

    assert instructions(host.record()) == ["no table", "stay warm"]
    assert list(host.record()["brief"]["options"]["criteria"]) == ["pace"]


def test_another_profile_s_holdout_is_no_style_guide(host_with):
    other = "profiles: {code: {paths: '*.py', holdout: sh notes/secret.sh}}"
    files = {"notes/secret.sh": "exit 0\n", "notes/style.md": "Be brief.\n"}
    host = host_with(f"{ONE}guides: notes/\n{other}", files)

    host.start()

    assert host.record()["brief"]["guides"] == {"notes/style.md": "Be brief.\n"}


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({"candidates": 2}, ["What changed, by iteration", "What was checked", "Rivals", "1b:"]),
        ({"variants": 2}, ["2 variants to choose from", "Variant B:", "value 7, tone 5, action 4"]),
    ],
)
def test_the_result_tells_the_same(host_with, script, keys, told):
    drafts = iter(("change 1\n", "The change 1\n"))
    script.instead("submit_candidate", lambda _: edits(("pitch.md", "", next(drafts))))

    result = host_with().start(**keys)

    assert [words for words in told if words not in result] == []
