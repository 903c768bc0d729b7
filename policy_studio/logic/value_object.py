"""Immutable data that is quick to make."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

Data = TypeVar("Data")


@dataclass_transform(frozen_default=True)
def frozen(cls: type[Data]) -> type[Data]:
    """A dataclass that the type checker keeps frozen. One that guards itself takes four times as long to make."""
    return dataclass(slots=True, unsafe_hash=True)(cls)


@dataclass_transform(frozen_default=True, eq_default=False)
def frozen_and_unique(cls: type[Data]) -> type[Data]:
    """The same, where each is equal only to itself."""
    return dataclass(slots=True, eq=False)(cls)
