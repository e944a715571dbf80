"""Prompt caching by the documented rules, at four characters to a token."""

import json
import time
from dataclasses import dataclass
from hashlib import sha256

from bench.stand_ins.model.rules import without_cache_control
from bot.demo.model.question import blocks_of
from bot.demo.model.streaming import tokens_in
from bot.model.messages import Json

SMALLEST_TOKENS = 1024
LOOK_BACK_BLOCKS = 20
LIFE_SECONDS = {"5m": 300, "1h": 3600}


@dataclass(frozen=True)
class Bill:
    fresh: int
    read: int
    written: int
    written_for_an_hour: int  # a part of `written`
    entries: dict[str, int]  # the seconds that each prefix is kept for


class Cache:
    def __init__(self) -> None:
        self._expiry: dict[str, float] = {}

    def bill(self, request: Json) -> Bill:
        blocks: list[Json] = [
            {"start": [request["model"], request.get("tools"), request.get("system")]}
        ]
        blocks += [block for message in request["messages"] for block in blocks_of(message)]
        hashed, total, prefixes = sha256(), 0, []
        for block in map(without_cache_control, blocks):
            hashed.update(json.dumps(block, sort_keys=True).encode())
            total += tokens_in(block)
            prefixes.append((hashed.hexdigest(), total))
        marks = [
            index
            for index, block in enumerate(blocks)
            if "cache_control" in block and prefixes[index][1] >= SMALLEST_TOKENS
        ]
        within_reach = (p for m in marks for p in prefixes[max(m - LOOK_BACK_BLOCKS, 0) : m + 1])
        now = time.monotonic()
        read = max(
            (size for key, size in within_reach if self._expiry.get(key, 0) > now), default=0
        )
        stored = prefixes[marks[-1]][1] if marks else 0
        lives = {mark: blocks[mark]["cache_control"].get("ttl", "5m") for mark in marks}
        for_an_hour = max([read, *(prefixes[mark][1] for mark in marks if lives[mark] == "1h")])
        entries = {prefixes[mark][0]: LIFE_SECONDS[lives[mark]] for mark in marks}
        return Bill(total - stored, read, stored - read, for_an_hour - read, entries)

    def publish(self, bill: Bill) -> None:
        """At a reply's first token, and no sooner, its prefix can be read by other requests."""
        self._expiry |= {key: time.monotonic() + life for key, life in bill.entries.items()}
