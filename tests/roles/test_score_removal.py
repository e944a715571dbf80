import pytest

from bot.roles.score_removal import scrub


@pytest.mark.parametrize(
    "advice",
    [
        "Tone is 4/10; warm it up.",
        "It scored a 4 because it is cold.",
        "To lift tone from 4 to 8, say hello.",
        "Call to action: 4. Add a link.",
        "This is a solid 4 out of 10.",
        "The 4/10 reflects a stiff opening.",
        "It scored 4 across the board.",
        "Tone remains a 4 until fixed",
        "It gets 4 on tone.",
    ],
)
def test_a_score_inside_advice_is_withheld(advice):
    assert "4" not in scrub(advice, ["tone", "call_to_action"])


@pytest.mark.parametrize(
    "advice",
    [
        "Cut it from 9 to 3 sentences.",
        "Only 7/10 tests pass.",
        "For tone, use Python 3.11 on line 4.",
        "For tone, cut it from 9 to 3 sentences.",
        "Rewrite milestone 2.",
        "To cut latency, set top_k=5",
        "To cut latency, set top_k to 5.",
        "Latency is 5 ms; batch 4 requests.",
        "For tone, keep 3 of the greetings.",
        "Set `score=5` as the default, and retry 3 times.",
        "The score threshold should be 0.5, with latency_budget: 2.",
        "Use a 5, not a 3, for top_k.",
    ],
)
def test_other_numbers_in_advice_stay(advice):
    assert scrub(advice, ["tone", "latency"]) == advice
