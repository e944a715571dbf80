"""Which options a pull request may run with. They come from the trusted config, never a record."""

from dataclasses import replace

from bot.config.ceilings import within_ceilings
from bot.config.layers import options_for
from bot.config.schema import Config, Options
from bot.errors import Refusal
from bot.loop.wiring import Host
from bot.pulls.parse.keys import Keys
from bot.run.state import Run
from bot.target.selection import other_profiles

FORK_NOTICE = (
    "This pull request is from a fork, so none of the config's scripts were run. They run only "
    "in the App, if its operator allows it and the comment names the reviewed commit with `sha=`."
)
_FULL_SHA = 40


def trusted_options(
    host: Host, config: Config, profile: str | None, keys: Keys, commit: str, is_fork: bool
) -> tuple[Options, list[str]]:
    """For a run on `commit`; with the notices to show."""
    _check_sha(keys.sha, commit)
    options, notices = options_for(config, profile, keys.overrides), []
    if is_fork and options.scripts:
        if not (host.may_run_fork_code and keys.sha):
            options, notices = without_scripts(options), [FORK_NOTICE]
        elif len(keys.sha) < _FULL_SHA:  # a short id is cheap to forge
            raise Refusal(
                "To run a fork's code, `sha=` must be the full id of the reviewed commit."
            )
    options, lowered = within_ceilings(options, keys.overrides, host.settings)
    return options, notices + lowered


def trusted_guards(
    host: Host, config: Config, run: Run, keys: Keys, is_fork: bool
) -> dict[str, Options]:
    """The other profiles that cover the run's target."""

    def allowed(profile: str | None) -> Options:
        assert run.origin is not None
        bare = replace(keys, overrides=Options())
        return trusted_options(host, config, profile, bare, run.origin.base, is_fork)[0]

    paths = () if run.brief.target.kind == "pasted" else run.brief.target.paths
    return other_profiles(config, run.options, paths, allowed)


def _check_sha(sha: str | None, commit: str) -> None:
    if sha and not commit.startswith(sha):
        raise Refusal(
            f"`sha={sha}` is not the commit that would be refined, which is `{commit}`. "
            "Review that one, then ask again."
        )


def without_scripts(options: Options) -> Options:
    if not options.scripts:
        return options
    unset = Options(
        setup=None,
        validate=None,
        evaluator=None,
        holdout=None,
        metric=None,
        report=None,
        evaluation=None,
        until=None if options.until == "pass" else options.until,
        # A schema for what a script prints has nothing left to check.
        output_contract=options.output_contract if options.contract_is_prose else "",
    )
    return options.overlaid(unset)
