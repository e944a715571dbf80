"""A pull request as the people on it see it."""

import json
import re

from bench.stand_ins.github.accounts import OWNER
from bench.stand_ins.github.repository import MAINTAINER
from tests.support.script import CONFIG, SEED
from tests.support.waiting import PATIENCE_SECONDS, eventually

_SUGGESTION = re.compile(r"(?ms)^(`{3,})suggestion\n(.*?)^ {0,3}\1`* *$")


class Page:
    def __init__(self, pull):
        self.pull = pull
        self.repository = pull.repository
        self.store = pull.repository.store
        self.base = pull.head

    @classmethod
    def open(cls, github, files=None, config=CONFIG, main=None, owner=OWNER, **options):
        on_main = {"README.md": "A project.\n", **(main or {})}
        if config is not None:
            on_main[".github/simmer.yml"] = config
        repository = github.create_repository(on_main, owner)
        return cls(repository.open_pull({"pitch.md": SEED} if files is None else files, **options))

    def say(self, text, login=MAINTAINER, **review):
        """Comment, and return the request's key."""
        self.delivery = self.pull.comment(text, login, **review)
        return f"{'review' if review else 'comment'}-{self.delivery.payload['comment']['id']}"

    def ask(self, text, login=MAINTAINER, **review):
        """Comment, and return the final reply."""
        return self.reply(self.say(text, login, **review))

    def review(self, summary, login=MAINTAINER):
        """Submit a review, and return the final reply to the command in its summary."""
        review = self.pull.store_review(summary, login)
        self.delivery = self.pull.announce_review(review)
        return self.reply(f"summary-{review['id']}")

    def click(self, check_run, identifier):
        clicked = {"check_run": check_run, "requested_action": {"identifier": identifier}}
        return self.repository.announce("check_run", "requested_action", MAINTAINER, **clicked)

    @property
    def suggestions(self):
        return [c for c in self.pull.review_comments if _SUGGESTION.search(c["body"])]

    def accept(self, *suggestions):
        """Commits them as one batch."""
        files = {}
        for comment in sorted(suggestions, key=lambda comment: -comment["line"]):
            text = self.read(comment["path"])
            lines = files.setdefault(comment["path"], re.findall(r".*\n|.+", text))
            first = comment.get("start_line") or comment["line"]
            lines[first - 1 : comment["line"]] = [_SUGGESTION.findall(comment["body"])[0][1]]
        self.pull.push({path: "".join(lines) for path, lines in files.items()})

    def reply(self, key, kind="result", seconds=PATIENCE_SECONDS):
        what = f"the {kind} comment"
        return eventually(lambda: self.replies(kind, key), what, seconds)[0]

    def replies(self, kind="", key=""):
        marker = "<!-- simmer:" + (f"{kind}:" if kind else "") + (f"{key} " if key else "")
        ours = (c["body"] for c in self.pull.comments if c["user"]["login"] != MAINTAINER)
        return [body.partition("\n")[2] for body in ours if body.startswith(marker)]

    @property
    def trajectory(self):
        return self.replies("trajectory")[-1]

    def run_ref(self, run=1):
        name = f"pr{self.pull.number}-run{run}"
        return f"refs/simmer/{name}" if self.pull.is_fork else f"refs/heads/simmer-{name}"

    def subjects(self, ref=None):
        """Of the commits on `ref`, or the pull request's branch, since the pull request began."""
        span = f"{self.base}..{ref or self.pull.ref}"
        return self.store.text("log", "--reverse", "--format=%s", span).splitlines()

    def read(self, path="pitch.md", ref=None):
        return self.store.read(ref or self.pull.ref, path).decode()

    def paths(self, ref=None):
        return self.store.text("ls-tree", "-r", "--name-only", ref or self.pull.ref).splitlines()

    def record(self, run=1):
        return json.loads(self.read("docs/simmer/run.json", self.run_ref(run)))
