"""The tests and data that only `holdout` names are hidden, with no `holdout_paths`."""

import pytest

from bot.config.schema import Options
from bot.target.protection import Protection
from tests.support.script import look_up

PATHS = ("tests/test_a.py", "tests/late/test_b.py", "dev.csv", "late.csv", "src/a.py", "a.md")


@pytest.mark.parametrize(
    ("evaluator", "holdout", "hidden"),
    [
        ("pytest tests/test_a.py", "pytest -q tests/late/", ["tests/late/test_b.py"]),
        ("pytest tests/test_a.py", "pytest tests/late/test_b.py::test", ["tests/late/test_b.py"]),
        ("./e.sh dev.csv a.md", "./e.sh --data=late.csv a.md", ["late.csv"]),
        ("./e.sh dev.csv", "cat dev.csv './late.csv' | ./e.sh", ["late.csv"]),
        ("true", "cd tests && pytest late", ["tests/late/test_b.py"]),
        ("pytest tests", "pytest tests/late", []),
        ("pytest -m 'not slow'", "pytest tests -m slow", []),
        ("pytest", "mypy src . && vale a.md", []),
    ],
)
def test_what_is_hidden(evaluator, holdout, hidden):
    protection = Protection(Options(evaluator=evaluator, holdout=holdout))

    assert list(filter(protection.hides, PATHS)) == hidden


def test_a_file_that_is_named_as_the_target_stays_open():
    options = Options(holdout="./check.sh rules.json")

    assert Protection(options).reason("rules.json") == "held out"
    assert Protection(options, ("rules.json",)).reason("rules.json") is None


def test_no_role_can_look_up_the_holdout_s_data(project, script, model):
    files = {"late.csv": "the held-out answers", "open.csv": "plainly there"}
    project.write(files)
    for path in files:
        script.instead("submit_candidate", look_up("read_file", path=path), times=1)

    run = project.run(config="iterations: 1\nholdout: grep answers late.csv")

    sent = str([exchange.question.request for exchange in model.exchanges])
    assert [text for text in files.values() if text in sent] == ["plainly there"]
    assert run["verdict"] == "confirmed"  # so the holdout itself could read it
