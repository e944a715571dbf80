from tests.action.runner import Runner
from tests.support.conversation import hold_a_conversation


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
