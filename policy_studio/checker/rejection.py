"""How the checker says no."""

from __future__ import annotations

from typing import Any, TypeAlias

Json: TypeAlias = Any
# A wording with its arguments: one statement, or one value.
Cell: TypeAlias = tuple[str, tuple[Any, ...]]

# What reading data of the wrong shape raises. The checker treats each as a rejection.
MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)


class Rejected(Exception):
    """The message says what is wrong, in words for an auditor."""


def require(condition: object, otherwise: str, about: Cell | None = None) -> None:
    """With a cell that it is `about`, the message has {} where that is to be named."""
    if not condition:
        raise Rejected(otherwise.format(describe(about)) if about else otherwise)


def describe(cell: Cell | str) -> str:
    if isinstance(cell, str):
        return cell
    names = ", ".join("…" if name is None else str(name) for name in cell[1])
    return f"“{cell[0]}” ({names})" if cell[1] else f"“{cell[0]}”"
