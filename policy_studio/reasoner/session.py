"""Putting questions to a model, and cutting their certificates from its proof graph."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property, partial, wraps
from typing import Any, Concatenate, Final, ParamSpec, TypeVar, assert_never

from policy_studio.logic import json_codec
from policy_studio.logic.answers import CONFLICT_ANSWER, FALSE_ANSWER, TRUE_ANSWER, UNKNOWN_ANSWER, Answer
from policy_studio.logic.errors import LimitError
from policy_studio.logic.field_columns import rows_marked
from policy_studio.logic.json_codec import Json
from policy_studio.logic.reasons import Messages, reasons_to_try
from policy_studio.logic.records import Atom, Evidence
from policy_studio.logic.rules import Query, Question, What, Whether, Which, asked_term, query_term
from policy_studio.logic.terms import DATE_KIND, Condition, Term, Variable, predicates_in
from policy_studio.logic.values import UNKNOWN, Unknown
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.fetched_facts import Fetch, FetchedFacts
from policy_studio.reasoner.fixpoint.readings import Reading
from policy_studio.reasoner.model import Model, SelectionSource
from policy_studio.reasoner.proof.completion_steps import prove_completion
from policy_studio.reasoner.proof.graph import Step, renumbered
from policy_studio.reasoner.proof.missing_facts import UnknownCause, subject_atom, trace_query, unknown_causes
from policy_studio.reasoner.proof.premises import Support
from policy_studio.reasoner.proof.prover import Prover, Steps, Work
from policy_studio.reasoner.proof.unfounded_steps import prove_unfounded
from policy_studio.reasoner.relational.answers import answers_in
from policy_studio.reasoner.relational.frames import Frame
from policy_studio.reasoner.relational.vectors import by_row
from policy_studio.reasoner.semantics.trace import Node
from policy_studio.reasoner.semantics.tracer import Tracer
from policy_studio.reasoner.semantics.truth import CLOSED, FAILS, FALSE, HOLDS, TRUE, VALUE
from policy_studio.reasoner.stratification import Plan

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")

# An atom that is judged on demand takes about so many frames of Python's stack for each stratum beneath it.
_FRAMES_PER_STRATUM: Final = 40


@dataclass(frozen=True, slots=True)
class Conclusion:
    """How a question's answer follows from steps of the session's proof graph."""

    body: Json  # This is the certificate's `conclusion`, with the graph's step numbers.
    records: tuple[tuple[str, str], ...]
    selections: tuple[int, ...]


def _within_limits(
    method: Callable[Concatenate[Session, Parameters], Returned],
) -> Callable[Concatenate[Session, Parameters], Returned]:
    """Give each call of the method its own allowance of work, and turn too deep a recursion into a LimitError."""

    @wraps(method)
    def limited(session: Session, /, *arguments: Parameters.args, **options: Parameters.kwargs) -> Returned:
        if session.model.is_cut_short:
            raise LimitError("An earlier question was cut short, so this run can answer no more. Start another.")
        session.model.renew_allowance()
        try:
            return method(session, *arguments, **options)
        except RecursionError:
            raise LimitError(
                "Too many values are each defined from the next, with a second argument or inside a loop. "
                "Combine some of their definitions."
            ) from None

    return limited


def _for_proof(
    method: Callable[Concatenate[Session, Parameters], Returned],
) -> Callable[Concatenate[Session, Parameters], Returned]:
    """Have the method's traces range over the selections that a proof can cite."""

    @wraps(method)
    def proving(session: Session, /, *arguments: Parameters.args, **options: Parameters.kwargs) -> Returned:
        with session.model.proving():
            return method(session, *arguments, **options)

    return _within_limits(proving)


