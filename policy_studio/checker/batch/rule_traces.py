"""Workings, or rule traces: the proofs of a policy whose records never read one another, checked a page at a time.

A working has one line for each predicate that a question needs, in an order in which each reads only inputs and earlier
lines, so nothing is circular. A line names the rules that apply. It is valid if, given the record and the lines before,
just those apply. The checker works out every line and every answer for itself, and compares.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from itertools import compress, count
from typing import NamedTuple

from policy_studio.checker.batch import truth_columns
from policy_studio.checker.batch.column_rules import Findings, PredicateJudge, RuleColumns
from policy_studio.checker.batch.column_terms import ColumnEvaluator
from policy_studio.checker.batch.columns import Column, each
from policy_studio.checker.batch.page import RecordPage
from policy_studio.checker.batch.ratios import Ratio, packed, quick_answer_text, unpacked
from policy_studio.checker.batch.single_record import SingleRecord
from policy_studio.checker.batch.truth_columns import FAILS_BYTE, UNDECIDED_BYTE, Truths
from policy_studio.checker.kernel import terms
from policy_studio.checker.kernel.certificate import placed_at, read_policy
from policy_studio.checker.kernel.errors import Json, Rejected, require
from policy_studio.checker.kernel.model import Query, Rule, What, Whether
from policy_studio.checker.kernel.terms import Atom, Condition, Expression, Predicate
from policy_studio.checker.kernel.truth import UNDECIDED
from policy_studio.checker.kernel.values import Exact, Unknown


class WorkingFault(NamedTuple):
    """The first working that is wrong."""

    claim: int
    place: int  # This is its position among that claim's workings.
    problem: str


def check_workings(policy: Json, run: Json, records: Json, days: Json, claims: Sequence[Json]) -> WorkingFault | None:
    """Return the first wrong working, or None. Raise Rejected for what is wrong with the page as a whole.

    The records, all of one kind, and the lists of days are the log's entries. A claim is about one query. It holds the
    query, the predicates of its lines, the rows that it speaks of, each line for all of those rows, and their answers.
    """
    reader, rules = read_policy(policy)
    with placed_at("The working"):
        require(not rules.book.is_plain, "plain sentences have no workings")
        checker = _PageChecker(RecordPage(reader, rules, run, records, days))
        for position, (query, order, rows, lines, answers) in enumerate(claims):
            try:
                require(len(lines) == len(order) == len(set(order)), "it has too few lines or too many")
                predicates = [reader.predicate(name) for name in order]
                checker.check_lines(predicates, rows, lines)
                checker.check_answers(reader.query(query), predicates, rows, answers)
            except _Mismatch as mismatch:
                return WorkingFault(position, mismatch.place, f"The working: {mismatch}.")
    return None


class _Mismatch(Rejected):
    """One working has a wrong line or a wrong answer."""

    def __init__(self, message: str, place: int) -> None:
        super().__init__(message)
        self.place = place


class _PageChecker:
    """It works out each predicate once for a page, and compares claims with what it finds."""

    def __init__(self, page: RecordPage) -> None:
        self._page, self._policy = page, page.policy
        self._findings: dict[Predicate, Findings] = {}
        self._compared: dict[Condition, Truths] = {}
        self._single_records: dict[int, SingleRecord] = {}  # The key is the row.

    # Comparing claims

    def check_lines(self, order: Sequence[Predicate], rows: Sequence[int], lines: Sequence[Sequence[Json]]) -> None:
        """Require that each line names just the rules that apply, given the lines before it."""
        for position, (predicate, claimed) in enumerate(zip(order, lines, strict=True)):
            found = self._work_out(predicate, earlier=order[:position])
            _require_equal(self._at_rows(found.lines, rows), claimed, f"the rules that apply to “{predicate}” are")

    def check_answers(
        self, query: Query, order: Sequence[Predicate], rows: Sequence[int], answers: Sequence[Json]
    ) -> None:
        """Require that the lines give these answers."""
        asked, is_negated = _asked_atom(query)
        for argument in asked.arguments:
            if not isinstance(argument, terms.Variable):
                name = argument.written if isinstance(argument, terms.Constant) else None
                require({self._page.names[row] for row in rows} == {name}, f"its record is not {name}")
        evaluator = self._evaluator(asked.arguments, earlier=order)
        if isinstance(asked, terms.Holds):
            truths = evaluator.truths(terms.Not(asked) if is_negated else asked)
            found = Column(("Unknown", "True", "False"), truths)  # These are in the order of their bytes.
        else:
            found = each(_answer_text, evaluator.values(asked))
        if asked.predicate.sort == "text":  # Text may be answered in any letter case.
            pairs = zip(self._at_rows(found, rows), answers, strict=True)
            answers = [ours if ours == claimed.casefold() else claimed for ours, claimed in pairs]
        conflicts = self._findings[asked.predicate].is_conflict
        if any(conflicts.values):
            found = each(lambda is_conflict, answer: "Conflict" if is_conflict else answer, conflicts, found)
        _require_equal(self._at_rows(found, rows), answers, "its lines give the answer")

    def _at_rows(self, column: Column, rows: Sequence[int]) -> list[object]:
        values = column.listed()
        return values if rows == range(self._page.size) else list(map(values.__getitem__, rows))

    # Working out predicates

    def _evaluator(self, subject: Sequence[Expression], earlier: Collection[Predicate]) -> ColumnEvaluator:
        """Return an evaluator that may read only the earlier predicates, and those that have no rules."""

        def known_of(predicate: Predicate) -> Column:
            may_read = predicate in earlier or not self._policy.rules_about(predicate)
            require(may_read, f"no earlier line gives “{predicate}”")
            return self._work_out(predicate, earlier).known

        return ColumnEvaluator(self._page, subject, known_of, self._compared)

    def _work_out(self, predicate: Predicate, earlier: Collection[Predicate]) -> Findings:
        if predicate in self._findings:
            return self._findings[predicate]
        rules = self._policy.rules_about(predicate)
        if any(map(_is_deontic, rules)):
            self._work_out_duty_and_permission(predicate, earlier)
            return self._findings[predicate]
        found = self._findings[predicate] = self._judge(predicate, [self._try(rule, earlier) for rule in rules])
        if any(found.may_be_contested.values):
            self._redo_singly([predicate], list(compress(count(), found.may_be_contested.listed())))
        return self._findings[predicate]

    def _try(self, rule: Rule, earlier: Collection[Predicate]) -> RuleColumns:
        """Return the rule's truth and value for each row. It fails for a record that it is not about."""
        require(not rule.existentials, f"the rule at line {rule.line} speaks of other records")
        evaluator = self._evaluator(rule.arguments, earlier)
        truths = evaluator.truths(rule.condition)
        for argument in rule.arguments:
            if isinstance(argument, terms.Constant):
                rows = zip(self._page.names, truths, strict=True)
                truths = bytes(truth if name == argument.written else FAILS_BYTE for name, truth in rows)
        return RuleColumns(truths, None if isinstance(rule.outcome, bool) else evaluator.values(rule.outcome, truths))

    def _judge(self, predicate: Predicate, rules: Iterable[RuleColumns]) -> Findings:
        # Only a row that was worked out singly can have a contested atom.
        judge = PredicateJudge(self._page, predicate, may_read_contested=bool(self._single_records))
        return judge.findings(list(rules))

    def _work_out_duty_and_permission(self, predicate: Predicate, earlier: Collection[Predicate]) -> None:
        """Work out the one kind of recursion that a working may have.

        Generated deontic rules link a duty with its permission, and the other rules of the two read neither. So both
        are first judged with the deontic rules undecided, and then again with those rules reading that result.
        """
        rules_about = self._policy.rules_about
        pair = sorted(self._linked_with(self._linked_with({predicate})), key=str)
        rules = [rule for member in pair for rule in rules_about(member)]
        for member in pair:  # A presumption would not wait for the deontic rule.
            is_implied = any(_is_deontic(rule) and rule.mode == "plain" for rule in rules_about(member))
            is_presumed = any(rule.mode == "presumption" for rule in rules_about(member))
            require(not (is_implied and is_presumed), "a permission is presumed")

        def judge_both(tried: dict[Rule, RuleColumns]) -> dict[Predicate, Findings]:
            return {it: self._judge(it, (tried[rule] for rule in rules_about(it))) for it in pair}

        stated = {rule: self._try(rule, earlier) for rule in rules if not _is_deontic(rule)}
        deontic = list(filter(_is_deontic, rules))
        undecided = RuleColumns(bytes([UNDECIDED_BYTE]) * self._page.size, None)
        self._findings |= judge_both(stated | dict.fromkeys(deontic, undecided))
        self._findings |= judge_both(stated | {rule: self._try(rule, pair) for rule in deontic})
        if not self._policy.has_contests:
            return
        # Either may be contested if a fact could give one, or if a rule that a sentence states is undecided.
        has_input = any(it.is_input for it in pair)
        truths = truth_columns.side_by_side([columns.truths for columns in stated.values()], self._page.size)
        is_open = each(lambda of_row: has_input or UNDECIDED in of_row, truths)
        self._redo_singly(pair, list(compress(count(), is_open.listed())))

    def _linked_with(self, predicates: set[Predicate]) -> set[Predicate]:
        """Return the predicates, with those that their deontic rules read."""
        rules = [rule for predicate in predicates for rule in self._policy.rules_about(predicate) if _is_deontic(rule)]
        return predicates.union(*(terms.predicates_read(rule.condition) for rule in rules))

    def _redo_singly(self, predicates: Sequence[Predicate], rows: Sequence[int]) -> None:
        """Replace the findings of these rows with what the kernel makes of each record by itself."""
        if rows:
            self._findings |= {predicate: self._singly(predicate, rows) for predicate in predicates}

    def _singly(self, predicate: Predicate, rows: Sequence[int]) -> Findings:
        found = self._findings[predicate]
        known, lines, conflicts = found.known.listed(), found.lines.listed(), found.is_conflict.listed()
        for row in rows:
            atom = Atom(predicate, (self._page.names[row],) if predicate.argument_kinds else ())
            finding = self._single_record(row).finding(atom)
            known[row], lines[row], conflicts[row] = packed(finding.known), finding.line, finding.is_conflict
        every_row = range(self._page.size)
        all_settled = Column.constant(False, self._page.size)
        return Findings(Column(known, every_row), Column(lines, every_row), Column.of(conflicts), all_settled)

    def _single_record(self, row: int) -> SingleRecord:
        if row not in self._single_records:
            background = self._page.background(lambda predicate: self._page.stated(predicate).at(row))
            # All that a rule reads has been worked out by columns before the rule is tried on a single row.
            record = SingleRecord(background, lambda predicate: unpacked(self._findings[predicate].known.at(row)))
            self._single_records[row] = record
        return self._single_records[row]


def _is_deontic(rule: Rule) -> bool:
    """Return True for one of the two rules, which no sentence states, that link a duty with its permission."""
    return rule.sentence < 0


def _asked_atom(query: Query) -> tuple[terms.Holds | terms.Read, bool]:
    """Return the one atom that a working's query asks for, and whether it asks for its opposite."""
    match query:
        case Whether(terms.Holds() as statement):
            return statement, False
        case Whether(terms.Not(terms.Holds() as statement)):
            return statement, True
        case What(terms.Read() as value):
            return value, False
    raise Rejected("a working answers only for one statement or value")


def _answer_text(value: Ratio | Exact | Unknown | None) -> str:
    return "Unknown" if isinstance(value, Unknown) else quick_answer_text(value)


def _require_equal(found: list[object], claimed: Sequence[Json], what: str) -> None:
    if found == list(claimed):
        return
    for place, (ours, theirs) in enumerate(zip(found, claimed, strict=True)):
        if ours != theirs:
            raise _Mismatch(f"{what} {ours}, not {theirs}", place)
