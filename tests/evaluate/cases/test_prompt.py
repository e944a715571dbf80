"""A bare prompt is sent as its application would send it, or refused."""

import json

import psutil
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.config.schema import CaseSettings
from bot.errors import Refusal
from bot.evaluate.cases.case import BadCase
from bot.evaluate.cases.files import read_cases
from bot.evaluate.cases.grading import wanted
from bot.evaluate.cases.prompt import Prompt, refuse_unsendable
from bot.evaluate.cases.under_test import ModelUnderTest
from tests.model.conftest import caller, caller_of, environment  # noqa: F401 - fixtures

ROW = {"input": 'a "b"', "Product": "Kettle", "user": {"Name": "Ann"}, "expected": "x"}


def read(prompt, *rows, columns=None):
    return read_cases("a.json", json.dumps(rows or [ROW]).encode(), prompt, columns)


def sent(prompt, *rows, columns=None):
    """For the first row, with the prompt read as it is when the case is run."""
    case = read(prompt, *rows, columns=columns).cases[0]
    return [(turn.role, turn.text) for turn in Prompt(prompt, case.variables).turns(case)]


def chat(*turns):
    return [{"role": role, "content": text} for role, text in turns]


@pytest.mark.parametrize(
    ("prompt", "message"),
    [
        ('{{ Input }} as {{"a": 1}} {product}', 'a "b" as {{"a": 1}} {product}'),
        ("Sort this: {input} for {product}", 'Sort this: a "b" for Kettle'),
        (
            '{input} as {{"a": {{"b": 1}}}} or {{expected}}',
            'a "b" as {"a": {"b": 1}} or {expected}',
        ),
        ('{input} as {"a": {"b": 1}} or {expected}', 'a "b" as {"a": {"b": 1}} or {expected}'),
        ("{input} costs ${product}", 'a "b" costs $Kettle'),
        ("${input}, $product, $5, ${HOME} {}", 'a "b", Kettle, $5, ${HOME} {}'),
        ("{{input}} of {{user.name}}", 'a "b" of Ann'),
        ("{input} of {user.name}", 'a "b" of Ann'),
        ("{# why #}{% if vip %}!{% endif %}{{ input }} {{ user.Name }}", 'a "b" Ann'),
        ("{{ input | upper }} {{ product }}", 'A "B" Kettle'),
    ],
)
def test_a_template_is_filled_and_is_the_user_s_message(prompt, message):
    assert sent(prompt) == [("user", message)]


@pytest.mark.parametrize(
    ("prompt", "system"),
    [
        ("Answer.", "Answer."),
        ('Reply as {label}, {"a": 1} or {}.', 'Reply as {label}, {"a": 1} or {}.'),
        ("You support {product}.", "You support Kettle."),
        ("You support {{product}}.", "You support Kettle."),
        ("{% for n in [1, 2] %}{{ n }}{% endfor %}", "12"),
    ],
)
def test_a_prompt_with_no_place_for_the_input_is_the_system_prompt(prompt, system):
    assert sent(prompt, ROW | {"label": "secret"}) == [("system", system), ("user", 'a "b"')]


def test_a_lone_name_that_is_no_column_is_pointed_out_and_can_be_filled():
    assert "`{ticket}` is sent as it is written" in read("Sort {ticket}").note
    assert sent("Sort {ticket}", columns={"ticket": "input"}) == [("user", 'Sort a "b"')]


def test_a_nested_input_is_filled_and_tells_cases_apart():
    rows = [{"input": {"question": text}, "expected": "x"} for text in ("Why?", "How?")]

    assert sent("Q: {{input.question}}", *rows) == [("user", "Q: Why?")]
    assert [case.input for case in read("Q: {{input.question}}", *rows).cases] == ["Why?", "How?"]


def test_jinja_gets_values_with_their_types():
    prompt = "{% for it in cart if it.gift %}{{ it.count + 1 }}{% endfor %}"
    cart = [{"gift": False, "count": 1}, {"gift": True, "count": 9}]

    assert sent(prompt, {"cart": cart}) == [("user", "10")]


