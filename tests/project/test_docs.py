"""The manual says what the code does."""

import re

import pytest
import typer
import yaml

from bot import limits
from bot.cli import app
from bot.config.schema import Config
from bot.settings import Settings
from tests.project.manual import PAGES
from tests.support.tools import ROOT


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def defaults_in(text):
    return dict(re.findall(r"(?m)^\| `([\w-]+)` \| (?:`(.*?)`|[^|`]*) ?\| .*\|$", text))


def spelled(default):
    return str(default).lower() if default or default is False else ""


def test_the_config_reference_has_every_key_with_its_default():
    fields = Config.model_fields.items()
    actual = {
        f.alias or name: spelled(f.get_default(call_default_factory=True)) for name, f in fields
    }

    assert defaults_in(page("config")) == actual


def test_the_settings_reference_has_every_setting_with_its_default():
    fields = Settings.model_fields.items()
    actual = {f.validation_alias or f"SIMMER_{n.upper()}": spelled(f.default) for n, f in fields}

    assert defaults_in(page("self-hosting")) == actual


def test_the_action_s_inputs_and_outputs_are_listed():
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    inputs = {name: given.get("default", "") for name, given in action["inputs"].items()}

    assert defaults_in(page("action")) == inputs | {"github-token": ""}
    assert re.findall(r"(?m)^\| `([\w-]+)`", page("action").split("## Outputs")[1]) == [
        *action["outputs"]
    ]


def test_every_subcommand_is_listed_with_its_flags():
    rows = re.findall(r"(?m)^\| `simmer ([\w-]+)(.*?)`", page("terminal"))
    actual = {
        name: {flag for parameter in command.params for flag in parameter.opts if "--" in flag}
        for name, command in typer.main.get_command(app).commands.items()
    }

    assert {name: set(re.findall(r"--[\w-]+", usage)) for name, usage in rows} == actual


def test_every_limit_is_listed():
    stated = re.findall(r"\| ([\d,]+)\b", page("limits"))
    actual = [f"{v:,}" for name, v in vars(limits).items() if name.isupper() and len(name) > 2]

    assert stated == actual


def test_the_readme_leads_to_every_page():
    linked = re.findall(r"\]\((docs/[^)#]*)", PAGES[0].read_text())

    assert {ROOT / name for name in linked} == set(PAGES[1:])


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    link = r'(?:\]\(|src=")(?!https?:)([^)"#]*)#?([^)"]*)'
    for name, anchor in re.findall(link, path.read_text()):
        target = path.parent / name if name else path
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
