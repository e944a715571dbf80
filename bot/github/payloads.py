"""GitHub's objects, with only the fields that Simmer reads.

githubkit's own models take seconds to load and reject payloads from older servers.
"""

from datetime import datetime
from typing import Any

from pydantic import AliasPath, Field, model_validator

from bot.frozen import Frozen


class User(Frozen):
    login: str
    id: int = 0
    type: str = "User"


class Repository(Frozen):
    id: int
    full_name: str
    default_branch: str = ""


class Branch(Frozen):
    ref: str
    sha: str
    repo: Repository | None = None  # None once a fork is deleted


class Pull(Frozen):
    number: int
    state: str
    title: str
    body: str | None = None
    commits: int = 200
    head: Branch
    base: Branch

    @property
    def is_fork(self) -> bool:
        return (
            self.head.repo is None
            or self.base.repo is None
            or self.head.repo.id != self.base.repo.id
        )


class ChangedFile(Frozen):
    filename: str
    status: str
    sha: str | None = None
    patch: str | None = None
    changes: int | None = None
    previous_filename: str | None = None

    @property
    def is_only_moved(self) -> bool:
        return self.status == "renamed" and self.changes == 0


class _OnLines(Frozen):
    line: int | None = None
    start_line: int | None = None
    side: str | None = None  # on the LEFT, the numbers are those of the base branch's file

    @model_validator(mode="before")
    @classmethod
    def _none_for_a_whole_file(cls, given: Any) -> Any:
        """GitHub numbers a comment on a whole file as if it were on line 1."""
        if isinstance(given, dict) and given.get("subject_type") in ("file", "FILE"):
            return given | dict.fromkeys(_OnLines.model_fields)
        return given


class Comment(_OnLines):
    id: int
    body: str = ""
    user: User | None = None
    created_at: datetime
    updated_at: datetime | None = None
    html_url: str = ""
    author_association: str = ""
    is_summary: bool = False  # of a review
    # Review comments only.
    path: str | None = None
    start_side: str | None = None
    diff_hunk: str = ""  # ends with the line that the comment is on
    in_reply_to_id: int | None = None


class Review(Frozen):
    id: int
    body: str | None = None
    user: User | None = None
    author_association: str = ""
    submitted_at: datetime | None = None  # None while it is pending

    @property
    def summary(self) -> Comment | None:
        if not (self.body and self.submitted_at):
            return None
        return Comment(
            id=self.id,
            body=self.body,
            user=self.user,
            author_association=self.author_association,
            created_at=self.submitted_at,
            is_summary=True,
        )


class ThreadComment(Frozen):
    user: User | None = Field(alias="author")
    author_association: str = ""
    body: str
    url: str
    diff_hunk: str = ""


class Thread(_OnLines):
    path: str
    comments: tuple[ThreadComment, ...]


class Delivery(Frozen):
    id: int
    guid: str
    status: str
    event: str
    action: str | None = None
    delivered_at: datetime
    status_code: int = 0

    @property
    def is_refused(self) -> bool:
        return 400 <= self.status_code < 500


class _Issue(Frozen):
    number: int
    pull_request: dict[str, object] | None = None


class _PullRequest(Frozen):
    number: int
    head_sha: str | None = Field(None, validation_alias=AliasPath("head", "sha"))
    updated_at: datetime | None = None


class WebhookEvent(Frozen):
    """Any of the webhook events that Simmer acts on."""

    action: str = ""
    repository: Repository
    sender: User
    installation: int | None = Field(None, validation_alias=AliasPath("installation", "id"))
    issue: _Issue | None = None
    comment: Comment | None = None
    review: Review | None = None
    pull_request: _PullRequest | None = None
    check_run: str | None = Field(None, validation_alias=AliasPath("check_run", "external_id"))
    button: str | None = Field(None, validation_alias=AliasPath("requested_action", "identifier"))

    @property
    def pull_number(self) -> int | None:
        pull = self.issue if self.issue and self.issue.pull_request else self.pull_request
        return pull.number if pull else None
