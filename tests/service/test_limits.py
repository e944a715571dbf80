from tests.support.people import Page
from tests.support.script import SEED


def test_a_plain_token_works_and_the_hourly_and_daily_limits_bind(
    github, start_service, script, model
):
    token = github.accounts.issue("robot-account")
    start_service(app_id="", github_token=token, max_runs_per_hour=1, max_daily_usd=0.05)
    page = Page.open(github)

    assert "Landed" in page.ask("/simmer iterations=1")
    assert "limit of 1 run an hour" in page.ask("/simmer")
    assert "Undone" in page.ask("/simmer undo")
    assert {comment["user"]["login"] for comment in page.pull.comments} == {
        "maintainer",
        "robot-account",
    }
    assert "limit of \\$0.05 a day" in Page.open(github).ask("/simmer")
    assert "Landed" in Page.open(github, owner="other").ask("/simmer iterations=1")


def test_one_busy_repository_does_not_starve_another(github, start_service, script):
    start_service(concurrency=3, repository_concurrency=2)
    gate = script.gate_at_iteration(2)
    repository = Page.open(github).repository
    busy = [Page(repository.open_pull({"pitch.md": SEED})) for _ in range(4)]
    keys = [page.say("/simmer iterations=2") for page in busy]
    gate.wait()

    assert "Landed" in Page.open(github).ask("/simmer iterations=1")

    assert sum(bool(page.replies()) for page in busy) == 2
    gate.open()
    assert all("Landed" in page.reply(key) for page, key in zip(busy, keys, strict=True))


def test_a_target_past_a_size_limit_is_refused(installed, model):
    large = Page.open(installed, {"big.md": "x" * 500_001})
    many = Page.open(installed, {f"d/{n}.md": "x" for n in range(501)})

    assert "over the limit of 500,000 bytes" in large.ask("/simmer big.md")
    assert "501 files, over the limit of 500" in many.ask("/simmer")
    assert model.exchanges == []
