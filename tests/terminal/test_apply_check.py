"""`--apply` tests what it writes."""

import pytest

from tests.support.script import SEED


@pytest.mark.parametrize(("added", "is_applied"), [("! grep change pitch.md", False), (":", True)])
def test_a_check_that_is_added_during_the_run_counts(project, script, added, is_applied):
    def adding_a_check(question):
        (project.root / "tests/all.sh").write_text(f"grep Pitch pitch.md && {added}\n")
        return script.comparison(question)

    project.write({"tests/all.sh": "grep Pitch pitch.md\n"})
    script.instead("submit_comparison", adding_a_check)

    run = project.run("pitch.md", "--apply", config="iterations: 1\nevaluator: sh tests/all.sh")

    assert (run["verdict"], project.read() != SEED) == ("confirmed", is_applied)
    assert ("your files changed during the run" in project.said) != is_applied
