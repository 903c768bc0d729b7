"""Opposites, and the tie between `must` and `must not`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Final

from policy_studio.logic.rules import Predicate, Template

_DENIALS: Final = {
    "is": "is not",
    "can": "cannot",
    "may": "must not",
    "must": "need not",
    "should": "should not",
    "will": "will not",
    "shall": "shall not",
}
_TWINS: Final = {"must": "may", "may": "must"}


def denial(affirmed: Template, base: str) -> Template:
    """The opposite of (subject, verb, …). `base` is the verb as it stands after `does not`."""
    subject, verb, *rest = affirmed
    if verb == "has" and rest and str(rest[0]).split()[0].endswith(("ed", "been")):
        return (subject, "has not", *rest)
    return (subject, _DENIALS.get(str(verb), f"does not {base}"), *rest)


def affirmed_modal(denied: str) -> str:
    """The verb that `must not` and `need not` deny. Any other denies itself."""
    return {"must": "may", "need": "must"}.get(denied, denied)


def twin_words(words: tuple[str, ...]) -> tuple[str, ...] | None:
    return (_TWINS[words[0]], *words[1:]) if words[0] in _TWINS else None


def duties_with_permissions(predicates: Mapping[str, Predicate]) -> Iterator[tuple[Predicate, Predicate]]:
    """Each `must …` predicate whose `may …` the policy has too."""
    for key, predicate in predicates.items():
        is_duty = predicate.type is None and predicate.affirmed[1] == "must"
        if is_duty and (permission := predicates.get(key.replace(" must ", " may ", 1))):
            yield predicate, permission
