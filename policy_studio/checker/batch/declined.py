"""How the set checker says that it has no answer, which is not to say that anything is wrong."""

from __future__ import annotations

from typing import Final

_PAIRS_IN_ANY_RUN: Final = 20_000_000
_PAIRS_PER_RECORD: Final = 200


class Declined(Exception):
    """The run cannot be worked out by sets, and so must be proved in steps. The message says why."""


class TooMuchWork(Declined):
    """The run compares too many pairs of records. To prove it in steps would take longer still."""


class WorkLimit:
    """It counts the pairs of records that are looked at one by one, so that a cross product cannot run for hours."""

    def __init__(self, records: int) -> None:
        self._most = self.left = _PAIRS_IN_ANY_RUN + _PAIRS_PER_RECORD * records

    def spend(self, pairs: int, place: str) -> None:
        """Count pairs that a rule or a question is about to look at. Raise TooMuchWork if they pass the limit."""
        self.left -= pairs
        if self.left < 0:
            raise TooMuchWork(
                f"{place} would compare more than {self._most:,} pairs of records. "
                "Add a condition that links the two, such as that a field of one is a field of the other."
            )
