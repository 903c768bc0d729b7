"""Which of a condition's parts narrow the records that a variable need range over."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from policy_studio.logic.terms import (
    Comparison,
    Condition,
    Expression,
    Read,
    Statement,
    Variable,
    conjuncts,
    free_variables,
)
from policy_studio.reasoner.listing import Anchor, as_anchor
from policy_studio.reasoner.plan import Plan


@dataclass(slots=True)
class Narrowing:
    condition: Condition  # held so that its id, which keys the cache, stays its own
    # The first two make a selection. The checker derives the same constraints, and looks the selection up by them.
    fields: list[tuple[str, Expression]] = field(default_factory=list)
    relations: list[Statement] = field(default_factory=list)
    equals: list[Expression] = field(default_factory=list)
    anchors: list[Anchor] = field(default_factory=list)


def narrowing_of(plan: Plan, variable: Variable, condition: Condition, bound: Iterable[str]) -> Narrowing:
    names = set(bound)

    def at_hand(expression: Expression) -> bool:
        return all(free.name in names for free in free_variables(expression)) and plan.reads_only_inputs(expression)

    found = Narrowing(condition)
    for part in conjuncts(condition):
        if isinstance(part, Comparison) and part.operator == "=":
            for one, other in (part.arguments, part.arguments[::-1]):
                if one == variable and at_hand(other):
                    found.equals.append(other)
                elif isinstance(one, Read) and one.arguments == (variable,) and plan.is_pure_input(one.wording):
                    found.fields += [(one.wording, other)] if at_hand(other) else []
        elif isinstance(part, Statement) and plan.is_pure_input(part.wording):
            others = [argument for argument in part.arguments if argument != variable]
            if others and len(others) == len(part.arguments) - 1 and all(map(at_hand, others)):
                found.relations.append(part)
        elif (anchor := as_anchor(part)) and variable in anchor.arguments:
            found.anchors.append(anchor)
    found.anchors.sort(key=lambda anchor: -len(anchor.bound_places(names)))
    return found
