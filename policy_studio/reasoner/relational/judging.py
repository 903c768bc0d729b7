"""What the facts and rules make of one predicate, for many atoms at once.

Atoms whose rules' conditions come out alike get the same judgment, so the ordinary judge is asked once for them all.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, compress, count, repeat
from typing import Any

from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Rule
from policy_studio.logic.tables import RecordTable
from policy_studio.logic.terms import ALWAYS, Constant, Variable
from policy_studio.logic.values import Unknown, combined
from policy_studio.reasoner.fixpoint import contests
from policy_studio.reasoner.fixpoint.partial_model import AtomResult
from policy_studio.reasoner.relational.deontic import is_deontic_constraint, judged_with_constraints
from policy_studio.reasoner.relational.frames import Frame, FrameEvaluator
from policy_studio.reasoner.relational.given_judge import GivenJudge, in_conflict, trials_of
from policy_studio.reasoner.relational.rule_cases import BoundRule, cases_of
from policy_studio.reasoner.relational.selecting import Selector
from policy_studio.reasoner.relational.solved_column import Solved
from policy_studio.reasoner.relational.stated_columns import exceptional_rows, stated_marks, stated_vector
from policy_studio.reasoner.relational.vectors import (
    Few,
    Ratios,
    Same,
    Vector,
    at,
    by_row,
    conjunction,
    gathered,
    patched,
    picked,
)
from policy_studio.reasoner.semantics.trace import Judgment
from policy_studio.reasoner.semantics.truth import FAILS, HOLDS, UNDECIDED
from policy_studio.reasoner.sites import quantified


class Atoms:
    """Atoms of one predicate, a row each: those about all the records of a table, or those with these arguments."""

    def __init__(self, evaluator: FrameEvaluator, rows: RecordTable | Sequence[tuple[Any, ...]]) -> None:
        self._evaluator = evaluator
        self.size = len(rows)
        self.table = rows if isinstance(rows, RecordTable) else None
        self._columns = [rows.names] if isinstance(rows, RecordTable) else list(zip(*rows, strict=True))
        self._frames: dict[tuple[Variable | None, ...], Frame] = {}

    def atom(self, key: str, row: int) -> Atom:
        return key, tuple([column[row] for column in self._columns])

    def bound(self, rule: Rule) -> tuple[Frame, bytes | None]:
        """Return the frame that binds the rule's conclusion, and where that unifies if it does not everywhere."""
        terms = rule.arguments
        variables = tuple(term if isinstance(term, Variable) else None for term in terms)
        if variables not in self._frames:
            if self.table is not None and variables[0]:
                self._frames[variables] = self._evaluator.table_frame(variables[0])
            else:
                bindings = {it.name: column for it, column in zip(variables, self._columns, strict=True) if it}
                self._frames[variables] = Frame(self.size, bindings)
        limits = []
        for position, term in enumerate(terms):
            if isinstance(term, Constant) or terms.index(term) < position:
                required = repeat(term.value) if isinstance(term, Constant) else self._columns[terms.index(term)]
                pairs = zip(self._columns[position], required, strict=False)
                limits.append(bytes([HOLDS if name == other else FAILS for name, other in pairs]))
        return self._frames[variables], conjunction(limits, self.size) if limits else None


