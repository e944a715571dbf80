"""One whole conversation on a pull request, for any host to hold."""

import itertools
import re

from tests.support.people import Page
from tests.support.script import edits

DOCUMENT = "# Pitch\n" + "".join(f"\nParagraph {n} is here.\n" for n in range(1, 13))


def one_paragraph_at_a_time(script):
    """Candidate N marks paragraph N, and is better than all before it."""
    numbers = itertools.count(1)
    script.table = {n: [1 + (2 * n + k) // 3 for k in range(3)] for n in range(12)}

    def write(_):
        n = next(numbers)
        edit = ("pitch.md", f"Paragraph {n} is here.", f"Paragraph {n} has change {n}.")
        return edits(edit, key_change=f"step {n}", why=f"Reason {n}.")

    script.instead("submit_candidate", write)


def changes_in(text):
    return [int(n) for n in re.findall(r"change (\d+)", text)]


def hold_a_conversation(github, script, ask):
    """`ask(page, text)` gives a command, and returns its reply."""
    page = Page.open(github, {"pitch.md": DOCUMENT})
    one_paragraph_at_a_time(script)

    def told(kind):
        return script.asked("submit_candidate")[-1].first(kind)

    ask(page, "/simmer iterations=2 never say widgets")
    ask(page, "/simmer more, lose the table, 1 round")
    assert changes_in(page.read()) == [1, 2, 3]
    assert told("instructions") == "1. never say widgets\n2. lose the table"

    calls, head = len(script.model.exchanges), page.pull.head
    assert "Iteration 2 (step 2) was kept" in ask(page, "/simmer why did you make change 2?")
    assert (len(script.model.exchanges), page.pull.head) == (calls + 1, head)

    assert "iteration 2 alone" in ask(page, "/simmer undo 2")
    assert changes_in(page.read()) == [1, 3]

    ask(page, "/simmer iterations=1")
    assert changes_in(page.read()) == [1, 3, 4]
    assert told("instructions") == "1. never say widgets\n2. lose the table"
    assert told("declined") == "step 2 (in pitch.md)"

    ask(page, "/simmer variants=3")
    assert changes_in(page.read()) == [1, 3, 4]
    ask(page, "/simmer more B, with A's opening, 1 round")
    assert changes_in(page.read()) == [1, 3, 4, 6, 8]
    assert changes_in(told("variant"))[-1] == 5

    assert "2 changes" in ask(page, "/simmer apply=suggest iterations=2")
    assert "opening" not in told("instructions")
    assert changes_in(page.read()) == [1, 3, 4, 6, 8]
    declined, accepted = page.suggestions
    assert ("Reason 9." in declined["body"], "Reason 9." in accepted["body"]) == (True, False)
    page.accept(accepted)

    ask(page, "/simmer more 1")
    started_from = script.asked("submit_candidate")[-1].files("file")["pitch.md"]
    assert changes_in(started_from) == [1, 3, 4, 6, 8, 10]
    assert re.findall(r"(?m)^\w+ \d+", told("declined")) == ["step 2", "Reason 9"]
    assert len(page.pull.reviews) == 2
    return page
