"""Brings a `run.json` that an earlier release wrote up to today's version."""

from collections.abc import Callable
from typing import Any

from bot.run.candidate import candidate_id

Document = dict[str, Any]


def _iterations_become_candidates(old: Document) -> Document:
    """In version 1 an iteration was its own candidate, and its rivals were only labels."""
    ids = [candidate_id(it["n"], 0, 1 + len(it.get("rivals", ()))) for it in old["iterations"]]
    iterations = []
    for it, leader_id in zip(old["iterations"], ids, strict=True):
        facts, labels = it.get("facts", {}), it.get("rivals", ())
        parent = None if it.get("parent") is None else ids[it["parent"]]
        samples = [] if facts.get("metric") is None else [facts["metric"]]
        ran_scripts = bool(facts.get("validation") or facts.get("evaluation"))
        evidence = facts | {"samples": samples, "is_stale": ran_scripts}
        leader = it | {"id": leader_id, "parent": parent, "evidence": evidence}
        rivals = [
            {
                "id": candidate_id(it["n"], attempt, 1 + len(labels)),
                "parent": parent,
                "key_change": label,
                "outcome": "outranked",
            }
            for attempt, label in enumerate(labels, 1)
        ]
        iterations.append({"n": it["n"], "leader_id": leader_id, "candidates": [leader, *rivals]})
    best = None if old["best"] is None else ids[old["best"]]
    baseline = best and ids[old.get("baseline", 0)]
    return old | {"iterations": iterations, "head": best, "best_id": best, "baseline_id": baseline}


# The first takes version 1 to 2, and so on. Add to the end, and never change one.
MIGRATIONS: list[Callable[[Document], Document]] = [_iterations_become_candidates]
