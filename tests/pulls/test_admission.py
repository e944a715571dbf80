import pytest

from bench.stand_ins.github.accounts import APP_LOGIN
from tests.support.faults import fail
from tests.support.people import Page
from tests.support.script import CONFIG


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("/simmer ptich.md", "Did you mean `pitch.md`?"),
        ("/simmer iteratons=5", "Did you mean `iterations`?"),
        ("/simmer iterations=-1", "`iterations`"),
        ("/simmer iterations=21", "ceiling of 20"),
        ("/simmer primary=tonne", "Did you mean `tone`?"),
        ("/simmer aply", "Did you mean `apply`?"),
        ("/simmer more", "Start one with `/simmer`"),
        ("/simmer more, and warmer", "Start one with `/simmer`"),
        ("/simmer more, shorter scope=file", "Start one with `/simmer`"),
        ("/simmer why is this so long?", "Start one with `/simmer`"),
        ("/simmer undo", "nothing to undo"),
        ("/simmer config=pr sha=1234567", "not the commit"),
        ("/simmer new pitch.md a pitch", "already exists"),
        ("/simmer .github/simmer.yml", "under `.github/`"),
        ("/simmer make the tests pass", "evaluator: "),
    ],
)
def test_bad_input_gets_one_reply_and_costs_and_changes_nothing(page, model, command, said):
    refs = page.store.refs()

    reply = page.ask(command)

    assert said in reply
    assert page.replies() == [reply]
    assert model.exchanges == []
    assert page.store.refs() == refs


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("judge: single\niteratons: 3\n", "line 2: unknown key `iteratons`. Did you mean"),
        ("evaluator: ./x\nnetwork: true\n", "the operator has not allowed"),
        ("evaluator: ./x\nenv: [ANTHROPIC_API_KEY]\n", "the operator has not allowed"),
    ],
)
def test_a_bad_config_is_explained(installed, model, config, said):
    assert said in Page.open(installed, config=config).ask("/simmer")
    assert model.exchanges == []


def test_what_is_not_a_new_command_on_a_pull_request_is_ignored_silently(page, installed):
    comment = page.pull.store_comment("/simmer", "maintainer")
    on_pull = {"number": 1, "pull_request": {"url": ""}}
    announce = page.repository.announce

    deliveries = [
        announce("issue_comment", "edited", "maintainer", comment=comment, issue=on_pull),
        announce("issue_comment", "created", "maintainer", comment=comment, issue={"number": 1}),
        page.pull.comment("> /simmer"),
        page.pull.comment("/simmer", APP_LOGIN),
        page.pull.comment("<!-- simmer:result:comment-1 -->\nTo go on:\n/simmer more"),
        announce("ping", "", "maintainer"),
    ]

    assert [delivery.status for delivery in deliveries] == [200] * 6
    assert page.replies() == []


@pytest.mark.parametrize("login", ["maintainer", "stranger"])
def test_a_command_that_only_a_parse_shows_to_be_code_is_ignored_silently(page, login):
    page.say("```\n/simmer help\n```", login)

    reply = page.ask("/simmer help")

    assert page.replies() == [reply]


def test_permission_decides_and_association_does_not(page):
    page.repository.permissions |= {"contributor": "write", "member": "read"}

    def ask(login, association):
        comment = page.pull.store_comment("/simmer help", login)
        page.pull.announce_comment(comment | {"author_association": association})
        return page.reply(f"comment-{comment['id']}")

    assert "| `/simmer stop` |" in ask("contributor", "CONTRIBUTOR")
    assert "`member` does not have it" in ask("member", "MEMBER")


def test_a_failed_permission_check_refuses_and_says_so(page, installed, model):
    fail(installed.server, "/permission", times=100)

    assert "has write access failed, so nothing was run" in page.ask("/simmer")
    assert model.exchanges == []


def test_another_owner_is_not_served(installed, model):
    page = Page.open(installed, owner="other")

    assert "does not serve `other`" in page.ask("/simmer")


def test_the_same_comment_delivered_again_is_one_run(page, installed, model):
    key, first = page.say("/simmer"), page.delivery
    installed.webhooks.deliver(first.event, first.payload, first.guid)
    page.reply(key)
    installed.webhooks.deliver(first.event, first.payload)
    page.ask("/simmer apply")  # waits its turn behind any second run

    assert len(model.exchanges) == 11
    assert len(page.replies("result", key)) == len(page.replies("trajectory")) == 1


def test_tokens_reach_only_the_one_repository(page, installed):
    page.ask("/simmer help")

    assert list(installed.accounts.grants.values())[-1].repositories == [page.repository.id]


def test_the_default_branch_s_config_outranks_the_pull_request_s(installed, script):
    own = {".github/simmer.yml": f"{CONFIG}iterations: 1", "pitch.md": "A pitch.\n"}
    page = Page.open(installed, own)

    assert "3 iterations" in page.ask("/simmer plan")
    assert "1 iteration " in page.ask("/simmer plan config=pr")
    assert "1 iteration " in Page.open(installed, own, config=None).ask("/simmer plan")
