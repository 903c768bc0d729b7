"""Taking from the step checker those atoms that an erasure leaves unexamined here, but that can still be proved.

An atom is unexamined here if any of its rules reads something erased, though another rule may settle it. Left so, it
would take with it every selection that has it in a key or in a member's condition.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from policy_studio.checker.batch.frames.columns import Column, Frame
from policy_studio.checker.batch.frames.packed import Packed, is_unexamined, read_cell
from policy_studio.checker.batch.frames.truths import FAILS, HOLDS
from policy_studio.checker.batch.rules.heads import arguments_at
from policy_studio.checker.kernel.errors import Json
from policy_studio.checker.kernel.terms import Predicate

# Given an atom as a certificate writes it, this returns in that form the outcome that the step checker has accepted a
# proof of, which is unknown if there is no such proof. The proof may cite only records and selections of the log.
Lemmas: TypeAlias = Callable[[list[str]], Json]


def with_lemmas(predicate: Predicate, atoms: Frame, verdicts: Column, lemmas: Lemmas) -> Column:
    """Return the verdicts on these atoms, with the proved outcome of each that is unexamined, if it has one."""
    if not any(map(is_unexamined, verdicts.values)):
        return verdicts
    settled = list(verdicts.listed())
    for row, verdict in enumerate(settled):
        if is_unexamined(verdict):
            outcome = lemmas([predicate.name, *map(str, arguments_at(atoms, row, len(predicate.argument_kinds)))])
            if not isinstance(outcome, dict):
                settled[row] = _verdict(predicate, outcome)
    return Column.unshared(settled)


def _verdict(predicate: Predicate, outcome: Json) -> int | Packed:
    if predicate.is_statement:
        return HOLDS if outcome else FAILS
    return None if outcome is None else read_cell(outcome, predicate.sort)
