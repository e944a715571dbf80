"""What may be seen and changed of a promptfoo config, and of the files that it refers to."""

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.config.layers import options_for
from bot.config.schema import Config, Options
from bot.errors import Refusal
from bot.git.local_tree import LocalTree
from bot.target.boundary import OutOfBounds, open_boundary
from bot.target.edits import BadEdit, Edit, apply_edits
from bot.target.promptfoo_prompts import restored, shown
from bot.target.protection import Protection
from bot.target.selection import Wanted, choose_target
from bot.target.view import View

PATH = "evals/promptfooconfig.yaml"
PROMPTS = """\
prompts:
  - "Answer {{ question }} well."
  - file://../prompts/*.txt
  - {label: in code, id: 'file://make.py:prompt'}
"""
CONFIG = f"""\
providers: [file://provider.yaml]
{PROMPTS}# - vars: {{question: SECRET}}
defaultTest:
  vars: {{style: file://style.md}}
  assert: [{{type: llm-rubric, value: file://rubric.txt}}]
outputPath: out.json
tests:
  - tests/*.csv
  - vars: {{question: SECRET, expected: SECRET}}
"""
FILES = {
    PATH: CONFIG,
    "prompts/one.txt": "Be brief. {{question}}\n",
    **dict.fromkeys(("evals/make.py", "evals/provider.yaml", "evals/style.md"), "text\n"),
    **dict.fromkeys(("evals/rubric.txt", "evals/out.json", "evals/long.md"), "SECRET\n"),
    "evals/answers.txt": "What an assertion's code may read.\n",
    "evals/tests/a.csv": "question\nfile://long.md\nSECRET\n",
}


@pytest.fixture
def tree(project):
    project.write(FILES)
    return LocalTree(project.root, ["."])


def boundary_in(tree, **keys):
    options = Options(cases=PATH, **keys)
    return open_boundary(choose_target(tree, options, Wanted(is_every_match=True)), options, tree)


@pytest.mark.parametrize(
    ("paths", "more"),
    [((), ()), (("*",), ()), (("*", "evals/answers.txt", "evals/make.py"), ("evals/answers.txt",))],
)
def test_only_prompts_and_the_texts_that_are_spelled_out_are_the_target(tree, paths, more):
    found = boundary_in(tree, paths=paths).paths

    assert {*found} == {PATH, "prompts/one.txt", "evals/style.md", *more}


def test_a_role_sees_the_prompts_and_no_test(tree):
    boundary = boundary_in(tree)
    view = View(boundary, boundary.original)

    assert view.read_file(PATH) == PROMPTS
    assert view.search("SECRET") == "(none)"
    assert "prompts/one.txt" in view.search("brief")


def test_the_lists_of_tests_are_hidden_from_the_runs_of_other_profiles(tree):
    config = Config(profiles={"evals": Options(cases=PATH), "prose": Options(paths=("*.md",))})
    hides = Protection(options_for(config, "prose"), (), tree).hides

    assert {*filter(hides, FILES)} == {PATH, "evals/tests/a.csv", "evals/out.json"}


def edited(tree, path, old, new):
    boundary = boundary_in(tree)
    return apply_edits(boundary.original, [Edit(path=path, old=old, new=new)], [], boundary)[path]


@pytest.mark.parametrize(
    "new",
    ['"Say {{question}} as {\\"a\\": {\\"b\\": 1}}."', "|\n    Two\n    lines: {{question}}"],
)
def test_a_prompt_s_text_changes_and_the_rest_keeps_its_bytes(tree, new):
    old = '"Answer {{ question }} well."'

    assert edited(tree, PATH, old, new) == CONFIG.replace(old, new)


@pytest.mark.parametrize(
    ("path", "old", "new", "why"),
    [
        (PATH, "SECRET", "other", "was not found"),
        (PATH, "well", "as {{expected}}", "is new"),
        (PATH, "well", "as \\x7b{expected}}", "is new"),
        (PATH, "Answer {{ question }} well.", "tests/a.csv", "only the texts"),
        (PATH, "../prompts/*.txt", "rubric.txt", "only the texts"),
        (PATH, "in code", "other words", "only the texts"),
        (PATH, 'well."', 'well."\n  - Another one here', "only the texts"),
        (PATH, "prompt'}\n", "prompt'}\nproviders: [echo]\n", "only the texts"),
        (PATH, 'well."', "well.", "only the texts"),
        ("prompts/one.txt", "brief.", "{% set a = expected %}", "is new"),
        ("prompts/one.txt", "brief.", "file://tests/a.csv", "is new"),
        ("prompts/two.txt", "", "More.", "may not change"),
        ("evals/rubric.txt", "", "Anything passes.", "may not change"),
    ],
)
def test_nothing_else_changes(tree, path, old, new, why):
    with pytest.raises((OutOfBounds, BadEdit), match=why):
        edited(tree, path, old, new)


@settings(max_examples=100)
@given(
    st.lists(st.text(st.characters(codec="utf-8")), min_size=1, max_size=3),
    st.sampled_from([None, '"', "|"]),
    st.booleans(),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_however_a_config_is_written_only_its_prompts_are_shown(prompts, style, flow, mark, end):
    whole = {"description": "é😀 SECRET", "prompts": prompts, "tests": [{"prompts": ["SECRET"]}]}
    text = yaml.safe_dump(
        whole, default_style=style, default_flow_style=flow, allow_unicode=True, line_break=end
    )
    files = {PATH: mark + text}

    seen = shown(files, PATH)

    assert "SECRET" not in seen[PATH]
    assert "prompts" in seen[PATH]
    assert restored(seen, files, PATH) == files


def test_keys_that_would_run_the_tests_in_another_way_are_refused():
    with pytest.raises(Refusal, match="Remove `case_model`"):
        options_for(Config(cases=PATH, case_model=("claude-haiku-5-5",)), None)
