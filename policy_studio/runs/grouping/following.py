"""Following a cohort through the rules about an atom: what the searches for grounds and for missing facts share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations, count, repeat
from typing import Any, NamedTuple

from policy_studio.explain.forms import Figure
from policy_studio.language.printer import English
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import (
    Aggregate,
    Comparison,
    Condition,
    Constant,
    Expression,
    Given,
    Operation,
    Read,
    Statement,
    Variable,
    walk,
)
from policy_studio.logic.values import UNKNOWN, Type
from policy_studio.reasoner.semantics.priorities import agree
from policy_studio.reasoner.semantics.truth import FAILS
from policy_studio.runs.grouping.cohort import MOST_TESTS, Cohort, Scope, Unshared
from policy_studio.runs.grouping.rule_shapes import RuleShapes
from policy_studio.runs.grouping.term_columns import TermColumns


class Atoms(NamedTuple):
    """One atom for each row: a predicate, with the positions of the cohort's columns that are its arguments."""

    key: str
    arguments: tuple[int, ...]


class Instance(NamedTuple):
    """A rule under a choice of records for which its condition does not fail."""

    rule: Rule
    scope: Scope
    truth: int


class Shown(NamedTuple):
    """An expression whose figure the reason may give."""

    term: Expression
    scope: Scope
    type: Type


