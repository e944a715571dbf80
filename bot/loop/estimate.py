"""What a run is likely to cost, before it is paid for."""

from dataclasses import dataclass, field

from bot.config.schema import Options
from bot.evaluate.cases.split import default_share
from bot.evaluate.paired_test import SEARCH_SAMPLES
from bot.loop.blind_confirmation import CALLS_PER_ORDER, CALLS_PER_ORDER_ON_PRIMARY
from bot.loop.case_runs import is_graded
from bot.loop.context import LoopContext
from bot.model.caller import Caller
from bot.model.catalog import CHARACTERS_PER_TOKEN
from bot.model.meter import USUAL_OUTPUT_TOKENS
from bot.model.usage import Tokens, Usage
from bot.roles.file_views import room_for, show_files
from bot.run.state import Run

_PROMPT_TOKENS = 1_500
_UNKNOWN_DRAFT_CHARACTERS = 4_000
_DRAFTED_CASES = 16
_CASE_REPLY_TOKENS = 200


@dataclass(frozen=True)
class Estimate:
    """From judges who agree at once, to judges who deliberate in every round."""

    low: Usage
    high: Usage
    script_runs: dict[str, int] = field(default_factory=dict)  # the most, by the script's key


def estimate(run: Run, context: LoopContext) -> Estimate:
    options, context = run.options, context.following(run)
    shown = show_files("file", context.boundary, run.original, room_for(context.writer))
    file_tokens = round((len(shown) or _UNKNOWN_DRAFT_CHARACTERS) / CHARACTERS_PER_TOKEN)

    def calls(count: int, copies: float, caller: Caller = context.reader) -> Usage:
        return _times(
            count, caller, Tokens(_PROMPT_TOKENS + round(copies * file_tokens), USUAL_OUTPUT_TOKENS)
        )

    drafts = options.variants or options.iterations * options.candidates
    is_board = run.judging == "board"
    readings = (1 + drafts) * ((len(options.panel) or 3) if is_board else 1)
    low, extra = calls(drafts, 1, context.writer) + calls(readings, 1.5), Usage()
    if is_board:
        low += calls(not options.panel, 1) + calls(1 + options.iterations, 0)
        extra += calls(readings, 1.5)
    if options.cases:
        fewest, most = _case_runs(options, len(context.cases.from_file) or _DRAFTED_CASES, drafts)
        each = _case_run(run, context, file_tokens)
        low, extra = sum([each] * fewest, low), sum([each] * (most - fewest), extra)
    elif options.confirm and drafts and not options.variants:
        low += calls(2 * CALLS_PER_ORDER, 1.5)
        extra += calls(
            2 * (CALLS_PER_ORDER_ON_PRIMARY - CALLS_PER_ORDER) * bool(options.primary), 1.5
        )
    return Estimate(low, low + extra, _script_runs(options, drafts))


def _times(count: int, caller: Caller, tokens: Tokens) -> Usage:
    return sum([caller.price(tokens)] * count, Usage())


def _case_run(run: Run, context: LoopContext, prompt_tokens: int) -> Usage:
    """One of average length, with its grading if most cases take one."""
    cases, settings = context.cases.from_file, run.options.case_settings
    given = round(
        sum(len(case.input) for case in cases) / max(len(cases), 1) / CHARACTERS_PER_TOKEN
    )
    reply = min(_CASE_REPLY_TOKENS, (settings and settings.max_tokens) or _CASE_REPLY_TOKENS)
    usage = context.cases.under_test.price(Tokens(prompt_tokens + given, reply))
    graded = sum(map(is_graded, cases))
    if 2 * graded >= len(cases):
        usage += context.reader.price(
            Tokens(_PROMPT_TOKENS // 3 + given + reply, _CASE_REPLY_TOKENS)
        )
    return usage


def _case_runs(options: Options, count: int, drafts: int) -> tuple[int, int]:
    if options.iterations == 0:
        return count, 2 * count
    held_back = round(
        count * (default_share(count) if options.held_back is None else options.held_back)
    )
    shown = count - held_back
    most = shown if shown <= 64 else shown // 2
    return (1 + drafts) * min(shown, 24) + 2 * held_back, (1 + drafts) * most + 2 * held_back


def _script_runs(options: Options, drafts: int) -> dict[str, int]:
    """With a repair for every draft, a noisy metric, and a branch that moves before the landing."""
    metric, retests = options.metric, 2
    samples = SEARCH_SAMPLES + 1 if metric else 1
    pairs = max(metric.repeats, metric.max_repeats, 2) if metric else 2
    preflight = (3 if metric else 2) * options.preflight
    evaluations = 1 + preflight + drafts * samples + 2 * pairs * options.confirm + retests
    most = {
        "setup": (options.setup, 1 + retests),
        "validate": (options.validator, evaluations + drafts + 2 * bool(options.holdout)),
        "evaluator": (options.evaluator, evaluations),
        "holdout": (options.holdout, 2),
    }
    return {key: count for key, (script, count) in most.items() if script}
