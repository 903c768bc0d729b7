"""Reading the answer that a person gives in an override. It must be one that the question could have."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Final

from policy_studio.actions.what_if import NONE, read_typed, require_listed
from policy_studio.language.printer import English
from policy_studio.logic.errors import InputError
from policy_studio.logic.rules import Predicate, Question, Rulebook, What, Whether
from policy_studio.logic.terms import Read
from policy_studio.logic.values import plain_text

_UNSETTLED: Final = {"unknown": "Unknown", "conflict": "Conflict"}
_YES_OR_NO: Final = {"yes": "True", "true": "True", "no": "False", "false": "False"}


def read_answer(
    book: Rulebook, question: Question, text: str, names_of: Callable[[str], Collection[str]]
) -> str | list[str]:
    """Return the answer in the form that a certificate has, such as `60` for `$60.00`. Raises InputError.

    `names_of` gives the names of the records of a kind in the decision's run.
    """
    query, word = question.query, text.casefold()
    if isinstance(query, Whether):
        if word not in _YES_OR_NO | _UNSETTLED:
            raise InputError(f"“{question.text}” takes True, False or Unknown, and not “{text}”.")
        return (_YES_OR_NO | _UNSETTLED)[word]
    try:
        if isinstance(query, What):
            return _value(book, _predicate_asked(book, query), text, names_of)
        return _UNSETTLED.get(word) or _names(query.variable.kind, text, names_of(query.variable.kind))
    except InputError as error:
        raise InputError(f"{error} An override must be a possible answer to “{question.text}”") from None


def _predicate_asked(book: Rulebook, query: What) -> Predicate:
    if isinstance(query.value, Read):
        return book.predicates[query.value.predicate]
    return Predicate("", (), (), type=English(book.predicates).type_of(query.value))  # The question is a calculation.


def _value(book: Rulebook, predicate: Predicate, text: str, names_of: Callable[[str], Collection[str]]) -> str:
    assert predicate.type
    if text.casefold() in _UNSETTLED and text not in predicate.type.choices:
        return _UNSETTLED[text.casefold()]
    value = read_typed(book, predicate, text)
    if value is not None and predicate.type.base == "record":
        require_listed(names_of(predicate.type.unit), predicate.type.unit, str(value))
    return plain_text(value)


def _names(kind: str, text: str, listed: Collection[str]) -> list[str]:
    """Return the names in a list. They are separated by commas, or by semicolons where one has a comma in it."""
    if text in listed:
        return [text]
    if text.casefold() == NONE:
        return []
    given = {name.strip(): None for name in text.split(";" if ";" in text else ",") if name.strip()}
    for name in given or [text]:
        require_listed(listed, kind, name)
    return [name for name in listed if name in given]
