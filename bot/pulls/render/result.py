"""The comment that ends a run."""

from bot.loop.stop_rules import on_plateau
from bot.report import summary
from bot.report.blocks import Markdown
from bot.report.markdown import as_markdown
from bot.report.result import HostWords, result
from bot.run.state import Run


def result_comment(run: Run, landing: str, offers: list[str]) -> str:
    """`landing` is Markdown that says what happened to the pull request's branch."""
    is_pasted = run.brief.target.kind == "pasted"
    words = HostWords(
        to_draft_cases="`cases=draft`",
        to_answer="`/simmer more, …`",
        to_take=lambda rival: "" if is_pasted else f"`/simmer apply {rival.id}` takes it",
        landing=[Markdown(landing)],
        offers=offers,
    )
    return as_markdown(*result(run, words))


def offers(run: Run, *, can_apply: bool, can_undo: bool) -> list[str]:
    if not run.iterations:
        return ["`/simmer` tries again"]
    if run.offers_variants:
        return _variant_offers(run)
    if run.options.iterations == 0:
        return ["`/simmer more 3` tries to improve it"]
    is_stuck = on_plateau(run) and run.judging == "single"
    offered = {
        "`/simmer apply` lands it": can_apply and run.has_gain,
        "`/simmer more` goes on from the best": True,
        "`/simmer more judge=board` asks three judges, as one finds no more gains": is_stuck,
        "`/simmer apply N` picks another iteration": (can_apply or can_undo)
        and len(run.iterations) > 2,
        "`/simmer undo` reverts the landing": can_undo,
    }
    return [text for text, is_offered in offered.items() if is_offered]


def _variant_offers(run: Run) -> list[str]:
    letters = [summary.variant_letter(one) for one in summary.alternatives(run)]
    first, last = letters[0], letters[-1]
    words = f"with {first}'s opening" if first != last else "shorter"
    refine = f"`/simmer more {last}, {words}` refines one"
    is_pasted = run.brief.target.kind == "pasted"
    return [refine] if is_pasted else [f"`/simmer apply {last}` takes one", refine]
