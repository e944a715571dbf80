from bench.stand_ins.github.repository import MAINTAINER
from tests.action.runner import Runner
from tests.support.conversation import hold_a_conversation
from tests.support.people import Page
from tests.support.script import SEED


def test_a_whole_conversation_with_a_process_for_each_command(tmp_path, github, model, script):
    runner = Runner(tmp_path, github, model)

    def ask(page, text):
        job = runner.comment(page, text)
        assert job.status == 0, job.summary
        return page.replies("result")[-1]

    page = hold_a_conversation(github, script, ask)

    first_landing = page.store.text("rev-list", "--reverse", f"{page.base}..{page.pull.ref}")
    assert first_landing.split()[1] in page.repository.awaiting_approval
    assert "**Approve workflows to run**" in page.replies("result")[0]


def test_a_review_s_summary_is_a_command(tmp_path, github, model, script):
    page = Page.open(github)
    review = page.pull.store_review("Nearly there.\n\n/simmer iterations=1", MAINTAINER)

    job = Runner(tmp_path, github, model).start(page.pull.announce_review(review)).finish()

    assert (job.status, page.read()) == (0, f"{SEED}change 1\n")
