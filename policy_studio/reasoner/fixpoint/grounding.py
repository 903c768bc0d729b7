"""Semi-naive forward chaining: which statements of a stratum any fact or rule might support.

Each new statement is joined, through hash indexes, only with the rules that have a condition it could meet.
What is not found is never enumerated: it has its predicate's default, or is Unknown.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from policy_studio.logic import limits
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import DATE_PLACE, Rule
from policy_studio.logic.terms import (
    AtLeast,
    Condition,
    Constant,
    Some,
    Variable,
    all_of,
    conjuncts,
    free_variables,
    predicates_in,
    walk,
)
from policy_studio.logic.values import Unknown
from policy_studio.reasoner.context import Context
from policy_studio.reasoner.indexes import Anchor, GroundAtoms, GroundAtomSet, Row, as_anchor
from policy_studio.reasoner.semantics.evaluator import Evaluator
from policy_studio.reasoner.semantics.trace import Bindings
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS
from policy_studio.reasoner.stratification import Stratum

# Past this many ways through a rule's `or`s, the rest are tested and not joined.
_MOST_CLAUSES = 32


@dataclass(slots=True)
class _Lookup:
    anchor: Anchor
    places: tuple[int, ...]


@dataclass(slots=True)
class _Range:
    variable: Variable
    narrowed_by: Condition


_Move = _Lookup | _Range | Condition


@dataclass(slots=True)
class _Join:
    """One way through a rule's conditions, from a new statement that meets `first`, if that is given."""

    rule: Rule
    parts: Sequence[Condition]
    anchors: Sequence[Anchor]
    first: Anchor | None
    moves: list[_Move] | None = None  # planned when first needed, since many rules never fire


