"""What providers and models do besides answering."""

import pytest

from bench.stand_ins.model.server import Turn, api_error
from bot.demo.model.streaming import tool_use
from bot.model.conversation import BadReply
from bot.model.meter import OutOfBudget
from bot.model.transport import ModelUnavailable, RequestTooLarge
from tests.model.asking import ask, in_turn, limits, rewriting, tool

WORD = {"word": "hi"}
AT_THE_LIMIT = Turn([], "max_tokens", thinking_tokens=1_000_000)


@pytest.fixture(autouse=True)
def _answering(model):
    model.answers["submit"] = lambda _: WORD


def rejecting(model, marker, message):
    rejection = api_error(400, "invalid_request_error", message)
    model.server.interceptors.append(
        lambda c, proceed: rejection if marker in c.body else proceed()
    )


@pytest.mark.parametrize(
    "message",
    [
        "tools.0.custom.strict: Extra inputs are not permitted",
        "Organization Policy constraint violated: disallowed feature structured_outputs",
        "The compiled grammar is too large",
    ],
)
def test_a_rejected_schema_is_left_unforced_from_then_on(caller, model, calls, message):
    rejecting(model, b'"strict"', message)

    assert [ask(caller), ask(caller)] == [WORD, WORD]
    assert [b'"strict"' in call.body for call in calls] == [True, False, False]


@pytest.mark.parametrize(("message", "tries"), [("Bad day", 1), ("Bad schema", 2)])
def test_a_rejection_that_nothing_mends_is_shown(caller, model, calls, message, tries):
    rejecting(model, b"", message)

    with pytest.raises(ModelUnavailable, match=f"400: `{message}`"):
        ask(caller)

    assert len(calls) == tries


@pytest.mark.parametrize("name", ["claude-sonnet-4-6", "chat:small"])
def test_an_effort_that_the_model_lacks_is_lowered_with_a_notice(caller_of, model, calls, name):
    rejecting(model, b"xhigh", "This model does not support effort level 'xhigh'")
    caller = caller_of(name, effort="xhigh", input_usd=1, output_usd=1)

    ask(caller)
    ask(caller)

    assert [b'"high"' in call.body for call in calls] == [False, True, True]
    assert caller.meter.notices == (
        f"`{name}` does not take `effort: xhigh`, so it ran with `high`.",
    )


def test_a_server_that_wants_the_newer_name_for_the_length_limit_gets_it(caller_of, model):
    rejecting(
        model, b'"max_tokens"', "Unsupported: 'max_tokens'. Use 'max_completion_tokens' instead."
    )

    caller_of("chat:o9").complete("", "Hi", 7)

    assert limits(model) == [7]


@pytest.mark.parametrize("end", [b"data: [DONE]\n\n", b"event: data\ndata: [DONE]\n\n"])
def test_a_gateway_s_own_end_of_stream_does_no_harm(caller_of, model, end):
    rewriting(model, lambda stream: stream + end)

    assert (ask(caller_of()), len(model.exchanges)) == (WORD, 1)


@pytest.mark.parametrize(
    "spoilt", [rb"hi\\ud83d", rb"h\"i", rb"hi\\"], ids=["surrogate", "quote", "open"]
)
def test_tool_input_that_cannot_be_read_is_asked_for_again(caller, model, spoilt):
    rewriting(model, lambda stream: stream.replace(rb"\"hi\"", rb"\"" + spoilt + rb"\""))

    assert (ask(caller), len(model.exchanges)) == (WORD, 2)


def test_a_refusal_s_explanation_is_shown(caller_of, model):
    model.answers["submit"] = in_turn(Turn([], "refusal"))
    details = b'"refusal", "stop_details": {"category": "cyber", "explanation": "Not `that`."}'
    rewriting(model, lambda stream: stream.replace(b'"refusal"', details))

    with pytest.raises(BadReply, match=r"declined to answer \(`cyber: Not that.`\)"):
        ask(caller_of())


def test_the_length_limit_rises_and_stays_up(caller_of, model):
    model.answers["submit"] = in_turn(AT_THE_LIMIT, WORD, WORD)

    ask(caller := caller_of())
    ask(caller)

    assert limits(model) == [32_000, 64_000, 64_000]


def test_a_limit_that_the_model_cannot_raise_is_explained(caller_of, model):
    model.answers["submit"] = lambda _: AT_THE_LIMIT

    with pytest.raises(BadReply, match="the most that the model can write"):
        ask(caller := caller_of(output_tokens=40_000))

    assert limits(model) == [32_000, 40_000, 40_000]
    assert "was cut off" in caller.meter.notices[0]


def test_a_limit_that_the_budget_cannot_raise_is_explained(caller_of, model):
    model.answers["submit"] = lambda _: AT_THE_LIMIT

    with pytest.raises(OutOfBudget, match=r"needs more than 8,000 tokens.*budget of \$0.17"):
        ask(caller_of(budget_usd=0.17))

    assert len(model.exchanges) == 1


@pytest.mark.parametrize(
    ("name", "sizes"),
    [("claude-haiku-4-5", {}), ("chat:small", {"context_tokens": 8192, "output_tokens": 2048})],
)
def test_a_request_fits_the_context_or_is_refused_before_any_call(caller_of, model, name, sizes):
    caller = caller_of(name, **sizes)

    with pytest.raises(RequestTooLarge, match=f"does not fit `{name}`"):
        ask(caller, "x" * caller.context_characters)
    assert model.exchanges == []

    ask(caller, "x" * (caller.context_characters - 300))
    assert model.exchanges[0].bill.fresh + limits(model)[0] <= sizes.get("context_tokens", 200_000)


def test_a_server_that_finds_a_request_too_large_is_not_asked_again(caller, model, calls):
    rejecting(model, b"", "request (9000 tokens) exceeds the available context size")

    with pytest.raises(RequestTooLarge, match="`SIMMER_MODELS`"):
        ask(caller)

    assert len(calls) == 1


def test_a_look_up_s_result_reaches_the_model(caller, model):
    model.answers["submit"] = in_turn(Turn([tool_use("find", WORD)], "tool_use"), WORD)

    assert ask(caller, "Go.", tool("find", lambda arguments: f"found {arguments['word']}")) == WORD
    assert model.exchanges[1].question.text.endswith("found hi")
