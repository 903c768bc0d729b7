"""How a value on one side of a link compares with the exact values on the other, and where it lies on their line."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, date, datetime
from enum import Enum, auto
from functools import cached_property
from math import gcd
from typing import Any, Final

from policy_studio.checker.batch.frames.columns import Column, each
from policy_studio.checker.batch.frames.packed import Inexact, Packed, Ratio, is_exact, is_long, packed, unpacked
from policy_studio.checker.kernel.arithmetic import compare
from policy_studio.checker.kernel.dates import MICROSECOND, MICROSECONDS_IN
from policy_studio.checker.kernel.truth import UNDECIDED

_MOST_UNKNOWN_VALUES: Final = 8  # A term with more distinct ones than this does not get a class of records for each.
_EPOCH: Final = datetime(1970, 1, 1, tzinfo=UTC)


class Shape(Enum):
    """Where a link has several values on one side, the first of their shapes in this order counts."""

    NONE = auto()  # The comparison fails.
    OTHER = auto()  # It must be compared with each of them.
    BOUNDED = auto()  # It compares alike with all of those between two of its bounds.
    UNBOUNDED = auto()  # It compares alike with all of them.
    EXACT = auto()  # It can be looked up.


def _shape(value: Packed) -> Shape:
    if isinstance(value, Inexact):
        ends = bounds(value)
        return Shape.OTHER if any(map(is_long, ends)) else Shape.BOUNDED if ends else Shape.UNBOUNDED
    return Shape.NONE if value is None else Shape.OTHER if is_long(value) else Shape.EXACT


def _shapes(column: Column) -> Column:
    is_plain = set(map(type, column.values)) <= {str, date, datetime}
    return Column.constant(Shape.EXACT, len(column.codes)) if is_plain else each(_shape, column)


def inner_shapes(column: Column) -> Column:
    """Return each record's shape or, better, its unknown value, since the records that share one compare alike."""
    unknown = {value for value in column.values if isinstance(value, Inexact)}

    def class_of(value: Packed, shape: Shape) -> Shape | Packed:
        if shape is Shape.BOUNDED:
            return value if len(unknown) <= _MOST_UNKNOWN_VALUES else Shape.OTHER
        return value if shape is Shape.UNBOUNDED else shape

    return each(class_of, column, _shapes(column)) if unknown else _shapes(column)


def limit_shapes(columns: Sequence[Column]) -> Column:
    """Return the shape of the outer side of a limit, from its terms."""
    first, *others = map(_shapes, columns)
    return each(lambda *shapes: min(shapes, key=lambda shape: shape.value), first, *others) if others else first


class EquatedTerm:
    """The inner term of an equality, with its value for each record."""

    def __init__(self, column: Column) -> None:
        self.column = normalised(column)

    def outer_shapes(self, outer: Column) -> Column:
        """Return the shapes of the other side. Bounds that take in every record's value are as good as none."""

        def widened(value: Packed, shape: Shape) -> Shape:
            if shape is not Shape.BOUNDED:
                return shape
            takes_in_all = all(compare("=", (unpacked(value), extreme)) is UNDECIDED for extreme in self._extremes)
            return Shape.UNBOUNDED if takes_in_all else Shape.OTHER

        shapes = _shapes(outer)
        return each(widened, outer, shapes) if Shape.BOUNDED in shapes.values else shapes

    @cached_property
    def _extremes(self) -> list[Any]:
        exact: list[Any] = [unpacked(value) for value in self.column.values if is_exact(value)]
        return [min(exact), max(exact)] if exact else []


def normalised(column: Column) -> Column:
    """Return the values in a form that is the same for two exact ones just if "=" holds between them."""
    return each(_reduced, column) if tuple in map(type, column.values) else column


def _reduced(value: Packed) -> Packed:
    if not isinstance(value, tuple):
        return value
    common = gcd(*value)
    return value[0] // common, value[1] // common


def bounds(value: Packed) -> list[Packed]:
    """Return the finite bounds of an unknown value. Any other value is its own."""
    if not isinstance(value, Inexact):
        return [value]
    return [packed(bound.value) for bound in (value.value.low, value.value.high) if bound]


def point(value: Packed) -> Ratio:
    """Return where a number, a date or a time lies on its line. Any other value is put at zero."""
    if isinstance(value, tuple):
        return value
    if isinstance(value, datetime):
        return (value - _EPOCH) // MICROSECOND, 1
    return value.toordinal() * MICROSECONDS_IN["day"] if isinstance(value, date) else 0, 1
