"""How the checker says no."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

# Data that has not been read into a type of its own, and may have any shape.
Json: TypeAlias = Any

# A message can name a predicate with its arguments, or anything else by a phrase.
Subject: TypeAlias = tuple[object, Sequence[object]] | str

# Reading data of the wrong shape raises one of these. The checker treats each as a rejection.
MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)


class Rejected(Exception):
    """Something does not pass. The message says what is wrong, in words for an auditor."""


def require(condition: object, message: str, about: Subject | None = None) -> None:
    """Raise Rejected unless the condition is true. If it is `about` something, that is named at the message's {}."""
    if not condition:
        raise Rejected(message if about is None else message.format(describe(about)))


def describe(subject: Subject) -> str:
    """Return the words by which a message names an atom, a pattern or a phrase."""
    if isinstance(subject, str):
        return subject
    predicate, arguments = subject
    if not arguments:
        return f"“{predicate}”"
    names = ", ".join("…" if argument is None else str(argument) for argument in arguments)
    return f"“{predicate}” ({names})"
