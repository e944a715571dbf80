"""Brings a `run.json` that an earlier release wrote up to today's version."""

import re
from collections.abc import Callable
from typing import Any

from bot.markup import joined
from bot.run.candidate import candidate_id
from bot.run.instructions import read_instructions, sort_words

Document = dict[str, Any]

_CONTEXT = re.compile(
    r"(?m)^(?:This is about (?:lines \d+ to \d+|deleted text|a new file)"
    r"|The review thread so far):$"
)
_MEASURE_OF = {
    "tests": "evaluator",
    "primary": "judges",
    "composite": "judges",
    "defects": "judges",
}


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


def _evidence_goes_by_measure(old: Document) -> Document:
    """In version 2 all evidence was one record, and a confirmation was one text."""
    has_metric = bool(old["brief"]["options"].get("metric"))
    for one in (one for iteration in old["iterations"] for one in iteration["candidates"]):
        one["evidence"] = migrated_evidence(one.get("evidence", {}), has_metric)
        judgements = filter(None, (one.get("judgement"), one.get("rejudged")))
        for opinion in (opinion for judged in judgements for opinion in judged["opinions"]):
            opinion["defects"] = [{"problem": text} for text in opinion.get("defects", ())]
    new = old | {"listings": _listings(old.get("case_findings") or {})}
    if found := old.get("confirmation"):
        name = _MEASURE_OF.get(found["decided_by"], found["decided_by"])
        finding = {"standing": "better" if found["confirmed"] else "level", "said": found["detail"]}
        why = found.get("held_because")
        new["confirmation"] = {
            "decided_by": name,
            "findings": {name: finding},
            "missing": "" if found["confirmed"] else "guards" if why else "gain",
            "held_because": why or ("" if found["confirmed"] else "it did not hold"),
        }
    return new


def _words_become_instructions(old: Document) -> Document:
    """Version 1 kept a command's words in the guidance, and version 2 left them there."""
    brief, guidance = old["brief"], old["brief"].get("guidance", "")
    if brief["target"]["kind"] == "seedless":
        return old
    end = context.start() if (context := _CONTEXT.search(guidance)) else len(guidance)
    words = sort_words(guidance[:end])
    given = [{"text": one.text, "given_at": 0} for one in read_instructions(words.lasting)]
    brief["instructions"] = [*given, *brief.get("instructions", ())]
    brief["guidance"] = joined(words.guidance, guidance[end:])
    return old


def _origin_stands_apart(old: Document) -> Document:
    """In version 2 a person's choice was the run's, and `fresh` stood among the config's keys."""
    if origin := old.get("origin"):
        has_landed = old["baseline_id"] != old["iterations"][0]["leader_id"]
        origin["head"] = origin.get("head") or ("" if has_landed else origin["base"])
        origin["is_fresh"] = origin["overrides"].pop("fresh", False)
        origin["choice"] = old.pop("choice", None)
    return old


def migrated_evidence(old: Document, has_metric: bool) -> Document:
    """Also for the files beside `run.json`, which have no version but their shape."""
    if "samples" not in old:
        return old
    new: Document = {}
    if old.get("validation"):
        new["validate"] = old["validation"] | {"suite": old.get("validation_suite")}
    if old.get("evaluation"):
        new["evaluator"] = old["evaluation"]
    if new:
        last = list(new)[-1]
        new[last] = new[last] | {
            "log": old.get("log", ""),
            "suite": old.get("suite") or new[last].get("suite"),
        }
    for name, key in (("syntax", "syntax_failure"), ("schema", "contract_failure")):
        new |= {name: {"fault": old[key]}} if old.get(key) else {}
    if has_metric:
        unit, problem = old.get("unit", ""), old.get("metric_problem", "")
        new["metric"] = {"samples": old["samples"], "unit": unit, "problem": problem}
    if old.get("case_gain") is not None:
        new["cases"] = {"gain": old["case_gain"], "results": old.get("cases")}
    return new


def _listings(findings: Document) -> list[Document]:
    labels = {"wanted": "Wanted", "earlier_reply": "Before", "reply": "Reply", "why": "Why"}

    def entry(case: Document) -> Document:
        facts = {label: case[key] for key, label in labels.items() if case.get(key)}
        return {f"Line {case['line']}": case["input"]} | facts

    kinds = (kind for kind in ("fixed", "broken", "failing", "doubtful") if findings.get(kind))
    return [{"title": kind.title(), "entries": list(map(entry, findings[kind]))} for kind in kinds]


# The first takes version 1 to 2, and so on. Add to the end, and never change one.
MIGRATIONS: list[Callable[[Document], Document]] = [
    _iterations_become_candidates,
    lambda old: _origin_stands_apart(_words_become_instructions(_evidence_goes_by_measure(old))),
]
