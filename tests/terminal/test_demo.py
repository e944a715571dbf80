import pytest

from tests.support.project import simmer


@pytest.fixture(autouse=True)
def _wide(monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")


@pytest.mark.parametrize(
    ("example", "headline"),
    [
        ("email", "composite 4.3 → 9.0 (iteration 3)"),
        ("prompt", "held-back pass rate"),
        ("function", "the checks now pass"),
    ],
)
def test_each_example_ends_in_a_confirmed_gain_that_lands(example, headline):
    result = simmer("demo", "--example", example)

    assert result.exit_code == 0
    assert "not a language model" in result.stdout
    assert f"Confirmed gain: {headline}" in result.stdout
    assert "simmer: iteration" in result.stdout.partition("on the pull request's branch")[2]


def test_the_pipeline_is_made_more_accurate_and_then_cheaper():
    result = simmer("demo", "--example", "pipeline")

    accuracy, _, savings = result.stdout.partition("/simmer savings")
    assert result.exit_code == 0
    assert "Confirmed gain: held-back pass rate" in accuracy
    assert "Confirmed gain: cost" in savings
    assert "set model to claude-haiku-5-5" in savings.partition("on the pull request's branch")[2]


def test_live_uses_the_configured_model_on_the_user_s_own_file(project, model):
    project.write({"my note.txt": "It is basically done.\n"})

    result = simmer("demo", "my note.txt", "--live", "--iterations", "1")

    assert "It is [-basically-] done." in result.stdout
    assert len(model.exchanges) == 8


def test_an_unknown_example_is_named():
    assert "Did you mean `email`?" in simmer("demo", "--example", "emial").stderr
