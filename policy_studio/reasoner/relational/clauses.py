"""Rules as conjunctions of links and tests, and the shapes of recursion that have a quicker way."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from policy_studio.logic.terms import Comparison, Condition, Not, Variable, free_variables


class Link(NamedTuple):
    """A relation, of the loop or below it, about different variables."""

    predicate: str
    variables: tuple[Variable, ...]
    first_only: bool = False  # just what follows without recursion


@dataclass(frozen=True, slots=True, eq=False)
class Clause:
    """One way in which a rule's conditions can hold."""

    head: Link
    links: tuple[Link, ...]
    tests: tuple[Condition, ...]  # these read only lower strata
    variables: frozenset[Variable]

    def links_in(self, loop: Collection[str]) -> list[Link]:
        return [link for link in self.links if link.predicate in loop and not link.first_only]

    def without(self, link: Link) -> tuple[Link, ...]:
        return tuple([other for other in self.links if other is not link])


class Passage(NamedTuple):
    """A clause by which a pair keeps its record in one place, and moves from a source to a target in the other."""

    moves: Clause  # its head is the source and the target
    not_source: bool  # the record that is kept must differ from it
    not_target: bool


def equated(test: Condition) -> frozenset[Variable]:
    """The two variables, if the test only says that they are one record."""
    if not isinstance(test, Comparison) or test.operator != "=":
        return frozenset()
    variables = frozenset(term for term in test.arguments if isinstance(term, Variable))
    return variables if len(variables) == 2 else frozenset()


def _told_apart(test: Condition) -> frozenset[Variable]:
    return equated(test.condition) if isinstance(test, Not) else frozenset()


def linearised(clause: Clause) -> Clause:
    """For the only recursive clause of a loop. If it joins a path to a path, one of them need only be a single step.

    Conditions on the record between them are met by the same records either way. `another` changes nothing, since a
    path can do without a detour that comes back to where it was.
    """
    head, links = clause.head, clause.links
    if not (len(head.variables) == len(links) == 2 and len(clause.variables) == 3):
        return clause
    (start, end), (middle, *more) = head.variables, clause.variables.difference(head.variables)
    first, second = Link(head.predicate, (start, middle)), Link(head.predicate, (middle, end))
    harmless = all(free_variables(test) <= {middle} or _told_apart(test) for test in clause.tests)
    if more or set(links) != {first, second} or not harmless:
        return clause
    return replace(clause, links=(first, second._replace(first_only=True)))


def kept_place(recursive: Sequence[Clause], loop: Collection[str]) -> int | None:
    """A place in which every conclusion has the same record as its premises from the loop."""
    pairs = [(clause.head.variables, link.variables) for clause in recursive for link in clause.links_in(loop)]
    places = range(min((len(variables) for pair in pairs for variables in pair), default=0))
    return next((place for place in places if all(head[place] == link[place] for head, link in pairs)), None)


def passage(clause: Clause, place: int) -> Passage | None:
    """For a recursive clause that keeps this place. None if the way on depends on the record that is kept."""
    link, *more = clause.links_in([clause.head.predicate])
    if more or len(link.variables) != 2:
        return None
    kept, source, target = link.variables[place], link.variables[1 - place], clause.head.variables[1 - place]
    links, tests = clause.without(link), [test for test in clause.tests if kept not in free_variables(test)]
    rivals = {_told_apart(test) - {kept} for test in clause.tests if kept in free_variables(test)}
    if (
        target == kept
        or any(kept in it.variables for it in links)
        or rivals - {frozenset([source]), frozenset([target])}
    ):
        return None
    moves = Clause(Link(link.predicate, (source, target)), links, tuple(tests), clause.variables - {kept})
    return Passage(moves, frozenset([source]) in rivals, frozenset([target]) in rivals)
