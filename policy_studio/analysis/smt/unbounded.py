"""The encoding over any number of records. It is exact until a rule ranges over records or reads itself.

From there on it is an outline: it allows all that some case gives, and perhaps more. What it rules out is proved.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, Final

from policy_studio.analysis.smt.encoding import Encoding
from policy_studio.analysis.smt.evaluator import STRANGER, Choice, Evaluator
from policy_studio.analysis.smt.formulas import (
    Formula,
    all_of,
    any_of,
    at_most,
    identity,
    implies,
    less,
    negated,
    same_truth,
)
from policy_studio.analysis.smt.inputs import free_figure, free_truth
from policy_studio.analysis.smt.judging import Verdict
from policy_studio.analysis.smt.totals import Share
from policy_studio.analysis.smt.values import NONE, Amount, End, Truth, below, chosen, exactly
from policy_studio.analysis.smt.world import Arguments, Bindings, World
from policy_studio.language.typed.types import place_type
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import Condition, Term, Total, Variable, free_variables
from policy_studio.logic.values import Type
from policy_studio.reasoner.stratification import Plan

# Of a rule that gives a value for each choice of records, three choices fix what it proves and two what it blocks.
_WITNESSES_OF_A_VALUE: Final = 5
_MOST_HINTS: Final = 4
_DEEPEST_UNFOLDING: Final = 4


class UnboundedEncoding(Encoding):
    def __init__(self, plan: Plan, world: World) -> None:
        super().__init__(plan, world)
        self._worth_trying: dict[str, list[Any]] = defaultdict(list)  # by kind, beside a witness
        self._names: dict[Hashable, str] = {}
        self._nesting = 0
        self._unfolding: list[str] = []  # a loop's rules read differently at each depth, so each has its own witnesses
        self._doubts: dict[frozenset[str], Formula] = {}

    def _unknowns(self, subject: Hashable, terms: Sequence[Term], bindings: Bindings) -> tuple[str, Arguments]:
        """A name and arguments for unknowns that depend on nothing but the terms and their variables."""
        used = sorted({variable.name for term in terms for variable in free_variables(term)} & set(bindings))
        key = subject, tuple(self._unfolding), tuple((name, bindings[name] is STRANGER) for name in used)
        name = self._names.setdefault(key, f"{self.serial}: {len(self._names)}")
        return name, tuple(bindings[name].at for name in used)

    def choices(
        self,
        evaluator: Evaluator,
        variables: Sequence[Variable],
        condition: Condition,
        bindings: Bindings,
        purpose: Rule | Total | None = None,
    ) -> Iterator[Choice]:
        """The solver picks a witness, which in a real case is the record nearest to meeting the condition."""
        if not variables:
            yield Choice(bindings)
            return
        self.world.here.outlined = True
        terms = purpose.terms if isinstance(purpose, Rule) else (purpose or condition,)
        name, arguments = self._unknowns((tuple(variables), *terms), terms, bindings)
        kinds = [variable.kind for variable in variables]
        copies = range(_WITNESSES_OF_A_VALUE if isinstance(purpose, Rule) else 1)
        strangers = [(False, True) if not self.world.complete(self.plan.book, kind) else (False,) for kind in kinds]
        rows = [
            [
                STRANGER if strange else free_figure(f"{name} {copy} {pattern} {place}", place_type(kind), arguments)
                for place, (kind, strange) in enumerate(zip(kinds, pattern, strict=True))
            ]
            for pattern in product(*strangers)
            for copy in copies
        ]
        rows += [[exactly(hint)] for hint in self._hints(kinds, rows[0][0].at)]
        self._nesting += 1
        for row in rows:
            given = {variable: record.at for variable, record in zip(variables, row, strict=True) if record.exact}
            exists = self.world.exists([variable.kind for variable in given], tuple(given.values()))
            records = {variable.name: record for variable, record in zip(variables, row, strict=True)}
            yield Choice({**bindings, **records}, exists, len(given) == len(row))
        self._nesting -= 1

    def suggest(self, kinds: Sequence[str], arguments: Arguments) -> None:
        for kind, record in zip(kinds, arguments, strict=True):
            others = [hint for hint in self._worth_trying[kind] if identity(hint) != identity(record)]
            self._worth_trying[kind] = [record, *others][:_MOST_HINTS]

    def _hints(self, kinds: Sequence[str], witness: Any) -> list[Any]:
        if self._nesting or len(kinds) > 1:
            return []
        known = self._worth_trying[kinds[0]]
        hints = [hint for hint in known[:_MOST_HINTS] if identity(hint) != identity(witness)]
        if len(hints) == len(known):
            known.append(witness)
        return hints

    def total(self, evaluator: Evaluator, total: Total, bindings: Bindings) -> Amount:
        """Its witness is a member that is undecided; failing that, the one that is highest, or for the rest lowest."""
        shares = [
            Share(
                choice.restricted(evaluator.truth(total.condition, choice.bindings)),
                evaluator.value(total.amount, choice.bindings),
            )
            for choice in self.choices(evaluator, (total.member,), total.condition, bindings, total)
        ]
        name, arguments = self._unknowns(total, (total,), bindings)
        witness, settled = shares[0], all_of(*(share.settled for share in shares))
        result = free_figure(f"sum {name}", replace(total.type, whole=total.operator == "number"), arguments)
        if total.operator in ("highest", "lowest"):
            result = exactly(witness.amount.at, witness.amount.offset)
        laws = [
            implies(share.counts, all_of(witness.counts, *_laws(total, result, witness, share))) for share in shares
        ]
        self.world.here.require(implies(settled, all_of(*laws)))
        summed = total.operator in ("total", "number")
        exact = chosen(witness.counts, result, exactly(0) if summed else NONE)
        return chosen(settled, exact, _any_value(f"open {name}", total.type, not summed, arguments))

    def _judged(self, key: str, arguments: Arguments) -> Verdict:
        if knot := self.knots.get(key):
            self.world.here.outlined = True
            self._doubt(knot)
        return (
            self._unfolded(key, arguments)
            if key in self.loops
            else self.hearing(self.evaluator, key, arguments).verdict()
        )

    def _unfolded(self, key: str, arguments: Arguments) -> Verdict:
        """Each predicate of the loop is followed once. Where it comes round again, it may be anything."""

        def premise(other: str, places: Arguments) -> Any:
            if other not in self.loops[key]:
                return self.premise(other, places)
            if other in self._unfolding or other in self.plan.value_loops or len(self._unfolding) > _DEEPEST_UNFOLDING:
                return self._anything("inner", other, places)
            return self._unfolded(other, places).premise

        self._unfolding.append(key)
        verdict = self.hearing(Evaluator(self, premise), key, arguments).verdict()
        self._unfolding.pop()
        if isinstance(verdict.premise, Truth):
            same = all_of(*map(same_truth, verdict.premise, self._anything("inner", key, arguments)))
            exists = self.world.exists(self.plan.predicates[key].argument_kinds, arguments)
            self.world.here.require(any_of(self._doubts[self.knots[key]], implies(exists, same)))
        return verdict

    def _anything(self, purpose: str, key: str, arguments: Arguments) -> Any:
        predicate, name = self.plan.predicates[key], f"{self.serial}: {purpose} {key}"
        if predicate.type:
            return _any_value(name, predicate.type, predicate.optional, arguments)
        holds = free_truth(name, arguments)
        return Truth(holds, all_of(negated(holds), free_truth(f"not {name}", arguments)))

    def _doubt(self, knot: frozenset[str]) -> None:
        """A loop's first conflict follows from premises that are in none, whatever else they are."""
        if knot in self._doubts:
            return
        self._doubts[knot] = False

        def judged(key: str, arguments: Arguments) -> Verdict:
            def premise(other: str, places: Arguments) -> Any:
                if other in self.loops.get(key, ()):
                    return self._anything("before", other, places)
                return judged(other, places).premise if other in knot else self.premise(other, places)

            return self.hearing(Evaluator(self, premise), key, arguments).verdict()

        self._unfolding.append("")
        for key in sorted(knot):
            places = self.plan.predicates[key].argument_kinds
            where = tuple(free_figure(f"{self.serial}: {key} {at}", place_type(k)).at for at, k in enumerate(places))
            conflict = all_of((verdict := judged(key, where)).conflict, self.in_line(key, where, verdict))
            if self.twins.get(key, ("",))[0] == key:
                duty, permission = (judged(twin, where).premise for twin in self.twins[key])
                conflict = any_of(conflict, all_of(duty.holds, permission.fails))
            self.world.notes[key].doubt(conflict := all_of(self.world.exists(places, where), conflict))
            self._doubts[knot] = any_of(self._doubts[knot], conflict)
        self._unfolding.pop()


def _laws(total: Total, result: Amount, witness: Share, member: Share) -> Iterator[Formula]:
    """What holds of a total and any one of its members."""
    least, this = witness.amount.at, member.amount.at
    if total.operator == "highest":
        yield at_most(this, result.at)
        return
    yield at_most(least, this)
    if total.operator == "average":
        yield at_most(least, result.at)
    elif total.operator != "lowest":
        yield any_of(less(least, 0), at_most(this, result.at))


def _any_value(name: str, value_type: Type, optional: bool, arguments: Arguments) -> Amount:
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
