import pytest

from bot.config.measuring import how_cases_run, measures_otherwise
from bot.config.schema import Options

BASE = {"evaluator": "make test", "cases": "cases.csv", "case_model": "claude-haiku-4-5"}


@pytest.mark.parametrize(
    ("keys", "is_a_guard", "runs_cases_otherwise"),
    [
        ({"iterations": 9, "criteria": {"clear": "It is."}, "paths": ["a/"]}, False, False),
        ({"model": "claude-opus-4-1", "output_contract": "Be brief."}, False, False),
        ({"case_model": ["claude-haiku-4-5", "claude-opus-4-1"]}, False, False),
        ({"report": "out.xml"}, True, False),
        ({"protect": ["data/"]}, True, False),
        ({"output_contract": {"type": "object"}}, True, False),
        ({"env": {"STRICT": "1"}}, True, True),
        ({"timeout": 5}, True, True),
        ({"columns": {"expected": "Queue"}}, True, True),
        ({"case_settings": {"temperature": 1}}, True, True),
    ],
)
def test_every_key_that_can_change_a_result_tells_profiles_apart(
    keys, is_a_guard, runs_cases_otherwise
):
    one, other = Options.model_validate(BASE), Options.model_validate(BASE | keys)

    assert measures_otherwise(other, one) == is_a_guard
    assert (how_cases_run(one) != how_cases_run(other)) == runs_cases_otherwise
