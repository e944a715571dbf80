import re
import subprocess
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement

from bot.demo.loopback import Call
from bot.terminal.init_workflow import workflow_for
from tests.support import openapi
from tests.support.project import simmer
from tests.support.tools import ROOT, program, require

WORKFLOWS = [str(path) for path in (ROOT / ".github/workflows").glob("*.yml")]


def lint(name, *arguments):
    done = subprocess.run([program(name), *arguments], cwd=ROOT, capture_output=True, text=True)
    return done.returncode, done.stdout if done.returncode else ""


@pytest.fixture
def written(project):
    """With the steps of every toolchain that can share a repository."""
    manifests = dict.fromkeys(["Cargo.toml", "go.mod", "setup.py", "test_a.py"], "")
    project.write(manifests | {"package.json": '{"scripts": {"test": "jest"}}'})
    simmer("init")
    return str(project.root / ".github/workflows/simmer.yml")


def test_actionlint_passes(written):
    assert lint("actionlint", *WORKFLOWS) == lint("actionlint", written) == (0, "")


def test_zizmor_passes(written):
    assert lint("zizmor", "--offline", "action.yml", *WORKFLOWS, written) == (0, "")


def test_hadolint_passes():
    assert lint("hadolint", "Dockerfile") == (0, "")


def test_this_repository_runs_the_workflow_that_init_writes():
    ours = yaml.safe_load((ROOT / ".github/workflows/simmer.yml").read_text())

    assert ours == yaml.safe_load(workflow_for("./"))


def test_the_workflow_changes_the_kernel_s_settings_only_on_a_hosted_runner():
    steps = yaml.safe_load(workflow_for("./"))["jobs"]["simmer"]["steps"]
    (step,) = (step for step in steps if "sudo" in step.get("run", ""))

    assert "runner.environment == 'github-hosted'" in step["if"].split(" && ")


@pytest.mark.parametrize("service", ["app", "worker"])
def test_only_the_second_compose_file_turns_off_docker_s_profiles(service):
    first, second = (
        yaml.safe_load((ROOT / name).read_text())["services"][service]
        for name in ("compose.yml", "compose.loopback.yml")
    )

    assert (first["security_opt"], first["cap_drop"]) == (["no-new-privileges=true"], ["ALL"])
    assert {"seccomp=unconfined", "apparmor=unconfined"} <= set(second["security_opt"])


def test_constraints_are_plain_pins():
    _, *lines = (ROOT / "constraints.txt").read_text().splitlines()

    assert all(re.fullmatch(r"[\w.-]+==[\w.]+", line) for line in lines)


def test_requests_are_really_checked_against_github_s_description():
    require(openapi.DESCRIPTION.exists(), "GitHub's API description")
    wrong = Call("POST", "/repos/a/b/issues/comments/1/reactions", {}, {}, b'{"content": "wink"}')

    assert "'wink' is not one of" in openapi.problems(wrong)[0]


@pytest.mark.parametrize(
    ("system", "python", "is_needed"),
    [("darwin", "3.14", True), ("darwin", "3.15", False), ("linux", "3.14", False)],
)
def test_the_sandbox_s_package_is_required_only_on_macos(system, python, is_needed):
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (nono,) = (each for each in map(Requirement, listed) if each.name == "nono-py")

    assert nono.marker.evaluate({"sys_platform": system, "python_version": python}) is is_needed


@pytest.mark.parametrize("given", ["", "input"])
@pytest.mark.parametrize(
    ("name", "variable"),
    [("anthropic-api-key", "ANTHROPIC_API_KEY"), ("allow-env", "SIMMER_ALLOW_ENV")],
)
def test_an_input_that_is_left_out_keeps_the_step_s_variable(tmp_path, name, variable, given):
    (stand_in := tmp_path / "simmer/bin/simmer").parent.mkdir(parents=True)
    stand_in.write_text(f'#!/bin/sh\necho "${variable}"\n')
    stand_in.chmod(0o755)
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    env = {"RUNNER_TEMP": str(tmp_path), variable: "step"}
    env |= {key: given if f"inputs.{name} " in value else "" for key, value in step["env"].items()}

    said = subprocess.check_output(["bash", "-ec", step["run"]], env=env, text=True)

    assert said.strip() == (given or "step")
