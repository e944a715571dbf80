"""What the terminal and the Action do about the sandbox, with no option set."""

import select
import socket
import tempfile

import pytest

from tests.action.runner import Runner
from tests.sandbox.conftest import python
from tests.support.people import Page
from tests.support.project import simmer
from tests.support.script import CONFIG

SERVE = python("import socket; socket.create_server(('127.0.0.1', 0)); print('served')")


def sent(model):
    return str([exchange.question.request for exchange in model.exchanges])


def run_with(project, evaluator):
    config = f"{CONFIG}iterations: 0\nevaluator: sh test.sh"
    project.write({".github/simmer.yml": config, "test.sh": f"cat pitch.md; {evaluator}"})
    result = simmer("run", "pitch.md")
    return result.exit_code, " ".join(result.output.split())


@pytest.mark.parametrize("given", [{}, {"SIMMER_SANDBOX": "off"}], ids=["by default", "off"])
def test_the_action_closes_docker_s_socket(github, script, model, tmp_path, given):
    """The socket is a stand-in for Docker's."""
    with tempfile.TemporaryDirectory() as directory:
        path = f"{directory}/docker.sock"
        connect = python(f"import socket; socket.socket(socket.AF_UNIX).connect('{path}')")
        config = f"{CONFIG}iterations: 1\nevaluator: sh test.sh"
        page = Page.open(github, config=config, main={"test.sh": f"{connect}; cat pitch.md"})
        env = {"DOCKER_HOST": f"unix://{path}", **given}
        with socket.create_server(path, family=socket.AF_UNIX) as docker:
            job = Runner(tmp_path, github, model).comment(page, "/simmer", env)
            was_reached = bool(select.select([docker], [], [], 0)[0])

    assert job.outputs["status"] == "done"
    assert was_reached == ("sandbox" in page.replies("result")[0]) == bool(given)


def test_an_evaluator_that_prints_without_end_is_refused(project, script, model):
    status, said = run_with(project, "yes")

    assert status != 0
    assert "Have it print less" in said
    assert model.exchanges == []


def test_tests_that_need_a_loopback_are_refused_without_one(project, script, model, no_namespaces):
    status, said = run_with(project, SERVE)

    assert status != 0
    assert "sysctl" in said
    assert "compose.loopback.yml" in said
    assert model.exchanges == []


def test_they_run_where_there_is_one(project, script, model, namespaces):
    assert run_with(project, SERVE)[0] == 0
    assert "served" in sent(model)