class Session:
    """One policy over one body of evidence at one time. All of its questions share a model and a proof graph."""

    def __init__(self, plan: Plan, evidence: Evidence | Facts, now: datetime | None, *, in_bulk: bool = False) -> None:
        """With `in_bulk`, strata are solved a set at a time however few the facts are."""
        facts = evidence if isinstance(evidence, Facts) else Facts(plan, evidence)
        self.book = plan.book
        self.evidence = facts.evidence
        self.now = now
        self.model = Model(facts, now, in_bulk=in_bulk)
        self._prover = Prover(self.model, prove_unfounded, prove_completion)
        self.graph = self._prover.graph

    @classmethod
    def on_demand(
        cls,
        plan: Plan,
        evidence: Evidence | Facts,
        now: datetime | None,
        selections: SelectionSource,
        fetch: Fetch | None = None,
    ) -> Session:
        """Return a session that judges only the atoms that its questions read, and whose proofs cite keyed selections.

        With `fetch`, the evidence says only which kinds were given and are complete, and `conclude` raises NeedsErased
        where a proof needs something that was erased.
        """
        if fetch is not None:
            assert isinstance(evidence, Evidence)
            evidence = FetchedFacts(plan, evidence, fetch)
        session = cls(plan, evidence, now)
        session.judge_on_demand(selections)
        return session

    def judge_on_demand(self, selections: SelectionSource | None = None) -> None:
        """Have a new session judge only the atoms that its questions read, with no limit of work."""
        self.model.reason_on_demand(selections)
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES_PER_STRATUM * len(self.model.plan.rules)))

    @_within_limits
    def answer(self, question: Question) -> Answer:
        """Return the answer to the question, with no proof. Ask this before anything else about the question."""
        query = question.query
        self.model.admit(question)
        self.model.prepare(predicates_in(query_term(query)))
        if isinstance(query, Which) and (names := self._names_by_columns(query)) is not None:
            return Answer("names", names=names)
        root = trace_query(Tracer(self.model, self.model.known), query)
        if isinstance(query, Which):
            names = tuple(child.bindings[query.variable.name] for child in root.children if child.result == HOLDS)
            return Answer("names", names=names)
        if (atom := subject_atom(root)) and self.model.in_conflict(atom):
            return CONFLICT_ANSWER
        if isinstance(query, What):
            return UNKNOWN_ANSWER if isinstance(root.result, Unknown) else Answer("value", root.result)
        if isinstance(query, Whether):
            if not root.result:
                return UNKNOWN_ANSWER
            return TRUE_ANSWER if root.result == HOLDS else FALSE_ANSWER
        assert_never(query)

    def _names_by_columns(self, query: Which) -> tuple[str, ...] | None:
        """Return the records that meet the query, or None if it cannot be evaluated a column at a time."""
        kind = query.variable.kind
        model = self.model
        if not model.relational or not model.relational.can_evaluate(query.condition):
            return None
        if (columns := model.relational.columns(kind)) is None:
            return None
        names = map(columns.table.names.__getitem__, rows_marked(columns.truths(query.condition), HOLDS))
        return tuple([name for name in names if (kind, name) not in model.facts.doubtful])

    @_within_limits
    def answers(self, kind: str, query: Whether | What) -> list[Answer] | None:
        """Return the answer to a query about one record, for each row of the kind's table.

        Return None if the table is too small for that to be worth it.
        """
        columns = self.model.relational.columns(kind) if self.model.relational else None
        if columns is None:
            return None
        self.model.prepare([asked_term(query).predicate])
        return answers_in(columns, query, self.model.in_conflict)

    @_within_limits
    def evaluated(self, term: Term, variables: Sequence[Variable], rows: Sequence[tuple[str, ...]]) -> Sequence[Any]:
        """Return a term's value for each row of names or written dates. A condition is True, False or Unknown."""
        model = self.model
        model.prepare(predicates_in(term))
        columns = {
            variable.name: list(map(date.fromisoformat, column)) if variable.kind == DATE_KIND else column
            for variable, column in zip(variables, zip(*rows, strict=True), strict=False)
        }
        found: Sequence[Any]
        if rows and model.relational and model.relational.can_evaluate(term):
            found = by_row(model.relational.evaluator.vector(term, Frame(len(rows), columns)), len(rows))
        else:
            choices = ({name: column[row] for name, column in columns.items()} for row in range(len(rows)))
            judge = model.judge
            found = [judge.truth(term, it) if isinstance(term, Condition) else judge.value(term, it) for it in choices]
        return list(map((UNKNOWN, True, False).__getitem__, found)) if isinstance(term, Condition) else found

    def messages(self, query: Query, answer: Answer) -> Messages:
        """Return the author's reasons for an answer to the query, unchecked. Only True and False have any."""
        if answer.kind not in ("True", "False"):
            return Messages()
        tests = reasons_to_try(self.model.plan.reasons, query, answer.kind == "True")
        return Messages.of(tests, (self.evaluated(test, [], [()])[0] for test in tests.values()))

    @_within_limits
    def unknown_causes(self, question: Question, *, abridged: bool = False) -> list[UnknownCause]:
        """Return the causes that leave the question undecided, nearest first."""
        return unknown_causes(self.model, self.model.known, self.model.in_conflict, question.query, abridged=abridged)

    @_for_proof
    def depth(self, question: Question, answer: Answer) -> int | None:
        """Return the depth of the answer's shallowest proof, or None for Unknown, which proves no statement."""
        if answer.kind == "Unknown":
            return None
        root, depths = self._ranked_trace(question.query), self._prover.depths
        atom = subject_atom(root)
        if atom and answer.kind == "Conflict":
            reading = self._conflicting_reading(atom)
            bits = (VALUE,) if isinstance(question.query, What) else (TRUE, FALSE)
            return max(depths.best(reading, atom, bit).depth for bit in bits)
        if atom and (bit := self._own_bit(question.query, atom)):
            return depths.best(self.model.reading_of(atom), atom, bit).depth
        return max((depths.of_node(None, node, side) for node, side in _decided(question.query, root)), default=0)

    @_for_proof
    def conclude(self, question: Question, answer: Answer) -> Conclusion:
        """Add the steps that prove the answer to the graph, and return the conclusion that cites them."""
        query, support = question.query, Support()
        root = self._ranked_trace(query)
        decided = dict(_decided(query, root)) if answer.kind not in ("Unknown", "Conflict") else {}
        for node in root.children:
            if node in decided:
                support.add(node, decided[node], partial(self._prover.depths.of_node, None))
            else:
                support.add_exactly(node)
        support.add_selections(root)
        if isinstance(query, Which):
            names = [child.bindings[query.variable.name] for child in root.children if child.result != FAILS]
            support.members.update(((query.variable.kind, name), None) for name in names if isinstance(name, str))
        uses = self._prover.solve(self._cite(query, subject_atom(root) if decided else None, support))
        body: Json = {"query": json_codec.encode_query(question), "uses": list(dict.fromkeys(uses))}
        if support.witnesses:
            body["witnesses"] = [list(witness) for witness in support.witnesses]
        return Conclusion(body, *self._prover.evidence_for([], [support]))

    def _cite(self, query: Query, atom: Atom | None, support: Support) -> Work[Steps]:
        """Return the steps for the support. `atom` is the one atom that a decided question asks about, if any."""
        own: Steps = ()
        if atom and (bit := self._own_bit(query, atom)):
            support.premises.pop((atom, TRUE if bit == TRUE else FALSE))
            own = yield self._prover.final, atom, bit
        return (yield from self._prover.cite(None, support, None)) + own

    def _own_bit(self, query: Query, atom: Atom) -> int:
        """Return the bit by which to prove the statement that is asked about, or 0 if the query is for a value.

        An answer shows a rule that says no, where there is one, and not the closed world.
        """
        if not isinstance(query, Whether):
            return 0
        return next(bit for bit in (TRUE, FALSE, CLOSED) if self.model.known(atom) & bit)

    def _ranked_trace(self, query: Query) -> Node:
        """Return the query's trace, having worked out the least depth of each atom that it reads."""
        root = trace_query(Tracer(self.model, self.model.known), query)
        self._prover.depths.rank_reads(root)
        return root

    def _conflicting_reading(self, atom: Atom) -> Reading:
        """Return the last reading that found the atom in conflict."""
        readings = self.model.rounds[self.model.plan.strata[atom[0]]].readings
        return next(reading for reading in reversed(readings) if reading.in_conflict(atom))

    @cached_property
    def encoded_policy(self) -> Json:
        return json_codec.encode_policy(self.book)

    @property
    def encoded_now(self) -> str | None:
        return self.now.isoformat() if self.now else None

    def encoded_evidence(self, *, with_records: bool = True) -> Json:
        """Return a certificate's `evidence`, with all the records or none, and as yet no selection."""
        kinds = self.evidence.records.values() if with_records else ()
        records = [json_codec.encode_record(record) for kind in kinds for record in kind.values()]
        return {**json_codec.encode_scope(self.evidence), "records": records, "selections": []}

    def certificate(self, question: Question, answer: Answer, conclusion: Conclusion) -> Json:
        """Return the certificate. It is unchecked: nothing may be shown or logged until the checker has passed it."""
        needed = self.graph.cone(conclusion.body["uses"])
        numbers = {old: new for new, old in enumerate(needed, 1)}
        parts: list[Step | Conclusion] = [*(self.graph[number] for number in needed), conclusion]
        records = dict.fromkeys(key for part in parts for key in part.records)
        selections = dict.fromkeys(position for part in parts for position in part.selections)
        return {
            "format": self.book.format,
            "policy": json_codec.encode_policy(self.book),
            "question": question.text,
            "answer": answer.json,
            "as_of": self.encoded_now,
            "evidence": {
                **json_codec.encode_scope(self.evidence),
                "records": [json_codec.encode_record(self.evidence.records[kind][name]) for kind, name in records],
                "selections": [json_codec.encode_selection(self.graph.selections[at]) for at in selections],
            },
            "steps": [renumbered(self.graph[number].body, numbers) for number in needed],
            "conclusion": conclusion.body | {"uses": [numbers[used] for used in conclusion.body["uses"]]},
        }

    @_for_proof
    def trace(self) -> list[int]:
        """Return the steps for all that the model has concluded, in the order in which it did."""
        uses: list[int] = []
        self.model.include_all()
        for stratum in sorted(self.model.rounds, key=lambda stratum: stratum.number):
            reading = self.model.rounds[stratum].last
            for atom in _in_order_of_derivation(reading):
                self.model.renew_allowance()
                uses += self._prover.solve(self._prover.all_known(reading, atom))
        return self.graph.cone(uses)


def _decided(query: Query, root: Node) -> Iterator[tuple[Node, int]]:
    """Yield each part of the query's trace that the answer rests on, with the side of it that matters."""
    for node in root.children:
        if isinstance(query, What):
            yield node, VALUE
        elif node.result == HOLDS or (node.result and isinstance(query, Whether)):
            yield node, node.result


def _in_order_of_derivation(reading: Reading) -> list[Atom]:
    def moment(atom: Atom) -> float:
        history = reading.history.get(atom)
        if not history:
            return math.inf
        first_moment, _ = history[0]
        return first_moment

    return sorted(reading.table, key=moment)
