import time
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import Refusal
from bot.pulls.command import Command, commands, parse
from bot.pulls.handlers.apply import Apply
from bot.pulls.handlers.help import Help
from bot.pulls.handlers.more import More
from bot.pulls.handlers.refine import Refine
from bot.pulls.handlers.stop import Stop
from bot.pulls.handlers.undo import Undo
from bot.pulls.handlers.why import Why
from bot.pulls.parse.names import split_names

FILES = {"docs/pitch.md", "docs/my notes.md", "café.md", "docs/C# notes.md", "tests/a.py"}


def guidance(command):
    return "\n".join(filter(None, (command.order.line, command.order.guidance)))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("/simmer\r\n\r\nshorter please", "shorter please"),
        (" /Simmer ", ""),
        ("\ufeff/SIMMER\u00a0polish this", "polish this"),
        ("Hello!\n/simmer", "Hello!"),
        ("/simmer please stop using jargon", "please stop using jargon"),
        ("/simmer 3 more examples", "3 more examples"),
        ("/simmer don't touch #12", "don't touch #12"),
        ("/simmer more concise, please", "more concise, please"),
        ("/simmer keep `a=b` as it is", "keep `a=b` as it is"),
        *(
            (f"/simmer {words}", words)
            for words in (
                "explain why it takes 12 iterations to converge",
                "say that it needs 12 iterations",
                "note that it loops for 12 rounds without a pause",
                "say that it converges in 12 iterations",
                "12 iterations is too many for the example",
                'keep the line "run it for 3 rounds" as it is',
                "keep `with a panel` in the title",
                "more a la carte",
                "more C code",
                "more A/B tests",
                "why not make it shorter",
                "why? keep it short",
                "why not shorter?\nCut the table.",
            )
        ),
        ("> quoted\n\n/simmer <!-- hidden -->", "> quoted"),
    ],
)
def test_other_words_are_guidance(body, expected):
    command = parse(body)

    assert isinstance(command, Refine)
    assert guidance(command) == expected
    assert command.order.keys.overrides == {}


@pytest.mark.parametrize(
    "body",
    [
        "> /simmer",
        "```\n/simmer\n```",
        "~~~\n/simmer",
        "Try:\n\n    /simmer",
        "`/simmer`",
        "`code that\n/simmer\nspans lines`",
        "<!-- /simmer -->",
        "text <!--\n/simmer\n-->",
        "/simmering",
        "use /simmer here",
        "<!-- simmer:result:comment-1 -->\n/simmer",
    ],
)
def test_what_is_not_addressed_to_simmer(body):
    assert parse(body) is None


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("/simmer stop", Stop()),
        ("/simmer  STOP please!", Stop()),
        ("/simmer please stop", Stop()),
        ("/simmer undo", Undo()),
        ("/simmer apply", Apply(None)),
        ("/simmer apply iteration 2", Apply("2")),
        ("/simmer apply variant B", Apply("b")),
        ("/simmer please apply variant B", Apply("b")),
        ("/simmer apply 2b.", Apply("2b")),
        ("/simmer apply force=true", Apply(None, is_forced=True)),
        ("/simmer apply Force=TRUE, variant B", Apply("b", is_forced=True)),
        ("/simmer apply 2 force=false", Apply("2")),
        ("/simmer undo iteration 2", Undo("2")),
        ("/simmer help\r\n", Help()),
    ],
)
def test_simple_commands(body, expected):
    assert parse(body) == expected


@pytest.mark.parametrize(
    ("line", "keys"),
    [
        ("iterations=5 Judge=Board", {"iterations": 5, "judge": "board"}),
        ("for 10 rounds", {"iterations": 10}),
        ("candidates=3 iterations=1", {"candidates": 3, "iterations": 1}),
        ("budget_usd=2 iterations=4", {"budget_usd": 2, "iterations": 4}),
        ("candidates=3 2 rounds", {"candidates": 3, "iterations": 2}),
        ("docs/pitch.md 5 rounds", {"iterations": 5}),
        ("make it shorter, for 5 rounds", {"iterations": 5}),
        ("make it shorter for 5 rounds", {"iterations": 5}),
        ("for 5 rounds keep it short", {"iterations": 5}),
        ("10 iterations with a single judge", {"iterations": 10, "judge": "single"}),
        ("up to 5 iterations", {"iterations": 5}),
        ("max 1 iteration", {"iterations": 1}),
        ("only 1 round", {"iterations": 1}),
        ("make it shorter in 5 iterations", {"iterations": 5}),
        ("tighten the intro 5 iterations", {"iterations": 5}),
        ("5 rounds to make it shorter", {"iterations": 5}),
        ("with a judge board", {"judge": "board"}),
        ("with a panel", {"judge": "board"}),
        ("criteria=clarity, tone", {"criteria": {"clarity": "", "tone": ""}}),
        (
            "\n- **Tone**: warm\n- call to action: one",
            {"criteria": {"Tone": "warm", "call to action": "one"}},
        ),
        ("variants=3 apply=Suggest", {"variants": 3, "apply": "suggest"}),
        ("cases=Draft iterations=0 fresh=TRUE", {"cases": "draft", "iterations": 0}),
        ("cases=`./my evals.csv`", {"cases": "my evals.csv"}),
        ("more 2 budget_usd=1.5", {"iterations": 2, "budget_usd": 1.5}),
    ],
)
def test_keys_and_their_plain_forms(line, keys):
    command = parse(f"/simmer {line}")
    command = command if isinstance(command, More) else command.order

    assert command.keys.overrides == keys
    assert command.guidance == ""


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("iteratons=5", "Did you mean `iterations`?"),
        ("iterations=-1", "greater than or equal to 0"),
        ("variants=1", "greater than or equal to 2"),
        ("cases=../x.csv", "inside the repository"),
        ("fresh=maybe", "`true` or `false`"),
        ("more fresh=true", "cannot change in the middle"),
        ("undo the damage", "an iteration's number"),
        ("iterations=2 iterations=3", "given twice"),
        ("iterations=", "needs a value"),
        ("judge=jury", "'auto', 'single' or 'board'"),
        ("evaluator=./x.sh", "can only be set in `.github/simmer.yml`"),
        ("budget_usd=inf", "finite"),
        ("cancel", "Did you mean `/simmer stop`?"),
        ("revert it", "Did you mean `/simmer undo`?"),
        ("apply two", "an iteration's number"),
        ("more criteria=tone", "cannot change in the middle"),
        ("sha=main", "a commit's id"),
    ],
)
def test_a_mistake_is_named(line, said):
    with pytest.raises(Refusal) as refusal:
        parse(f"/simmer {line}")

    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("typed", "path"),
    [
        ("`docs/pitch.md`", "docs/pitch.md"),
        ('"docs/my notes.md"', "docs/my notes.md"),
        ("“docs/my notes.md”", "docs/my notes.md"),
        ("'docs/my notes.md'", "docs/my notes.md"),
        ("docs/my notes.md", "docs/my notes.md"),
        ("./docs/pitch.md,", "docs/pitch.md"),
        ("Docs\\Pitch.MD", "docs/pitch.md"),
        ("café.md", "café.md"),
        ("cafe\u0301.md", "café.md"),
        ("docs/C# notes.md", "docs/C# notes.md"),
        ("docs/", "docs"),
    ],
)
def test_a_path_however_it_is_typed(typed, path):
    named = split_names(parse(f"/simmer {typed} make it shorter").order.line, FILES, [], commands())

    assert (named.paths, named.guidance) == ((path,), "make it shorter")


