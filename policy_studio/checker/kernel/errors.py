"""How the checker says no."""

from __future__ import annotations

from typing import Any, TypeAlias

Json: TypeAlias = Any
# A predicate with its arguments: one statement, or one value.
Atom: TypeAlias = tuple[str, tuple[Any, ...]]

# What reading data of the wrong shape raises. The checker treats each as a rejection.
MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)


class Rejected(Exception):
    """The message says what is wrong, in words for an auditor."""


def require(condition: object, otherwise: str, about: Atom | None = None) -> None:
    """With an atom that it is `about`, the message has {} where that is to be named."""
    if not condition:
        raise Rejected(otherwise.format(describe(about)) if about else otherwise)


def describe(atom: Atom | str) -> str:
    if isinstance(atom, str):
        return atom
    names = ", ".join("…" if name is None else str(name) for name in atom[1])
    return f"“{atom[0]}” ({names})" if atom[1] else f"“{atom[0]}”"
