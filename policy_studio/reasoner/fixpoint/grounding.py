"""Semi-naive forward chaining: which statements of a stratum any fact or rule might support.

Each new statement is joined, through hash indexes, only with the rules that have a condition it could meet.
What is not found is never enumerated: it has its predicate's default, or is Unknown.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Final

from policy_studio.logic import limits
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import (
    DATE_KIND,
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
from policy_studio.reasoner.indexes import Anchor, Arguments, GroundAtoms, GroundAtomSet, as_anchor
from policy_studio.reasoner.semantics.evaluator import Evaluator
from policy_studio.reasoner.semantics.trace import Bindings
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS, UNDECIDED
from policy_studio.reasoner.stratification import Stratum

# Past this many ways through a rule's `or`s, the rest are tested and not joined.
_MOST_CLAUSES: Final = 32


@dataclass(slots=True)
class _Lookup:
    """A join step that finds an anchor's ground atoms by the argument positions that are bound."""

    anchor: Anchor
    positions: tuple[int, ...]


@dataclass(slots=True)
class _Range:
    """A join step that tries each record which the narrowing leaves for a variable."""

    variable: Variable
    narrowed_by: Condition


_JoinStep = _Lookup | _Range | Condition


@dataclass(slots=True)
class _Join:
    """One way through a rule's conditions, from a new statement that meets `first`, if that is given."""

    rule: Rule
    parts: Sequence[Condition]
    anchors: Sequence[Anchor]
    first: Anchor | None
    steps: list[_JoinStep] | None = None  # They are planned when first needed, since many rules never fire.


