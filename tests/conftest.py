import os
import signal

import hypothesis
import pytest

from bench.stand_ins.github.server import GitHub
from bench.stand_ins.model.server import Model
from bot.demo.service import without_accounts
from tests.support import openapi
from tests.support.forked import ForkedService
from tests.support.people import Page
from tests.support.project import Project
from tests.support.script import SEED, Script

QUICK = {"SIMMER_RETRY_SECONDS": "0.01"}

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_configure():
    kept = without_accounts(os.environ)
    os.environ.clear()
    os.environ.update(kept)


@pytest.fixture(autouse=True)
def _own_directory(tmp_path, monkeypatch):
    """Away from any `.env`, and with the signal handlers put back afterwards."""
    monkeypatch.chdir(tmp_path)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture(scope="session")
def _model():
    model = Model()
    yield model
    model.server.close()


@pytest.fixture
def model(_model):
    answers, _model.exchanges, _model.rejected = dict(_model.answers), [], []
    yield _model
    _model.answers, _model.seconds_per_call = answers, 0
    _model.server.interceptors.clear()
    assert _model.rejected == []


@pytest.fixture
def script(model):
    return Script(model)


def _watched(github):
    """Lends the stand-in to a test, then checks every API request that it got."""
    calls = []

    def record(call, proceed):
        if call.path.startswith("/api/v3"):
            calls.append(call)
        return proceed()

    github.server.interceptors[:] = [record]
    yield github
    github.server.interceptors.clear()
    if openapi.DESCRIPTION.exists():  # a test of its own reports its absence
        assert {problem for call in calls for problem in openapi.problems(call)} == set()


@pytest.fixture
def github(tmp_path):
    """A GitHub with no service behind it."""
    github = GitHub(tmp_path / "github")
    yield from _watched(github)
    github.server.close()


@pytest.fixture(scope="session")
def _installation(tmp_path_factory, _model):
    directory = tmp_path_factory.mktemp("installation")
    github = GitHub(directory / "github")
    env = os.environ | github.app_settings | _model.settings | QUICK
    service = ForkedService(directory / "service", env | {"SIMMER_ALLOW_FORK_COMMANDS": "true"})
    try:
        github.webhooks.url = f"{service.wait_for_url()}/webhook"
        yield github, service
    finally:
        service.kill()
        github.server.close()


@pytest.fixture
def service(_installation):
    return _installation[1]


@pytest.fixture
def installed(_installation, model):
    """A GitHub on which the App is running. It is shared, since it takes seconds to start."""
    yield from _watched(_installation[0])


@pytest.fixture
def page(installed, script):
    return Page.open(installed)


@pytest.fixture
def start_service(tmp_path, github, model):
    started = []

    def start(command="serve", home="service", wait=True, port=0, prepare=None, **settings):
        env = os.environ | github.app_settings | model.settings | QUICK
        env |= {f"SIMMER_{name.upper()}": str(value) for name, value in settings.items()}
        service = ForkedService(tmp_path / home, env, command, port, prepare=prepare)
        started.append(service)
        if wait:
            service.url = service.wait_for_url()
            if command == "serve":
                github.webhooks.url = f"{service.url}/webhook"
        return service

    yield start
    for service in started:
        service.kill()


@pytest.fixture
def project(tmp_path, monkeypatch, model):
    for name, value in (model.settings | QUICK).items():
        monkeypatch.setenv(name, value)
    (root := tmp_path / "project").mkdir()
    monkeypatch.chdir(root)
    project = Project(root)
    project.write({"pitch.md": SEED})
    return project
