"""The proofs of one logged run's decisions, made when they are asked for."""

from __future__ import annotations

from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterable
from itertools import starmap
from typing import Any, Final, TypeAlias

from policy_studio.audit.log import Log
from policy_studio.audit.stored.disclosed import disclose
from policy_studio.checker.kernel.certificate import RunChecker
from policy_studio.checker.kernel.errors import Rejected
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.logic.errors import NeedsErased
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.json_codec import Json, decode_atom, encode_outcome, encode_selection
from policy_studio.logic.records import Selection
from policy_studio.logic.rules import Question, What, Whether
from policy_studio.logic.terms import DATE_KIND, Constant, Read, Statement
from policy_studio.logic.values import UNKNOWN, Type
from policy_studio.reasoner.proof.graph import Step, renumbered
from policy_studio.reasoner.session import Conclusion
from policy_studio.runs.logged_runs import LoggedProof, LoggedRuns, step_applies
from policy_studio.runs.on_demand.logged_evidence import LoggedEvidence, NewWitnesses
from policy_studio.runs.on_demand.whole_run import WholeRun
from policy_studio.runs.questions import named_in

_NEEDS_ERASED: Final = "Its proof needs a record or a selection that the log does not hold."
# A session is let go once it has served this many decisions, so that a search of a whole log keeps within memory.
_DECISIONS_PER_SESSION: Final = 20_000
# A certificate repeats every step that it shares, so there a long session saves little.
_CERTIFICATES_PER_SESSION: Final = 2_000

_Part: TypeAlias = Step | Conclusion


