"""Check whether the whole policy gives an answer by a proof that applies only the rules that were cited.

The policy is run with every other rule muted: it gets a further condition that is always Unknown. A muted rule can
prove nothing, but still stands in the way of the rules below it until its own conditions are shown to fail.

With less proved, two things can be concluded that the whole policy does not conclude: a presumption that a muted
rule rebuts, and one side of a conflict. Each such atom is put in conflict, so that it counts as Unknown, and the
policy is run again.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Final

from policy_studio.analysis.advice.dependencies import Dependencies
from policy_studio.analysis.advice.situation import Situation, entries
from policy_studio.analysis.versions import tested_inputs
from policy_studio.logic import json_codec
from policy_studio.logic.answers import Answer
from policy_studio.logic.json_codec import Json
from policy_studio.logic.records import Atom, Fact, Source
from policy_studio.logic.rules import Query, Rule, Which, query_term
from policy_studio.logic.terms import Comparison, Constant, Operation, all_of
from policy_studio.logic.values import NUMBER, Text, Unknown, Value
from policy_studio.reasoner.session import Session
from policy_studio.reasoner.stratification import Plan

_ZERO: Final = Constant(0, NUMBER)
_NEVER_KNOWN: Final = Comparison("=", (Operation("divided by", (_ZERO, _ZERO), NUMBER), _ZERO))
_SAMPLES: Final[dict[str, Value]] = {
    "number": 0,
    "date": date(2000, 1, 1),
    "time": datetime(2000, 1, 1, tzinfo=UTC),
    "text": Text(""),
}
_NOWHERE: Final = Source("", "line", 0)
_KEPT_RUNS: Final = 24


def needs_citing(rule: Rule) -> bool:
    """Return True if a proof that applies the rule must cite it.

    `The meal limit is $75.` only states a fact, and nobody wrote the rules that link `must` to `must not`.
    """
    states_a_figure = rule.unconditional and not rule.arguments and isinstance(rule.outcome, Constant)
    return rule.sentence > 0 and not (states_a_figure and rule.mode == "plain")


class CitedProofs:
    """Checks citations against the answers of one session."""

    def __init__(self, session: Session) -> None:
        self._whole = Situation(session)
        self._citable = frozenset(rule.number for rule in session.book.rules if needs_citing(rule))
        self._over_all = _MutedRuns(self._whole, self._citable)

    def uncited(self, query: Query, cited: frozenset[int]) -> frozenset[int]:
        """Return a minimal set of rules that would complete the cited ones. It is empty if those prove the answer."""
        answer = self._whole.answer(query)
        if answer.kind == "Unknown":
            return frozenset()  # Unknown is the absence of a proof, which applies no rule.
        wanted = self._citable & {entry.get("rule") for entry in entries(self._whole.proof(query))} - cited
        if not wanted:
            return frozenset()
        runs = self._runs_for(query, answer)
        if runs.proves(query, answer, cited):
            return frozenset()
        for number in sorted(wanted, reverse=True):
            if len(wanted) > 1 and runs.proves(query, answer, cited | wanted - {number}):
                wanted -= {number}
        return wanted

    def _runs_for(self, query: Query, answer: Answer) -> _MutedRuns:
        """Return the runs to use. With much data, they have only the records that the question can reach."""
        if not self._whole.is_small and not isinstance(query, Which):
            part = Dependencies(self._whole, query_term(query)).narrowed()
            if part is not self._whole and part.answer(query) == answer:
                return _MutedRuns(part, self._citable)
        return self._over_all


class _MutedRuns:
    """Runs of the policy in which the rules that were not cited are muted."""

    def __init__(self, whole: Situation, citable: frozenset[int]) -> None:
        self._whole = whole
        self._book = whole.book
        self._predicates = whole.plan.predicates
        self._citable = citable
        self._tested = tested_inputs(*(term for rule in whole.book.rules for term in rule.terms))
        self._muted = lru_cache(_KEPT_RUNS)(self._muted_run)

    def proves(self, query: Query, answer: Answer, cited: frozenset[int]) -> bool:
        """Return True if the cited rules alone prove the answer."""
        barred: frozenset[Atom] = frozenset()
        while True:
            muted = self._muted(cited & self._citable, barred)
            if not (wrong := set(self._first_wrong(muted, muted.proof(query))) - barred):
                return muted.answer(query) == answer
            if answer.kind == "Conflict" and self._whole.atom_asked(query) in wrong:
                return False  # Only one side is proved.
            if any(atom[0] in self._tested and not self._whole.stated(atom) for atom in wrong):
                return False  # The facts that bar the atom would also make it given.
            barred |= wrong

    def _muted_run(self, cited: frozenset[int], barred: frozenset[Atom]) -> Situation:
        uncited = self._citable - cited
        rules = tuple(
            replace(rule, condition=all_of(rule.condition, _NEVER_KNOWN)) if rule.number in uncited else rule
            for rule in self._book.rules
        )
        clashes = (Fact(*atom, outcome, _NOWHERE) for atom in barred for outcome in self._two_outcomes(atom))
        book = replace(self._book, predicates=dict(self._predicates), rules=rules, facts=(*self._book.facts, *clashes))
        return Situation(Session(Plan(book), self._whole.evidence, self._whole.session.now))

    def _two_outcomes(self, atom: Atom) -> tuple[Value, Value]:
        """Return two outcomes that put the atom in conflict if both are stated."""
        held = self._predicates[atom[0]].type
        if held is None:
            return True, False
        return _SAMPLES.get(held.base, next(iter(self._whole.names(held.unit)), "")), None

    def _first_wrong(self, muted: Situation, steps: Iterable[Json]) -> Iterator[Atom]:
        """Yield the atoms where a proof first departs from the whole policy. What follows them may yet be mended."""
        spoilt: set[int] = set()
        for step in steps:
            if not spoilt.isdisjoint(step["uses"]):
                spoilt.add(step["step"])
            elif step["kind"] != "settled" and (wrong := [e for e in entries([step]) if self._is_wrong(muted, e)]):
                spoilt.add(step["step"])
                yield from map(muted.atom_in, wrong)

    def _is_wrong(self, muted: Situation, entry: Json) -> bool:
        """Return True if the entry is one side of a conflict, or a presumption that the whole policy rebuts."""
        if "except" in entry:
            return False  # A universal negation speaks only of statements that nothing could support.
        atom = muted.atom_in(entry)
        answer = self._whole.answer(about := self._whole.about(atom))
        if answer.kind == "Conflict":
            return muted.answer(about).kind != "Conflict"
        if not entry.get("rule") or self._book.rules[entry["rule"] - 1].mode != "presumption":
            return False
        outcome = json_codec.decode_outcome(entry["outcome"], self._predicates[atom[0]].type)
        if isinstance(outcome, bool):
            return answer.kind != str(outcome)
        if isinstance(outcome, Unknown):
            return answer.kind != "Unknown"
        return (answer.kind, answer.value) != ("value", outcome)
