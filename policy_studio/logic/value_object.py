"""Decorators for immutable data that is quick to make."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

Data = TypeVar("Data")


@dataclass_transform(frozen_default=True)
def value_object(cls: type[Data]) -> type[Data]:
    """Make a dataclass that compares and hashes by its fields.

    Only the type checker keeps it frozen, since a dataclass that guards itself takes four times as long to make.
    """
    return dataclass(slots=True, unsafe_hash=True)(cls)


@dataclass_transform(frozen_default=True, eq_default=False)
def identity_object(cls: type[Data]) -> type[Data]:
    """Make a dataclass like `value_object`, but with each instance equal only to itself."""
    return dataclass(slots=True, eq=False)(cls)
