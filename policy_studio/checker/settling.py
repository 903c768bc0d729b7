"""The two halves of "nothing more follows", for one reading of a set of cells."""

from __future__ import annotations

from typing import Any

from policy_studio.checker.calculation import NO, YES
from policy_studio.checker.conditions import CLOSED
from policy_studio.checker.rejection import Cell, Json, describe, require
from policy_studio.checker.rules import Rules, bit
from policy_studio.checker.values import CLASH, Span, meet, same


def in_conflict(view: Rules, cell: Cell, known: Any) -> bool:
    return known is CLASH or (view.policy.sort(cell[0]) == "yes/no" and known & (YES | NO) == YES | NO)


def open_to_addition(view: Rules, proved: dict[Cell, Any], *, consistent: bool) -> dict[Cell, Any]:
    """Nothing can be added to a conflict. Nor, if there is none, to what the closed world has denied."""

    def closed(cell: Cell, known: Any) -> bool:
        return consistent and view.policy.sort(cell[0]) == "yes/no" and known & (CLOSED | YES) == CLOSED

    return {
        cell: known for cell, known in proved.items() if not (in_conflict(view, cell, known) or closed(cell, known))
    }


def no_rule_adds(view: Rules, proved: dict[Cell, Any]) -> dict[Cell, list[Cell]]:
    """No fact or rule gives more than is proved. Returns the undecided cells that each one turns on."""
    turns_on = {}
    for cell, known in proved.items():
        view.undecided.clear()
        rules = view.policy.rules[cell[0]]
        if view.policy.sort(cell[0]) != "yes/no":
            nothing_new = same(meet(known, view.concluded(cell, rules)), known)
        else:
            nothing_new = (
                not view.concluded(cell, [rule for rule in rules if not known & bit(rule["outcome"])]) & ~known
            )
            if view.policy.closes(cell[0]) and not known & (NO | CLOSED):
                nothing_new = nothing_new and view.obstacle(cell, None, False) is not None
        require(nothing_new, "more follows about {} than the certificate shows", cell)
        require_all_examined(view, cell)
        if isinstance(known, Span) or (view.policy.sort(cell[0]) == "yes/no" and not known):
            turns_on[cell] = [read for read, _ in view.undecided if read]
    return turns_on


def each_could_be_supported(
    view: Rules, cells: list[Cell], proved: dict[Cell, Any], set_aside: set[Cell], order: Json
) -> None:
    """No part of the set could be closed: taken in this order, each default is opposed by the ones before."""
    standing = {(cell, rule) for cell, known in proved.items() for rule in _open_defaults(view, cell, known)}
    assumed: dict[Cell, int] = dict.fromkeys(cells, 0)
    by_cell: dict[Cell, list[int | None]] = {cell: [] for cell in cells}
    for cell, number in standing:
        by_cell[cell].append(number)

    def default_outcome(number: int | None) -> bool:
        return number is not None and view.policy.by_number[number]["outcome"] is True

    def reassume(cell: Cell) -> None:
        if cell not in set_aside:
            assumed[cell] = sum({bit(default_outcome(n)) for n in by_cell[cell] if (cell, n) in standing})

    for cell in cells:
        reassume(cell)
    values = {cell for cell in cells if view.policy.sort(cell[0]) != "yes/no"}
    through = {cell for cell in values - set_aside if cell[0] not in view.policy.value_loops}
    for position, number in order:
        cell = cells[position]
        require((cell, number) in standing, "the order names no open default of {}", cell)
        view.assume(assumed, through)
        opposed = view.obstacle(cell, view.policy.by_number[number] if number else None, default_outcome(number))
        require(opposed, "{} has no support but circular ones, so its default follows", cell)
        require_all_examined(view, cell)
        standing.remove((cell, number))
        reassume(cell)
    for cell, _ in sorted(standing, key=str):
        require(False, "no way is given in which {} could still be supported", cell)


def _open_defaults(view: Rules, cell: Cell, known: Any) -> list[int | None]:
    """The Otherwise rules whose own conditions hold, and the closed world (None), unless already drawn."""
    if view.policy.sort(cell[0]) != "yes/no":
        return []
    found: list[int | None] = [None] if view.policy.closes(cell[0]) and not known & (NO | CLOSED) else []
    for rule in view.policy.rules[cell[0]]:
        if rule["mode"] == "otherwise" and not known & bit(rule["outcome"]) and view.tried(rule, cell)[0][0] & YES:
            found.append(rule["rule"])
    return found


def require_all_examined(view: Rules, cell: Cell) -> None:
    if view.unexamined:
        require(False, f"{describe(cell)} turns on {describe(view.unexamined[0])}, which is not examined")
