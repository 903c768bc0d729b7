"""What the set reasoner knows of a term, for each row of a cohort."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, repeat
from typing import Any, Final, TypeAlias

from policy_studio.language.literals import ratio_text, value_text
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import Condition, Expression, Variable
from policy_studio.logic.values import Type, Unknown
from policy_studio.reasoner.model import Model
from policy_studio.reasoner.proof.missing_facts import MOST_OPEN_MEMBERS
from policy_studio.reasoner.relational.frames import Frame, Gather
from policy_studio.reasoner.relational.rule_cases import FEWEST_INDEXED, BoundRule, cases_of
from policy_studio.reasoner.relational.vectors import (
    Ratios,
    Vector,
    as_bytes,
    by_row,
    each,
    held_values,
    mapped,
    picked,
)
from policy_studio.reasoner.semantics.truth import FAILS
from policy_studio.runs.grouping.cohort import Cohort, Scope
from policy_studio.runs.grouping.members import Members

# These bits make up a value's state, on which the words about it depend. An exact value has none of them.
IS_UNKNOWN: Final = 1
IS_BOUNDED: Final = 2
MAY_BE_NONE: Final = 4

LiveRules: TypeAlias = tuple[tuple[int, int], ...]  # It has the number and the truth of each rule that does not fail.


class TermColumns:
    """Evaluates terms by the set reasoner. A term about one record is worked out once, for its whole table."""

    def __init__(self, model: Model, keyed: Model) -> None:
        """`model` is the set reasoner's. `keyed` has the checker's selections, and is not asked to judge anything."""
        assert model.relational is not None
        self.model = model
        self.keyed = keyed
        self._evaluator = model.relational.evaluator
        self._members = Members(self._evaluator, keyed)

    def truths(self, cohort: Cohort, condition: Condition, scope: Scope) -> bytes:
        return self._evaluator.truths(condition, self._frame(cohort, scope))

    def values(self, cohort: Cohort, expression: Expression, scope: Scope) -> list[Any]:
        return list(by_row(self._evaluator.values(expression, self._frame(cohort, scope)), len(cohort.rows)))

    def states(self, cohort: Cohort, expression: Expression, scope: Scope) -> bytes:
        """Return `state_of` the expression's value for each row."""
        return _states(self._evaluator.values(expression, self._frame(cohort, scope)), len(cohort.rows))

    def texts(self, cohort: Cohort, expression: Expression, scope: Scope, value_type: Type) -> Sequence[str]:
        """Return the expression's figure for each row, as a reason writes it."""
        values = self._evaluator.values(expression, self._frame(cohort, scope))
        if not isinstance(values, Ratios):
            return by_row(mapped(lambda known: value_text(known, value_type), [values]), len(cohort.rows))
        numerators, denominators = islice(each(values.numerators), len(cohort.rows)), each(values.denominators)
        if values.odd:  # The ratios of such rows mean nothing, and may have no positive denominator.
            denominators = (abs(denominator) or 1 for denominator in denominators)
        texts = list(map(ratio_text, numerators, denominators, repeat(value_type)))
        for row, known in values.odd.items():
            texts[row] = value_text(known, value_type)
        return texts

    def first_value(self, cohort: Cohort, expression: Expression, scope: Scope) -> Any:
        return by_row(self._evaluator.values(expression, self._frame(cohort, scope, size=1)), 1)[0]

    def conflicts(self, key: str, atoms: Iterable[Atom], size: int) -> Iterable[bool]:
        """Return whether each of so many atoms of a predicate is in conflict."""
        plan = self.model.plan
        if plan.is_pure_input(key) and not self.model.facts.by_predicate[key]:
            return [False] * size
        return map(self.model.in_conflict, atoms)

    def live_rules(self, cohort: Cohort, rules: Sequence[Rule], arguments: Sequence[int]) -> Iterable[LiveRules]:
        """Return, for each row, those of one atom's rules that do not fail. Each has one instance for every atom.

        A later row or a default is no reason for a value that a rule above it gives, so a long table leaves it out.
        """
        frames: dict[object, Frame] = {}
        for rule in rules:
            if rule.arguments not in frames:
                variables = [argument for argument in rule.arguments if isinstance(argument, Variable)]
                frames[rule.arguments] = self._frame(cohort, dict(zip(variables, arguments, strict=True)))
        codes: Sequence[Any]
        if len(rules) < FEWEST_INDEXED:
            codes = list(
                zip(*[self._evaluator.truths(it.condition, frames[it.arguments]) for it in rules], strict=True)
            )
            truths = {code: dict(zip(rules, code, strict=True)) for code in set(codes)}
        else:
            bound = [BoundRule(rule, frames[rule.arguments], rule.condition, None) for rule in rules]
            keeps_inferiors = any(rule.despite or isinstance(rule.outcome, bool) for rule in rules)
            codes, _, truths = cases_of(self._evaluator, bound, [], len(cohort.rows), keeps_inferiors=keeps_inferiors)
        live = {
            code: tuple([(rule.number, truth) for rule, truth in own.items() if truth != FAILS])
            for code, own in truths.items()
        }
        return map(live.__getitem__, codes)

    def members(
        self, cohort: Cohort, variable: Variable, condition: Condition, scope: Scope
    ) -> Iterator[Sequence[str]]:
        return self._members.of(variable, condition, self._frame(cohort, scope))

    def open_members(
        self, cohort: Cohort, variable: Variable, condition: Condition, amount: Expression | None, scope: Scope
    ) -> list[Sequence[str]]:
        """Return each row's undecided members, or enough of them to tell that there are too many to name."""
        return self._members.open_ones(variable, condition, amount, self._frame(cohort, scope), MOST_OPEN_MEMBERS + 1)

    def _frame(self, cohort: Cohort, scope: Scope, size: int | None = None) -> Frame:
        """Return the frame in which each variable stands for its column, or for so many of its first rows."""
        bindings, gathers = {}, []
        for variable, position in scope.items():
            column = cohort.columns[position]
            if not isinstance(column[0], str):  # It has dates, or the anonymous individual.
                bindings[variable.name] = column[:size]
                continue
            rows = picked(self.model.facts.names[variable.kind], column[:size])
            gathers.append(Gather(self._evaluator.table_frame(variable), rows))
        return Frame(size or len(cohort.rows), bindings, gathers)


def _states(vector: Vector, size: int) -> bytes:
    if isinstance(vector, Ratios):
        states = bytearray(size)
        for row, known in vector.odd.items():
            states[row] = state_of(known)
        return bytes(states)
    if {Unknown, type(None)}.isdisjoint(map(type, held_values(vector))):
        return bytes(size)
    return as_bytes(mapped(state_of, [vector]), size)


def state_of(known: Any) -> int:
    """Return the bits that say whether the value is unknown, has bounds, and is or may be none."""
    if isinstance(known, Unknown):
        return IS_UNKNOWN | IS_BOUNDED * bool(known.low or known.high) | MAY_BE_NONE * known.maybe_none
    return MAY_BE_NONE * (known is None)
