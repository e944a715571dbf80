"""Which server a model's name leads to, and what that server is given."""

import json
import os
import socket
import subprocess
from dataclasses import replace

import pytest
import yaml

from bench.stand_ins.model.server import Turn, api_error
from bot.demo.loopback import Answer
from bot.demo.model.streaming import tool_use
from bot.errors import Refusal
from bot.model import providers
from bot.model.providers import connect
from bot.model.transport import ModelUnavailable
from bot.model.usage import Tokens, Usage
from bot.settings import load_settings
from tests.model.asking import ask, in_turn, tool
from tests.support.script import BEST
from tests.support.tools import ROOT

AMBIENT = {
    "ANTHROPIC_API_KEY": "ambient-1",
    "ANTHROPIC_AUTH_TOKEN": "ambient-2",
    "ANTHROPIC_CUSTOM_HEADERS": "X-Gateway: ambient-3\nAuthorization: Bearer ambient-4",
    "OPENAI_API_KEY": "ambient-5",
    "OPENAI_ADMIN_KEY": "ambient-6",
    "OPENAI_ORG_ID": "ambient-7",
    "OPENAI_PROJECT_ID": "ambient-8",
    "OPENAI_CUSTOM_HEADERS": "X-Gateway: ambient-9\nAuthorization: Bearer ambient-10",
}


@pytest.mark.parametrize(
    ("name", "path", "sent"),
    [
        ("chat:llama3:8b", "/v1/chat/completions", "llama3:8b"),
        ("messages:small", "/v1/messages", "small"),
        ("llama3:8b", "/v1/messages", "llama3:8b"),
        ("openai:gpt", "/v1/messages", "openai:gpt"),
    ],
)
def test_only_an_endpoint_s_name_is_split_off(caller_of, calls, name, path, sent):
    caller_of(name).complete("", "Hi", 5)

    assert [(call.path, call.json["model"]) for call in calls] == [(path, sent)]


@pytest.mark.parametrize("api", ["anthropic", "openai"])
@pytest.mark.parametrize("has_key", [True, False])
def test_an_endpoint_gets_its_own_key_and_nothing_else(
    caller_of, environment, model, calls, api, has_key
):
    elsewhere = dict.fromkeys(
        ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"), f"{model.server.url}/ambient"
    )
    endpoint = model.endpoint(api) | ({} if has_key else {"key_env": None})
    environment(**AMBIENT, **elsewhere, SIMMER_ENDPOINTS={"own": endpoint})
    model.answers[""] = in_turn(api_error(401, "authentication_error", f"Not {model.key}"))

    with pytest.raises(ModelUnavailable, match="STAND_IN_KEY" if has_key else "key_env") as failure:
        caller_of("own:small").complete("", "Hi", 5)

    (call,) = calls
    assert call.headers.get("authorization") == (f"Bearer {model.key}" if has_key else None)
    assert "ambient" not in repr(call)
    assert model.key not in str(failure.value)


@pytest.mark.parametrize("name", ["chat:small", "messages:small"])
def test_a_key_follows_no_redirect(caller_of, model, calls, name):
    model.answers[""] = lambda _: Answer(307, headers={"Location": f"{model.server.url}/other"})

    with pytest.raises(ModelUnavailable, match="307"):
        caller_of(name).complete("", "Hi", 5)

    assert len(calls) == 1


@pytest.mark.parametrize("api", ["anthropic", "openai"])
def test_a_server_that_is_not_running_is_named_and_costs_nothing(caller_of, environment, api):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        environment(SIMMER_ENDPOINTS={"local": {"api": api, "url": url}})
        caller = caller_of("local:small")

        with pytest.raises(ModelUnavailable, match="the `url` of `local`"):
            caller.complete("", "Hi", 5)

    assert caller.meter.usage == Usage()


def test_a_whole_run_needs_no_anthropic_key(project, script, environment, calls):
    environment(ANTHROPIC_API_KEY="", SIMMER_MODEL="chat:small")

    run = project.run("pitch.md", "--apply")

    assert (run["verdict"], project.read()) == ("confirmed", BEST)
    assert all(call.json["response_format"]["json_schema"]["strict"] for call in calls)


def test_only_the_answer_is_allowed_once_the_look_ups_are_used_up(caller_of, model, calls):
    look_up = Turn([tool_use("find", {"word": "x"})], "tool_use")
    model.answers["submit"] = in_turn(*[look_up] * 8, {"word": "hi"})

    ask(caller_of("chat:small"), "Go.", tool("find", lambda _: "nothing"))

    assert ["find" in str(call.json["response_format"]) for call in calls] == [True] * 8 + [False]


