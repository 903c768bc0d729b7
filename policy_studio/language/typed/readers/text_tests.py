"""Tests on text and on lists, and the lists that facts write."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Final

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.syntax.lexer import Word, quote
from policy_studio.language.typed.readers.calculations import require_a_value
from policy_studio.language.typed.readers.operands import Operand, as_choice, fitted
from policy_studio.logic.lists import SEPARATOR, items_of, list_of
from policy_studio.logic.operators import TextOperator
from policy_studio.logic.terms import Comparison, Constant
from policy_studio.logic.values import TEXT, Text, Type

_OPERATORS: Final[dict[str, TextOperator]] = {
    "contain": "contains", "start": "starts with", "end": "ends with", "include": "includes",
}  # fmt: skip


def spaced_text(words: Sequence[Word], verb: Sequence[Word]) -> Operand | None:
    """Return a quoted text with the spaces at its ends, if it has some and the verb looks inside a text."""
    if len(words) > 1 or not words[0].spaced or verb[0].key.startswith("include"):
        return None
    return Operand(words, Constant(Text(words[0].spaced), TEXT), TEXT)


def text_test(subject: Operand, verb: Sequence[Word], sought: Operand) -> Comparison:
    """Return `X contains Y`, `L includes Y` or the like."""
    operator = _OPERATORS[verb[0].key.removesuffix("s")]
    require_a_value(sought)
    text, part = (fitted(operand, TEXT, f"what {quote(verb)} takes") for operand in (subject, sought))
    if operator != "includes":
        require_a_value(subject)
        return Comparison(operator, (text, part))
    if not (subject.type and subject.type.is_list):
        raise Refusal(
            verb, f"{subject.description}, and only a list has items. Write “contains” to look inside a text."
        )
    if isinstance(part, Constant) and SEPARATOR.search(str(part.value)):
        raise Refusal(sought.words, f"{quote(sought.words)} is several items. Write a condition for each.")
    part, refusal = as_choice(sought, part, subject.type, f"An item of {quote(subject.words)}")
    if refusal:
        raise refusal
    return Comparison(operator, (text, part))


def written_list(operand: Operand, of: Type, key: str) -> Constant:
    """Return the list that a fact writes as one text, such as `"milk; egg"`, in its one form."""
    text = fitted(operand, TEXT, f"“{key}”")
    if not isinstance(text, Constant):
        raise Refusal(operand.words, f'“{key}” is a list, so write its items in one text, as in “"milk; egg"”.')
    items = []
    for item in items_of(str(text.value)):
        named = replace(operand, words=[operand.words[0]._replace(text=item, spaced="")])
        choice, refusal = as_choice(named, replace(text, value=item), of, f"An item of “{key}”")
        if refusal:
            raise Refusal(operand.words, refusal.message)
        assert isinstance(choice, Constant)
        items.append(str(choice.value))
    if not items:
        raise Refusal(operand.words, f"{quote(operand.words)} has no item. Write one, or leave the fact out.")
    return Constant(list_of(items), of)
