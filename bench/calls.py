"""What the reference job asks of the model."""

from collections.abc import Iterator, Sequence

from bench.rig import Rig, Row, weak_prose, wordy_verdict
from bench.stand_ins.model.server import Exchange
from bot.demo.model.question import Question
from bot.model.messages import Json

CACHE_WRITE, CACHE_READ = 1.25, 0.1  # the price of each, with fresh input as 1


def longest_chain(exchanges: Sequence[Exchange]) -> int:
    """The most requests of which each began after the one before had ended."""
    length, free_at = 0, 0.0
    for exchange in sorted(exchanges, key=lambda exchange: exchange.ended):
        if exchange.began >= free_at:
            length, free_at = length + 1, exchange.ended
    return length


def _with_a_dissenter(question: Question) -> Json:
    is_dissenting = question.first("lens").startswith("third") and not question.first("peers")
    return wordy_verdict(question, spread=2 * is_dissenting)


def calls(rig: Rig) -> Iterator[Row]:
    cases = (
        ("Board that deliberates every round", "board", _with_a_dissenter, (36, 16, None)),
        ("Board whose judges agree", "board", wordy_verdict, (24, 12, 290)),
        ("Single judge", "single", wordy_verdict, (11, 8, 125)),
    )
    exchanges = rig.model.exchanges
    for name, judge, verdict, (requests, chain, kilobytes) in cases:
        rig.model.answers["submit_verdict"] = verdict
        rig.run(rig.open(judge=judge))
        yield Row(f"{name}: requests", len(exchanges), requests)
        yield Row(f"{name}: longest chain", longest_chain(exchanges), chain)
        yield Row(f"{name}: sent", sum(e.size for e in exchanges) / 1000, kilobytes, "KB")

    rig.run(rig.open({"text.md": weak_prose(40_000)}, "board"))
    bills = [exchange.bill for exchange in exchanges]
    billed = sum(b.fresh + CACHE_WRITE * b.written + CACHE_READ * b.read for b in bills)
    uncached = sum(b.fresh + b.written + b.read for b in bills)
    yield Row("Board on a 40 KB file: input billed", 100 * billed / uncached, 55, "%")