@pytest.mark.parametrize("write", [json.dumps, yaml.safe_dump])
def test_a_list_of_messages_is_sent_as_those_messages(write):
    shots = [("system", "Be brief."), ("user", "1"), ("assistant", "one")]

    assert sent(write(chat(*shots))) == [*shots, ("user", 'a "b"')]
    assert sent(write(chat(*shots, ("user", "Q: {{input}}")))) == [*shots, ("user", 'Q: a "b"')]


def test_a_fine_tuning_file_is_a_conversation_whose_last_turn_is_the_answer(caller, model):  # noqa: F811
    turns = [("user", "Hi"), ("assistant", "Yes?"), ("user", "Help")]
    row = {"messages": chat(("system", "The old prompt."), *turns, ("assistant", "Gladly"))}
    file = read("Be kind.", row)
    model.answers[""] = lambda question: "Gladly"

    ModelUnderTest(caller, CaseSettings()).ask("Be kind.", file.cases[0])

    request = model.exchanges[0].question.request
    assert request["system"] == "Be kind."
    for message, (role, text) in zip(request["messages"], turns, strict=True):
        assert message["role"] == role
        assert message["content"] in (text, [{"type": "text", "text": text}])
    assert (wanted(file.cases[0]), "Gladly" in file.cases[0].input) == ("Gladly", False)
    assert "last assistant turn" in file.note
    assert "replaces the system message" in file.note


def test_a_case_s_own_system_message_follows_the_prompt():
    rows = [{"input": chat(("system", it), ("user", "Who?")), "ideal": it} for it in ("Al", "Bo")]

    assert sent("Be brief.", *rows) == [("system", "Be brief."), ("system", "Al"), ("user", "Who?")]


@pytest.mark.parametrize(
    ("prompt", "said"),
    [
        ("Say {{expected}}", "`expected` is the answer"),
        ("{input} is {expected}", "`expected` is the answer"),
        ("{{ expected | upper }}", "`expected` is the answer"),
        ("{input} with {context}", "needs `context`"),
        ("{{input.question}}", "needs `input.question`, but the case has no `question`"),
        ("{{ input | trim }} {{ context }}", "line 1: Jinja cannot render the prompt: 'context'"),
        ("{{#if input}}a{{/if}}", "cannot fill `{{#if`. Name the code"),
        ("Sort {{ .Input }}", "cannot fill `{{ .Input`"),
        ("Sort {{$input}}", "cannot fill `{{$input`"),
        ("Sort {input!r}", "cannot fill `{input!r}`"),
        ("{% include 'rules.md' %}", "takes in another template. Name the code"),
        ("{% if input %}", "In the prompt: Jinja cannot render the prompt: line 1"),
        ("{{ input.__class__.__mro__ | list }}", "unsafe"),
        ("{{ (input * 10**9) | length }}", "MemoryError"),
        ('[{"role": "user", "content": {{input}}}]', "In the prompt, line 1: not valid JSON"),
        ("- role: tool\n  content: a", "`function` or `program`"),
    ],
)
def test_a_prompt_that_cannot_be_filled_is_refused_with_the_cause(prompt, said):
    with pytest.raises(Refusal) as refusal:
        read(prompt)

    assert said in str(refusal.value)


def test_a_name_that_may_only_hint_at_the_reply_s_form_is_not_given_the_answer():
    prompt, row = "Q: {question}\nA: {answer}", {"question": "a", "answer": "b"}

    with pytest.raises(Refusal, match="`answer` looks like the answer"):
        read(prompt, row)
    assert sent(prompt, row, columns={"answer": "answer"}) == [("user", "Q: a\nA: b")]
    assert sent(prompt, row | {"label": "right"}) == [("user", "Q: a\nA: b")]