class Judging:
    """Judges one predicate, which is not recursive or only by deontic constraints. All that it reads must be solved."""

    def __init__(self, evaluator: FrameEvaluator, selector: Selector, key: str, atoms: Atoms) -> None:
        self._evaluator, self._selector, self._key, self._atoms = evaluator, selector, key, atoms
        self._model = model = evaluator.model
        self._plan = model.plan
        self._predicate = model.plan.predicates[key]
        self._judge = GivenJudge(model, model.known)
        self._keys = sorted(model.plan.strata[key].recursive or [key])  # A duty and its permission go together.
        # A rule that gives a value and has existential variables has these instances, by row.
        self._instances: dict[Rule, dict[int, list[tuple[int, Any]]]] = {}
        rules = [rule for other in self._keys for rule in model.plan.rules[other] if not is_deontic_constraint(rule)]
        self._rules = {rule: bound for rule in rules if (bound := self._bound(rule))}
        self._outcomes = cache(self._values_of)
        # A presumption then looks at why a rule is undecided, which differs from row to row.
        self._needs_causes = any(rule.mode == "presumption" for rule in rules) and model.can_be_unreliable(key)

    def _bound(self, rule: Rule) -> BoundRule | None:
        """Return the rule for our atoms, or None if it speaks of none of them."""
        frame, limit = self._atoms.bound(rule)
        if limit is not None and HOLDS not in limit:
            return None
        if isinstance(rule.outcome, bool) or not rule.existentials:
            return BoundRule(rule, frame, quantified(rule.existentials, rule.condition), limit)
        instances = self._instances[rule] = defaultdict(list)
        truths = bytearray([FAILS]) * frame.size
        for row, truth, value in self._choices(rule, rule.existentials, frame, bytes([HOLDS]) * frame.size):
            if limit is None or limit[row] == HOLDS:
                instances[row].append((truth, value))
                truths[row] = HOLDS if HOLDS in (truth, truths[row]) else UNDECIDED
        return BoundRule(rule, frame, ALWAYS, bytes(truths))

    def _choices(
        self, rule: Rule, variables: Sequence[Variable], frame: Frame, certainty: bytes
    ) -> Iterator[tuple[int, int, Any]]:
        """Yield the row, the truth and the value of each choice of the variables for which the rule does not fail."""
        assert not isinstance(rule.outcome, bool)
        if not variables:
            truths = conjunction([self._evaluator.truths(rule.condition, frame), certainty], frame.size)
            values = by_row(self._evaluator.values(rule.outcome, frame), frame.size)
            yield from (choice for choice in zip(count(), truths, values) if choice[1] != FAILS)
            return
        first, *rest = variables
        for choices in self._selector.choices(first, quantified(rest, rule.condition), frame):
            so_far = conjunction([bytes(picked(certainty, choices.owners)), choices.certainty], choices.frame.size)
            for row, truth, value in self._choices(rule, rest, choices.frame, so_far):
                yield choices.owners[row], truth, value

    def _values_of(self, rule: Rule) -> Vector:
        """Return the rule's outcome for each row in which it has just one instance."""
        if isinstance(rule.outcome, bool):
            return Same(rule.outcome)
        if rule not in self._instances:
            return self._evaluator.values(rule.outcome, self._rules[rule].frame)
        only = {row: instances[0][1] for row, instances in self._instances[rule].items()}
        return picked(defaultdict(lambda: self._predicate.blank, only), range(self._atoms.size))

    def solved(self) -> Solved:
        """Group the rows whose conditions come out alike, and judge singly those that no example can speak for."""
        size, table = self._atoms.size, self._atoms.table
        exceptional = bytearray(size)
        for row in self._exceptional():
            exceptional[row] = 1
        stated = [stated_marks(self._judge, table, key) for key in self._keys if table and key in table.fields]
        cases = cases_of(self._evaluator, list(self._rules.values()), [*stated, bytes(exceptional)], size)
        solved = Solved((), cases.codes, cases.live)
        results: dict[Any, Vector] = {}
        conflicting = set()
        given = cache(lambda: stated_vector(self._judge, table, self._key) if table else ())
        for code, row in cases.examples.items():
            live = cases.live[code]
            if exceptional[row] or (self._needs_causes and UNDECIDED in live.values()):
                continue
            if self._predicate.type and stated and stated[0][row]:
                if all(rule.mode == "presumption" for rule in live):
                    results[code] = given()
            elif self._predicate.type and HOLDS not in live.values():
                results[code] = Same(self._predicate.blank)
            elif all(isinstance(self._outcomes(rule), Same) for rule in live):
                if (result := self._result_unless_contested(row, live)) is not None:
                    results[code] = Same(result.known)
                    conflicting.update([code] if result.in_conflict else [])
            elif winner := self._winner(live):
                results[code] = self._outcomes(winner)
        if conflicting:
            solved.conflicts.update(compress(count(), map(conflicting.__contains__, cases.codes)))
        unsolved = cases.examples.keys() - results.keys()
        rest = self._singly(
            solved, list(compress(count(), map(unsolved.__contains__, cases.codes))) if unsolved else []
        )
        if self._predicate.type is None:
            bits_by_code = {code: at(bits, 0) for code, bits in results.items()}
            solved.known = patched(_bits(cases.codes, bits_by_code), rest, size)
        else:
            solved.known = gathered(cases.codes, results, rest)
            if not self._predicate.optional:
                self._refuse_none(solved)
        return solved

    def _exceptional(self) -> Iterator[int]:
        """Yield the rows that have facts besides a column's, or in which a rule has several instances."""
        atoms, facts = self._atoms, self._model.facts
        for instances in self._instances.values():
            yield from (row for row, own in instances.items() if len(own) > 1)
        if atoms.table is not None:
            yield from chain.from_iterable(exceptional_rows(facts, atoms.table, key) for key in self._keys)
        elif self._predicate.is_input or facts.by_predicate[self._key] or facts.any_unreadable:
            every_atom = (atoms.atom(self._key, row) for row in range(atoms.size))
            yield from (row for row, atom in enumerate(every_atom) if facts.stated(atom) or facts.unreadable(atom))

    def _winner(self, live: Mapping[Rule, int]) -> Rule | None:
        """Return the rule that gives the value whatever the values are: it holds, and all the others are inferior."""
        for position, (rule, truth) in enumerate(live.items()):
            others = [other for other in live if other is not rule]
            if truth != HOLDS or any(rule.number not in self._plan.superiors[other.number] for other in others):
                continue
            # An inferior rule applies too where it agrees, and text is spelt as the first rule that applies has it.
            may_be_respelt = position > 0 and self._predicate.type and self._predicate.type.base == "text"
            return None if may_be_respelt or (rule.mode == "presumption" and (others or self._needs_causes)) else rule
        return None

    def _judgments(self, row: int, live: Mapping[Rule, int]) -> dict[str, Judgment]:
        """Return the row's judgment for the predicate, and for the other if it is a duty or a permission."""
        instances = []
        for rule, truth in live.items():
            own = self._instances[rule][row] if rule in self._instances else [(truth, at(self._outcomes(rule), row))]
            instances += [(rule, *instance) for instance in own]
        atom = self._atoms.atom(self._key, row)
        if len(self._keys) > 1:
            return judged_with_constraints(self._judge, atom, instances)
        return {self._key: self._judge.judged(atom, trials_of(instances))}

    def _result(self, judgment: Judgment) -> AtomResult:
        is_conflict = in_conflict(self._plan, judgment)
        known = self._plan.blank(self._key) if is_conflict else judgment.known
        return AtomResult(known, [instance.rule.number for instance in judgment.applied], is_conflict)

    def _result_unless_contested(self, row: int, live: Mapping[Rule, int]) -> AtomResult | None:
        """Return the row's result, or None if that depends on why some rule is undecided."""
        judgments = self._judgments(row, live)
        conflicts = [in_conflict(self._plan, judgment) for judgment in judgments.values()]
        if len(judgments) > 1 and any(conflicts):
            has_input = any(self._plan.predicates[key].is_input for key in self._keys)
            may_be_contested = self._plan.has_contests and (has_input or UNDECIDED in live.values())
        else:
            challenged = (contests.contesting_rules(self._model, judgment) for judgment in judgments.values())
            may_be_contested = not any(conflicts) and any(challenged)
        return None if may_be_contested else self._result(judgments[self._key])

    def _singly(self, solved: Solved, rows: Sequence[int]) -> dict[int, Any]:
        """Judge these rows one at a time, note their conflicts, and return what is known of each."""
        results = {row: self._result_unless_contested(row, solved.live[solved.codes[row]]) for row in rows}
        unsure = [row for row, result in results.items() if result is None]
        atoms = [self._atoms.atom(self._key, row) for row in unsure]
        results.update(zip(unsure, self._model.results(atoms), strict=True))
        known = {}
        for row, result in results.items():
            assert result is not None
            known[row] = result.known
            if result.in_conflict:
                solved.conflicts.add(row)
        return known

    def _refuse_none(self, solved: Solved) -> None:
        """Mend the rows in which a value that cannot be none came from an expression that can."""
        known, size = solved.known, self._atoms.size
        if isinstance(known, Few) and not any(map(_may_be_none, known.values)):
            return
        values = known.odd.items() if isinstance(known, Ratios) else enumerate(by_row(known, size))
        suspects = [(row, value) for row, value in values if _may_be_none(value)]
        mended = {row: combined(self._predicate.blank, value) for row, value in suspects if value is not None}
        mended |= self._singly(solved, [row for row, value in suspects if value is None])
        solved.known = patched(known, mended, size)


def _may_be_none(known: Any) -> bool:
    return known is None or (type(known) is Unknown and known.maybe_none)


def _bits(codes: Sequence[Any], by_code: dict[Any, int]) -> bytes:
    """Return the bits for each row's code, or none for a code that has no entry."""
    if isinstance(codes, bytes):
        return codes.translate(bytes(by_code.get(code, 0) for code in range(256)))
    return bytes(map(by_code.get, codes, repeat(0)))
