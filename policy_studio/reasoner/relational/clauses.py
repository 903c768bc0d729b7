"""Rules as conjunctions of links and tests, and the shapes of recursion that have a quicker way."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from policy_studio.logic.terms import Comparison, Condition, Not, Variable, free_variables


class Link(NamedTuple):
    """A relation, of the stratum or below it, about different variables."""

    predicate: str
    variables: tuple[Variable, ...]
    first_only: bool = False  # It reads just what follows without recursion.


@dataclass(frozen=True, slots=True, eq=False)
class Clause:
    """One way in which a rule's conditions can hold."""

    head: Link
    links: tuple[Link, ...]
    tests: tuple[Condition, ...]  # These read only lower strata.
    variables: frozenset[Variable]

    def links_in(self, loop: Collection[str]) -> list[Link]:
        """Return the links that read these predicates as they grow."""
        return [link for link in self.links if link.predicate in loop and not link.first_only]

    def without(self, link: Link) -> tuple[Link, ...]:
        return tuple([other for other in self.links if other is not link])


class LinearStep(NamedTuple):
    """A recursive clause that keeps one record of a pair, and moves the other from a source to a target."""

    moves: Clause  # Its head is the source and the target.
    not_source: bool  # The record that is kept must differ from the source.
    not_target: bool  # It must differ from the target.


def equated(test: Condition) -> frozenset[Variable]:
    """Return the two variables if the test only says that they are one record, and otherwise an empty set."""
    if not isinstance(test, Comparison) or test.operator != "=":
        return frozenset()
    variables = frozenset(term for term in test.arguments if isinstance(term, Variable))
    return variables if len(variables) == 2 else frozenset()


def _told_apart(test: Condition) -> frozenset[Variable]:
    """Return the two variables if the test only says that they differ, and otherwise an empty set."""
    return equated(test.condition) if isinstance(test, Not) else frozenset()


def linearised(clause: Clause) -> Clause:
    """Return a stratum's only recursive clause, made linear if it joins a path to a path.

    One of the two paths need only be a single step. Conditions on the record between them are met by the same records
    either way. `another` changes nothing, since a path can do without a detour that comes back to where it was.
    """
    head, links = clause.head, clause.links
    if not (len(head.variables) == len(links) == 2 and len(clause.variables) == 3):
        return clause
    start, end = head.variables
    middle, *more = clause.variables.difference(head.variables)
    first, second = Link(head.predicate, (start, middle)), Link(head.predicate, (middle, end))
    harmless = all(free_variables(test) <= {middle} or _told_apart(test) for test in clause.tests)
    if more or set(links) != {first, second} or not harmless:
        return clause
    return replace(clause, links=(first, second._replace(first_only=True)))


def kept_position(recursive: Sequence[Clause], loop: Collection[str]) -> int | None:
    """Return an argument position in which every conclusion has the same record as its recursive premises."""
    pairs = [(clause.head.variables, link.variables) for clause in recursive for link in clause.links_in(loop)]
    positions = range(min((len(variables) for pair in pairs for variables in pair), default=0))
    return next(
        (position for position in positions if all(head[position] == link[position] for head, link in pairs)), None
    )


def linear_step(clause: Clause, position: int) -> LinearStep | None:
    """Return a recursive clause that keeps this position as a step, or None if it depends on the kept record."""
    link, *more = clause.links_in([clause.head.predicate])
    if more or len(link.variables) != 2:
        return None
    kept = link.variables[position]
    source = link.variables[1 - position]
    target = clause.head.variables[1 - position]
    links = clause.without(link)
    if target == kept or any(kept in other.variables for other in links):
        return None
    # A test of the kept record may only tell it apart from the source or from the target.
    rivals = {_told_apart(test) - {kept} for test in clause.tests if kept in free_variables(test)}
    if rivals - {frozenset([source]), frozenset([target])}:
        return None
    tests = [test for test in clause.tests if kept not in free_variables(test)]
    moves = Clause(Link(link.predicate, (source, target)), links, tuple(tests), clause.variables - {kept})
    return LinearStep(moves, frozenset([source]) in rivals, frozenset([target]) in rivals)
