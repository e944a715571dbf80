import pytest

from bot.config.layers import options_for
from bot.config.loader import parse_config
from bot.config.schema import Options
from bot.errors import Refusal
from bot.github.payloads import ChangedFile
from bot.hosts.starting import with_instructions_of
from bot.pulls.hidden_files import HiddenFiles
from bot.run.brief import Brief
from bot.run.instructions import Instruction, Words, sort_words
from bot.target.definition import Target

A = Target(kind="file", paths=("a.md",), named=("a.md",))
B = Target(kind="file", paths=("b.md",))


def carried(earlier, target, **fields):
    brief = Brief(target=earlier, options=Options(), criteria_from="inferred", **fields)
    new = Brief(target=target, options=Options(), criteria_from="inferred")
    return [one.text for one in with_instructions_of(brief, new).instructions]


@pytest.mark.parametrize(
    ("text", "lasting", "guidance"),
    [
        ("make the tests pass", "", "make the tests pass"),
        ("- fix the failing tests\n- never use eval", "never use eval", "fix the failing tests"),
        ("make the tests pass, and never use eval", "never use eval", "make the tests pass"),
        ("Make CI green. Don't add files", "Don't add files", "Make CI green"),
        ("> We sell.", "", "> We sell."),
        ("shorten this\n\n> We sell.\n\nand calm it", "shorten this\n> We sell.\nand calm it", ""),
    ],
)
def test_which_words_last(text, lasting, guidance):
    assert sort_words(text) == Words(lasting, guidance)


def test_what_refers_to_a_variant_ends_with_its_run():
    instructions = (Instruction("no jargon"), Instruction("with A's opening", ("1a",)))

    assert carried(A, A, instructions=instructions) == ["no jargon"]


def test_only_what_was_said_of_named_files_is_marked_for_others_and_only_once():
    (marked,) = carried(A, B, instructions=(Instruction("lose the table"),))

    assert marked.startswith("Said of `a.md`, ")
    assert carried(A, B, instructions=(Instruction(marked),)) == [marked]
    assert carried(B, A, instructions=(Instruction("no jargon"),)) == ["no jargon"]


CONFIG = b"""profiles:
  one: {paths: one.md, cases: one.csv}
  two: {paths: two.md, cases: two.csv, held_back: 0.5, holdout_paths: secret.csv}
"""


def hidden_with(cases):
    config = parse_config(CONFIG, "simmer.yml")
    return HiddenFiles(config, options_for(config, None, Options(cases=cases)))


@pytest.mark.parametrize("path", ["secret.csv", "two.csv", "docs/simmer/run.json"])
def test_a_comment_cannot_show_as_cases_what_the_config_hides(path):
    with pytest.raises(Refusal, match="hides"):
        hidden_with(path).check_cases(None, is_fork=False)


def test_a_cases_file_stays_hidden_under_a_new_name():
    moved = ChangedFile(filename="new.csv", status="renamed", previous_filename="one.csv")

    assert hidden_with(None).include(moved)
    assert not hidden_with(None).include(ChangedFile(filename="new.csv", status="added"))
