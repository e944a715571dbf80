"""Every reply that is not a run's trajectory or result."""

from bot.errors import Refusal
from bot.loop.estimate import Estimate
from bot.markup import code, counted, fenced, inline
from bot.pulls.commands import Plan
from bot.report import markdown, wording
from bot.report.markdown import bullets, document
from bot.run.state import Run

HELP = """\
### Simmer

I refine files against criteria, one commit per iteration, and check that the gain is real.

| Comment | What happens |
|:--|:--|
| `/simmer` | Refines the text files that this pull request changed. |
| `/simmer docs/guide.md make it shorter` | Refines a file, directory or profile, with guidance. |
| `/simmer new docs/faq.md what it should say` | Writes a first draft, then refines it. |
| `/simmer plan …` | Shows the brief and a cost estimate. |
| `/simmer more 2` | Goes on from the best iteration. |
| `/simmer stop` | Ends the run with the best so far. |
| `/simmer apply`, `/simmer apply 2` | Lands the best iteration, or the one you name. |
| `/simmer undo` | Reverts the last landing. |

Keys: `iterations=5`, `criteria=clarity,tone`, `primary=clarity`, `judge=single` or `board`, \
`scope=file`, `candidates=3`, `budget_usd=2`, `apply=manual`, `config=pr`, `sha=COMMIT`.

Below the command, a list of `- name: what 10/10 looks like` gives criteria, and a fenced block \
is refined in place of a file. Defaults live in `.github/simmer.yml`."""

QUEUED = "⏸️ **Queued.** A pull request's commands run one at a time, in the order given."
STOPPING = "⏹️ **Stopping.** What was asked for before this comment ends with the best so far."
NOTHING_TO_STOP = "Nothing is running on this pull request."
STOPPED_IN_THE_QUEUE = "⏹️ **Stopped** before it began."
ENDED_BELOW = "❌ **Ended early.** The reply below says why. `/simmer more` goes on from the best."
CLOSED = "The pull request was closed."
RESTARTED = "The target has changed since the last run, so this is a new run from your version."


def refused(error: Refusal) -> str:
    snippet = fenced(error.snippet, "yaml") if error.snippet else ""
    return document(f"🚫 {inline(str(error), 4000)}", snippet)


def failed(reason: str) -> str:
    return f"### ❌ Failed\n\n{inline(reason)}"


def stopped_by(login: str) -> str:
    return f"`{login}` asked for the stop."


def no_write_access(login: str) -> Refusal:
    return Refusal(f"Only people with write access can use Simmer, and `{login}` does not have it.")


def permission_unknown(login: str, cause: Exception) -> Refusal:
    return Refusal(
        f"The check of whether `{login}` has write access failed, so nothing was run. "
        f"{cause} Comment again in a moment."
    )


def owner_not_allowed(owner: str) -> Refusal:
    return Refusal(
        f"This Simmer does not serve `{owner}`. Its operator can add it to `SIMMER_ALLOWED_OWNERS`."
    )


def plan(run: Run, command: Plan, estimate: Estimate) -> str:
    options, low, high = run.options, estimate.low, estimate.high
    calls = str(low.requests) if low == high else f"{low.requests} to {high.requests}"
    cost = f"${low.cost_usd:.2f}" + ("" if low == high else f" to ${high.cost_usd:.2f}")
    facts = [
        f"{counted(options.iterations, 'iteration')} with {code(options.model)}, "
        f"judged by {inline(wording.judges(run))}.",
        f"About {calls} model calls and {inline(cost)}, before caching and look-ups. "
        f"The budget is {inline(f'${options.budget_usd:g}')}.",
        *(f"Runs {code(line)}." for line in options.commands),
        *([f"Guidance: {inline(run.brief.guidance)}"] if run.brief.guidance else []),
        *(
            [f"Takes in {counted(len(run.brief.threads), 'review thread')}."]
            if run.brief.threads
            else []
        ),
        *map(inline, run.notices),
    ]
    lines = [f"/simmer {command.typed}".strip(), command.refine.guidance]
    if run.brief.criteria_from != "config" and "criteria=" not in command.typed.lower():
        lines.insert(1, "".join(f"- {name}: {ideal}\n" for name, ideal in options.criteria.items()))
    return document(
        f"### Plan for {inline(wording.subject(run))}",
        bullets(facts),
        markdown.criteria(run),
        markdown.extent(run),
        "To run it, comment:",
        fenced("\n".join(filter(None, lines)), "text"),
        f"<sub>This plan: {inline(wording.spend(run))}</sub>" if run.usage.requests else "",
    )
