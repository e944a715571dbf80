import json
import time

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from bot.config.layers import options_for
from bot.config.loader import key_names, parse_config
from bot.config.schema import Config
from bot.errors import Refusal
from bot.terminal.check import json_schema

CLEAN = """\
criteria:
  clarté: A newcomer follows it.
  tone: Warm.
iterations: 4
judge: single
profiles:
  extraction:
    workspace: pipeline/
    criteria: [coverage, noise]
    primary: coverage
    validate: ./validate.sh
"""


def parse(text):
    return parse_config(text.encode() if isinstance(text, str) else text, "simmer.yml")


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        f"\ufeff{CLEAN}",
        CLEAN.encode("utf-16"),
        CLEAN.rstrip(),
        f"\n\n---\n{CLEAN}\n\n",
        CLEAN.replace("iterations", "Iterations").replace("single", "Single"),
        CLEAN.replace("4", '"4"'),
    ],
)
def test_a_config_as_people_save_it_reads_like_a_clean_one(saved):
    assert parse(saved) == parse(CLEAN)


@pytest.mark.parametrize("text", ["", "\n", "# only a comment\n", "criteria:\nprofiles:\n"])
def test_an_empty_config_is_the_defaults(text):
    assert parse(text) == Config()


def test_words_that_yaml_takes_for_booleans_stay_words():
    config = parse("criteria: {no: Says no., on: On topic.}\nevaluator: true")

    assert (list(config.criteria), config.evaluator) == (["no", "on"], "true")


def test_a_profile_overrides_the_top_level_and_drops_what_no_longer_applies():
    config = parse("criteria: [a, b]\nprimary: A\niterations: 5\nprofiles: {p: {criteria: [c]}}")

    options = options_for(config, "p")

    assert options_for(config, None).primary == "a"
    assert (options.criteria, options.primary, options.iterations) == ({"c": ""}, None, 5)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("\n\niteratons: 3", "line 3: unknown key `iteratons`. Did you mean `iterations`?"),
        (
            "profiles:\n  p:\n    validat: x",
            "line 3: unknown key `validat`. Did you mean `validate`?",
        ),
        ("iterations: 3\niterations: 4", "line 2: `iterations` is given twice"),
        ("iterations: many", "line 1: `iterations`: should be a valid integer"),
        ("profiles:\n  env:\n    iterations: many", "line 3: `profiles.env.iterations`: should"),
        ("env:\n  CI: [a]", "line 2: `env.CI`: should be a valid string"),
        ("criteria:\n\ta: b", "Indent with spaces"),
        ("paths: [*.md]", "Put a value in quotes"),
        ("iterations:\u00a03\napply: auto", "no-break space"),
        ("- a\n- b", "must be a mapping"),
        ("criteria: [tone]\nprimary: tonne", "Did you mean `tone`?"),
        ("metric: {pattern: '(\\d+)'}", "needs `evaluator`"),
        ("evaluator: x\nmetric: {pattern: 'acc'}", "exactly one group"),
        ("until: pass", "needs `evaluator` or `validate`"),
        ("output_dir: ../out", "inside the repository"),
        ("output_dir: .github/workflows", "cannot be under `.github/`"),
        ("output_contract: {type: nonsense}", "not a valid JSON Schema"),
        ("version: 2", "`version`"),
        ("background: café".encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, said):
    with pytest.raises(Refusal) as refusal:
        parse(text)

    assert said in str(refusal.value)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (BOMB, "once its aliases are expanded"),
        ("a: &a [*a]", "once its aliases are expanded"),
        ("a: " + "[" * 40_000, "nests deeper"),
        ("#" * 100_001, "larger than the limit"),
    ],
    ids=["alias bomb", "loop", "depth", "size"],
)
def test_a_config_past_a_limit_is_refused_quickly(text, said):
    began = time.process_time()

    with pytest.raises(Refusal, match=said):
        parse(text)

    assert time.process_time() - began < 2


keys = st.sampled_from([*key_names(Config), "pattern", "name", "type"])
scalars = st.none() | st.booleans() | st.integers(-1, 12) | st.floats() | st.text(max_size=6)
values = st.recursive(
    scalars, lambda v: st.lists(v, max_size=3) | st.dictionaries(keys, v, max_size=3)
)


@given(st.dictionaries(keys, values, max_size=3).map(yaml.safe_dump) | st.binary(max_size=40))
def test_any_file_is_a_config_that_can_be_stored_or_gets_a_message(text):
    try:
        config = parse(text)
    except Refusal as refusal:
        assert "`simmer.yml`" in str(refusal)
    else:
        assert (
            Config.model_validate_json(config.model_dump_json()).model_dump() == config.model_dump()
        )


def test_the_json_schema_takes_a_real_config_and_catches_a_typo():
    validator = jsonschema.Draft202012Validator(json.loads(json_schema()))

    assert validator.is_valid(yaml.safe_load(CLEAN))
    assert not validator.is_valid({"iteratons": 3})


def test_a_pattern_that_is_not_valid_is_refused_with_its_line_and_cause():
    with pytest.raises(Refusal, match=r"line 2: `protect`.*bad character range z-a"):
        parse('iterations: 2\nprotect: ["[z-a].md"]\n')