class Grounder:
    """The grounder of one stratum. `run` fills `groundings`, and lists their atoms in `found`."""

    def __init__(self, context: Context, stratum: Stratum, lower: Evaluator) -> None:
        """`lower` evaluates the conditions that read only lower strata."""
        self._context = context
        self._plan = context.plan
        self._stratum = stratum
        self._lower = lower
        self.groundings = {key: grounding for key in stratum.predicates if (grounding := self._new_grounding(key))}
        self.found: list[Atom] = []
        self._delta: deque[Atom] = deque()

    def run(self) -> None:
        """Start from the facts and the rules with no recursive anchor, and join each new atom until none is left."""
        for key in self.groundings:
            for arguments in self._context.facts.by_predicate[key]:
                self._add(key, arguments)
        triggers: dict[str, list[_Join]] = defaultdict(list)
        for key in self.groundings:
            catch_all = self._plan.catch_all(key)
            for rule in self._plan.rules.get(key, ()):
                if rule is catch_all:
                    continue
                for parts in clauses(rule.condition):
                    anchors = self._anchors(rule, parts)
                    recursive = [anchor for anchor in anchors if anchor.predicate in self.groundings]
                    for anchor in recursive:
                        triggers[anchor.predicate].append(_Join(rule, parts, anchors, anchor))
                    if not recursive:
                        self._fire(_Join(rule, parts, anchors, None), {})
        while self._delta:
            key, arguments = self._delta.popleft()
            for join in triggers[key]:
                if join.first and (bindings := _match(join.first, arguments, {})) is not None:
                    self._fire(join, bindings)

    def _new_grounding(self, key: str) -> GroundAtomSet | None:
        """Return an empty grounding, or None if it is cheaper or only possible to judge statements on demand."""
        predicate, rules = self._plan.predicates[key], self._plan.rules.get(key, ())
        if predicate.type or predicate.is_input or DATE_KIND in predicate.argument_kinds:
            return None
        if len(predicate.argument_kinds) > 1 and any(rule.mode == "presumption" for rule in rules):
            return None
        if len(predicate.argument_kinds) == 1 and not self._plan.book.plain:
            return None
        catch_all = self._plan.catch_all(key)
        default: bool | None = None
        if catch_all:
            default = bool(catch_all.outcome)
        elif self._plan.closed_world_covers(key):
            default = False
        if default is not None and not self._plan.book.plain:
            ranged = [variable for rule in rules for variable in rule.existentials]
            ranged += [term.variable for rule in rules for term in walk(rule.condition) if isinstance(term, Some)]
            if not all(self._context.facts.complete(variable.kind) for variable in ranged):
                return None  # A record that was not given could support any statement.
        return GroundAtomSet(default)

    def _grounding(self, key: str) -> GroundAtoms | None:
        return self.groundings.get(key) or self._context.groundings.get(key)

    def _anchors(self, rule: Rule, parts: Sequence[Condition]) -> list[Anchor]:
        """Return the conditions to join on."""
        # Where there is a default, a statement that is merely undecided must be grounded too.
        undecided_counts = self.groundings[rule.predicate].default is not None
        anchors = []
        for anchor in filter(None, map(as_anchor, parts)):
            grounding = self._grounding(anchor.predicate)
            if grounding is None or grounding.default == anchor.affirmed:
                continue
            if grounding.default is not None or not undecided_counts:
                anchors.append(anchor)
        return anchors

    def _join_order(self, join: _Join) -> list[_JoinStep]:
        """Return the join's steps: test what lower strata can tell, else look up, else range over records."""
        rule, first = join.rule, join.first
        anchors = [anchor for anchor in join.anchors if anchor is not first]
        bound = {term.name for term in first.arguments if isinstance(term, Variable)} if first else set()
        wanted = {term.name: term for term in rule.arguments if isinstance(term, Variable)}
        untested: list[tuple[Condition, set[str]]] = []
        for part in join.parts:
            if self._stratum.recursive.isdisjoint(predicates_in(part)):
                free = {variable.name: variable for variable in free_variables(part)}
                untested.append((part, set(free)))
                wanted |= free
        tests = [test for test, _ in untested]
        steps: list[_JoinStep] = []
        while True:
            if untested:
                steps += [test for test, names in untested if names <= bound]
                untested = [(test, names) for test, names in untested if not names <= bound]
            if anchors:
                lookups = [_Lookup(anchor, anchor.bound_positions(bound)) for anchor in anchors]
                lookup = max(lookups, key=lambda lookup: len(lookup.positions))
                steps.append(lookup)
                anchors.remove(lookup.anchor)
                bound |= {term.name for term in lookup.anchor.arguments if isinstance(term, Variable)}
            elif unbound := wanted.keys() - bound:
                narrowed_by = all_of(*tests)
                variables = [wanted[name] for name in sorted(unbound)]
                variable = max(variables, key=lambda variable: self._selectivity(variable, narrowed_by, bound, rule))
                steps.append(_Range(variable, narrowed_by))
                bound.add(variable.name)
            else:
                return steps

    def _selectivity(self, variable: Variable, condition: Condition, bound: set[str], rule: Rule) -> tuple[bool, ...]:
        """Return a key that is greater for a variable which is better ranged over first."""
        narrowing = self._context.narrowing(variable, condition, sorted(bound))
        # A record such as a holding usually names the rule's subjects, so it goes before them.
        return bool(narrowing.equals), bool(narrowing.fields or narrowing.relations), variable not in rule.arguments

    def _fire(self, join: _Join, start: Bindings) -> None:
        """Add the rule's conclusion for each way in which the join can be finished from these bindings."""
        if join.steps is None:
            join.steps = self._join_order(join)
        rule, steps = join.rule, join.steps
        passes = (HOLDS, UNDECIDED) if self.groundings[rule.predicate].default is not None else (HOLDS,)
        pending = [(0, start)]  # Each entry is the next step to take, with the bindings so far.
        while pending:
            position, bindings = pending.pop()
            if position == len(steps):
                self._add(rule.predicate, _arguments_for(rule.arguments, bindings))
                continue
            step = steps[position]
            if isinstance(step, (_Lookup, _Range)):
                extended = self._look_up(step, bindings) if isinstance(step, _Lookup) else self._range(step, bindings)
                self._context.spend(len(extended))
                pending += [(position + 1, more) for more in reversed(extended)]
            elif self._lower.truth(step, bindings) & (HOLDS | FAILS) in passes:
                pending.append((position + 1, bindings))

    def _look_up(self, lookup: _Lookup, bindings: Bindings) -> list[Bindings]:
        anchor, grounding = lookup.anchor, self._grounding(lookup.anchor.predicate)
        assert grounding is not None
        rows = grounding.matching(
            lookup.positions, _arguments_for([anchor.arguments[position] for position in lookup.positions], bindings)
        )
        return [more for arguments in rows if (more := _match(anchor, arguments, bindings)) is not None]

    def _range(self, step: _Range, bindings: Bindings) -> list[Bindings]:
        for expression in self._context.narrowing(step.variable, step.narrowed_by, bindings).equals:
            if not isinstance(name := self._lower.value(expression, bindings), Unknown):
                return [] if name is None else [{**bindings, step.variable.name: name}]
        members = self._lower.select(step.variable, step.narrowed_by, bindings).members
        return [{**bindings, step.variable.name: name} for name in members]

    def _add(self, key: str, arguments: Arguments) -> None:
        if self.groundings[key].add(arguments):
            self.found.append((key, arguments))
            self._delta.append((key, arguments))
            self._context.spend(limits.WORK_PER_DERIVED_FACT)
            self._context.count_derived(key, 1)


def clauses(condition: Condition) -> list[list[Condition]]:
    """Return the ways in which a condition could hold, as conjunctions, with `there is` and `or` opened up."""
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


def _arguments_for(terms: Sequence[Variable | Constant], bindings: Bindings) -> tuple[Any, ...]:
    return tuple([term.value if isinstance(term, Constant) else bindings[term.name] for term in terms])


def _match(anchor: Anchor, arguments: Arguments, bindings: Bindings) -> Bindings | None:
    """Return the bindings extended so that the anchor has these arguments, or None if it cannot."""
    extended = dict(bindings)
    for at, term in enumerate(anchor.arguments):
        required = term.value if isinstance(term, Constant) else extended.setdefault(term.name, arguments[at])
        if required != arguments[at]:
            return None
    return extended
