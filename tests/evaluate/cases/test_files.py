import csv
import io
import json
import random

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from bot import limits
from bot.errors import Refusal
from bot.evaluate.cases.case import Assertion
from bot.evaluate.cases.files import read_cases, write_cases
from bot.evaluate.cases.grading import RUBRIC, wanted

CSV = 'input,expected\n"Où, then?",no\n"two\nlines",1.10\n'
FIRST = '{"input": "Où, then?", "expected": "no"}'
SECOND = '{"input": "two\\nlines", "expected": 1.10}'
SAME = {
    "a.csv": CSV,
    "bom.CSV": "\ufeff" + CSV.replace("\n", "\r\n"),
    "excel.csv": 'sep=;\n Input ;EXPECTED;\n;;\nOù, then?;no;\n"two\nlines";1.10;\n\n',
    "notes.csv": 'id,expected,input\n1,no,"Où, then?"\n2,1.10, "two\nlines"\n3,no,"Où, then?"',
    "a.tsv": 'input\texpected\nOù, then?\tno\n"two\nlines"\t1.10\n',
    "a.json": '[{"input":"Où, then?","expected":"no"},\n{"input":"two\\nlines","expected":1.10}]',
    "a.jsonl": '{"input":"Où, then?","expected":"no"}\n\n{"input":"two\\nlines","expected":1.10}',
    "title.csv": "Cases for triage\nExported on,Monday\n\n" + CSV,
    "title.tsv": 'Cases, v2\t\ninput\texpected\nOù, then?\tno\n"two\nlines"\t1.10\n',
    "list.jsonl": f"[{FIRST},\n{SECOND}]",
    "lines.json": f"{FIRST}\n{SECOND}",
    "meta.jsonl": f'{{"_meta": {{"version": 2}}}}\n{FIRST}\n{SECOND}',
    "titled.json": f'{{"about": {{"examples": [1]}},\n"examples": [{FIRST}, {SECOND}], "v": 1}}',
    "titled.yaml": f"title: Triage  # a comment\ncases: #2\n- {FIRST}\n- {SECOND}",
    "documents.yaml": f"---\n{FIRST}\n---\n{SECOND}\n---\n",
    "a.yaml": "- input: Où, then?\n  expected: no\n- input: |\n   two\n   lines\n  expected: 1.10",
    "a.yml": '- &a {input: "Où, then?", expected: no}\n'
    '- {<<: *a, input: "two\\nlines", expected: 1.10}',
}


def read(name, text, prompt="Answer."):
    return read_cases(name, text if isinstance(text, bytes) else text.encode(), prompt).cases


@pytest.mark.parametrize("name", SAME)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_every_format_gives_the_same_cases(name, encoding):
    text = SAME[name] if encoding == "utf-8" else SAME[name].removeprefix("\ufeff")
    cases = read(name, text.encode(encoding))

    assert [(c.input, wanted(c)) for c in cases] == [("Où, then?", "no"), ("two\nlines", "1.10")]
    assert [case.id for case in cases] == [case.id for case in read("a.csv", CSV)]


def entry(text):
    return f"- vars: {{input: a}}\n- vars: {{input: b}}\n  {text}"


