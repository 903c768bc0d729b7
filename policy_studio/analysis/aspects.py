"""Describe what two versions can differ in beside their answers: scope, reasons, groups and refused rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from policy_studio.analysis.edits import Edit, Edits
from policy_studio.analysis.versions import Topic, Version
from policy_studio.logic.reasons import reason_tests
from policy_studio.logic.rules import Origin, Outcome
from policy_studio.logic.terms import ALWAYS, Condition, Not, any_of


class Aspect(NamedTuple):
    """A condition on a topic's variables that each version has, and that shows in what a batch gives."""

    name: str
    conditions: tuple[Condition, Condition]
    words: dict[str, str]  # This has what each answer to the condition comes to. Two may come to the same.
    edits: list[Edit]  # These changed the condition's own words.


def scopes_of(edits: Edits, topic: Topic) -> tuple[Condition, Condition]:
    """Return each version's scope for the topic. A version that has no `Decide` for it leaves nothing out."""

    def scope(version: Version) -> Condition:
        return any_of(*[Topic.of(outcome).scope for outcome in _outcomes(version, topic)] or [ALWAYS])

    return scope(edits.old), scope(edits.new)


def aspects_of(edits: Edits, topic: Topic, name: str) -> Iterator[Aspect]:
    """Yield the scope and the reasons of the topic that has this name, if either version gives it any."""
    if (scopes := scopes_of(edits, topic)) != (ALWAYS, ALWAYS):
        words = {"True": "in scope", "Unknown": "in scope", "False": "out of scope"}
        changed = _decide_edits(edits, topic) if scopes[0] != scopes[1] else []
        yield Aspect(f"the scope of {name}", scopes, words, changed)
    old, new = (
        {(it.message, it.outcome): it.about(topic.places) for it in reason_tests(v.book.rules).get(topic.key, ())}
        for v in (edits.old, edits.new)
    )
    for reason in old | new:
        message, _ = reason
        conditions = old.get(reason, Not(ALWAYS)), new.get(reason, Not(ALWAYS))
        openings = {"True": "with", "Unknown": "perhaps with", "False": "without"}
        words = {kind: f'{opening} the reason "{message}"' for kind, opening in openings.items()}
        changed = _reason_edits(edits, topic.key, message) if conditions[0] != conditions[1] else []
        yield Aspect(f'the reason "{message}" for {name}', conditions, words, changed)


def grouping_edits(edits: Edits, topic: Topic) -> list[Edit]:
    """Return the changes to the topic's `Decide` sentences, if both versions have some and their `for` differs."""
    old, new = ({outcome.grouping for outcome in _outcomes(version, topic)} for version in (edits.old, edits.new))
    return _decide_edits(edits, topic) if old and new and old != new else []


def refusal_edits(edits: Edits) -> list[Edit]:
    """Return the `Refuse the row` sentences that were changed, added or removed."""
    # Conditions are compared as text, since one instant at two offsets is two values and yet compares equal.
    old, new = (
        {repr((refusal.variable, refusal.condition)): refusal.origin for refusal in version.book.refusals}
        for version in (edits.old, edits.new)
    )
    return _paired(edits, [old[key] for key in old if key not in new], [new[key] for key in new if key not in old])


def _outcomes(version: Version, topic: Topic) -> list[Outcome]:
    return [outcome for outcome in version.book.outcomes if Topic.of(outcome).unscoped == topic]


def _decide_edits(edits: Edits, topic: Topic) -> list[Edit]:
    old, new = ([outcome.origin for outcome in _outcomes(version, topic)] for version in (edits.old, edits.new))
    return _paired(edits, old, new)


def _paired(edits: Edits, old: Sequence[Origin], new: Sequence[Origin]) -> list[Edit]:
    return [edits.between(*origins) for origins in zip_longest(old, new)]


def _reason_edits(edits: Edits, key: str, message: str) -> list[Edit]:
    """Return the changes to the rules that give the message or, failing those, to any of the predicate's rules."""
    own, others = [], edits.reordered(key)
    for pair in edits.pairs(key):
        messages = [rule and rule.reason for rule in (pair.old, pair.new)]
        if message in messages and (pair.reworded or messages[0] != messages[1]):
            own.append(pair)
        elif pair.reworded:
            others.append(pair)
    return [edits.edit(pair) for pair in own or others]
