"""The `simmer` command. Each subcommand imports what it needs, so that `--help` is quick."""

import atexit
import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperGroup

from bot import __version__
from bot.errors import Refusal, SimmerError
from bot.markup import printable

if TYPE_CHECKING:
    from bot.settings import Settings


class _Explaining(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """Exit status 2 for bad usage or config, and 1 for a failure."""
        try:
            return super().invoke(ctx)
        except SimmerError as error:
            snippet = error.snippet if isinstance(error, Refusal) else ""
            print(printable(f"simmer: {error}\n{snippet}").rstrip(), file=sys.stderr)
            raise typer.Exit(2 if isinstance(error, Refusal) else 1) from error


app = typer.Typer(
    cls=_Explaining,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Address = Annotated[str, Option(help="The address to listen on.")]
Iterations = Annotated[int | None, Option(min=1, help="How many candidates to try, in turn.")]
AllowNetwork = Annotated[
    bool, Option("--allow-network", help="Let scripts have the network that the config asks for.")
]
AllowEnv = Annotated[
    list[str] | None, Option(metavar="NAME", help="Let scripts have a variable named under `env`.")
]
EnvFile = Annotated[
    Path | None, Option(metavar="FILE", help="Trust this file of settings, in place of .env.")
]


def _settings(
    env_file: Path | None, allow_network: bool = False, allow_env: list[str] | None = None
) -> "Settings":
    """For work on a project, with the consent that flags add to the environment's."""
    from bot.terminal.env_file import project_settings

    settings = project_settings(env_file)
    names = (name.strip() for listed in allow_env or () for name in listed.split(","))
    return settings.allowing(allow_network, names)


def _service_settings(env_file: Path | None) -> "Settings":
    from bot.terminal.env_file import service_settings

    return service_settings(env_file, os.environ)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"simmer {__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Refine files with Claude, and check that the gain is real."""
    atexit.register(gc.freeze)  # a last collection over the SDK's classes takes half a second


@app.command()
def run(
    paths: Annotated[
        list[str] | None,
        Argument(metavar="PATH...", help="Files, directories, or a profile's name."),
    ] = None,
    config: Annotated[Path | None, Option(help="In place of .github/simmer.yml.")] = None,
    interactive: Annotated[
        bool, Option("--interactive", "-i", help="Ask about criteria, cost and what to do next.")
    ] = False,
    iterations: Annotated[
        int | None, Option(min=0, help="How many iterations. 0 only measures.")
    ] = None,
    more: Annotated[
        int | None, Option(min=1, help="Go on with the last run for this many iterations.")
    ] = None,
    candidates: Annotated[int | None, Option(help="Rivals in each iteration.")] = None,
    variants: Annotated[int | None, Option(help="Draft this many different directions.")] = None,
    criteria: Annotated[
        list[str] | None,
        Option(help="'clarity,tone', or 'name: what 10/10 looks like' once for each."),
    ] = None,
    cases: Annotated[str | None, Option(help="A file to run the prompt on, or 'draft'.")] = None,
    base: Annotated[
        str | None, Option(metavar="REF", help="For the gate, in place of the default branch.")
    ] = None,
    judge: Annotated[str | None, Option(help="auto, single or board.")] = None,
    guidance: Annotated[
        list[str] | None, Option(help="What you want, in plain words; once for each wish.")
    ] = None,
    plan: Annotated[
        bool, Option("--plan", help="Show the criteria and the cost, and end.")
    ] = False,
    apply: Annotated[bool, Option("--apply", help="Write a confirmed gain to the files.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print run.json.")] = False,
    allow_network: AllowNetwork = False,
    allow_env: AllowEnv = None,
    env_file: EnvFile = None,
) -> None:
    """Refine local files, with no GitHub."""
    from bot.terminal.order import LocalOrder, read_criteria
    from bot.terminal.run import run_locally

    keys = {
        "iterations": more or iterations,
        "candidates": candidates,
        "variants": variants,
        "criteria": read_criteria(criteria or ()) or None,
        "cases": cases,
        "judge": judge,
    }
    order = LocalOrder(
        paths=paths or (),
        config=config,
        keys={key: value for key, value in keys.items() if value is not None},
        base=base,
        guidance="\n\n".join(guidance or ()),
        continues=more is not None,
        only_plans=plan,
        is_interactive=interactive,
        apply=apply,
        as_json=as_json,
    )
    if more is not None and iterations is not None:
        raise Refusal("`--more` says how many iterations to run, so leave out `--iterations`.")
    settings = _settings(env_file, allow_network, allow_env)
    raise typer.Exit(run_locally(order, settings, os.environ))


@app.command()
def demo(
    file: Annotated[Path | None, Argument(help="Your own text, in place of an example.")] = None,
    example: Annotated[str | None, Option(help="email, prompt, pipeline or function.")] = None,
    iterations: Iterations = None,
    live: Annotated[bool, Option("--live", help="Use the configured model, and pay.")] = False,
    env_file: EnvFile = None,
) -> None:
    """See the whole flow on loopback, with no account or key."""
    from bot.demo.show import show

    model = _settings(env_file) if live else None
    raise typer.Exit(show(file, example, iterations, model, os.environ))


@app.command()
def init(env_file: EnvFile = None) -> None:
    """Write a config and a workflow, and try the scripts."""
    from bot.terminal.init import initialise, print_next_steps
    from bot.terminal.preflight import try_scripts

    settings = _settings(env_file)
    if initialise(Path.cwd()):
        print("\nTrying the scripts in a sandbox:", flush=True)
        if not try_scripts(None, settings, os.environ):
            print("Once that is mended, `simmer check --run` tries them again.")
    print_next_steps(Path.cwd())


@app.command()
def check(
    file: Annotated[Path | None, Argument(help="By default, .github/simmer.yml.")] = None,
    schema: Annotated[bool, Option("--schema", help="Print the JSON Schema for editors.")] = False,
    runs_scripts: Annotated[
        bool, Option("--run", help="Also do the preflight, which needs no model.")
    ] = False,
    allow_network: AllowNetwork = False,
    allow_env: AllowEnv = None,
    env_file: EnvFile = None,
) -> None:
    """Validate a config."""
    from bot.terminal.check import describe_config, json_schema

    print(json_schema() if schema else describe_config(file, Path.cwd()), flush=True)
    if runs_scripts:
        from bot.terminal.preflight import try_scripts

        settings = _settings(env_file, allow_network, allow_env)
        raise typer.Exit(0 if try_scripts(file, settings, os.environ) else 1)


@app.command()
def doctor(env_file: EnvFile = None) -> None:
    """Test an installation, and say how to mend it."""
    from bot.terminal.doctor import examine

    raise typer.Exit(0 if examine(_service_settings(env_file), os.environ) else 1)


@app.command("create-app")
def create_app(
    url: Annotated[str, Option(prompt="Simmer's public URL", help="Where GitHub can reach it.")],
    org: Annotated[str | None, Option(help="The organisation that will own the App.")] = None,
    env_file: EnvFile = None,
) -> None:
    """Register the GitHub App, and write its keys to .env."""
    from bot.settings import ENV_FILE
    from bot.terminal.create_app import register

    register(url, org, _service_settings(env_file), env_file or ENV_FILE)


@app.command()
def serve(
    host: Address = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    env_file: EnvFile = None,
) -> None:
    """Run the GitHub App: its webhook and a worker."""
    from bot.service.process import run_app

    run_app(_service_settings(env_file), os.environ, host, port)


@app.command()
def worker(
    host: Address = "127.0.0.1",
    port: Annotated[int | None, Option(min=0, max=65535, help="For /healthz and /metrics.")] = None,
    env_file: EnvFile = None,
) -> None:
    """Run a further worker on the same database."""
    from bot.service.process import run_worker

    run_worker(_service_settings(env_file), os.environ, host, port)


@app.command()
def action() -> None:
    """Handle one event inside GitHub Actions."""
    from bot.action.job import run_job
    from bot.settings import load_settings

    # A `.env` in a runner's working directory may be a pull request's.
    raise typer.Exit(run_job(load_settings(env_file=None), os.environ))
