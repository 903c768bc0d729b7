"""The main reason for each decision of a partition.

A proof in full takes a hundred times as long as a rule trace. So one is made and checked for each group of records
whose rules come out alike, and its reason is filled in with the name and figures of each.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from policy_studio.explain.forms import MARK, ReasonTemplate
from policy_studio.explain.missing_facts import unknown_reasons
from policy_studio.language.printer import English, name_text, value_text
from policy_studio.logic.answers import Answer
from policy_studio.logic.rules import Question, Rule, What, Whether, asked_term
from policy_studio.logic.terms import Comparison, Constant, Expression, Operation, Read, Statement, Term, walk
from policy_studio.logic.values import Type, Unknown
from policy_studio.reasoner.proof.missing_facts import unknown_causes
from policy_studio.reasoner.relational.deontic import is_deontic_constraint
from policy_studio.reasoner.relational.partitioning import trace_order
from policy_studio.reasoner.relational.vectors import Ratios, Vector, as_bytes, at, mapped
from policy_studio.reasoner.rule_traces import RuleTraces
from policy_studio.reasoner.semantics.truth import HOLDS
from policy_studio.reasoner.session import Session
from policy_studio.runs.checked_run import CheckedRun
from policy_studio.runs.decision import CheckedDecision
from policy_studio.runs.questions import OutcomeQuestions

_KNOWN, _NONE, _UNKNOWN, _UNKNOWN_OR_NONE = range(4)


class PartitionReasons:
    """Finds the reasons for the answers that the rule traces of one partition gave."""

    def __init__(self, traces: RuleTraces) -> None:
        self._traces = traces
        self._plan = traces.model.plan
        self._table = traces.table
        self._values: dict[str, Vector] = {}
        self._depths: dict[str, Sequence[Any]] = {}
        book, table = self._plan.book, traces.table
        # A record that is more than a row of cells, or that the policy names, is like no other.
        self._special = {table.rows[name] for name in (*table.apart, *book.names.get(table.kind, ())) if name in table}

    def of(self, asked: OutcomeQuestions, answers: Sequence[Answer]) -> list[str]:
        """Return the reason for each row's answer to an outcome."""
        key, about = asked_term(asked.outcome.query).predicate, asked.logged_records(self._table.names)
        reasons = {
            row: self._missing_facts(asked, about[row])
            for row, answer in enumerate(answers)
            if answer.kind == "Unknown"
        }
        groups = self._alike(key, [row for row in range(len(answers)) if row not in reasons])
        checked = CheckedRun(self._session([rows[0] for rows in groups]))
        unlike: list[int] = []
        for first, *others in groups:
            decision = CheckedDecision(checked, asked.about(about[first]))
            if others and (filled := self._filled(decision, [first, *others])):
                reasons |= filled
            else:
                reasons[first] = decision.reason()
                unlike += others
        checked = CheckedRun(self._session(unlike))
        reasons |= {row: CheckedDecision(checked, asked.about(about[row])).reason() for row in unlike}
        return list(map(reasons.__getitem__, range(len(answers))))

    def _missing_facts(self, asked: OutcomeQuestions, about: Sequence[Sequence[str]]) -> str:
        """Return the reason for an Unknown, which is the facts that it lacks."""
        traces = self._traces
        traces.model.renew_allowance()
        causes = unknown_causes(traces.model, traces.known, traces.in_conflict, asked.query_about(about))
        return " ".join(unknown_reasons(traces.model, causes))

    def _session(self, rows: Sequence[int]) -> Session:
        """Return a session over only these rows of the partition."""
        model, kind = self._traces.model, self._table.kind
        evidence = model.facts.evidence
        if kind in evidence.records:
            evidence = replace(evidence, records={**evidence.records, kind: self._table.partition(sorted(rows) or [0])})
        return Session(self._plan, evidence, model.now, in_bulk=True)

    def _filled(self, decision: CheckedDecision, rows: Sequence[int]) -> dict[int, str]:
        """Return each row's reason, on the pattern of the first row's decision.

        Return none if that decision's proof shows less than is known of a figure.
        """
        names, english = self._table.names, English(self._plan.predicates)
        form = ReasonTemplate(names[rows[0]])
        pattern, terms = form.pattern(decision.reason_in(form.voice))
        if any(at(self._vector(term), rows[0]) != known for term, known in form.figures if term in terms):
            return {}
        figures = [(self._vector(term), english.type_of(term)) for term in terms]
        return {
            row: pattern.format(
                name_text(names[row]), *[value_text(at(vector, row), type_) for vector, type_ in figures]
            )
            for row in rows
        }

    # Which rows are alike

    def _alike(self, key: str, rows: Sequence[int]) -> list[list[int]]:
        """Group the rows whose proofs end in the same step, but for the record and its figures."""
        solved = self._traces.columns.solved.get(key)
        if solved is None or MARK in self._plan.book.text:
            return [[row] for row in rows]
        for needed in trace_order(self._plan, key):
            if (
                self._plan.predicates[needed].argument_kinds
                and needed not in self._same_stratum(key)
                and needed not in self._depths
            ):
                self._depths[needed] = self._depth(needed)
        values = [self._vector(part) for part in self._parts(key) if isinstance(part, Read | Operation)]
        signatures = self._signatures(key, [_knownness(vector, len(self._table)) for vector in (solved.known, *values)])
        valued = self._plan.predicates[key].type is not None
        special = self._special.union(solved.fired_by_row, solved.conflicts if valued else (), self._stated(key))
        groups: dict[Any, list[int]] = defaultdict(list)
        for row in rows:
            groups[row if row in special else signatures[row]].append(row)
        rules = [(rule, self._traces.columns.truths(rule.condition)) for rule in self._rules(key)] if valued else []
        found = []
        for group in groups.values():
            holding = [rule for rule, truths in rules if truths[group[0]] == HOLDS]
            found += [[row] for row in group] if self._may_agree(holding) else [group]
        return found

    def _may_agree(self, holding: Sequence[Rule]) -> bool:
        """Return True if a rule of lower priority may be the reason for a value, which it is only where both agree."""
        beneath = (
            rule for rule in holding if any(other.number in self._plan.superiors[rule.number] for other in holding)
        )
        varying = not all(isinstance(rule.outcome, Constant) for rule in holding)
        return varying and any(rule.mode != "otherwise" and not rule.first_match for rule in beneath)

    def _stated(self, key: str) -> Iterator[int]:
        """Yield the rows with a fact about the predicate, whose reason would name their place in the file."""
        for other in self._same_stratum(key) & self._table.fields.keys():
            yield from (row for row, mark in enumerate(self._traces.columns.stated_marks(other)) if mark)

    def _signatures(self, key: str, more: Sequence[Sequence[Any]]) -> list[Any]:
        """Return, for each row, how each test in the predicate's rules comes out, and how deep each premise lies."""
        columns, parts, same_stratum = self._traces.columns, self._parts(key), self._same_stratum(key)
        read = {part.predicate for part in parts if isinstance(part, Read | Statement)} & columns.solved.keys()
        tests = {columns.truths(part) for part in parts if isinstance(part, Statement | Comparison)}
        stated = map(columns.stated_marks, same_stratum & self._table.fields.keys())
        return list(zip(*tests, *stated, *map(self._depths.__getitem__, read), *more, strict=True))

    def _depth(self, key: str) -> Sequence[Any]:
        """Return the depth of each row's shallowest proof, which decides among the ways in which a condition holds."""
        predicate, names, size = self._plan.predicates[key], self._table.names, len(self._table)
        signatures = self._signatures(key, [_knownness(self._traces.columns.solved[key].known, size)])
        examples = {signature: row for row, signature in enumerate(signatures) if row not in self._special}
        session, depths = self._session(list(examples.values())), dict[Any, Any]()
        for number, (signature, row) in enumerate(examples.items()):
            record = (Constant(names[row], Type("record", self._table.kind)),)
            question = Question("", What(Read(key, record)) if predicate.type else Whether(Statement(key, record)))
            depth = session.depth(question, session.answer(question))
            # The bounds of an unknown value have a depth too, which is not given, so it is made to equal no other.
            depths[signature] = -1 - number if depth is None and predicate.type else depth
        return list(map(depths.get, signatures))

    def _same_stratum(self, key: str) -> frozenset[str]:
        """Return the predicate and those that are worked out with it, as a duty and its permission are."""
        return self._plan.strata[key].recursive | {key}

    def _rules(self, key: str) -> list[Rule]:
        """Return the stratum's rules that come from sentences, and that speak of any record rather than a named one."""
        rules = (
            rule
            for other in self._same_stratum(key)
            for rule in self._plan.rules[other]
            if not is_deontic_constraint(rule)
        )
        return [rule for rule in rules if not isinstance(rule.arguments[0], Constant)]

    def _parts(self, key: str) -> list[Term]:
        return [part for rule in self._rules(key) for term in rule.terms for part in walk(term)]

    def _vector(self, term: Expression) -> Vector:
        if (written := repr(term)) not in self._values:
            self._traces.model.renew_allowance()
            self._values[written] = self._traces.columns.values(term)
        return self._values[written]


def _knownness(vector: Vector, size: int) -> bytes:
    """Return a code for each row that says whether its value is known, and whether it is or may be none.

    The words about a value depend on that.
    """

    def knownness(known: Any) -> int:
        if isinstance(known, Unknown):
            return _UNKNOWN_OR_NONE if known.maybe_none else _UNKNOWN
        return _NONE if known is None else _KNOWN

    if not isinstance(vector, Ratios):
        return vector if isinstance(vector, bytes) else as_bytes(mapped(knownness, [vector]), size)
    codes = bytearray(size)
    for row, known in vector.odd.items():
        codes[row] = knownness(known)
    return bytes(codes)
