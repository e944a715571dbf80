"""A repository and its pull requests, with the things that people do to them."""

import itertools
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.stand_ins.github.accounts import INSTALLATION, timestamp, user_json
from bench.stand_ins.github.diffs import Place, place_in
from bench.stand_ins.github.store import Contents, Store
from bench.stand_ins.github.webhooks import Delivery, Webhooks

Json = dict[str, Any]

MAINTAINER = "maintainer"
WORKFLOW = "github-actions[bot]"
ids = itertools.count(1000)


class Repository:
    def __init__(self, full_name: str, directory: Path, web_url: str, webhooks: Webhooks) -> None:
        self.id = next(ids)
        self.full_name = full_name
        self.web_url = f"{web_url}/{full_name}"
        self.store = Store(directory / f"{self.id}.git")
        self.permissions = {MAINTAINER: "write"}
        self.pulls: dict[int, Pull] = {}
        self.check_runs: dict[int, Json] = {}
        self.rules: dict[str, list[Json]] = {}  # by branch
        self.signed: set[str] = set()
        self.awaiting_approval: set[str] = set()  # heads whose workflows have not started
        self._webhooks = webhooks

    def json(self) -> Json:
        return {"id": self.id, "full_name": self.full_name, "default_branch": "main"}

    def open_pull(self, files: Contents, branch: str = "", is_fork: bool = False) -> "Pull":
        number = len(self.pulls) + 1
        pull = Pull(self, number, branch or f"topic-{number}", is_fork)
        self.store.commit(pull.ref, "refs/heads/main", files, "Propose a change")
        if is_fork:
            self.store.refuse_new_workflows()
        else:
            self.store.git("symbolic-ref", f"refs/pull/{number}/head", pull.ref)
        self.pulls[number] = pull
        return pull

    def note_push(self, login: str, sent: bytes) -> None:
        """What a workflow's token pushes starts no workflow until a person approves."""
        if login == WORKFLOW:
            heads = re.findall(rb" ([0-9a-f]{40}) refs/heads/", sent)
            self.awaiting_approval |= {head.decode() for head in heads}

    def require_signatures(self, branch: str) -> None:
        self.rules[branch] = [{"type": "required_signatures"}]
        self.store.refuse_pushes(f"refs/heads/{branch}", "Commits must have verified signatures.")

    def announce(self, event: str, action: str, login: str, **fields: Any) -> Delivery:
        common = {"repository": self.json(), "installation": {"id": INSTALLATION}}
        payload = {"action": action, "sender": user_json(login), **common, **fields}
        return self._webhooks.deliver(event, payload)


@dataclass
class Pull:
    repository: Repository
    number: int
    branch: str
    is_fork: bool
    title: str = "Propose a change"
    body: str | None = None
    state: str = "open"
    is_fork_deleted: bool = False
    comments: list[Json] = field(default_factory=list)
    review_comments: list[Json] = field(default_factory=list)
    reviews: list[Json] = field(default_factory=list)
    reviews_edited_at: dict[int, str] = field(default_factory=dict)  # which only GraphQL shows

    @property
    def ref(self) -> str:
        return f"refs/pull/{self.number}/head" if self.is_fork else f"refs/heads/{self.branch}"

    @property
    def head(self) -> str:
        return self.repository.store.resolve(self.ref)

    def json(self) -> Json:
        store, ours = self.repository.store, self.repository.json()
        fork = None if self.is_fork_deleted else {"id": 1, "full_name": "stranger/fork"}
        return {
            "number": self.number,
            "state": self.state,
            "title": self.title,
            "body": self.body,
            "user": None if self.is_fork_deleted else user_json("author"),
            "commits": int(store.text("rev-list", "--count", f"refs/heads/main..{self.head}")),
            "head": {"ref": self.branch, "sha": self.head, "repo": fork if self.is_fork else ours},
            "base": {"ref": "main", "sha": store.resolve("refs/heads/main"), "repo": ours},
        }

    def store_comment(self, body: str, login: str, **review: Any) -> Json:
        number, now = next(ids), timestamp()
        anchor = f"discussion_r{number}" if review else f"issuecomment-{number}"
        if review.get("subject_type") == "file":
            review["line"] = 1
        if review.get("line"):
            review = {"side": "RIGHT", "commit_id": self.head, **review}
            place = self.place(review["path"], review["side"], review["line"], review["commit_id"])
            review["diff_hunk"] = place.text_so_far if place else ""
        comment = {
            "id": number,
            "body": body,
            "user": user_json(login),
            "created_at": now,
            "updated_at": now,
            "html_url": f"{self.repository.web_url}/pull/{self.number}#{anchor}",
            "reacted": [],
            **review,
        }
        (self.review_comments if review else self.comments).append(comment)
        return comment

    def place(self, path: str, side: str, line: int, commit: str) -> Place | None:
        files = self.repository.store.changed_files("refs/heads/main", commit)
        patch = next((file.get("patch", "") for file in files if file["filename"] == path), "")
        return place_in(patch, side, line)

    def store_review(self, body: str | None, login: str) -> Json:
        review = {"id": next(ids), "body": body, "user": user_json(login), "state": "COMMENTED"}
        self.reviews.append(review | {"submitted_at": timestamp()})
        return self.reviews[-1]

    def announce_review(self, review: Json) -> Delivery:
        about = {"review": review, "pull_request": self.json()}
        login = review["user"]["login"]
        return self.repository.announce("pull_request_review", "submitted", login, **about)

    def announce_comment(self, comment: Json) -> Delivery:
        login = comment["user"]["login"]
        if "path" in comment:
            event, about = "pull_request_review_comment", {"pull_request": self.json()}
        else:
            issue = {"number": self.number, "pull_request": {"url": self.repository.web_url}}
            event, about = "issue_comment", {"issue": issue}
        return self.repository.announce(event, "created", login, comment=comment, **about)

    def comment(self, body: str, login: str = MAINTAINER, **review: Any) -> Delivery:
        """With `path`, and `line` or `subject_type`, it is a review comment."""
        return self.announce_comment(self.store_comment(body, login, **review))

    def push(self, files: Contents, force: bool = False) -> None:
        parent = "refs/heads/main" if force else self.head
        self.repository.store.commit(self.ref, parent, files, "The author's next commit")

    def close(self) -> Delivery:
        self.state = "closed"
        return self.repository.announce(
            "pull_request", "closed", MAINTAINER, pull_request=self.json()
        )
