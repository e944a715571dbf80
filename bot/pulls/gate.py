"""The gate on a pull request. Its check run has a name of its own, so that it can be required."""

import logging

from bot.concurrency import Stopped
from bot.errors import Refusal, SimmerError, TransientError
from bot.hosts.gating import GatedChange, Side, is_for_the_gate, only_measures, run_gate
from bot.markup import one_line
from bot.measures.gate import GateResult
from bot.model.meter import OutOfBudget
from bot.pulls.command_result import CommandResult, Ending
from bot.pulls.context import CommandContext
from bot.pulls.parse.run_order import RunOrder
from bot.pulls.place import PullPlace
from bot.pulls.pull_clone import config_in
from bot.pulls.run_target import names_in
from bot.report import gate
from bot.report.markdown import as_markdown
from bot.target.selection import Wanted, choose_profile

log = logging.getLogger(__name__)

NAME = "Simmer gate"
_ENDINGS: dict[type[SimmerError], Ending] = {
    Stopped: "stopped",
    OutOfBudget: "out_of_budget",
    Refusal: "refused",
    SimmerError: "failed",
}


def gate_if_asked(context: CommandContext, order: RunOrder) -> CommandResult | None:
    """None if the command is for an ordinary run."""
    clone, request, keys = context.clone, context.request, order.keys
    if order.is_new or order.fence or not only_measures(keys.overrides):
        return None
    config, head = clone.config(keys.own_config), clone.head
    named = names_in(order, config, head, request.comment)
    is_named = bool(named.paths or named.profile)
    place = PullPlace(
        config=config,
        settings=context.host.settings,
        profile=choose_profile(config, Wanted(named.paths, named.profile), head),
        keys=keys.overrides,
        context=context,
        commit=head.commit,
        sha=keys.sha,
    )
    if not is_for_the_gate(place, is_named):
        return CommandResult("ignored") if request.kind == "push" else None
    if request.commit not in (None, head.commit):  # the later push has a request of its own
        return CommandResult("ignored")
    _put_check(context, {"status": "in_progress"})
    try:
        change = _change(context)
        result = run_gate(place, change, is_named, context.host, context.control, context.directory)
    except TransientError:
        raise  # nothing has been paid for, and it is tried again
    except SimmerError as error:
        result = GateResult(error=error)
    except Exception:  # which the dispatcher explains
        _put_check(context, {"status": "completed", "conclusion": "failure"})
        raise
    reply = context.host.settings.redactor()(as_markdown(*gate.blocks(result)))
    output = {"title": one_line(gate.headline(result).replace("`", ""), 250), "summary": reply}
    conclusion = "success" if result.passes else "failure"
    _put_check(context, {"status": "completed", "conclusion": conclusion, "output": output})
    endings = (it for kind, it in _ENDINGS.items() if isinstance(result.error, kind))
    return CommandResult(next(endings, "done"), reply, cost_usd=result.cost_usd, gate=result)


def _change(context: CommandContext) -> GatedChange:
    clone = context.clone
    base, head = clone.fetch_fork_point(), clone.head
    is_fork = clone.pull.is_fork  # a stranger would choose the config of both
    after = Side(head, None if is_fork else config_in(head))
    try:
        before = Side(base, None if is_fork else config_in(base))
    except Refusal as error:
        log.info("the base's config is not used: %s", error)
        before = Side(base, None)
    return GatedChange(
        base=before, head=after, paths=head.changed_since(base.commit), trusted=clone.trusted
    )


def _put_check(context: CommandContext, fields: dict[str, object]) -> None:
    """Also after a stop. Where the check is required, its absence blocks a merge too."""
    api, commit, key = context.api, context.clone.head.commit, context.request.key
    try:
        context.retry(lambda: api.put_check_run(NAME, commit, key, fields))
    except SimmerError as error:
        log.warning("the gate has no check run: %s", error)
