"""Whether the whole policy gives an answer by a proof that applies only the rules that were cited.

The policy is run with every other rule muted: it gets a further condition that is always Unknown. A muted rule can
prove nothing, but still stands in the way of the rules below it until its own conditions are shown to fail.

With less proved, two things can be concluded that the whole policy does not conclude: a presumption that a muted
rule rebuts, and one side of a conflict. Each such cell is put in conflict, so that it counts as Unknown, and the
policy is run again.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Final

from policy_studio.analysis.advice.situation import Situation
from policy_studio.logic import encoding
from policy_studio.logic.answers import Answer
from policy_studio.logic.encoding import Json
from policy_studio.logic.records import Cell, Fact, Source
from policy_studio.logic.rules import DATE_PLACE, Question, Rule, What, Whether
from policy_studio.logic.terms import Comparison, Constant, Operation, Read, Statement, all_of
from policy_studio.logic.values import DATE, NUMBER, Text, Type, Unknown, Value
from policy_studio.reasoner.plan import Plan
from policy_studio.reasoner.session import Session

_ZERO: Final = Constant(0, NUMBER)
_NEVER_KNOWN: Final = Comparison("=", (Operation("divided by", (_ZERO, _ZERO), NUMBER), _ZERO))
_SAMPLES: Final[dict[str, Value]] = {
    "number": 0,
    "date": date(2000, 1, 1),
    "time": datetime(2000, 1, 1, tzinfo=UTC),
    "text": Text(""),
}
_KEPT_RUNS: Final = 24


def needs_citing(rule: Rule) -> bool:
    """`The meal limit is $75.` states a fact, and nobody wrote the rules that tie `must` to `must not`."""
    states_a_figure = rule.unconditional and not rule.arguments and isinstance(rule.outcome, Constant)
    return rule.sentence > 0 and not (states_a_figure and rule.mode == "plain")


def _steps(session: Session, question: Question, answer: Answer) -> list[Json]:
    uses = session.conclude(question, answer).body["uses"]
    return [session.graph[number].body for number in session.graph.cone(uses)]


def _entries(steps: Iterable[Json]) -> Iterator[Json]:
    return (entry for step in steps for entry in step.get("statements", [step]))


class CitedProofs:
    def __init__(self, whole: Session) -> None:
        self._whole = whole
        self._book = whole.book
        self._wordings = whole.run.plan.wordings
        self._citable = frozenset(rule.number for rule in whole.book.rules if needs_citing(rule))
        self._muted = lru_cache(_KEPT_RUNS)(self._muted_run)

    def uncited(self, question: Question, cited: frozenset[int]) -> frozenset[int]:
        """Nothing if the cited rules prove the answer. Otherwise rules that would complete them, none to spare."""
        answer = self._whole.answer(question)
        if answer.kind == "Unknown":
            return frozenset()  # it is the absence of a proof, which applies no rule
        applied = {entry.get("rule") for entry in _entries(_steps(self._whole, question, answer))}
        wanted = self._citable & applied - cited
        if not wanted or self._proves(question, answer, cited):
            return frozenset()
        for number in sorted(wanted, reverse=True):
            if len(wanted) > 1 and self._proves(question, answer, cited | wanted - {number}):
                wanted -= {number}
        return wanted

    def _proves(self, question: Question, answer: Answer, cited: frozenset[int]) -> bool:
        barred: frozenset[Cell] = frozenset()
        while True:
            session = self._muted(cited & self._citable, barred)
            found = session.answer(question)
            if not (wrong := set(self._first_wrong(session, _steps(session, question, found))) - barred):
                return found == answer
            if answer.kind == "Conflict" and Situation(self._whole).cell_asked(question.query) in wrong:
                return False  # only one side is proved
            barred |= wrong

    def _muted_run(self, cited: frozenset[int], barred: frozenset[Cell]) -> Session:
        rules = tuple(
            replace(rule, condition=all_of(rule.condition, _NEVER_KNOWN))
            if rule.number in self._citable - cited
            else rule
            for rule in self._book.rules
        )
        clashes = (
            Fact(*cell, outcome, Source("", "line", 0)) for cell in barred for outcome in self._two_outcomes(cell)
        )
        book = replace(self._book, wordings=dict(self._wordings), rules=rules, facts=(*self._book.facts, *clashes))
        return Session(Plan(book), self._whole.evidence, self._whole.now)

    def _two_outcomes(self, cell: Cell) -> tuple[Value, Value]:
        held = self._wordings[cell[0]].type
        if held is None:
            return True, False
        names = self._whole.evidence.records.get(held.unit) or self._book.names.get(held.unit) or [""]
        return _SAMPLES.get(held.base, next(iter(names))), None

    def _first_wrong(self, session: Session, steps: Iterable[Json]) -> Iterator[Cell]:
        """The cells where a proof first departs from the whole policy. What follows from them may yet be mended."""
        spoilt: set[int] = set()
        for step in steps:
            if not spoilt.isdisjoint(step["uses"]):
                spoilt.add(step["step"])
            elif step["kind"] != "settled" and (wrong := [e for e in _entries([step]) if self._is_wrong(session, e)]):
                spoilt.add(step["step"])
                yield from map(self._cell, wrong)

    def _is_wrong(self, session: Session, entry: Json) -> bool:
        if "except" in entry:
            return False  # a sweep speaks only of statements that nothing could support
        cell = self._cell(entry)
        about = self._about(cell)
        answer = self._whole.answer(about)
        if answer.kind == "Conflict":
            return session.answer(about).kind != "Conflict"
        if not entry.get("rule") or self._book.rules[entry["rule"] - 1].mode != "presumption":
            return False
        outcome = encoding.decode_outcome(entry["outcome"], self._wordings[cell[0]].type)
        if isinstance(outcome, Unknown):
            return answer.kind != "Unknown"
        return (
            answer.kind != str(outcome)
            if isinstance(outcome, bool)
            else (answer.kind, answer.value) != ("value", outcome)
        )

    def _cell(self, entry: Json) -> Cell:
        return encoding.decode_cell(entry["statement"], self._wordings)

    def _about(self, cell: Cell) -> Question:
        wording = self._wordings[cell[0]]
        types = (DATE if kind == DATE_PLACE else Type("record", kind) for kind in wording.places)
        arguments = tuple(map(Constant, cell[1], types))
        return Question("", What(Read(cell[0], arguments)) if wording.type else Whether(Statement(cell[0], arguments)))
