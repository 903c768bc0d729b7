"""The two halves of "nothing more follows", for one reading of a set of atoms."""

from __future__ import annotations

from typing import Any

from policy_studio.checker.kernel.arithmetic import NO, YES
from policy_studio.checker.kernel.errors import Atom, Json, describe, require
from policy_studio.checker.kernel.evaluator import CLOSED
from policy_studio.checker.kernel.priorities import Rules, bit
from policy_studio.checker.kernel.values import CLASH, Span, meet, same


def in_conflict(view: Rules, atom: Atom, known: Any) -> bool:
    return known is CLASH or (view.policy.sort(atom[0]) == "yes/no" and known & (YES | NO) == YES | NO)


def open_to_addition(view: Rules, proved: dict[Atom, Any], *, consistent: bool) -> dict[Atom, Any]:
    """Nothing can be added to a conflict. Nor, if there is none, to what the closed world has denied."""

    def closed(atom: Atom, known: Any) -> bool:
        return consistent and view.policy.sort(atom[0]) == "yes/no" and known & (CLOSED | YES) == CLOSED

    return {
        atom: known for atom, known in proved.items() if not (in_conflict(view, atom, known) or closed(atom, known))
    }


def no_rule_adds(view: Rules, proved: dict[Atom, Any]) -> dict[Atom, list[Atom]]:
    """No fact or rule gives more than is proved. Returns the undecided atoms that each one turns on."""
    turns_on = {}
    for atom, known in proved.items():
        view.undecided.clear()
        rules = view.policy.rules[atom[0]]
        if view.policy.sort(atom[0]) != "yes/no":
            nothing_new = same(meet(known, view.concluded(atom, rules)), known)
        else:
            nothing_new = (
                not view.concluded(atom, [rule for rule in rules if not known & bit(rule["outcome"])]) & ~known
            )
            if view.policy.closes(atom[0]) and not known & (NO | CLOSED):
                nothing_new = nothing_new and view.obstacle(atom, None, False) is not None
        require(nothing_new, "more follows about {} than the certificate shows", atom)
        require_all_examined(view, atom)
        if isinstance(known, Span) or (view.policy.sort(atom[0]) == "yes/no" and not known):
            turns_on[atom] = [read for read, _ in view.undecided if read]
    return turns_on


def each_could_be_supported(
    view: Rules, atoms: list[Atom], proved: dict[Atom, Any], set_aside: set[Atom], order: Json
) -> None:
    """No part of the set could be closed: taken in this order, each default is opposed by the ones before."""
    standing = {(atom, rule) for atom, known in proved.items() for rule in _open_defaults(view, atom, known)}
    assumed: dict[Atom, int] = dict.fromkeys(atoms, 0)
    by_atom: dict[Atom, list[int | None]] = {atom: [] for atom in atoms}
    for atom, number in standing:
        by_atom[atom].append(number)

    def default_outcome(number: int | None) -> bool:
        return number is not None and view.policy.by_number[number]["outcome"] is True

    def reassume(atom: Atom) -> None:
        if atom not in set_aside:
            assumed[atom] = sum({bit(default_outcome(n)) for n in by_atom[atom] if (atom, n) in standing})

    for atom in atoms:
        reassume(atom)
    values = {atom for atom in atoms if view.policy.sort(atom[0]) != "yes/no"}
    through = {atom for atom in values - set_aside if atom[0] not in view.policy.value_loops}
    for position, number in order:
        atom = atoms[position]
        require((atom, number) in standing, "the order names no open default of {}", atom)
        view.assume(assumed, through)
        opposed = view.obstacle(atom, view.policy.by_number[number] if number else None, default_outcome(number))
        require(opposed, "{} has no support but circular ones, so its default follows", atom)
        require_all_examined(view, atom)
        standing.remove((atom, number))
        reassume(atom)
    for atom, _ in sorted(standing, key=str):
        require(False, "no way is given in which {} could still be supported", atom)


def _open_defaults(view: Rules, atom: Atom, known: Any) -> list[int | None]:
    """The Otherwise rules whose own conditions hold, and the closed world (None), unless already drawn."""
    if view.policy.sort(atom[0]) != "yes/no":
        return []
    found: list[int | None] = [None] if view.policy.closes(atom[0]) and not known & (NO | CLOSED) else []
    for rule in view.policy.rules[atom[0]]:
        if rule["mode"] == "otherwise" and not known & bit(rule["outcome"]) and view.tried(rule, atom)[0][0] & YES:
            found.append(rule["rule"])
    return found


def require_all_examined(view: Rules, atom: Atom) -> None:
    if view.unexamined:
        require(False, f"{describe(atom)} turns on {describe(view.unexamined[0])}, which is not examined")
