"""What one profile holds out, the runs of another cannot look up."""

import pytest

from tests.support.people import Page
from tests.support.script import CONFIG, look_up

FILES = {"held/answers.txt": "the held-out answers", "open.txt": "plainly there"}
FILES |= {"late.sh": "true a held-out script", "late.csv": "the held-out rows"}
PROFILES = """\
iterations: 1
profiles: {other: {paths: '*.py', holdout_paths: held/, holdout: sh late.sh late.csv open.txt}}"""


@pytest.mark.parametrize("host", ["terminal", "pull request"])
def test_another_profile_s_holdout_cannot_be_looked_up(request, script, model, host):
    for path in FILES:
        script.instead("submit_candidate", look_up("read_file", path=path), times=1)

    if host == "terminal":
        project = request.getfixturevalue("project")
        project.write(FILES)
        project.run(config=PROFILES)
    else:
        github = request.getfixturevalue("installed")
        Page.open(github, config=CONFIG + PROFILES, main=FILES).ask("/simmer pitch.md")

    sent = str([exchange.question.request for exchange in model.exchanges])
    assert [text for text in FILES.values() if text in sent] == ["plainly there"]
