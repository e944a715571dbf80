"""Several cases' traces, as one role reads them."""

from bot.gateway.trace import TracedCall, as_text, in_brief


def trace(ticket, notes, context="the same"):
    first = TracedCall("small, 9 tokens", ("system: Take\nnotes.", f"user: {ticket}"), notes)
    sent = ("system: Route it.", f"user: {notes}", f"user: {context}")
    return as_text([first, TracedCall("large, 5 tokens", sent, "billing")])


def test_the_first_trace_is_whole_and_a_later_one_has_only_what_is_new():
    first, seen = trace("I paid twice", "a refund"), set()

    assert in_brief(first, "I paid twice", seen) == first
    assert in_brief(trace("No card", "a card", "an order"), "No card", seen).splitlines() == [
        "Call 1: small",
        "Got: a card",
        "Call 2: large",
        "Sent as user: an order",
        "Got: billing",
    ]
