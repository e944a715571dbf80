import json

import pytest

from bot.config.schema import Options
from bot.evaluate import contracts
from bot.sandbox.runner import SetupFailure

ENDLESS, ALMOST = "^(a+)+$", "a" * 60 + "b"
TREE = {"type": "array", "items": {"$ref": "#"}}
BRANCHING = {
    "$ref": "#/$defs/0",
    "$defs": {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(40)}
    | {"40": {}},
}


def failure(schema, text):
    options = Options.model_validate({"output_contract": schema})
    return contracts.contract_failure(options, {"data.json": text}, None, None)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[[], [[]]]", ""),
        ('[["é"]]', "At $[0][0]: 'é' is not of type 'array'"),
        ("[" * 600 + "]" * 600, "It is nested too deeply to be checked."),
    ],
    ids=["right", "wrong", "deep"],
)
def test_a_schema_may_refer_to_itself(text, said):
    assert failure(TREE, text) == said


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"pattern": ENDLESS}, ALMOST),
        ({"patternProperties": {ENDLESS: {}}}, {ALMOST: 1}),
        (BRANCHING, 1),
    ],
    ids=["pattern", "patternProperties", "references"],
)
def test_a_check_that_would_never_end_fails_the_candidate(monkeypatch, schema, value):
    monkeypatch.setattr(contracts, "PROCESSOR_SECONDS", 1)

    assert "took too long" in failure(schema, json.dumps(value))


@pytest.mark.parametrize(
    ("reference", "said"), [("#", "lead on without end"), ("#/missing", "`\\$ref` to nowhere")]
)
def test_a_fault_of_the_schema_is_not_the_candidate_s(reference, said):
    with pytest.raises(SetupFailure, match=said):
        failure({"$ref": reference}, "{}")
