"""Answers each of Simmer's questions by fixed rules. It is not a language model."""

import json
import re
from collections.abc import Callable

from bot.demo.model.blind_search import moves
from bot.demo.model.model_under_test import with_cues
from bot.demo.model.prose import HABITS, habit_for
from bot.demo.model.question import Question
from bot.markup import counted
from bot.model.messages import Json

_LABEL = "Rule-based stand-in:"
_NO_CRITERIA: Json = {"properties": {}}


def _scores(question: Question, schema: Json, kinds: tuple[str, ...], whose: str) -> Json:
    output = next((q for q in reversed(question.quotes) if f"On {whose}," in q.lead_in), None)
    text = _open_text(question, kinds)
    scores = {}
    for position, key in enumerate(schema["properties"]):
        if output:
            share = re.findall(r": (0\.\d+|1\.0+)$", output.text, re.MULTILINE)
            passed = "status 0:" in output.lead_in
            score = 1 + round(8 * float(share[-1])) if share else 8 if passed else 3
            seen = f"the output ends `{output.text.rpartition(chr(10))[2]}`"
        else:
            habit = habit_for(key, position)
            score = habit.score(text)
            seen = f"{counted(habit.faults(text), habit.fault)} in {len(text.split())} words"
        scores[key] = {"evidence": f"{_LABEL} {seen}.", "score": score}
    return scores


def _open_text(question: Question, kinds: tuple[str, ...]) -> str:
    return "\n\n".join(part for parts in question.open_parts(*kinds).values() for part in parts)


def verdict(question: Question) -> Json:
    kinds = ("seed", "candidate")
    scores = _scores(question, question.fields.get("scores", _NO_CRITERIA), kinds, "the candidate")
    text = _open_text(question, kinds)
    mendable = [habit for habit in HABITS if habit.mended(text) != text]
    advice = "The stand-in's rules find nothing more to change."
    if outputs := [quote for quote in question.quotes if "On the candidate," in quote.lead_in]:
        failures = re.findall(r"(?m)^FAIL.*", outputs[-1].text)
        advice = f"Mend these: {'; '.join(failures[:8])}" if failures else "Try another option."
    elif question.first("harness"):
        advice = question.first("failures") and "Give each label the words that it missed."
    elif mendable:
        advice = min(mendable, key=lambda habit: habit.score(text)).advice
    return {"scores": scores, "asi": advice}


def comparison(question: Question) -> Json:
    def version(label: str) -> Json:
        fields = question.fields[label]["properties"]
        kinds, whose = ("file", f"version-{label}"), f"version {label.upper()}"
        return {"scores": _scores(question, fields.get("scores", _NO_CRITERIA), kinds, whose)}

    return {"a": version("a"), "b": version("b")}


def candidate(question: Question) -> Json:
    answer, asked = _candidate(question), question.fields["edits"]["items"]["properties"]
    return answer | {"edits": [{name: edit[name] for name in asked} for edit in answer["edits"]]}


def _candidate(question: Question) -> Json:
    if path := question.first("new-path"):
        draft = f"{question.first('guidance')}\n"
        return {"edits": [_edit(path, "", draft)], "key_change": "the description, as is"}
    failures = re.findall(r"(?m)^Input: (.*)\nWanted: (.*)", question.first("failures"))
    for path, text in question.files("file").items() if failures else ():
        if cued := with_cues(text, failures):
            return {"edits": [_edit(path, "", cued[0])], "key_change": cued[1]}
    if found := _prose_edits(question):
        return found
    untried = list(moves(question))
    if not untried:
        path, text = next(iter(question.files("file").items()))
        return {"edits": [_edit(path, "", text)], "key_change": "no rule applies"}
    move = untried[0]
    answer = {}
    if "config" in question.fields:
        answer = {"config": move.config, "untried": ", ".join(m.config for m in untried[1:])}
    return answer | {"edits": [_edit(move.path, "", move.text)], "key_change": move.change}


def _prose_edits(question: Question) -> Json | None:
    files, advice = question.files("file"), question.first("next-move")
    if not any(habit.advice in advice for habit in HABITS):
        return None
    dropped = re.findall(r"dropped: (.*)", question.first("history"))
    habits = [habit for habit in HABITS if not any(habit.change in line for line in dropped)]
    habits.sort(key=lambda habit: habit.advice not in advice)
    rival = re.search(r"This is attempt (\d+)", question.text)
    for habit in habits[int(rival[1]) - 1 if rival else 0 :]:
        edits = []
        for path, parts in question.open_parts("file").items():
            is_whole = parts == [files[path]] and not question.first("file-part")
            edits += [
                _edit(path, "" if is_whole else part, habit.mended(part))
                for part in parts
                if habit.mended(part) != part
            ]
        if edits:
            return {"edits": edits, "key_change": habit.change}
    return None


def _edit(path: str, old: str, new: str) -> Json:
    return {"path": path, "old": old, "new": new}


def criteria(_: Question) -> Json:
    return {"criteria": [{"description": h.ideal, "name": h.criterion} for h in HABITS]}


def lenses(_: Question) -> Json:
    names = ("first stand-in", "second stand-in", "third stand-in")
    return {"lenses": [{"description": "Apply the fixed rules.", "name": name} for name in names]}


def minutes(question: Question) -> Json:
    advice = json.loads(question.first("verdicts"))[0]["asi"]
    return {"working": "-", "not_working": "-", "direction": advice, "asi": advice}


ANSWERS: dict[str, Callable[[Question], Json]] = {
    "submit_verdict": verdict,
    "submit_comparison": comparison,
    "submit_candidate": candidate,
    "submit_criteria": criteria,
    "submit_lenses": lenses,
    "submit_minutes": minutes,
}
