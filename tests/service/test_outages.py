"""A command that was accepted is carried out, however long GitHub is away."""

from urllib.parse import urlsplit

from bot.demo.loopback import Answer
from bot.retry import Retry
from tests.support.faults import fail
from tests.support.people import Page
from tests.support.script import SEED
from tests.support.waiting import eventually


def outlast_all_attempts(service):
    """Until it has found GitHub away more often than its attempts would allow."""
    looks = service.log.count("cannot be answered now") + 2 * Retry.attempts
    eventually(lambda: service.log.count("cannot be answered now") > looks)


def test_commands_wait_for_github_before_and_after_admission(github, start_service, script):
    service, page = start_service(retry_seconds=0.001), Page.open(github)
    is_away = True

    def away(call, proceed):
        nonlocal is_away
        if call.path.endswith("/files") and not listed:
            listed.append(call)
            is_away = True
        return Answer(503) if is_away else proceed()

    listed = []
    github.server.interceptors.append(away)
    page.say("/simmer iterations=1 apply=manual")
    key = page.say("/simmer apply")
    assert page.delivery.status == 202

    outlast_all_attempts(service)
    is_away = False
    eventually(lambda: listed)
    outlast_all_attempts(service)
    is_away = False

    assert "Landed" in page.reply(key)
    assert page.read() == f"{SEED}change 1\n"


def test_a_command_that_waits_for_github_outlives_a_restart(github, start_service):
    service, page = start_service(), Page.open(github)
    fail(github.server, "/repos/", 503, times=10**6)
    key = page.say("/simmer help")
    eventually(lambda: "cannot be answered now" in service.log)

    service.process.terminate()
    assert service.process.wait() == 0
    github.server.interceptors.pop()
    service = start_service(port=urlsplit(service.url).port, takeover_seconds=0.2)

    assert "### Simmer" in page.reply(key)

    # A delivery that fails while the service runs is asked for too.
    url, github.webhooks.url = github.webhooks.url, None
    missed = page.say("/simmer help")
    github.webhooks.url = url
    assert "### Simmer" in page.reply(missed)
