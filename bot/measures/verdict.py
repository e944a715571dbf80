"""The seven rules. A gain is confirmed only if each of them holds; docs/confirmed.md has them too.

A rule gives nothing if it holds, and otherwise says what is missing.
"""

from dataclasses import dataclass

from bot.markup import first_few, one_line
from bot.measures.proof import Proof
from bot.run.findings import Confirmation


@dataclass(frozen=True)
class Shortfall:
    why: str
    goes_back: bool = False  # the generator may be told, and could mend it


def gain(proof: Proof) -> Shortfall | None:
    """The deciding measure shows its lead afresh. A loss or a doubt is for a later rule to name."""
    found = proof.decisive
    why = found.why or "it did not hold when measured again"
    return Shortfall(why) if found.standing == "level" else None


def guards(proof: Proof) -> Shortfall | None:
    """No other measure is worse, among those of every profile that covers a changed file."""
    worse = (found for found in proof.findings() if found.standing == "worse")
    return next((Shortfall(found.why, goes_back=not found.is_private) for found in worse), None)


def sight(proof: Proof) -> Shortfall | None:
    """Some measure sees each changed file."""
    if not proof.unseen:
        return None
    why = f"nothing tested the change to {first_few(proof.unseen, 3)}. {proof.why_blind}"
    return Shortfall(why.rstrip(". "), goes_back=proof.has_tested_part)


def request(proof: Proof) -> Shortfall | None:
    """A gain that rests on opinion does what was asked, and opinion can tell that it does."""
    if not proof.deciding.IS_OPINION:
        return None
    for text, measurement in proof.unmeasured.items():
        why = f"judges cannot tell whether “{one_line(text, 100)}” is met. It takes a measurement"
        return Shortfall(f"{why}: {measurement.rstrip('.')}")
    for text in proof.ignored:
        return Shortfall(f"it does not do what was asked: {one_line(text, 200).rstrip('.')}")
    return None


def objections(proof: Proof) -> Shortfall | None:
    """No judge's objection stands."""
    standing = ". Also, ".join(objection.rstrip(".") for objection in proof.upheld)
    return Shortfall(standing, goes_back=True) if standing else None


def unknown(proof: Proof) -> Shortfall | None:
    """Nothing unknown was counted as good."""
    return next((Shortfall(it.why) for it in proof.findings() if it.standing == "unknown"), None)


def held_back(proof: Proof) -> Shortfall | None:
    """The held-back cases were unseen."""
    return Shortfall(proof.decisive.exposure) if proof.decisive.exposure else None


RULES = (gain, guards, sight, request, objections, unknown, held_back)


def verdict(proof: Proof) -> Confirmation:
    """Ends at the first rule that does not hold, since the later ones cost time and money."""
    asked = ((rule.__name__.replace("_", " "), rule(proof)) for rule in RULES)
    missing, found = next(((name, it) for name, it in asked if it), ("", Shortfall("")))
    return Confirmation(
        decided_by=proof.deciding.name,
        findings=proof.found,
        missing=missing,
        held_because=found.why,
        goes_back=found.goes_back,
        unseen=tuple(proof.unseen) if missing == "sight" else (),
    )
