"""Every code block in the manual is run, against stand-ins. A new one is, or fails here."""

import html
import itertools
import os
import re
import shlex
import subprocess
import webbrowser

import httpx
import pytest
import typer

import bot.pulls.handlers  # noqa: F401 (it defines the commands)
from bench.race.__main__ import _parser as race_parser
from bot.cli import app
from bot.config.loader import parse_config
from bot.config.schema import Config
from bot.demo import scenario
from bot.demo.model.streaming import respond
from bot.pulls.command import parse
from bot.settings import load_settings
from tests.project.manual import GUIDES, NOT_RUN, PAGES, blocks, enter, inline_code
from tests.support.forked import ForkedService
from tests.support.halving import EVALUATOR, SOUND, unittests
from tests.support.people import Page
from tests.support.script import CONFIG, SEED, edits, prose
from tests.support.tools import ROOT, program

REFERENCE = [page for page in PAGES if page not in GUIDES.values()]
CASES = "input,expected\nI was charged twice,billing\n"


def each(kind, pages=PAGES):
    found = [block for block in blocks(*pages) if block.kind == kind]
    return pytest.mark.parametrize("block", found, ids=str)


def test_no_block_is_of_a_kind_that_nothing_runs():
    run = {"yaml", "text", "sh", "csv", "python", "js"}

    assert {block.kind for block in blocks(*PAGES)} == run | {"mermaid"}  # which is a diagram


def test_each_reason_not_to_run_a_command_is_still_needed():
    lines = [line for block in blocks(*PAGES) for line in block.text.splitlines()]

    assert [start for start in NOT_RUN if not any(it.startswith(start) for it in lines)] == []


@each("yaml", REFERENCE)
def test_a_config_is_valid(block, project):
    project.write({scenario.CONFIG: block.text})

    assert "The config is valid" in enter("simmer check")


@each("text")
def test_comments_are_carried_out(block, installed, script):
    tests = unittests("from paging import half", five="assert half(5) == 2.5")
    code = {"paging.py": SOUND, "test_paging.py": tests}
    config = f"{CONFIG}iterations: 1\nprofiles:\n  code:\n    paths: ['*.py']\n    {EVALUATOR}"
    page = Page.open(installed, {"docs/pitch.md": SEED, "README.md": SEED}, config, code)
    numbers = itertools.count(1)

    def another_draft(question):
        path, text = next(iter(question.files("file").items()))
        return edits((path, "", f"{text}# change {next(numbers)}\n"))

    script.instead("submit_candidate", another_draft)

    for comment in re.split(r"\n(?=/simmer)", block.text):
        reply = page.ask(comment)
        assert not re.search("🚫|❌", reply), f"{comment}\n{reply}"


@pytest.fixture
def terminal(project, script, github, monkeypatch):
    """Enters a line, also one that needs a browser, a process of its own or the Makefile."""
    for name, value in github.urls.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(webbrowser, "open", _press_the_button)
    project.write({"README.md": SEED, scenario.CONFIG: "judge: single\n"})

    def run(line):
        match shlex.split(line, comments=True):
            case ["export", assignment]:
                before = load_settings()
                monkeypatch.setenv(*assignment.split("=", 1))
                assert load_settings() != before
            case ["simmer", "serve"]:  # on a free port
                service = ForkedService(project.root, os.environ)
                try:
                    assert httpx.get(f"{service.wait_for_url()}/healthz").status_code == 200
                finally:
                    service.kill()
            case ["make", "race", *variables]:  # tests/bench/ runs what these flags ask for
                flags = shlex.split(_recipe(line))[3:]
                assert len(flags) == 2 * len(variables)  # make ignores one that it does not know
                race_parser().parse_args(flags)
            case ["make", *_]:
                enter(_recipe(line))
            case _:
                enter(line)

    return run


def _press_the_button(url):
    action, manifest = re.search(r'action="(.*?)".*value="(.*?)"', httpx.get(url).text).groups()
    form = {"manifest": html.unescape(manifest)}
    httpx.post(html.unescape(action), data=form, follow_redirects=True).raise_for_status()


def _recipe(line):
    """What make runs once it has installed Simmer, which needs a registry."""
    command = ["make", "--dry-run", "--silent", *shlex.split(line, comments=True)[1:]]
    recipe = subprocess.check_output(command, cwd=ROOT, text=True)
    return recipe.splitlines()[-1].removeprefix(".venv/bin/")


@pytest.mark.parametrize(
    "block", [block for block in blocks(*REFERENCE) if block.commands], ids=str
)
def test_commands_succeed(block, terminal):
    for line in block.commands:
        terminal(line)


@pytest.fixture
def measure(project, model):
    """What `simmer run` says of a model that answers "billing" to every case."""
    model.answers[""] = lambda _: prose("billing")

    def measure(files, config=""):
        config = f"cases: cases.csv\n{config}"
        project.write({"cases.csv": CASES, scenario.CONFIG: config, **files})
        return enter(f"simmer run {next(iter(files))} --iterations 0")

    return measure


@each("csv")
def test_cases_are_read(block, measure):
    prompt = "Name the team for {{" + block.text.partition(",")[0] + "}}"

    assert "50% (1 of 2)" in measure({"prompt.md": prompt, "cases.csv": block.text})


@each("python")
def test_a_scoring_script_scores(block, measure):
    cases = CASES.replace("billing", "bills")
    files = {"prompt.md": "Name the team.", "score.py": block.text, "cases.csv": cases}

    assert "0.67" in measure(files, "score: python3 score.py")


@each("js")
def test_a_program_gets_its_case_and_replies(block, measure, model):
    program("node")
    model.server.interceptors.append(lambda call, _: respond(call))  # which need not stream
    route = """export async function route(content) {
      const { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key } = process.env;
      const [system, messages] = ["- billing: charged.", [{ role: "user", content }]];
      const body = JSON.stringify({ model: "claude-haiku-5-5", max_tokens: 99, system, messages });
      const headers = { "x-api-key": key, "anthropic-version": "2023-06-01" };
      const reply = await fetch(`${url}/v1/messages`, { method: "POST", headers, body });
      return (await reply.json()).content[0].text;
    }"""
    files = {"pipeline/triage.js": route, "package.json": '{"type": "module"}'}
    files |= {"triage.mjs": block.text, "cases.csv": CASES.replace("input", "ticket")}

    assert "100% (1 of 1)" in measure(files, "program: node triage.mjs")


def test_commands_within_a_sentence_or_a_table_are_understood():
    whole = [
        code for code in inline_code(*PAGES) if not re.search(r"[\[…]|\b[A-Z]{4,}\b| N\b", code)
    ]
    comments = [code for code in whole if code.startswith("/simmer")]
    lines = [shlex.split(code)[1:] for code in whole if re.match(r"simmer [a-z]", code)]
    subcommands = typer.main.get_command(app).commands

    assert comments
    assert all(map(parse, comments))
    assert lines
    for name, *arguments in lines:
        subcommands[name].make_context(name, arguments)


def test_keys_within_a_sentence_or_a_table_are_valid():
    shown = [code for code in inline_code(*PAGES) if re.match(r"\w+: [^…]*$", code)]
    keys = [code for code in shown if code.partition(":")[0] in Config.model_fields]

    assert keys
    for key in keys:
        parse_config(f"cases: cases.csv\nevaluator: pytest\n{key}".encode(), key)
