"""The encoding over any number of records. It is exact until a rule ranges over records or reads itself.

From there on it over-approximates: it allows all that some case gives, and perhaps more. What it rules out is proved.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, Final, assert_never

from policy_studio.analysis.smt.encoding import SmtEncoding
from policy_studio.analysis.smt.evaluator import ANONYMOUS, Choice, SymbolicEvaluator
from policy_studio.analysis.smt.formulas import (
    Formula,
    all_of,
    any_of,
    at_most,
    equal,
    identity,
    implies,
    less,
    negated,
    same_truth,
)
from policy_studio.analysis.smt.inputs import free_figure, free_truth
from policy_studio.analysis.smt.judging import SymbolicVerdict
from policy_studio.analysis.smt.ranges import DayRange
from policy_studio.analysis.smt.totals import Contribution
from policy_studio.analysis.smt.values import NONE, Amount, End, Truth, below, chosen, exactly
from policy_studio.analysis.smt.world import Arguments, Bindings, World
from policy_studio.analysis.versions import is_duty
from policy_studio.language.typed.types import argument_type
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import DATE_KIND, Aggregate, Condition, Term, Variable, free_variables
from policy_studio.logic.values import Type
from policy_studio.reasoner.stratification import Plan

# Of a rule that gives a value for each choice of records, three choices fix what it proves and two what it blocks.
_WITNESSES_OF_A_VALUE: Final = 5
_MOST_HINTS: Final = 4
_DEEPEST_UNFOLDING: Final = 4


class UnboundedEncoding(SmtEncoding):
    """Replaces each quantifier by Skolem witnesses, and unfolds each cycle to a small depth."""

    def __init__(self, plan: Plan, world: World) -> None:
        super().__init__(plan, world)
        # By kind, these are the records at which a quantifier is instantiated beside its own witness.
        self._worth_trying: dict[str, list[Any]] = defaultdict(list)
        self._names: dict[Hashable, str] = {}
        self._nesting = 0
        self._unfolding: list[str] = []  # A cycle's rules read differently at each depth, so each has its witnesses.
        self._inexact: dict[frozenset[str], Formula] = {}

    def _unknowns(self, subject: Hashable, terms: Sequence[Term], bindings: Bindings) -> tuple[str, Arguments]:
        """Return a name and arguments for unknowns that depend on nothing but the terms and their variables."""
        used = sorted({variable.name for term in terms for variable in free_variables(term)} & set(bindings))
        key = subject, tuple(self._unfolding), tuple((name, bindings[name] is ANONYMOUS) for name in used)
        name = self._names.setdefault(key, f"{self.serial}: {len(self._names)}")
        return name, tuple(bindings[name].at for name in used)

    def choices(
        self,
        evaluator: SymbolicEvaluator,
        variables: Sequence[Variable],
        condition: Condition,
        bindings: Bindings,
        purpose: Rule | Aggregate | None = None,
    ) -> Iterator[Choice]:
        """Yield witnesses that the solver picks. In a real case, one is the record nearest to meeting the condition."""
        if not variables:
            yield Choice(bindings)
            return
        self.world.current.over_approximate = True
        terms = purpose.terms if isinstance(purpose, Rule) else (purpose or condition,)
        name, arguments = self._unknowns((tuple(variables), *terms), terms, bindings)
        kinds = [variable.kind for variable in variables]
        copies = range(_WITNESSES_OF_A_VALUE if isinstance(purpose, Rule) else 1)
        # Each variable is a witness or, if its kind may have records that were not given, the anonymous individual.
        ranges = {it: DayRange(evaluator, it, condition, bindings) for it in variables if it.kind == DATE_KIND}
        is_open = [it in ranges or not self.world.complete(self.plan.book, it.kind) for it in variables]
        options = [(False, True) if may_be_anonymous else (False,) for may_be_anonymous in is_open]
        rows = []
        for pattern, copy in product(product(*options), copies):
            row = []
            for place, (kind, is_anonymous) in enumerate(zip(kinds, pattern, strict=True)):
                label = f"{name} {copy} {pattern} {place}"
                row.append(ANONYMOUS if is_anonymous else free_figure(label, argument_type(kind), arguments))
            rows.append(row)
        rows += [[exactly(hint)] for hint in self._hints(kinds, rows[0][0].at)]
        self._nesting += 1
        for row in rows:
            given = {variable: record.at for variable, record in zip(variables, row, strict=True) if record.exact}
            exists = self.world.exists([variable.kind for variable in given], tuple(given.values()))
            exists = all_of(
                exists, *(span.has_days if it in given else span.is_anonymous for it, span in ranges.items())
            )
            records = {variable.name: record for variable, record in zip(variables, row, strict=True)}
            yield Choice({**bindings, **records}, exists, len(given) == len(row))
        self._nesting -= 1

    def suggest(self, kinds: Sequence[str], arguments: Arguments) -> None:
        for kind, record in zip(kinds, arguments, strict=True):
            others = [hint for hint in self._worth_trying[kind] if identity(hint) != identity(record)]
            self._worth_trying[kind] = [record, *others][:_MOST_HINTS]

    def _hints(self, kinds: Sequence[str], witness: Any) -> list[Any]:
        """Return other records at which to instantiate an outermost quantifier, and remember its witness for later."""
        if self._nesting or len(kinds) > 1:
            return []
        known = self._worth_trying[kinds[0]]
        hints = [hint for hint in known[:_MOST_HINTS] if identity(hint) != identity(witness)]
        if len(hints) == len(known):
            known.append(witness)
        return hints

    def total(self, evaluator: SymbolicEvaluator, total: Aggregate, bindings: Bindings) -> Amount:
        """Return an unknown that obeys the laws of the aggregate.

        Its witness is a member that is undecided. Failing that, it is the highest member for `highest`, and the lowest
        for the other operators.
        """
        members = [
            Contribution(
                choice.restricted(evaluator.truth(total.condition, choice.bindings)),
                evaluator.value(total.amount, choice.bindings),
            )
            for choice in self.choices(evaluator, (total.member,), total.condition, bindings, total)
        ]
        name, arguments = self._unknowns(total, (total,), bindings)
        witness, settled = members[0], all_of(*(member.settled for member in members))
        result = free_figure(
            f"sum {name}", replace(total.type, whole=total.operator in ("number", "different")), arguments
        )
        if total.operator in ("highest", "lowest"):
            result = exactly(witness.amount.at, witness.amount.offset)
        laws = [
            implies(member.counts, all_of(witness.counts, *_laws(total, result, witness, member))) for member in members
        ]
        self.world.current.require(implies(settled, all_of(*laws)))
        summed = total.operator in ("total", "number", "different")
        exact = chosen(witness.counts, result, exactly(0) if summed else NONE)
        return chosen(settled, exact, _any_value(f"open {name}", total.type, not summed, arguments))

    def _judged(self, key: str, arguments: Arguments) -> SymbolicVerdict:
        if stratum := self.recursive_strata.get(key):
            self.world.current.over_approximate = True
            self._mark_conflicts_inexact(stratum)
        if key in self.loops:
            return self._unfolded(key, arguments)
        return self.evaluate_rules(self.evaluator, key, arguments).verdict()

    def _unfolded(self, key: str, arguments: Arguments) -> SymbolicVerdict:
        """Follow each predicate of the cycle once. Where it comes round again, it may be anything."""

        def premise(other: str, places: Arguments) -> Any:
            if other not in self.loops[key]:
                return self.premise(other, places)
            if other in self._unfolding or other in self.plan.value_loops or len(self._unfolding) > _DEEPEST_UNFOLDING:
                return self._anything("inner", other, places)
            return self._unfolded(other, places).premise

        self._unfolding.append(key)
        verdict = self.evaluate_rules(SymbolicEvaluator(self, premise), key, arguments).verdict()
        self._unfolding.pop()
        if isinstance(verdict.premise, Truth):
            same = all_of(*map(same_truth, verdict.premise, self._anything("inner", key, arguments)))
            exists = self.world.exists(self.plan.predicates[key].argument_kinds, arguments)
            self.world.current.require(any_of(self._inexact[self.recursive_strata[key]], implies(exists, same)))
        return verdict

    def _anything(self, purpose: str, key: str, arguments: Arguments) -> Any:
        """Return an unconstrained premise for the atom."""
        predicate, name = self.plan.predicates[key], f"{self.serial}: {purpose} {key}"
        if predicate.type:
            return _any_value(name, predicate.type, predicate.optional, arguments)
        holds = free_truth(name, arguments)
        return Truth(holds, all_of(negated(holds), free_truth(f"not {name}", arguments)))

    def _mark_conflicts_inexact(self, stratum: frozenset[str]) -> None:
        """Mark as inexact the cases in which the recursive stratum may hold a conflict.

        Its first conflict follows from premises that are in no conflict, whatever else they are.
        """
        if stratum in self._inexact:
            return
        self._inexact[stratum] = False

        def judged(key: str, arguments: Arguments) -> SymbolicVerdict:
            def premise(other: str, places: Arguments) -> Any:
                if other in self.loops.get(key, ()):
                    return self._anything("before", other, places)
                return judged(other, places).premise if other in stratum else self.premise(other, places)

            return self.evaluate_rules(SymbolicEvaluator(self, premise), key, arguments).verdict()

        self._unfolding.append("")
        for key in sorted(stratum):
            places = self.plan.predicates[key].argument_kinds
            where = tuple(free_figure(f"{self.serial}: {key} {at}", argument_type(k)).at for at, k in enumerate(places))
            verdict = judged(key, where)
            conflict = all_of(verdict.conflict, self.consistent_with_rules(key, where, verdict))
            if is_duty(self.deontic_pairs, key):
                duty, permission = (judged(other, where).premise for other in self.deontic_pairs[key])
                conflict = any_of(conflict, all_of(duty.holds, permission.fails))
            conflict = all_of(self.world.exists(places, where), conflict)
            self.world.constraints[key].mark_inexact(conflict)
            self._inexact[stratum] = any_of(self._inexact[stratum], conflict)
        self._unfolding.pop()


def _laws(total: Aggregate, result: Amount, witness: Contribution, member: Contribution) -> Iterator[Formula]:
    """Yield the formulas that hold of a total and any one of its members."""
    least, this = witness.amount.at, member.amount.at
    match total.operator:
        case "highest":
            yield at_most(this, result.at)
        case "lowest":
            yield at_most(least, this)
        case "average":
            yield at_most(least, this)
            yield at_most(least, result.at)
        case "total" | "number":
            yield at_most(least, this)
            yield any_of(less(least, 0), at_most(this, result.at))
        case "different":
            yield at_most(1, result.at)
            yield any_of(equal(least, this), at_most(2, result.at))
        case _:
            assert_never(total.operator)


def _any_value(name: str, value_type: Type, optional: bool, arguments: Arguments) -> Amount:
    """Return a value of which anything may be known: it is exact, none, or unknown within any bounds."""
    value_type = replace(value_type, whole=False)

    def end(side: str) -> End:
        at = free_figure(f"{side} {name}", value_type, arguments).at
        return End(free_truth(f"has {side} {name}", arguments), at, free_truth(f"strictly {side} {name}", arguments))

    exact = free_truth(f"exact {name}", arguments)
    found = free_figure(name, value_type, arguments)._replace(exact=exact)
    if optional:
        none = all_of(negated(exact), free_truth(f"none {name}", arguments))
        found = found._replace(none=none, maybe_none=free_truth(f"maybe none {name}", arguments))
    if value_type.base in ("text", "record"):
        return found
    low, high = end("low"), end("high")
    return found._replace(low=low, high=high._replace(present=all_of(high.present, negated(below(high, low)))))