class Follower:
    """Evaluates for a cohort as a judge does for one row. Each result is the first row's, and so that of the rest."""

    def __init__(self, cohort: Cohort, terms: TermColumns, shapes: RuleShapes) -> None:
        self.cohort = cohort
        self.terms = terms
        self.shapes = shapes
        self.plan = terms.model.plan
        self.facts = terms.model.facts
        self.shown: list[Shown] = []

    def truth(self, condition: Condition, scope: Scope) -> int:
        return self.cohort.agree(lambda: self.terms.truths(self.cohort, condition, scope))

    def have_truth(self, conditions: Sequence[Condition], scope: Scope, truth: int) -> list[Condition]:
        """Return those of the conditions, of which there is at least one, that have this truth."""
        is_wanted = (bytes(truth) + b"\1").ljust(256, b"\0")
        columns = (self.terms.truths(self.cohort, part, scope).translate(is_wanted) for part in conditions)
        marks = self.cohort.agree(lambda: zip(*columns, strict=True))
        return [part for part, mark in zip(conditions, marks, strict=True) if mark]

    def state(self, expression: Expression, scope: Scope) -> int:
        """Return `state_of` the expression's value."""
        return self.cohort.agree(lambda: self.terms.states(self.cohort, expression, scope))

    # Atoms

    def atoms(self, term: Statement | Given | Read, scope: Scope) -> Atoms | None:
        """Return the atoms that the term reads, or None if one of its arguments is unknown or none."""
        if any(self.state(part, scope) for part in term.arguments if not self.is_named(part, scope)):
            return None
        return Atoms(term.predicate, tuple([self._position(part, scope) for part in term.arguments]))

    def is_named(self, expression: Expression, scope: Scope) -> bool:
        """Return True for a variable that does not stand for the anonymous individual."""
        return isinstance(expression, Variable) and self.cohort.columns[scope[expression]][0] is not UNKNOWN

    def _position(self, expression: Expression, scope: Scope) -> int:
        if isinstance(expression, Variable):
            return scope[expression]
        return self.cohort.bind(self.terms.values(self.cohort, expression, scope))

    def each(self, atoms: Atoms) -> Iterator[Atom]:
        """Return the atom of each row."""
        columns = [self.cohort.columns[position] for position in atoms.arguments]
        return zip(repeat(atoms.key), zip(*columns, strict=True) if columns else repeat((), len(self.cohort.rows)))

    def stated(self, atoms: Atoms) -> int:
        """Return how many outcomes facts give each atom. Those of a statement are the same in every row."""
        predicate = self.plan.predicates[atoms.key]
        if not predicate.is_input and not self.facts.by_predicate[atoms.key]:
            self.cohort.note(0 if predicate.type else ())
            return 0
        outcomes = map(self.facts.stated, self.each(atoms))
        return (
            self.cohort.agree(lambda: map(len, outcomes))
            if predicate.type
            else len(self.cohort.agree(lambda: outcomes))
        )

    def own_value(self, atoms: Atoms) -> tuple[Read, Scope]:
        """Return the expression that reads the atoms' values, with its scope."""
        read = self.shapes.own_value(atoms.key)
        return read, dict(zip(read.arguments, atoms.arguments, strict=True))  # type: ignore[arg-type]

    # Rules

    def unified(self, rule: Rule, atoms: Atoms) -> Scope | None:
        """Return the scope in which the rule's conclusion is about the atoms, if there is one."""
        scope: dict[Variable, int] = {}
        for term, position in zip(rule.arguments, atoms.arguments, strict=True):
            if isinstance(term, Constant):
                if not self._are_all(position, term.value):
                    return None
            elif scope.setdefault(term, position) != position:
                return None
        return scope

    def _are_all(self, position: int, wanted: object) -> bool:
        return self.cohort.agree(lambda: [bool(value == wanted) for value in self.cohort.columns[position]])

    def instances(self, atoms: Atoms) -> list[Instance]:
        """Return the instances of the atoms' rules that do not fail, in the order in which a judge tries them."""
        found = []
        if general := self.shapes.general[atoms.key]:
            for number, truth in self.cohort.agree(
                lambda: self.terms.live_rules(self.cohort, general, atoms.arguments)
            ):
                rule = self.plan.book.rules[number - 1]
                found.append(Instance(rule, self.unified(rule, atoms) or {}, truth))
        for rule in self.shapes.particular[atoms.key]:
            if (scope := self.unified(rule, atoms)) is not None:
                found += [Instance(rule, *choice) for choice in self.try_rule(rule, scope) if choice[1] != FAILS]
        return sorted(found, key=lambda instance: order_of(instance.rule))

    def try_rule(self, rule: Rule, scope: Scope) -> Iterator[tuple[Scope, int]]:
        """Return each choice of the rule's existential variables that matters, with its condition's truth."""
        return self.tried(rule.existentials, rule.condition, scope)

    def outcomes(self, instances: Sequence[Instance], atoms: Atoms) -> list[Any]:
        """Return the first row's outcome for each instance. In each row the same ones are equal, or equal a fact."""
        terms = [(rule.outcome, scope) for rule, scope, _ in instances if not isinstance(rule.outcome, bool)]
        is_stated = bool(self.stated(atoms))
        if not terms:
            return [instance.rule.outcome for instance in instances]
        varying = [(term, scope) for term, scope in terms if not isinstance(term, Constant)]
        for term, scope in varying:
            self.state(term, scope)
        if is_stated or (varying and len(terms) > 1):
            self.cohort.agree(partial(self._agreements, terms, atoms if is_stated else None))
        return [self.terms.first_value(self.cohort, term, scope) for term, scope in terms]

    def _agreements(
        self, terms: Sequence[tuple[Expression, Scope]], stated: Atoms | None
    ) -> Iterator[tuple[bool, ...]]:
        """Return, for each row, which pairs of these values are the same, counting that of a fact if there is one."""
        columns = [self.terms.values(self.cohort, term, scope) for term, scope in terms]
        if stated:
            columns.append([self.facts.stated(atom)[0] for atom in self.each(stated)])
        return zip(*(map(agree, *pair) for pair in combinations(columns, 2)), strict=True)

    # Ranging over records

    def tried(self, variables: Sequence[Variable], condition: Condition, scope: Scope) -> Iterator[tuple[Scope, int]]:
        """Yield the scope of each choice of records for the variables, with the condition's truth for it."""
        for chosen in self.choices(variables, condition, scope):
            yield chosen, self.truth_of_choice(variables, condition, chosen)

    def truth_of_choice(self, variables: Sequence[Variable], condition: Condition, scope: Scope) -> int:
        """Return the condition's truth for a choice. The anonymous individual may not exist, so it is no witness."""
        truth = self.truth(condition, scope)
        return truth if all(self.is_named(variable, scope) for variable in variables) else truth & FAILS

    def choices(self, variables: Sequence[Variable], condition: Condition, scope: Scope) -> Iterator[Scope]:
        """Yield the scope of each choice of records for the variables."""
        if not variables:
            yield scope
            return
        members = self.cohort.kept(
            lambda: (names[:MOST_TESTS] for names in self.terms.members(self.cohort, variables[0], condition, scope))
        )
        for chosen in self.among(variables[0], members, scope):
            yield from self.choices(variables[1:], condition, chosen)

    def among(self, variable: Variable, members: Sequence[Sequence[str]], scope: Scope) -> Iterator[Scope]:
        """Yield a scope for each row's first member, then its second, and so on, and for the anonymous individual."""
        cohort, carried = self.cohort, self.cohort.carry(list(members))
        for position in count():
            if not self.have_more(carried, position):
                break
            column = cohort.bind([names[position] for names in carried])
            if self._are_doubtful(variable.kind, cohort.columns[column]):
                raise Unshared
            yield {**scope, variable: column}
        if not self.facts.complete(variable.kind):
            yield {**scope, variable: cohort.bind([UNKNOWN] * len(cohort.rows))}

    def have_more(self, members: Sequence[Sequence[str]], number: int) -> bool:
        """Return True if each row has more members than this."""
        return self.cohort.agree(lambda: [len(names) > number for names in members])

    def _are_doubtful(self, kind: str, names: Sequence[str]) -> bool:
        return self.cohort.agree(lambda: map(self.facts.doubtful.__contains__, zip(repeat(kind), names)))

    # What is put into words

    def show_figures(self, term: Expression | Statement | Given | Comparison, scope: Scope) -> None:
        """Note the figures that go with the term's words. A comparison's words depend on what its values may be."""
        if isinstance(term, Comparison):
            for argument in term.arguments:
                if isinstance(argument, Read | Operation | Aggregate):
                    self.state(argument, scope)
        english = English(self.plan.predicates)
        for part in walk(term):
            if isinstance(part, Read | Operation | Aggregate):
                self.shown.append(Shown(part, scope, english.type_of(part)))

    def first_figure(self, number: int) -> Any:
        """Return the first row's value for one of the expressions that are shown."""
        term, scope, _ = self.shown[number]
        return self.terms.first_value(self.cohort, term, scope)

    def figures(self) -> list[Figure]:
        """Return what is shown, as the first row has it."""
        return [Figure(term, self.cohort.example(scope)) for term, scope, _ in self.shown]


def order_of(rule: Rule) -> tuple[bool, int]:
    """Return the rule's place among its predicate's, where presumptions come last."""
    return rule.mode == "presumption", rule.number