def test_an_endless_template_costs_its_case_alone_and_leaves_no_process():
    loops = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    slow, quick = read("Answer.", {"input": "slow"}, {"input": "quick"}).cases
    before = set(psutil.Process().children())
    prompt = Prompt(f"{{% if input == 'slow' %}}{loops}{{% endif %}}{{{{ input }}}}", ["input"])

    with pytest.raises(BadCase, match="too much time"):
        prompt.turns(slow)
    assert prompt.turns(quick)[0].text == "quick"
    del prompt
    assert set(psutil.Process().children()) <= before


MESSAGES = json.dumps(chat(("user", "{{input}}")))


@pytest.mark.parametrize(
    ("seed", "good", "bad", "said"),
    [
        ("{{input}} {{tone}}", "{{ tone }} {{input}}!", "{{input}}", "must keep `{{tone}}`"),
        ("Answer.", "Answer as {label}.", "{{expected}}", "must not add `{{expected}}`"),
        ("Answer.", "Answer for $5.", "Answer {tone}.", "must not add `{tone}`"),
        ("{input}", '{input} {{"a": 1}}', '{input} {"a": 1}', "write any other brace twice"),
        ('{input} {"a": 1}', "{input}", '{input} {{"a": 1}}', "double none"),
        ("{input}", "{input}.", "{{input}}", "keep its kind of placeholders"),
        ("{{input}}", "{{input}}.", "{{input | upper}}", "no other template syntax"),
        ("{{input | upper}}", "{{input}}", "{{input | upper}} {{tone}}", "must not add `tone`"),
        (MESSAGES, MESSAGES.replace("}}", "}}!"), "{{input}}", "stay a list of messages"),
    ],
)
def test_an_edit_must_be_filled_as_the_seed_is(seed, good, bad, said):
    seed, good, bad = (Prompt(text, ["input", "tone"]) for text in (seed, good, bad))

    assert seed.edit_failure(good) == ""
    assert said in seed.edit_failure(bad)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("classifier.py", 'PROMPT = "Sort it."'),
        ("src/prompt.ts", "export const prompt = `Sort it.`"),
        ("sort.prompty", "---\nname: Sort\n---\nsystem:\nSort it."),
        ("sort.prompt", "Sort {{input}}"),
        ("sort.prompt.yml", "messages: []\ntestData: []"),
        ("sort.md", "---\nname: Sort\nmodel: small\n---\nSort it."),
        ("chat.jinja2", "{# Sorts. #}\n# system:\nSort it.\n\n# user:\n{{input}}"),
        ("prompts.yaml", "sort: Sort it.\nsum: Sum it."),
    ],
)
def test_a_file_that_is_no_bare_prompt_is_refused(path, text):
    with pytest.raises(Refusal, match="`function` or `program`"):
        refuse_unsendable(path, text)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("prompt.md", "---\ntitle: Sort\n---\nmodel: any"),
        ("prompt.j2", "{{ input }}"),
        ("prompt", "Sort it."),
        ("prompt.json", MESSAGES),
        ("prompt.yaml", "# Sorts.\n---\n- role: system\n  content: Sort it."),
    ],
)
def test_a_bare_prompt_is_sent_whatever_it_is_called(path, text):
    refuse_unsendable(path, text)

    assert 'a "b"' in sent(text)[-1][1]


def test_results_of_a_template_that_was_once_sent_raw_are_not_reused():
    keys = [Prompt(text, ["input"]).key for text in ("Answer.", "{{input}}", "{input}", MESSAGES)]

    assert keys == ["", "", " template", " chat"]


PIECES = st.sampled_from(["{input}", "{tone}", "{{", "}}", '"a": 1', " ", "\n", "é"])
VALUE = st.lists(PIECES | st.sampled_from(["\\1", "${tone}", "{% x %}"])).map("".join)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(PIECES).map(" ".join), VALUE, VALUE)
def test_a_format_string_is_filled_as_python_fills_it(rest, text, tone):
    prompt, values = "{input} " + rest, {"input": f"<{text}>", "tone": f"<{tone}>"}

    assert sent(prompt, values) == [("user", prompt.format(**values))]
