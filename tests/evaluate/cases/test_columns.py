import json

import pytest

from bot.errors import Refusal
from bot.evaluate.cases.files import read_cases


def read(text, columns=None, prompt="Answer.", name="a.csv"):
    return read_cases(name, text.encode(), prompt, columns)


def ids(file):
    return [case.id for case in file.cases]


PLAIN = read("input,expected\nhi,hello")


@pytest.mark.parametrize(
    ("given", "answer"),
    [
        ("question", "answer"),
        ("Text", "Label"),
        ("input", "ideal"),
        ("input", "ground_truth"),
        ("input", "Ground Truth"),
        ("input", "expected_output"),
    ],
)
def test_the_usual_names_need_no_config_and_are_named(given, answer):
    table = read(f"id,{given},{answer}\n1,hi,hello")
    listed = read(json.dumps([{"vars": {given: "hi", answer: "hello"}}]), name="a.json")

    assert ids(table) == ids(listed) == ids(PLAIN)
    assert f"`{answer.lower()}` is read as `expected`" in table.note
    assert ("is read as `input`" in table.note) == (given != "input")
    assert PLAIN.note == ""


def test_the_config_says_which_column_is_which():
    text = "Body,text,label,Queue\nhi,x,y,hello"

    assert ids(read(text, {"input": "Body", "Expected": "queue"})) == ids(PLAIN)
    assert ids(read(text, {"mail": "Body", "expected": "Queue"}, "Sort {{mail}}")) == ids(PLAIN)


def test_a_column_that_the_prompt_uses_is_not_taken_for_the_answer():
    assert ids(read("answer,label\nhi,hello", prompt="Check {{answer}}")) == ids(PLAIN)


def test_a_file_that_says_what_passes_is_not_guessed_at():
    assert read("input,expected,label\nhi,hello,easy").cases[0].id == PLAIN.cases[0].id


def test_a_column_that_may_hold_the_answers_is_named():
    file = read("input,queue\nhi,hello")

    assert file.cases[0].assertions == ()
    assert "the prompt uses no `queue`" in file.note


@pytest.mark.parametrize(
    ("header", "columns", "said"),
    [
        ("input,answer,label", {}, "as in `columns: {expected: answer}`"),
        ("input,answer,ground_truth", {}, "as in `columns: {expected: ground_truth}`"),
        ("question,text,expected", {}, "`question`, `text` could be `input`"),
        ("input,queue,id", {"expected": "queu"}, "no case has. Did you mean `queue`?"),
        ("input,queue,id", {"answer": "queue"}, "sets `answer`, which is none of `input`"),
        ("input,queue,id", {"input": "queue", "expected": "queue"}, "`queue` is the answer"),
    ],
)
def test_a_doubt_about_the_columns_is_refused_with_its_remedy(header, columns, said):
    with pytest.raises(Refusal) as refusal:
        read(f"{header}\na,b,c", columns)

    assert said in str(refusal.value)


def test_an_application_gets_every_column_but_the_answers_with_its_name_and_type():
    text = "- {orderId: 7, Vip: True, Body: a, cart: [{price: 1.5}], label: b, expected_why: c}"

    (case,) = read(text, {"mailText": "Body", "expected": "label"}, None, "a.yaml").cases

    assert case.inputs == {"orderId": 7, "Vip": True, "cart": [{"price": 1.5}], "mailText": "a"}
    assert case.withheld == {"body": "a", "label": "b", "expected_why": "c"}


def test_an_application_does_not_get_the_last_turn_of_a_fine_tuning_file():
    chat = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "hello"}]

    (case,) = read(json.dumps({"messages": chat}), None, None, "a.jsonl").cases

    assert (case.inputs, case.assertions) == ({"messages": chat[:1]}, PLAIN.cases[0].assertions)


def test_a_column_that_looks_like_the_message_and_is_not_sent_is_named():
    text, prompt = "product,question,expected\na,b,c", "You support {product}."

    assert "not sent `question`" in read(text, None, prompt).note
    assert read(text, {"input": "question"}, prompt).cases[0].message[0].text == "b"


def test_an_application_gets_nothing_that_json_cannot_hold():
    (case,) = read('{"gap": NaN, "huge": 1e999}', None, None, "a.jsonl").cases

    assert case.inputs == {"gap": None, "huge": "1e999"}


def test_a_row_s_number_does_not_make_an_application_s_input_a_new_one():
    first, second = read("id,ticket,expected\n1,Late!,a\n2,late,a", None, None).cases

    assert first.likeness == second.likeness
    assert first.inputs == {"id": "1", "ticket": "Late!"}
