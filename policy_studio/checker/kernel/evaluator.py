"""The meaning of conditions and expressions, given what the cited steps show and nothing else.

Whatever those steps do not show reads as unknown. So citing fewer steps can leave a result undecided, but can never
turn it into another. Each method returns its result with the gaps in what it knew: see `gaps.py`.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from functools import partial
from typing import Final, TypeAlias, assert_never

from policy_studio.checker.kernel import arithmetic, dates, terms
from policy_studio.checker.kernel.connectives import ALL, tally, truth_about_inexact
from policy_studio.checker.kernel.gaps import LACKS_DATA, NO_GAPS, NOT_GIVEN, Gaps, Need, all_of, both, either_way
from policy_studio.checker.kernel.model import Constraint, MemberAccount
from policy_studio.checker.kernel.premises import Background, Premises
from policy_studio.checker.kernel.terms import Atom, Binder, Condition, Expression, Pattern
from policy_studio.checker.kernel.truth import (
    BOTH,
    FAILS,
    HOLDS,
    UNDECIDED,
    Known,
    Truth,
    as_proved,
    as_value,
    is_undecided,
    truth_of,
)
from policy_studio.checker.kernel.values import ANYTHING, CLASH, Unknown, Value, may_be_none

Bindings: TypeAlias = Mapping[str, Value]
# This is a record for each variable, with the truth of a condition for those records.
Choice: TypeAlias = tuple[Bindings, Truth, Gaps]

# A variable can be bound to two unknown records, which are equal as values and are told apart by identity.
# The first stands for any number of records that the run was not given, and of which nothing more can be known.
ANONYMOUS: Final = Unknown()
# The second stands for records that the run may well have, but that nobody has looked at.
UNEXAMINED_RECORD: Final = Unknown()


class Evaluator:
    """It evaluates terms from one step's premises."""

    def __init__(self, background: Background, premises: Premises) -> None:
        self.background = background
        self.policy = background.policy
        self.evidence = background.evidence
        self.premises = premises
        self.assumed: Mapping[Atom, Truth] = {}  # These are the defaults of an unfounded set, while it is tried.

    def read(self, atom: Atom, wanted: bool | None = None) -> tuple[Known, Gaps]:
        """Return what the premises show of the atom. `wanted` is the outcome that a condition asks of a statement."""
        known, is_examined = self.premises.look_up(atom)
        if not is_undecided(known):
            return known, NO_GAPS if is_examined else Gaps(unexamined=atom)
        predicate = atom.predicate
        if predicate in self.policy.circular_values and self.policy.stratum_of(predicate) is self.premises.stratum:
            known = predicate.blank  # Values that need one another could narrow each other's bounds for ever.
        return known, Gaps(None if is_examined else atom, (Need(atom, wanted),))

    # Conditions

    def truth(self, condition: Condition, bindings: Bindings, negated: bool = False) -> tuple[Truth, Gaps]:
        """Return the truth of the condition or, if `negated`, of its opposite.

        A negation is carried down to the statements, since each must know which outcome is asked of it.
        """
        match condition:
            case terms.Holds():
                truth, gaps = self._holds(condition, bindings, negated)
            case terms.Given():
                truth, gaps = self._given(condition, bindings)
                truth = truth.opposite() if negated else truth
            case terms.Comparison():
                operands, gaps = self.values(condition.operands, bindings)
                truth = arithmetic.compare(condition.operator, operands)
                truth = truth.opposite() if negated else truth
            case terms.AtLeast():
                # "At least n" fails once so many parts fail that n cannot hold. Its opposite swaps the two counts.
                to_hold, to_fail = condition.count, len(condition.parts) - condition.count + 1
                parts = (self.truth(part, bindings, negated) for part in condition.parts)
                truth, gaps = tally(parts, to_fail, to_hold) if negated else tally(parts, to_hold, to_fail)
            case terms.Not():
                truth, gaps = self.truth(condition.condition, bindings, not negated)
            case terms.Some():
                choices = self.choices([condition.variable], condition.condition, bindings, negated)
                parts = ((truth, gaps) for _, truth, gaps in choices)
                truth, gaps = tally(parts, ALL, 1) if negated else tally(parts, 1, ALL)
            case terms.InCalendar():
                truth, gaps = self._in_calendar(condition, bindings)
                truth = truth.opposite() if negated else truth
            case _:
                assert_never(condition)
        return truth, gaps if truth is UNDECIDED else gaps.without_needs()

    def _holds(self, condition: terms.Holds, bindings: Bindings, negated: bool) -> tuple[Truth, Gaps]:
        arguments, gaps = self.values(condition.arguments, bindings)
        truth = truth_about_inexact(arguments)
        if truth is not None:
            return truth.opposite() if negated else truth, gaps
        atom = Atom(condition.predicate, arguments)
        known, own_gaps = self.read(atom, wanted=not negated)
        truth, assumed = as_proved(known).truth(), self.assumed.get(atom, UNDECIDED)
        if negated:
            truth, assumed = truth.opposite(), assumed.opposite()
        if assumed.fails:  # An assumption may make a premise fail. It never makes one hold, or it would prove itself.
            truth = truth_of(holds=truth.holds, fails=True)
        return truth, both(gaps, own_gaps)

    def _given(self, condition: terms.Given, bindings: Bindings) -> tuple[Truth, Gaps]:
        """Return whether a fact gives the input. No step can show that one does not, so the record itself is asked."""
        arguments, gaps = self.values(condition.arguments, bindings)
        if (inexact := truth_about_inexact(arguments)) is not None:
            return inexact, gaps
        atom = Atom(condition.predicate, arguments)
        if not self.evidence.shows_facts_of(atom):
            return UNDECIDED, both(gaps, Gaps(unexamined=atom))
        places = zip(atom.predicate.argument_kinds, arguments, strict=True)
        is_certain = all(self.evidence.is_certain(kind, name) for kind, name in places if isinstance(name, str))
        if is_certain and any(outcome is not None for outcome in self.evidence.stated(atom)):
            return HOLDS, gaps
        if self.evidence.is_unreadable(atom):
            return UNDECIDED, both(gaps, Gaps(needs=(NOT_GIVEN, Need(atom))))
        return (FAILS, gaps) if is_certain else (UNDECIDED, both(gaps, LACKS_DATA))

    def _in_calendar(self, condition: terms.InCalendar, bindings: Bindings) -> tuple[Truth, Gaps]:
        day, gaps = self.value(condition.day, bindings)
        try:
            truth = dates.is_in_calendar(self.evidence, condition.calendar, day)
        except dates.DaysNotShown:
            return UNDECIDED, both(gaps, _days_not_shown(condition.calendar))
        lacks_year = truth is UNDECIDED and not isinstance(day, Unknown)
        return truth, both(gaps, LACKS_DATA) if lacks_year else gaps

    # Expressions

    def value(self, expression: Expression, bindings: Bindings) -> tuple[Value, Gaps]:
        """Return what is known of the expression's value."""
        value: Value
        match expression:
            case terms.Variable():
                value = bindings[expression.name]
                gaps = Gaps(unexamined="which records there are") if value is UNEXAMINED_RECORD else NO_GAPS
            case terms.Read():
                value, gaps = self._read_value(expression, bindings)
            case terms.Constant():
                value, gaps = expression.value, NO_GAPS
            case terms.Operation():
                operands, gaps = self.values(expression.operands, bindings)
                value = arithmetic.apply(operands, *arithmetic.OPERATIONS[expression.operator])
            case terms.Measure():
                operands, gaps = self.values((expression.start, expression.end), bindings)
                value = arithmetic.apply(operands, partial(dates.measure, expression.unit))
            case terms.Shift():
                value, gaps = self._shift(expression, bindings)
            case terms.Aggregate():
                value, _, gaps = self.aggregate(expression, bindings)
            case terms.Clock():
                value = dates.clock_value(expression, self.background.now)
                gaps = LACKS_DATA if self.background.now is None else NO_GAPS
            case _:
                assert_never(expression)
        if gaps.needs and not isinstance(value, Unknown):
            return value, gaps.without_needs()
        return value, gaps

    def values(self, expressions: Iterable[Expression], bindings: Bindings) -> tuple[tuple[Value, ...], Gaps]:
        values, gaps = [], NO_GAPS
        for expression in expressions:
            value, more_gaps = self.value(expression, bindings)
            values.append(value)
            if more_gaps is not NO_GAPS:
                gaps = both(gaps, more_gaps)
        return tuple(values), gaps

    def _read_value(self, read: terms.Read, bindings: Bindings) -> tuple[Value, Gaps]:
        arguments, gaps = self.values(read.arguments, bindings)
        inexact = truth_about_inexact(arguments)
        if inexact is None:
            known, own_gaps = self.read(Atom(read.predicate, arguments))
            return as_value(known), both(gaps, own_gaps)
        if inexact is not UNDECIDED:
            return CLASH if inexact is BOTH else None, gaps
        # The record is unknown. If the data does not say which it is, the value lies in its declared range. But a
        # reference that is merely not cited might lead to an unreadable atom, which has no bounds.
        is_not_given = gaps.unexamined is None and all(map(self.policy.is_pure_input, terms.predicates_read(read)))
        bounds = read.predicate.declared_range if is_not_given else ANYTHING
        or_none = read.predicate.is_optional or any(map(may_be_none, arguments))
        return Unknown(bounds.low, bounds.high, or_none), gaps

    def _shift(self, shift: terms.Shift, bindings: Bindings) -> tuple[Value, Gaps]:
        operands, gaps = self.values((shift.amount, shift.start), bindings)
        counts = partial(dates.counts_in_shift, self.evidence)
        if not isinstance(shift.unit, terms.Calendar):
            return dates.shift_value(shift, operands, counts), gaps
        try:
            value = dates.shift_value(shift, operands, counts)
        except dates.DaysNotShown:
            return ANYTHING, both(gaps, _days_not_shown(shift.unit))
        lacks_year = isinstance(value, Unknown) and shift.unit.lists and truth_about_inexact(operands) is None
        return value, both(gaps, LACKS_DATA) if lacks_year else gaps

    def aggregate(self, term: terms.Aggregate, bindings: Bindings) -> tuple[Value, MemberAccount, Gaps]:
        """Return the aggregate's value, with the account of the records that it ranges over."""
        members, all_gaps = [], []
        included, excluded, undecided = [], [], []
        for chosen, truth, gaps in self.choices([term.member], term.condition, bindings, listing=True):
            record = chosen[term.member.name]
            all_gaps.append(gaps)
            if truth is not FAILS:
                amount, gaps = self.value(term.amount, chosen)
                members.append(arithmetic.Member(truth, amount, is_anonymous=isinstance(record, Unknown)))
                all_gaps.append(gaps)
            if not isinstance(record, str):
                continue
            if truth.holds:
                included.append(record)
            elif truth.fails:
                excluded.append(record)
            else:
                undecided.append(record)
        gaps = all_of(all_gaps)
        if gaps.needs:  # A member changes the result whether it goes in or out.
            gaps = Gaps(gaps.unexamined, either_way(gaps.needs))
        account = MemberAccount(tuple(included), tuple(excluded), tuple(undecided))
        return arithmetic.aggregate(term.operator, members), account, gaps

    # Variables

    def choices(
        self,
        variables: Sequence[Binder],
        condition: Condition,
        bindings: Bindings,
        negated: bool = False,
        *,
        listing: bool = False,
        are_certain: bool = True,
    ) -> Iterator[Choice]:
        """Yield the condition's truth, or its opposite's, for each choice of records for the variables.

        Every record for which the condition might hold is covered: by its name, or else by an unknown record that
        stands for the rest. `listing` is as for `_range_of`. `are_certain` says that the records chosen so far exist.
        """
        if not variables:
            truth, gaps = self.truth(condition, bindings, negated)
            if not are_certain:  # A record that may not exist can be ruled out, but it is never a witness.
                truth = truth_of(holds=negated and truth.holds, fails=not negated and truth.fails)
                gaps = both(gaps, LACKS_DATA) if truth is UNDECIDED else gaps
            yield bindings, truth, gaps
            return
        variable, *rest = variables
        if variable.kind == terms.DATE:
            yield from self._days(variable, condition, bindings, negated)
            return
        names = self._range_of(variable, condition, bindings, listing)
        for name in self.premises.witnesses.get(variable.kind, ()) if names is None else names:
            is_certain = are_certain and self.evidence.is_certain(variable.kind, name)
            inner = {**bindings, variable.name: name}
            for chosen, truth, gaps in self.choices(rest, condition, inner, negated, are_certain=is_certain):
                is_ruled_out = truth.holds if negated else truth.fails
                if not is_ruled_out and not self.evidence.is_shown(variable.kind, name):
                    gaps = both(gaps, Gaps(unexamined=f"the record of {name}"))
                yield chosen, truth, gaps
        if names is None:  # Nothing shows that the witnesses are all that there are.
            unseen = {each.name: UNEXAMINED_RECORD for each in variables}
            yield {**bindings, **unseen}, UNDECIDED, Gaps(unexamined=f"which {variable.kind} records there are")
        elif not self.evidence.is_complete(variable.kind):
            inner = {**bindings, variable.name: ANONYMOUS}
            yield from self.choices(rest, condition, inner, negated, are_certain=False)

    def _days(self, variable: Binder, condition: Condition, bindings: Bindings, negated: bool) -> Iterator[Choice]:
        """Yield the choice of each day of a range or, if its days are not known, of one that stands for them all."""
        (first, last), gaps = self.values(terms.range_of(variable, condition), bindings)
        length = dates.length_of_range(first, last)
        anonymous = {**bindings, variable.name: ANONYMOUS}
        if length is None:
            yield from self.choices([], condition, anonymous, negated, are_certain=False)
        elif length == 0:  # That there is no day rests on the ends.
            yield anonymous, HOLDS if negated else FAILS, gaps.without_needs()
        elif isinstance(first, date):
            for offset in range(length):
                yield from self.choices([], condition, {**bindings, variable.name: first + timedelta(offset)}, negated)

    def _range_of(
        self, variable: Binder, condition: Condition, bindings: Bindings, listing: bool
    ) -> Collection[str] | None:
        """Return the only records of the run for which the condition could hold, or None if nothing shows which.

        A selection shows it. So does a cited universal negation of a conjunct, unless a `listing` of all is wanted.
        """
        names = self._keyed_members(variable, bindings)
        if names is None:
            names = self.evidence.selected(variable.kind, self._constraints(variable.name, condition, bindings))
        if listing or not self.premises.exceptions:
            return names
        for part in terms.conjuncts(condition):
            pattern = pattern_of(part, variable.name, bindings)
            if pattern is not None and pattern in self.premises.exceptions:
                names = dict.fromkeys(it for it in self.premises.exceptions[pattern] if names is None or it in names)
        return names

    def _keyed_members(self, variable: Binder, bindings: Bindings) -> Collection[str] | None:
        """Return the members of the keyed selection that the premises pick for the variable, or None if they pick none.

        Each key term must be examined. One that is unknown only for want of a citation would otherwise pick the
        selection of a blank key, whose members are not those of its real value.
        """
        site = self.evidence.keyed.site_of(variable)
        if site is None:
            return None
        key: list[Value | Truth] = []
        for term in site.key_terms:
            known, gaps = self.truth(term, bindings) if isinstance(term, Condition) else self.value(term, bindings)
            if gaps.unexamined is not None:
                return None
            key.append(known)
        return self.evidence.keyed.members(site, key)

    def _constraints(self, variable: str, condition: Condition, bindings: Bindings) -> frozenset[Constraint]:
        """Return what the condition's conjuncts ask of a record's pure inputs. It fails where they cannot be met."""
        record = terms.Variable(variable)
        found = set()
        for part in terms.conjuncts(condition):
            if isinstance(part, terms.Comparison) and part.operator == "=":
                left, right = part.operands
                found.add(self._field_constraint(record, left, right, bindings))
                found.add(self._field_constraint(record, right, left, bindings))
            elif isinstance(part, terms.Holds):
                found.add(self._relation_constraint(record, part, bindings))
        return frozenset(constraint for constraint in found if constraint is not None)

    def _field_constraint(
        self, record: terms.Variable, one: Expression, other: Expression, bindings: Bindings
    ) -> Constraint | None:
        """Return the constraint of `one = other`, if `one` is a field of the record and `other` is known exactly."""
        if isinstance(one, terms.Read) and one.arguments == (record,) and self.policy.is_pure_input(one.predicate):
            outcome = self._value_from_inputs(other, bindings)
            if not isinstance(outcome, Unknown):
                return Constraint(Atom(one.predicate, (None,)), outcome)
        return None

    def _relation_constraint(self, record: terms.Variable, part: terms.Holds, bindings: Bindings) -> Constraint | None:
        """Return the constraint of a relation in which the record stands once, if the rest are known exactly."""
        is_relation = len(part.arguments) > 1 and self.policy.is_pure_input(part.predicate)
        if not is_relation or part.arguments.count(record) != 1:
            return None
        position = part.arguments.index(record)
        others = [self._value_from_inputs(argument, bindings) for argument in part.arguments if argument != record]
        if truth_about_inexact(others) is not None:
            return None
        return Constraint(Atom(part.predicate, (*others[:position], None, *others[position:])), True)

    def _value_from_inputs(self, expression: Expression, bindings: Bindings) -> Value:
        """Return the expression's value if its variables are bound and it reads only pure inputs, or else unknown.

        Its gaps do not count here. It only picks a selection, and the condition is evaluated anew for each member.
        """
        for term in terms.subterms(expression):
            if isinstance(term, terms.Variable) and term.name not in bindings:
                return ANYTHING
            if isinstance(term, terms.Read | terms.Holds) and not self.policy.is_pure_input(term.predicate):
                return ANYTHING
        value, _ = self.value(expression, bindings)
        return value


def pattern_of(condition: Condition, variable: str, bindings: Bindings) -> Pattern | None:
    """Return the pattern of a statement in which the variable stands once and the rest are names, or else None."""
    if not isinstance(condition, terms.Holds):
        return None
    arguments: list[Value] = []
    for term in condition.arguments:
        if isinstance(term, terms.Variable) and term.name == variable:
            arguments.append(None)
        elif isinstance(term, terms.Variable) and isinstance(bindings.get(term.name), str):
            arguments.append(bindings[term.name])
        elif isinstance(term, terms.Constant) and term.sort == "record":
            arguments.append(term.value)
        else:
            return None
    return Atom(condition.predicate, tuple(arguments)) if arguments.count(None) == 1 else None


def _days_not_shown(calendar: terms.Calendar) -> Gaps:
    return Gaps(f"the days of “{calendar.name}”", (NOT_GIVEN,))