@pytest.mark.parametrize("line", ["more 3", "3 more", "3 more rounds", "more for 3 rounds, please"])
def test_the_plain_forms_of_more(line):
    command = parse(f"/simmer {line}")

    assert (type(command), command.keys.overrides["iterations"], command.guidance) == (More, 3, "")


@pytest.mark.parametrize(
    ("line", "variant", "iterations", "words"),
    [
        ("more, lose the table", "", None, "lose the table"),
        ("More: lose the table", "", None, "lose the table"),
        ("more 2, lose the table", "", 2, "lose the table"),
        ("more, 3 examples are enough", "", None, "3 examples are enough"),
        ("more, a shorter title", "", None, "a shorter title"),
        ("more: a, b and c go in a list", "", None, "a, b and c go in a list"),
        ("more, please", "", None, ""),
        ("more,lose the table", "", None, "lose the table"),
        ("more 2b", "2b", None, ""),
        ("more 2B, shorter", "2b", None, "shorter"),
        ("more B and shorter", "b", None, "and shorter"),
        ("more b", "b", None, ""),
        ("more B 2", "b", 2, ""),
        ("more B, with A's opening", "b", None, "with A's opening"),
        ("more variant C but shorter", "c", None, "but shorter"),
    ],
)
def test_more_with_words_or_a_variant(line, variant, iterations, words):
    command = parse(f"/simmer {line}")

    assert (command.variant, command.guidance) == (variant, words)
    assert command.keys.overrides.get("iterations") == iterations


@pytest.mark.parametrize(
    "line", ["why", "Why?", "why is x=1 gone?", "why\nIs it so?", "why is\nit?"]
)
def test_why_stands_alone_or_asks(line):
    assert isinstance(parse(f"/simmer {line}"), Why)


def test_a_word_that_happens_to_be_a_directory_is_guidance():
    assert split_names("tests should be shorter", FILES, [], commands()).paths == ()


PIECES = [
    "/simmer",
    "more",
    "plan",
    "new",
    "apply",
    "why",
    "undo",
    "b",
    "?",
    "iterations=",
    "criteria=",
    "3",
    "-1",
    "a.md",
]
PIECES += [" ", " ", "\n", "`", "```", '"', ",", "=", "- a: b", "<!--", ">", "for", "rounds", "é"]
comments = st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join)


def outcome(body):
    try:
        return parse(body)
    except Refusal as refusal:
        return str(refusal)


@given(comments)
def test_any_comment_gives_a_command_or_a_message_whatever_its_line_ends(rest):
    body = f"/simmer {rest}".replace("\r", "")

    assert isinstance(outcome(body), Command | str | None)
    assert outcome(body.replace("\n", "\r\n")) == outcome(body)


@given(comments)
def test_nothing_quoted_is_a_command(rest):
    lines = f"/simmer {rest}".replace("\r", "").split("\n")

    assert parse("\n".join(f"> {line}" for line in lines)) is None


@pytest.mark.parametrize(
    "filler", ["`", "` ", "a=b,", "a=", "<!--", "> ", "- ", "“", "1 ", " ", "\n-", "“a ", "‘a,"]
)
def test_the_longest_comment_cannot_stall_the_parser(filler):
    began = time.process_time()

    outcome("/simmer " + filler * (65_000 // len(filler)) + "x")

    assert time.process_time() - began < 3


@pytest.mark.parametrize("filler", ["/", "a/", "/.", "“a ", "docs/pitch.md ", ".", " "])
def test_the_longest_line_cannot_stall_the_search_for_names(filler):
    began = time.process_time()

    with suppress(Refusal):
        split_names(filler * (65_000 // len(filler)) + "!", FILES, [], commands())

    assert time.process_time() - began < 1
