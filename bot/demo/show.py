"""`simmer demo`: a comment or two, through the real service, git and SDKs, all on loopback."""

import html
import os
import re
import signal
import sys
import time
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rich.console import Console, Group
from rich.markdown import Markdown
from rich.panel import Panel
from rich.text import Text

from bot.demo import scenario
from bot.demo.github import MAIN, TOPIC, GitHub
from bot.demo.loopback import Loopback
from bot.demo.model.streaming import respond
from bot.demo.service import Service, without_accounts
from bot.errors import Refusal, SimmerError
from bot.settings import Settings
from bot.terminal.display import WORD_STYLES, text

_OFFLINE = (
    "GitHub and the model are stand-ins on loopback. The model is not a language model: it counts "
    "filler, hedges and long sentences, or tries options blindly, and it runs a prompt by matching "
    "keywords. Scores show the flow, not quality. No money is spent. `--live` uses a real model."
)
_LIVE = "GitHub is a stand-in on loopback. The model is the one you configured, and is paid for."
_WORD_DIFF = re.compile(r"(?m)^<blockquote>(.*)</blockquote>$")
_MARKED = {"<del>": (WORD_STYLES["removed"], "[-{}-]"), "<ins>": (WORD_STYLES["added"], "{{+{}+}}")}


def show(
    file: Path | None,
    example: str | None,
    iterations: int | None,
    live: Settings | None,
    environ: Mapping[str, str],
) -> int:
    """The exit status."""
    if file and example:
        raise Refusal("Give either a file or `--example`, not both.")
    played = scenario.around(file) if file else scenario.example(example or "email")
    keys = f" iterations={iterations}" if iterations else ""
    console = Console(highlight=False)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the service ends with us
    with ExitStack() as stack:
        directory = Path(stack.enter_context(TemporaryDirectory(prefix="simmer-demo-")))
        github, model = GitHub(directory / "github", played), Loopback(respond)
        stack.callback(github.server.close)
        stack.callback(model.close)
        env = without_accounts(environ) | github.settings
        # An example's application needs Anthropic's SDK, which Simmer's own Python has.
        env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env.get('PATH', os.defpath)}"
        offline = {"ANTHROPIC_API_KEY": "for-the-stand-in", "ANTHROPIC_BASE_URL": model.url}
        env |= _model_settings(live, environ) if live else offline
        console.print(text(_LIVE if live else _OFFLINE, "yellow"))
        service = Service(directory / "service", env)
        stack.callback(service.kill)
        webhook_url = f"{service.wait_for_url()}/webhook"
        for command in played.commands:
            console.print(text(f"\nA maintainer comments: {command}{keys}", "bold"))
            github.comment(command + keys, webhook_url)
            earlier = len(github.comments) - 1
            result = _follow(github, service, console)
            _print_replies(github.comments[earlier:], console)
            if status := 2 if "🚫" in result[:100] else int("❌" in result[:100]):
                break
        _print_commits(github, console)
        for error in service.errors:
            console.print(text(f"\nThe service logged: {error}", "red"))
    return status


def _model_settings(live: Settings, environ: Mapping[str, str]) -> dict[str, str]:
    key = live.anthropic_api_key
    if live.provider == "anthropic" and key is None:
        raise Refusal("`--live` needs `ANTHROPIC_API_KEY`.")
    return {name: value for name, value in environ.items() if name.startswith("ANTHROPIC_")} | {
        "ANTHROPIC_API_KEY": key.get_secret_value() if key else "",
        "ANTHROPIC_BASE_URL": live.anthropic_base_url or "",
        "SIMMER_PROVIDER": live.provider,
        "SIMMER_MODEL": live.model or "",
        "SIMMER_MAX_BUDGET_USD": str(live.max_budget_usd),
    }


def _follow(github: GitHub, service: Service, console: Console) -> str:
    """Print the trajectory comment's status as it changes, and return the result comment."""
    shown = ""
    while not github.comments[-1]["body"].startswith("<!-- simmer:result:"):
        if service.process.poll() is not None:
            raise SimmerError(f"The service ended:\n{service.log[-2000:]}")
        status = re.search(r"⏳ \*\*(.+?)\*\*", github.comments[-1]["body"])
        if status and status[1] != shown:
            shown = status[1]
            console.print(text(f"  {shown}", "dim"))
        time.sleep(0.05)
    return str(github.comments[-1]["body"])


def _print_replies(comments: list[dict[str, Any]], console: Console) -> None:
    for comment in comments[1:]:
        parts = _WORD_DIFF.split(_unfolded(comment["body"]))
        body = Group(
            *(
                _word_diff(part, console) if n % 2 else _markdown(part)
                for n, part in enumerate(parts)
                if part.strip()
            )
        )
        console.print(Panel(body, title=text(comment["user"]["login"]), title_align="left"))


def _print_commits(github: GitHub, console: Console) -> None:
    for ref in [*(ref for ref in github.git.refs() if "simmer" in ref), TOPIC]:
        whose = "the pull request's branch" if ref == TOPIC else "the run branch"
        console.print(text(f"\nCommits on {whose}, {ref.removeprefix('refs/heads/')}:", "bold"))
        console.print(text(github.git.text("log", "--reverse", "--format=%h %s", f"{MAIN}..{ref}")))


def _markdown(source: str) -> Markdown:
    return Markdown(source.replace("<br>", "\\\n  "), hyperlinks=False)


def _word_diff(quotation: str, console: Console) -> Text:
    """Rich draws no HTML. Without colour, the words are marked as `git diff --word-diff` does."""
    shown = Text("\n")
    for part in re.split(r"(<del>.*?</del>|<ins>.*?</ins>)", quotation):
        words = html.unescape(re.sub(r"<[^>]*>", "", part.replace("<br>", "\n")))
        style, marks = _MARKED.get(part[:5], ("", "{}"))
        shown.append(text(words if console.color_system else marks.format(words), style))
    return shown + "\n"


def _unfolded(body: str) -> str:
    """A terminal has no folds, charts or links to click."""
    body = re.sub(r"(?s)<details><summary>Chart.*?</details>", "", body)
    body = re.sub(r"(?sm)^```mermaid$.*?^```$", "", body)
    body = re.sub(r"(?sm)^<details><summary>(The patch|Full text)<.*?^</details>$", "", body)
    body = re.sub(r"(?m)^<details><summary>(.*)</summary>$", r"**\1**", body)
    body = re.sub(r"\[([^]]+)\]\(http://127\.0\.0\.1[^)]*\)", r"\1", body)
    return re.sub(r"(?m)^</details>$|</?sub>", "", body)
