"""The statements of one wording that some fact or rule might support, with hash indexes for joins."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Final, NamedTuple, Protocol, TypeAlias

from policy_studio.logic.terms import Condition, Constant, Not, Statement, Variable
from policy_studio.logic.values import Value

Row: TypeAlias = tuple[Value, ...]

_SIMPLE: Final = frozenset({Variable, Constant})


class Listed(Protocol):
    """Whatever is not listed has the `default` outcome, or is Unknown if there is none."""

    default: bool | None

    def __contains__(self, row: Row) -> bool: ...

    def matching(self, places: tuple[int, ...], key: Row) -> Sequence[Row]: ...


class Listing:
    def __init__(self, default: bool | None) -> None:
        self.default = default
        self.rows: dict[Row, None] = {}
        self._indexes: dict[tuple[int, ...], dict[Row, list[Row]]] = {}

    def __contains__(self, row: Row) -> bool:
        return row in self.rows

    def add(self, row: Row) -> bool:
        if row in self.rows:
            return False
        self.rows[row] = None
        for places, index in self._indexes.items():
            index[tuple(map(row.__getitem__, places))].append(row)
        return True

    def matching(self, places: tuple[int, ...], key: Row) -> Sequence[Row]:
        if places not in self._indexes:
            index = self._indexes[places] = defaultdict(list)
            for row in self.rows:
                index[tuple(map(row.__getitem__, places))].append(row)
        return self._indexes[places].get(key, ())


class Anchor(NamedTuple):
    """A condition that can hold only for listed statements, and so can drive a join."""

    wording: str
    arguments: tuple[Variable | Constant, ...]
    affirmed: bool

    def bound_places(self, bound: set[str]) -> tuple[int, ...]:
        return tuple([at for at, it in enumerate(self.arguments) if isinstance(it, Constant) or it.name in bound])


def as_anchor(condition: Condition) -> Anchor | None:
    statement = condition.condition if isinstance(condition, Not) else condition
    if not isinstance(statement, Statement):
        return None
    arguments: tuple[Any, ...] = statement.arguments
    return (
        Anchor(statement.wording, arguments, statement is condition)
        if _SIMPLE.issuperset(map(type, arguments))
        else None
    )
