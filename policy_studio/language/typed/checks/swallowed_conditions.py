"""Conditions and checks that have slipped into a conclusion, where they are only words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from policy_studio.language.diagnostics import Objection
from policy_studio.language.inflection import PREPOSITIONS
from policy_studio.language.lowering.scope import Assertion
from policy_studio.language.lowering.usage import Usage
from policy_studio.language.syntax.lexer import quote, written
from policy_studio.language.typed.everyday_phrases import EVERYDAY_PHRASES
from policy_studio.language.typed.tagger import SET_PHRASES
from policy_studio.language.typed.vocabulary import TypedVocabulary, Words, matched

_COMPARING: Final = frozenset({"COMPARATOR", "COMPARING_VERB", "DIFFERENT", "BETWEEN"})
_RESTRICTING: Final = frozenset({"IF", "EXCEPT_FOR", "ONLY"})
_OPENERS: Final = PREPOSITIONS | {"without", "should", "until"}
_CONDITIONS: Final = {"with": "if it has", "without": "unless it has"}


def swallowed_conditions(
    usage: Usage, assertions: Sequence[Assertion], vocabulary: TypedVocabulary
) -> Iterator[Objection]:
    """Object to `A lease must not be renewed without a guarantor`, which is a new wording that holds of every lease.

    A wording that the policy goes on to use or decide is taken to be meant as it stands.
    """
    for assertion in assertions:
        key, words = assertion.predicate, assertion.words
        if vocabulary.predicates[key].type or key in usage.consulted or key not in usage.rules:
            continue
        found, kind = matched(words), vocabulary.predicates[key].argument_kinds[0]
        own = [rule for rule in usage.rules[key] if rule.origin.start <= words[0].start < rule.origin.end]
        if (at := _comparison_in(found, vocabulary)) is not None:
            message = f"{quote(words[at:])} would be only words of the conclusion, and nothing would be compared."
            yield Objection(words[at:], f"{message} Say what follows from a breach, as in “… is not compliant if …”.")
        elif at := _condition_in(
            assertion, any(rule.unconditional and rule.mode == "plain" for rule in own), vocabulary
        ):
            message = f"{quote(words[at:])} would be only words of the conclusion, and would restrict no {kind}."
            condition = f"{_CONDITIONS[found[at]]} {written(words[at + 1 :])}" if found[at] in _CONDITIONS else None
            yield Objection(words[at:], f"{message} Put a condition after “if”, or a figure in a value.", condition)


def _terminals(found: Words, at: int) -> set[str]:
    return {terminal for phrases in (SET_PHRASES, EVERYDAY_PHRASES) for terminal, _ in phrases.at(found, at)}


def _comparison_in(found: Words, vocabulary: TypedVocabulary) -> int | None:
    """Return where a phrase such as `must be at least 18` or `must not exceed the limit` starts to compare."""
    at = 1 + (found[1:2] == ("not",))
    at += found[at : at + 1] == ("be",)
    if found[0] not in ("must", "shall", "should", "may", "can") or at >= len(found):
        return None
    compares_a_figure = any(word[:1].isdigit() for word in found[at:])
    compares_a_field = any(_names_a_term(found, later, vocabulary) for later in range(at, len(found)))
    return at if _terminals(found, at) & _COMPARING and (compares_a_figure or compares_a_field) else None


def _condition_in(assertion: Assertion, is_unconditional: bool, vocabulary: TypedVocabulary) -> int:
    """Return where the words start that would restrict the rule or give a figure, or 0 if there are none."""
    words, found = assertion.words, matched(assertion.words)
    for at in range(1, len(found) - 1):
        terminals = _terminals(found, at)
        rest = range(at + 1, len(found))
        has_figure = any(words[later].kind in ("number", "date") for later in rest)
        has_term = any(_names_a_term(found, later, vocabulary) for later in rest)
        if "IF" in terminals and found[at + 1] in ("the", "its") and has_term:
            return at
        if is_unconditional and terminals & _RESTRICTING and (has_term or words[-1].capitalised):
            return at
        if is_unconditional and (found[at] in _OPENERS or terminals & _COMPARING) and (has_figure or has_term):
            return at
    return 0


def _names_a_term(found: Words, at: int, vocabulary: TypedVocabulary) -> bool:
    """Return whether the name of a field, or one of its choices, starts here."""
    offers = (*vocabulary.phrases.at(found, at), *vocabulary.index.phrases.at(found, at))
    return any(terminal in ("NOUN", "CHOICE", "CHOICE_PLURAL") for terminal, _ in offers)
