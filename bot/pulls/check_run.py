"""The check run. It is an extra: no failure here, or lack of the API, harms a run."""

import logging

from bot.errors import SimmerError
from bot.github.api import Api
from bot.github.client import Denied
from bot.loop.stop_rules import missed_until
from bot.markup import one_line
from bot.pulls.origin import Origin
from bot.pulls.render.links import RunLinks
from bot.report import plan, wording
from bot.report.blocks import Markdown
from bot.report.markdown import as_markdown, trajectory_table
from bot.run.state import Run

log = logging.getLogger(__name__)

NAME = "Simmer"
_SUMMARY_BYTES = 60_000
_APPLY = {"label": "Apply", "description": "Land the best iteration", "identifier": "apply"}
_MORE = {"label": "Run 3 more", "description": "Go on from the best", "identifier": "more"}


class CheckRun:
    def __init__(self, api: Api, origin: Origin, has_buttons: bool) -> None:
        self._api = api
        self._has_buttons = has_buttons
        self._external_id = f"{origin.name}:{origin.command}"
        self._commit = origin.head or origin.base  # the same after a crash
        self._ids: dict[str, int] = {}
        self._is_available = True

    def progress(self, run: Run, activity: str, links: RunLinks) -> None:
        self._put(self._commit, {"status": "in_progress", "output": _output(run, activity, links)})

    def complete(self, run: Run, links: RunLinks, new_head: str | None, can_apply: bool) -> None:
        # Any conclusion but these two blocks a merge where the check is required.
        harmless = "success" if run.verdict == "confirmed" else "neutral"
        fields: dict[str, object] = {
            "status": "completed",
            "conclusion": "failure" if missed_until(run) else harmless,
            "output": _output(run, wording.headline(run), links),
        }
        if self._has_buttons and links.commits:
            fields["actions"] = [_APPLY, _MORE] if can_apply else [_MORE]
        # A pull request shows only its head's checks, and landing has just moved the head.
        for commit in dict.fromkeys(filter(None, (self._commit, new_head))):
            self._put(commit, fields)

    def _put(self, commit: str, fields: dict[str, object]) -> None:
        if not self._is_available:
            return
        try:
            known = self._ids.get(commit, 0)
            self._ids[commit] = self._api.put_check_run(
                NAME, commit, self._external_id, fields, known
            )
        except SimmerError as error:
            self._is_available = not isinstance(error, Denied)
            log.info("no check run: %s", error)


def _output(run: Run, title: str, links: RunLinks) -> dict[str, str]:
    table = Markdown(trajectory_table(run, links.of_candidates(run)))
    summary = as_markdown(table, plan.criteria(run))
    return {
        "title": one_line(title.replace("`", ""), 250),
        "summary": summary.encode()[:_SUMMARY_BYTES].decode(errors="ignore"),
    }


def close_abandoned(api: Api, commit: str, key: str) -> None:
    """Complete the check run of a command that ended without a result of its own."""
    try:
        for external_id, check_run_id in api.check_runs(commit, NAME).items():
            if external_id.endswith(f":{key}"):
                api.update_check_run(check_run_id, {"status": "completed", "conclusion": "neutral"})
    except SimmerError as error:
        log.info("no check run: %s", error)
