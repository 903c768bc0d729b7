"""The denials of verbs, and the deontic pairing of `must` with `may`, whose denial is `must not`."""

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
    """Return the template that denies (subject, verb, …). `base` is the verb as it stands after `does not`."""
    subject, verb, *rest = affirmed
    if verb == "has" and rest and str(rest[0]).split()[0].endswith(("ed", "been")):
        return (subject, "has not", *rest)
    return (subject, _DENIALS.get(str(verb), f"does not {base}"), *rest)


def affirmed_modal(denied: str) -> str:
    """Return the modal verb that this one denies before `not`: `may` for `must`, `must` for `need`, or itself."""
    return {"must": "may", "need": "must"}.get(denied, denied)


def twin_words(words: tuple[str, ...]) -> tuple[str, ...] | None:
    """Return the phrase with `must` and `may` exchanged, or None if it starts with neither."""
    return (_TWINS[words[0]], *words[1:]) if words[0] in _TWINS else None


def duties_with_permissions(predicates: Mapping[str, Predicate]) -> Iterator[tuple[Predicate, Predicate]]:
    """Yield each `must …` predicate with its `may …`, if the policy has both."""
    for key, predicate in predicates.items():
        is_duty = predicate.type is None and predicate.affirmed[1] == "must"
        if is_duty and (permission := predicates.get(key.replace(" must ", " may ", 1))):
            yield predicate, permission
