"""One thing that someone asked for on a pull request, whichever way it came in."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from pydantic import TypeAdapter

from bot.github.payloads import Comment, Repository, WebhookEvent
from bot.pulls.parse.command_line import find_command

# The webhook events that Simmer acts on, each with the one action that counts.
EVENTS = {
    "issue_comment": "created",
    "pull_request_review_comment": "created",
    "pull_request_review": "submitted",
    "check_run": "requested_action",
    "pull_request": "closed",
}
PUSHES = ("opened", "reopened", "synchronize")  # these of `pull_request` count too, for the gate
BUTTONS = {"apply": "/simmer apply", "more": "/simmer more 3"}

Source = Literal["comment", "button", "label", "dispatch", "closed", "push"]
_Look = Callable[[str], object]


@dataclass(frozen=True, kw_only=True)
class Request:
    """The queue stores these as JSON, so add fields only with defaults."""

    version: Literal[1] = 1
    key: str  # the same for every delivery and retry of one request
    kind: Source
    repository: Repository
    installation: int | None = None
    pull: int
    actor: str
    at: datetime
    text: str = ""
    comment: Comment | None = None
    review: int | None = None  # in place of `comment`, if it is in a review's summary
    run: int | None = None  # a button belongs to one run; a comment means the latest
    commit: str | None = None  # that was pushed

    @property
    def owner(self) -> str:
        return self.repository.full_name.partition("/")[0]

    @property
    def pull_key(self) -> str:
        return f"{self.repository.id}#{self.pull}"

    @property
    def order(self) -> tuple[float, int]:
        """Comments' times are whole seconds, so their ids break the tie."""
        return self.at.timestamp(), self.comment.id if self.comment else self.review or 0

    def about(self, comment: Comment, is_command: _Look = find_command) -> "Request | None":
        """The request that another comment on the same pull request makes, if it makes one."""
        if not comment.user or comment.user.type == "Bot" or not is_command(comment.body):
            return None
        place = "summary" if comment.is_summary else "review" if comment.path else "comment"
        bodiless = Comment.model_validate(comment.model_dump(exclude={"body"}))
        return replace(
            self,
            key=f"{place}-{comment.id}",
            kind="comment",
            actor=comment.user.login,
            at=comment.created_at,
            text=comment.body,
            comment=None if comment.is_summary else bodiless,
            review=comment.id if comment.is_summary else None,
            run=None,
            commit=None,
        )


STORED_REQUEST = TypeAdapter(Request)


def request_in(event: WebhookEvent, kind: Source, key: str, pull: int, text: str = "") -> Request:
    return Request(
        key=f"{kind}-{re.sub(r'[^A-Za-z0-9]', '', key)[:64]}",
        kind=kind,
        repository=event.repository,
        installation=event.installation,
        pull=pull,
        actor=event.sender.login,
        at=datetime.now(UTC).replace(microsecond=0),
        text=text,
    )


def is_acted_on(name: str, action: str | None) -> bool:
    return (name, action) in EVENTS.items() or (name == "pull_request" and action in PUSHES)


def from_event(
    name: str, event: WebhookEvent, delivery: str, is_command: _Look = find_command
) -> Request | None:
    if not is_acted_on(name, event.action):
        return None
    if name == "pull_request" and (pull := event.pull_request):
        if event.action == "closed":
            return request_in(event, "closed", delivery, pull.number)
        push = request_in(event, "push", delivery, pull.number, "/simmer iterations=0")
        return replace(push, commit=pull.head_sha)
    if event.check_run and event.button:
        text = BUTTONS.get(event.button)
        run = re.match(r"pr(\d+)-run(\d+)", event.check_run)
        if not (text and run):
            return None
        return replace(request_in(event, "button", delivery, int(run[1]), text), run=int(run[2]))
    comment = event.review.summary if event.review else event.comment
    if not (event.pull_number and comment) or event.sender.type == "Bot":
        return None
    return request_in(event, "comment", "", event.pull_number).about(comment, is_command)
