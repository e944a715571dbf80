"""`simmer init` finds cases, and writes their profile."""

import pytest

from bot.terminal.check import read_config
from bot.terminal.init import initialise

CASES = "input,expected\nI was charged twice,billing\n"


def profiles_for(project, files):
    project.write(files)
    initialise(project.root)
    profiles = read_config(project.root / ".github/simmer.yml").profiles
    return {name: (it.cases, it.paths) for name, it in profiles.items() if it.cases}


def test_a_promptfoo_config_gets_a_profile_with_its_prompts(project):
    config = "prompts: [file://../prompts/a.txt, 'Say {{input}}']\ntests: cases.csv\n"
    files = {"evals/promptfooconfig.yaml": config, "evals/cases.csv": CASES, "prompts/a.txt": "Hi"}

    assert profiles_for(project, files) == {
        "promptfoo": (
            "evals/promptfooconfig.yaml",
            ("/evals/promptfooconfig.yaml", "/prompts/a.txt"),
        )
    }


@pytest.mark.parametrize("prompts", [["prompts/sort.md"], ["prompts/other.md", "prompts/sort.md"]])
def test_a_file_of_cases_gets_the_only_prompt_or_the_one_of_its_name(project, prompts):
    files = {"evals/sort.csv": CASES, "evals/costs.csv": "day,usd\n1,2\n", "data/x.csv": CASES}

    found = profiles_for(project, files | dict.fromkeys(prompts, "Name the queue.\n"))

    assert found == {"cases": ("evals/sort.csv", ("/prompts/sort.md",))}


def test_where_the_prompt_is_in_doubt_the_profile_is_a_comment(project):
    files = {"evals/sort.csv": CASES, "prompts/a.md": "One.\n", "prompts/b.md": "Two.\n"}

    assert profiles_for(project, files) == {}
    assert '#   cases: "evals/sort.csv"' in project.read(".github/simmer.yml")