class RunProofs:
    """Proves the decisions of the run at one position. They share a session, so each step is made and checked once."""

    def __init__(self, log: Log, runs: LoggedRuns, position: int, witnesses: NewWitnesses | None = None) -> None:
        self._log, self._runs, self._position, self._witnesses = log, runs, position, witnesses
        self._run, self._policy = runs.start(position), runs.policy(position)
        self._start()

    def _start(self) -> None:
        log, runs, position = self._log, self._runs, self._position
        self._evidence: LoggedEvidence | WholeRun
        if self._run["proofs"] == "sets":
            self._evidence = LoggedEvidence(log, runs, position, self._witnesses)
        else:
            self._evidence = WholeRun(log, runs, position)
        self._session = self._evidence.session()
        self._graph = self._session.graph
        self._served = 0
        self._checker: RunChecker | None = None
        self._checked: dict[int, int] = {}  # for each step that the checker has passed, its number there
        self._shown: set[tuple[str, str]] = set()  # the records that the checker has
        self._selections: set[int] = set()  # and its selections, by their positions in the graph
        self._searches: dict[object, dict[int, bool]] = defaultdict(dict)  # by what is sought, then by step

    def _conclude(self, question: Question, *, for_certificate: bool = False) -> Conclusion:
        """Prove the reasoner's own answer. It is for the step checker to say whether that is the logged one."""
        most = _CERTIFICATES_PER_SESSION if for_certificate else _DECISIONS_PER_SESSION
        if self._served >= most and isinstance(self._evidence, LoggedEvidence):
            self._start()
        self._served += 1
        with collector_paused():
            return self._session.conclude(question, self._session.answer(question))

    def _records_of(self, keys: Iterable[tuple[str, str]]) -> list[Json]:
        """Return those of the records that are not erased. The checker rejects a step that needs any other."""
        return list(filter(None, starmap(self._evidence.written_record, keys)))

    def _written_selection(self, position: int) -> Json:
        selection = self._graph.selections[position]
        if isinstance(selection, Selection):
            assert isinstance(self._evidence, WholeRun)
            if not self._evidence.vouches_for(selection):
                raise NeedsErased
        return encode_selection(selection)

    # One decision's certificate

    def proof(self, decision: DecisionEntry, question: Question) -> LoggedProof:
        """Return the certificate, which withholds all of other records that it does not read, with its verdict."""
        try:
            certificate = self._certificate(decision, self._conclude(question, for_certificate=True))
            return LoggedProof(*disclose(self._log, self._position, certificate, named_in(question)), None)
        except NeedsErased:
            problem = _NEEDS_ERASED
        except Rejected as rejection:
            problem = str(rejection)
        return LoggedProof(self._runs.certificate(decision, [], [], [], {}), [], problem)

    def _certificate(self, decision: DecisionEntry, conclusion: Conclusion) -> Json:
        needed = self._graph.cone(conclusion.body["uses"])
        numbers = {old: new for new, old in enumerate(needed, 1)}
        parts: list[_Part] = [*map(self._graph.__getitem__, needed), conclusion]
        records = self._records_of(dict.fromkeys(key for part in parts for key in part.records))
        cited = dict.fromkeys(position for part in parts for position in part.selections)
        selections = list(map(self._written_selection, cited))
        steps = [renumbered(self._graph[number].body, numbers) for number in needed]
        return self._runs.certificate(decision, records, selections, steps, _renumbered_conclusion(conclusion, numbers))

    # Checking many decisions

    def problem_with(self, decision: DecisionEntry, question: Question) -> str | None:
        """Return why no proof from what the log holds gives the logged answer, or None if the checker passes one."""
        try:
            self._check(question, self._conclude(question), decision.answer)
        except NeedsErased:
            return _NEEDS_ERASED
        except Rejected as rejection:
            return str(rejection)
        return None

    def lemma(self, statement: list[str]) -> Any:
        """Return an atom's outcome if the checker passes a proof of it, or else unknown, as certificates write them."""
        key, arguments = decode_atom(statement, self._policy.book.predicates)
        predicate = self._policy.book.predicates[key]
        types = (Type("date") if kind == DATE_KIND else Type("record", kind) for kind in predicate.argument_kinds)
        constants = tuple(map(Constant, arguments, types))
        question = Question("", What(Read(key, constants)) if predicate.type else Whether(Statement(key, constants)))
        answer = self._session.answer(question)
        if answer.kind in ("Unknown", "Conflict"):
            return encode_outcome(UNKNOWN)
        try:
            self._check(question, self._conclude(question), answer.json)
        except (NeedsErased, Rejected):
            return encode_outcome(UNKNOWN)
        return encode_outcome(answer.value) if predicate.type else answer.kind == "True"

    def _check(self, question: Question, conclusion: Conclusion, answer: str | list[str]) -> None:
        """Give the checker the steps that it has not yet seen, and then the answer. Raises Rejected or NeedsErased."""
        checker = self._checker = self._checker or self._new_checker()
        checker.query(conclusion.body["query"], question.text)
        for number in self._graph.cone(conclusion.body["uses"], self._checked):
            step = self._graph[number]
            self._show(checker, step)
            checker.step(renumbered(step.body, ChainMap({number: checker.valid_steps + 1}, self._checked)))
            self._checked[number] = checker.valid_steps
        self._show(checker, conclusion)
        checker.answer(_renumbered_conclusion(conclusion, self._checked), answer)

    def _new_checker(self) -> RunChecker:
        """Return a checker for this session. Input selections are confirmed against all the records that are left."""
        evidence = {"given": self._run["given"], "complete": self._run["complete"], "records": [], "selections": []}
        if isinstance(self._evidence, WholeRun):
            evidence = self._evidence.written
            self._shown = {(record["kind"], record["name"]) for record in evidence["records"]}
        return RunChecker(self._runs.encoded_policy(self._position), evidence, self._run["as_of"], whole=False)

    def _show(self, checker: RunChecker, part: _Part) -> None:
        """Give the checker the records and selections of a step that it does not have yet."""
        for record in self._records_of(key for key in part.records if key not in self._shown):
            checker.record(record)
            self._shown.add((record["kind"], record["name"]))
        for position in part.selections:
            if position not in self._selections:
                checker.selection(self._written_selection(position))
                self._selections.add(position)

    def cited_entries(self, decisions: Iterable[DecisionEntry]) -> set[int]:
        """Return the positions of the input selections that the proofs of these decisions cite."""
        assert isinstance(self._evidence, WholeRun)
        conclusions = [self._conclude(self._policy.question(decision.question)) for decision in decisions]
        needed = self._graph.cone(number for conclusion in conclusions for number in conclusion.body["uses"])
        parts: list[_Part] = [*map(self._graph.__getitem__, needed), *conclusions]
        cited = (self._graph.selections[position] for position in {at for part in parts for at in part.selections})
        leaves = (self._evidence.selection_leaf(selection) for selection in cited if isinstance(selection, Selection))
        return {leaf.position for leaf in leaves if leaf}

    # Searching

    def applies_rule(self, decision: DecisionEntry, rules: frozenset[int]) -> bool:
        book, question = self._policy.book, self._policy.question(decision.question)
        return self._has_part(question, rules, lambda part: step_applies(part.body, rules, book))

    def uses_record(self, decision: DecisionEntry, name: str) -> bool:
        question = self._policy.question(decision.question)
        return self._has_part(question, name, lambda part: any(own.casefold() == name for _, own in part.records))

    def _has_part(self, question: Question, sought: object, is_it: Callable[[_Part], bool]) -> bool:
        """Return True if the question's proof has such a step. One that the log cannot prove has none."""
        try:
            conclusion = self._conclude(question)
        except NeedsErased:
            return False
        found = self._searches[sought]

        def rests_on_it(part: _Part) -> bool:
            return is_it(part) or any(found[used] for used in part.body["uses"])

        for number in self._graph.cone(conclusion.body["uses"], found):
            found[number] = rests_on_it(self._graph[number])
        return rests_on_it(conclusion)


def _renumbered_conclusion(conclusion: Conclusion, numbers: dict[int, int]) -> Json:
    return conclusion.body | {"uses": [numbers[used] for used in conclusion.body["uses"]]}