@pytest.mark.parametrize(
    ("name", "unset", "said"),
    [
        ("claude-sonnet-5-6", "ANTHROPIC_API_KEY", "Set `ANTHROPIC_API_KEY`, or name every model"),
        ("chat:small", "STAND_IN_KEY", "Set `STAND_IN_KEY`, the key for the endpoint `chat`"),
    ],
)
def test_a_missing_key_is_refused_before_any_call(caller_of, environment, name, unset, said):
    environment(**{unset: ""})
    caller = caller_of(name)

    with pytest.raises(Refusal, match=said):
        caller.check()


def test_a_missing_extra_is_named(caller_of, monkeypatch):
    monkeypatch.setattr(providers, "find_spec", lambda _: None)

    with pytest.raises(Refusal, match=r"simmer-bot\[openai\]"):
        caller_of("chat:small").check()


def test_only_a_terminal_reaches_openai_by_its_key_alone(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-made-up-key")

    with pytest.raises(Refusal, match="Set `ANTHROPIC_API_KEY`"):
        connect(load_settings())
    transport = connect(load_settings(), in_terminal=True)

    transport.check("openai:gpt-4o")
    assert transport.describe("openai:gpt-4o").price(Tokens(1000)).cost_usd == pytest.approx(0.0025)
    assert not transport.describe("openai:o3").has_temperature


def test_a_terminal_sends_openai_s_key_where_the_user_s_own_sdk_would(
    caller_of, environment, model, calls
):
    environment(OPENAI_API_KEY=model.key, OPENAI_BASE_URL=model.endpoint("openai")["url"])
    transport = connect(load_settings(), in_terminal=True)

    replace(caller_of("openai:small"), transport=transport).complete("", "Hi", 5)

    assert [call.headers["authorization"] for call in calls] == [f"Bearer {model.key}"]


def test_a_workload_s_identity_stands_in_for_a_key(caller_of, environment, model, calls, tmp_path):
    def exchange_tokens(call, proceed):
        granted = {"access_token": model.key, "token_type": "Bearer", "expires_in": 3600}
        return Answer(200, granted) if "oauth" in call.path else proceed()

    model.server.interceptors.append(exchange_tokens)
    environment(
        ANTHROPIC_API_KEY="",
        ANTHROPIC_CONFIG_DIR=str(tmp_path),
        ANTHROPIC_IDENTITY_TOKEN="a.made-up.identity",
        ANTHROPIC_FEDERATION_RULE_ID="fdrl_1",
        ANTHROPIC_ORGANIZATION_ID="00000000-0000-0000-0000-000000000000",
    )

    assert "stand-in" in caller_of().complete("", "Hi", 50).text
    assert b"a.made-up.identity" in calls[0].body


@pytest.mark.parametrize(
    ("inputs", "variables", "extras", "chosen"),
    [
        ({}, {"SIMMER_MODEL": "from-env"}, "[anthropic]", "from-env"),
        (
            {"model": "o:x", "endpoints": json.dumps({"o": {"api": "openai"}})},
            {},
            "[anthropic,openai]",
            "o:x",
        ),
        ({}, {"SIMMER_ENDPOINTS": json.dumps({"o": {"api": "OpenAI"}})}, "[anthropic,openai]", ""),
    ],
)
def test_the_action_installs_and_passes_on_what_its_models_need(
    tmp_path, inputs, variables, extras, chosen
):
    programs = tmp_path / "simmer/bin"
    programs.mkdir(parents=True)
    stand_ins = {"python3": "", "pip": 'echo "$*"', "simmer": 'echo "$SIMMER_MODEL"'}
    for name, line in stand_ins.items():
        (programs / name).write_text(f"#!/bin/sh\n{line}\n")
        (programs / name).chmod(0o755)
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    given = {
        name: inputs.get(name, spec.get("default", "")) for name, spec in action["inputs"].items()
    }
    runner = {"PATH": f"{programs}:{os.environ['PATH']}", "RUNNER_TEMP": str(tmp_path)}

    said = []
    for step in action["runs"]["steps"]:
        env = {name: given[value.split(".")[1].rstrip(" }")] for name, value in step["env"].items()}
        command = ["bash", "-eo", "pipefail", "-c", step["run"]]
        said.append(
            subprocess.check_output(command, env=runner | variables | env, text=True).strip()
        )

    assert (said[0].endswith(extras), said[1]) == (True, chosen)