class Discovery:
    def __init__(self, context: Context, stratum: Stratum, lower: Evaluator) -> None:
        self._context = context
        self._plan = context.plan
        self._stratum = stratum
        self._lower = lower
        self.groundings = {key: listing for key in stratum.predicates if (listing := self._new_listing(key))}
        self.found: list[Atom] = []
        self._delta: deque[Atom] = deque()

    def run(self) -> None:
        for key in self.groundings:
            for row in self._context.facts.by_predicate[key]:
                self._add(key, row)
        triggers: dict[str, list[_Join]] = defaultdict(list)
        for key in self.groundings:
            blanket = self._plan.blanket(key)
            for rule in self._plan.rules.get(key, ()):
                for parts in () if rule is blanket else clauses(rule.condition):
                    anchors = self._anchors(rule, parts)
                    recursive = [anchor for anchor in anchors if anchor.predicate in self.groundings]
                    for anchor in recursive:
                        triggers[anchor.predicate].append(_Join(rule, parts, anchors, anchor))
                    if not recursive:
                        self._fire(_Join(rule, parts, anchors, None), {})
        while self._delta:
            key, row = self._delta.popleft()
            for join in triggers[key]:
                if join.first and (bindings := _match(join.first, row, {})) is not None:
                    self._fire(join, bindings)

    def _new_listing(self, key: str) -> GroundAtomSet | None:
        """None for a predicate that is cheaper, or only possible, to judge one statement at a time."""
        predicate, rules = self._plan.predicates[key], self._plan.rules.get(key, ())
        if predicate.type or predicate.is_input or DATE_PLACE in predicate.argument_kinds:
            return None
        if len(predicate.argument_kinds) > 1 and any(rule.mode == "presumption" for rule in rules):
            return None
        if len(predicate.argument_kinds) == 1 and not self._plan.book.plain:
            return None
        blanket = self._plan.blanket(key)
        default = bool(blanket.outcome) if blanket else False if self._plan.closed_world_covers(key) else None
        if default is not None and not self._plan.book.plain:
            ranged = [variable for rule in rules for variable in rule.further]
            ranged += [term.variable for rule in rules for term in walk(rule.condition) if isinstance(term, Some)]
            if not all(self._context.facts.complete(variable.kind) for variable in ranged):
                return None  # a record that was not given could support any statement
        return GroundAtomSet(default)

    def _listing(self, key: str) -> GroundAtoms | None:
        return self.groundings.get(key) or self._context.groundings.get(key)

    def _anchors(self, rule: Rule, parts: Sequence[Condition]) -> list[Anchor]:
        """The conditions to join on."""
        # Where there is a default, a statement that is merely undecided must be listed too.
        undecided_counts = self.groundings[rule.predicate].default is not None
        anchors = []
        for anchor in filter(None, map(as_anchor, parts)):
            listing = self._listing(anchor.predicate)
            if (
                listing is not None
                and listing.default != anchor.affirmed
                and not (undecided_counts and listing.default is None)
            ):
                anchors.append(anchor)
        return anchors

    def _moves(self, join: _Join) -> list[_Move]:
        """A join order: test what lower strata can tell, else look up, else range over records."""
        rule, first = join.rule, join.first
        anchors = [anchor for anchor in join.anchors if anchor is not first]
        bound = {term.name for term in first.arguments if isinstance(term, Variable)} if first else set()
        wanted = {term.name: term for term in rule.arguments if isinstance(term, Variable)}
        untested: list[tuple[Condition, set[str]]] = []
        for part in join.parts:
            if self._stratum.loop.isdisjoint(predicates_in(part)):
                free = {variable.name: variable for variable in free_variables(part)}
                untested.append((part, set(free)))
                wanted |= free
        tests, moves = [test for test, _ in untested], list[_Move]()
        while True:
            if untested:
                moves += [test for test, names in untested if names <= bound]
                untested = [waiting for waiting in untested if not waiting[1] <= bound]
            if anchors:
                lookups = [_Lookup(anchor, anchor.bound_places(bound)) for anchor in anchors]
                moves.append(lookup := max(lookups, key=lambda lookup: len(lookup.places)))
                anchors.remove(lookup.anchor)
                bound |= {term.name for term in lookup.anchor.arguments if isinstance(term, Variable)}
            elif unbound := wanted.keys() - bound:
                narrowed_by, variables = all_of(*tests), map(wanted.__getitem__, sorted(unbound))
                variable = max(variables, key=lambda variable: self._promise(variable, narrowed_by, bound, rule))
                moves.append(_Range(variable, narrowed_by))
                bound.add(variable.name)
            else:
                return moves

    def _promise(self, variable: Variable, condition: Condition, bound: set[str], rule: Rule) -> tuple[bool, ...]:
        narrowing = self._context.narrowing(variable, condition, sorted(bound))
        # A record such as a holding usually names the rule's subjects, so it goes before them.
        return bool(narrowing.equals), bool(narrowing.fields or narrowing.relations), variable not in rule.arguments

    def _fire(self, join: _Join, start: Bindings) -> None:
        if join.moves is None:
            join.moves = self._moves(join)
        rule, moves = join.rule, join.moves
        passes = (HOLDS, 0) if self.groundings[rule.predicate].default is not None else (HOLDS,)
        pending = [(0, start)]
        while pending:
            position, bindings = pending.pop()
            if position == len(moves):
                self._add(rule.predicate, _row(rule.arguments, bindings))
                continue
            move = moves[position]
            if isinstance(move, (_Lookup, _Range)):
                extended = self._look_up(move, bindings) if isinstance(move, _Lookup) else self._range(move, bindings)
                self._context.spend(len(extended))
                pending += [(position + 1, more) for more in reversed(extended)]
            elif self._lower.truth(move, bindings) & (HOLDS | FAILS) in passes:
                pending.append((position + 1, bindings))

    def _look_up(self, lookup: _Lookup, bindings: Bindings) -> list[Bindings]:
        anchor, listing = lookup.anchor, self._listing(lookup.anchor.predicate)
        assert listing is not None
        rows = listing.matching(lookup.places, _row([anchor.arguments[place] for place in lookup.places], bindings))
        return [more for row in rows if (more := _match(anchor, row, bindings)) is not None]

    def _range(self, move: _Range, bindings: Bindings) -> list[Bindings]:
        for expression in self._context.narrowing(move.variable, move.narrowed_by, bindings).equals:
            if not isinstance(name := self._lower.value(expression, bindings), Unknown):
                return [] if name is None else [{**bindings, move.variable.name: name}]
        members = self._lower.select(move.variable, move.narrowed_by, bindings).members
        return [{**bindings, move.variable.name: name} for name in members]

    def _add(self, key: str, row: Row) -> None:
        if self.groundings[key].add(row):
            self.found.append((key, row))
            self._delta.append((key, row))
            self._context.spend(limits.WORK_PER_DERIVED_FACT)
            self._context.count_derived(key, 1)


def clauses(condition: Condition) -> list[list[Condition]]:
    """The ways in which a condition could hold, with `there is` and `or` opened up."""
    parts = conjuncts(condition)
    if {Some, AtLeast}.isdisjoint(map(type, parts)):
        return [list(parts)]
    ways: list[list[Condition]] = [[]]
    for part in parts:
        options = [[part]]
        if isinstance(part, Some):
            options = clauses(part.condition)
        elif isinstance(part, AtLeast) and part.count == 1:
            options = [way for option in part.parts for way in clauses(option)]
        if len(ways) * len(options) > _MOST_CLAUSES:
            options = [[part]]
        ways = [way + option for way in ways for option in options]
    return ways


def _row(terms: Sequence[Variable | Constant], bindings: Bindings) -> tuple[Any, ...]:
    return tuple([term.value if isinstance(term, Constant) else bindings[term.name] for term in terms])


def _match(anchor: Anchor, row: Row, bindings: Bindings) -> Bindings | None:
    extended = dict(bindings)
    for at, term in enumerate(anchor.arguments):
        if (term.value if isinstance(term, Constant) else extended.setdefault(term.name, row[at])) != row[at]:
            return None
    return extended
