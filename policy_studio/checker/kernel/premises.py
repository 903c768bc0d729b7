"""All that an evaluation may use: the background that every step shares, and the premises of one step."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from types import MappingProxyType
from typing import TypeAlias

from policy_studio.checker.kernel.evidence import Evidence
from policy_studio.checker.kernel.gaps import Need
from policy_studio.checker.kernel.policy import Policy, Stratum
from policy_studio.checker.kernel.terms import Atom, Pattern
from policy_studio.checker.kernel.truth import Known

# For each pattern that a universal negation denies, these are the only records of which it could hold.
Exceptions: TypeAlias = Mapping[Pattern, Collection[str]]


@dataclass(slots=True)
class WhyUndecided:
    """Why atoms that a completion left undecided are so. Later contests and presumptions depend on the reason."""

    turns_on: dict[Atom, list[Atom]] = field(default_factory=dict)  # These are the undecided atoms that each reads.
    contested: set[Atom] = field(default_factory=set)
    awaited: set[Need] = field(default_factory=set)  # A missing fact could bring these outcomes about.

    def update(self, other: WhyUndecided) -> None:
        self.turns_on |= other.turns_on
        self.contested |= other.contested
        self.awaited |= other.awaited


@dataclass(frozen=True, slots=True)
class Background:
    """What a step may use without citing it."""

    policy: Policy
    evidence: Evidence
    now: datetime | None
    why_undecided: WhyUndecided = field(default_factory=WhyUndecided)


class Premises(ABC):
    """What one evaluation may take as known. For a step, that is what the steps that it cites show: see `proof.py`."""

    stratum: Stratum | None = None  # This is the stratum that is being worked out.
    exceptions: Exceptions = MappingProxyType({})
    witnesses: Mapping[str, Collection[str]] = MappingProxyType({})

    @abstractmethod
    def look_up(self, atom: Atom) -> tuple[Known, bool]:
        """Return what is known of the atom, and whether it is examined, so that nothing more can be known of it."""