BOMB = "- input: &a0 [x, x]\n" + "".join(f"  k{n}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
REFUSED = [
    ("a.jsonl", "version https://git-lfs.github.com/spec/v1\n", "is kept in Git LFS"),
    ("a.csv", "input,expected\n,a\n,b", "the input of every case is empty"),
    ("a.yaml", "- input: [{role: assistant, content: a}]", "a message of the user's"),
    ("a.txt", "", "must end in one of"),
    ("a.csv", "input,expected\n", "has no cases"),
    ("a.csv", "input\ncafé".encode("cp1252"), "Save it as UTF-8"),
    ("a.csv", CSV + "a,b,c\n", "line 5: the header has 2 cells, but this row has 3"),
    ("a.csv", CSV + "a\n", "line 5: the header has 2 cells, but this row has 1"),
    ("a.csv", CSV + '"a,b\nc,d\n', "line 5: the row cannot be read"),
    ("a.csv", "id,input\n1,a\n2,\n", "line 3: `input` is empty"),
    ("a.csv", CSV + "a,\n", "line 5: the case has no `expected`, though others do"),
    ("a.jsonl", FIRST + '\n{"input": "a"}', "line 2: the case has no `expected`"),
    ("a.jsonl", FIRST + '\n{"expected": "a"}', "line 2: the prompt needs `input`"),
    ("a.csv", "Title\n\n" + CSV + "a\n", "line 7: the header has 2 cells"),
    ("a.json", f'{{"title": "x",\n"cases": [\n{FIRST},\n7]}}', "line 4: a case must be"),
    ("a.tsv", 'input\texpected\n"a\tb\nc\td\t\ne"\tf\n', "line 2: a quote here takes in"),
    ("a.yaml", "- input: é😀\n- input: Order #123 is late", "line 2: YAML drops the text"),
    ("a.yaml", "- input: #1 fan", "drops the text from `#1` on"),
    ("a.yaml", "- input: [{role: tool, content: a}]", "cannot send the role `tool`"),
    ("a.yaml", "- input: [{role: user, content: [{image: a}]}]", "`content` that is not text"),
    ("a.csv", "topic,expected\na,b", "needs `input` as an input, but the case has `topic`"),
    ("a.csv", "input,Input\na,b", "line 1: `input` is given twice"),
    ("a.csv", "input,expcted\na,b", "Did you mean `expected`"),
    ("a.csv", "input,__prefix\na,b", "`__prefix` is for promptfoo"),
    ("a.csv", "input,__expected\na,contains:b", "line 2: `__expected` is for promptfoo"),
    ("a.yaml", entry("assert: [{type: is-json}]"), "List this file under `tests`"),
    ("a.json", '[\n{"input": "a"},\n{"input":\n}]', "line 4: not valid JSON"),
    ("a.json", '[\n{"input": "a"},\n\n7]', "line 4: a case must be a mapping"),
    ("a.json", '{"prompts": [], "tests": []}', "must be a list of cases"),
    ("a.json", "[" * 100_000, "nests deeper"),
    ("a.jsonl", '{"input": "a"}\n{"input": "a", "input": "b"}', "line 2: `input` is given twice"),
    ("a.jsonl", '{"input": "\\ud800"}', "not UTF-8"),
    ("a.yaml", entry("options: {transform: x}"), "`options` is for promptfoo"),
    ("a.yaml", entry("provider: x"), "`provider` is for promptfoo"),
    ("a.yaml", "- vars: {input: 'file://a.txt'}", "`file://` is for promptfoo"),
    ("a.yaml", "- vars: {input: [a, b]}", "a list for `input`"),
    ("a.yaml", "- input: a\n- input: b: c", "line 2: not valid YAML"),
    ("a.yaml", "- &a {input: *a}", "holds too much"),
    ("a.yaml", "- {input: *a}", "alias `a` is not defined"),
    ("a.yaml", "[" * 40, "nests deeper"),
    ("a.yaml", "[" * 100_000, "nest"),
    ("a.json", "[[" + "[]," * 600_000, "too many values"),
    ("a.jsonl", '{"input": "a", "expected": "\\ud83d"}', "is not UTF-8 text"),
    ("a.jsonl", "".join(f'{{"input": "a", "c{n}": 1}}\n' for n in range(1000)), "1,000 columns"),
    ("a.yaml", BOMB, "holds too much"),
    ("a.csv", "input\n" + "a\n" * (limits.CASES + 1), "limit of 10,000 cases"),
]


@pytest.mark.parametrize(("name", "text", "message"), REFUSED, ids=[row[2] for row in REFUSED])
def test_a_bad_file_is_refused_by_name(name, text, message):
    with pytest.raises(Refusal) as refusal:
        read(name, text)

    assert message in str(refusal.value)


def test_of_merged_mappings_the_first_and_the_case_s_own_values_hold():
    [case] = read("a.yaml", "- {<<: [{input: a, expected: b}, {input: c}], expected: d}")

    assert (case.input, wanted(case)) == ("a", "d")


def test_a_file_past_the_size_limit_is_refused():
    with pytest.raises(Refusal, match="larger than the limit"):
        read("a.csv", bytes(limits.CASE_FILE_BYTES + 1))


def test_a_lone_quote_in_a_tsv_is_text():
    inputs = ['"Late again', "fine", "broken", 'a 5"', '"Hi" she said']
    text = "input\texpected\n" + "".join(f"{it}\tlabel {n}\n" for n, it in enumerate(inputs))

    found = [(case.input, wanted(case)) for case in read("a.tsv", text)]

    assert found == [(it, f"label {n}") for n, it in enumerate(inputs)]


def test_a_case_may_be_blank_or_long():
    long = "a" * 200_000

    assert [it.input for it in read("a.csv", f"input,expected\n,empty\n{long},b")] == ["", long]


def test_a_case_with_a_rubric_may_stand_among_those_with_an_answer():
    cases = read("a.csv", "input,expected,rubric\na,b,\nc,,Polite")

    assert [case.assertions[0].kind for case in cases] == ["expected", "llm-rubric"]


@pytest.mark.parametrize(
    ("name", "text", "prompt", "released"),
    [
        ("a.csv", "id,input,expected\n1, Où ,no", "Answer.", "8496a466c5e7c20d"),
        ("a.csv", "Topic,tone,rubric\na,b,Short", "{{topic}} {{ Tone }}", "850a07dddd605302"),
        (
            "a.yaml",
            "- {input: {a: True, b: 1.10}, expected: {c: [d]}}",
            "Do {{input}}",
            "07254fee5f82eff6",
        ),
    ],
)
def test_a_case_keeps_the_id_under_which_a_release_stored_its_results(name, text, prompt, released):
    assert read(name, text, prompt)[0].id == released


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\r\0"), min_size=1)
PLAIN = TEXT.map(lambda text: f"<{text}>")


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.dictionaries(PLAIN, PLAIN, min_size=1, max_size=4))
def test_any_text_survives_every_format(answers):
    rows = [{"input": text, "expected": answer} for text, answer in answers.items()]
    table = io.StringIO()
    csv.writer(table).writerows([("input", "expected"), *answers.items()])
    files = {"a.csv": table.getvalue(), "a.json": json.dumps(rows), "a.yml": yaml.safe_dump(rows)}

    for name, text in files.items():
        assert {case.input: wanted(case) for case in read(name, text)} == answers


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(PLAIN, PLAIN)
def test_drafted_cases_are_labelled_and_read_back(text, rubric):
    written = write_cases([({"topic": text, "tone": "no"}, rubric)])
    [case] = read("a.yaml", written, "{{topic}} {{tone}}")

    assert written.startswith("# These cases are model-written.")
    assert case.variables == {"topic": text, "tone": "no"}
    assert case.assertions == (Assertion(RUBRIC, (rubric,)),)


def damaged_files(seed, count):
    chance = random.Random(seed)
    files = [*SAME.items(), *((name, text) for name, text, _ in REFUSED if 0 < len(text) < 200)]
    for name, text in chance.choices(files, k=count):
        data = bytearray(text if isinstance(text, bytes) else text.encode())
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(data) + 1)
            data[at : at + chance.randint(0, 3)] = [chance.choice(b"[]{}:,\"'\n\t*&!?-\\ \0\xff")]
        yield name, bytes(data)


def test_a_damaged_file_is_read_or_refused():
    outcomes = set()
    for name, data in damaged_files(seed=0, count=2000):
        try:
            outcomes.add(bool(read(name, data)))
        except Refusal as refusal:
            outcomes.add(str(refusal).startswith((f"`{name}`", f"In `{name}`")))

    assert outcomes == {True}
