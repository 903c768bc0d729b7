"""Find the rules and table rows that give one atom two answers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Final

from policy_studio.analysis.counterexample import Counterexample
from policy_studio.analysis.results import PolicyFault, PolicySentence, SolverCheck
from policy_studio.analysis.searching import Goal, Searcher, SearchResult
from policy_studio.analysis.smt.encoding import SmtEncoding
from policy_studio.analysis.smt.formulas import (
    Formula,
    Numeric,
    all_of,
    any_of,
    at_most,
    choose,
    either,
    equal,
    negated,
)
from policy_studio.analysis.smt.inputs import free_truth
from policy_studio.analysis.smt.judging import disagree
from policy_studio.analysis.smt.values import Amount, chosen
from policy_studio.analysis.smt.world import Arguments, GuardedOutcome
from policy_studio.analysis.versions import is_duty
from policy_studio.language.literals import value_text
from policy_studio.language.prose import listed, sentence
from policy_studio.logic.records import Atom
from policy_studio.logic.values import Value

_MOST_FOR_A_PREDICATE: Final = 20
_FACT: Final = 0  # This stands for a fact where a rule's number would be.
_DEONTIC_CLASH: Final = ()  # This stands for a deontic clash where a pair of rule numbers would be.


def find_conflicts(searcher: Searcher, key: str) -> tuple[list[PolicyFault], SolverCheck]:
    """Return the conflicts about one predicate, each pair of rules once, and how far the search reached."""
    return _Conflicts(searcher, key).find()


class _Conflicts:
    def __init__(self, searcher: Searcher, key: str) -> None:
        self._searcher = searcher
        self._version = searcher.versions[0]
        self._predicate = self._version.book.predicates[key]
        self._reported: set[tuple[int, ...]] = set()

    def find(self) -> tuple[list[PolicyFault], SolverCheck]:
        key, places, findings = self._predicate.key, self._predicate.argument_kinds, list[PolicyFault]()
        result = self._searcher.search(Goal([key], places, self._any, self._confirm, wants_case=False))
        if result.status == "found":
            while len(findings) < _MOST_FOR_A_PREDICATE:
                result = self._searcher.search(Goal([key], places, self._each, self._confirm))
                if result.found is None:
                    break
                findings.append(result.found[0])
                self._reported.add(result.found[1])
            if not findings:  # It takes three outcomes, or the case is hard to find.
                result = self._searcher.search(Goal([key], places, self._any, self._confirm))
                if result.found:
                    findings.append(result.found[0])
            elif result.status == "found":
                result = SearchResult("not analysed", f"not analysed: there may be more than these {len(findings)}")
            elif result.status != "not analysed":
                result = SearchResult("found", "found")
        return findings, result.check("conflict", key, self._version.line_of(key))

    def _deontic_clash(self, encoding: SmtEncoding, subject: Arguments) -> Formula:
        key = self._predicate.key
        return is_duty(encoding.deontic_pairs, key) and encoding.deontic_clash(key, subject)

    def _any(self, encodings: Sequence[SmtEncoding], subject: Arguments) -> Iterator[Formula]:
        """Yield the formula that says that the subject has any conflict at all."""
        encoding, key = encodings[0], self._predicate.key
        conflict = all_of(encoding.unstated(key, subject), encoding.verdict(key, subject).conflict)
        yield any_of(conflict, self._deontic_clash(encoding, subject))

    def _each(
        self, encodings: Sequence[SmtEncoding], subject: Arguments
    ) -> Iterator[tuple[Formula, tuple[Numeric, ...]]]:
        """Yield the formulas for a conflict that has not been reported, each with its pair of rule numbers.

        The solver picks the two outcomes, which spares listing every pair of a long table.
        """
        encoding, key = encodings[0], self._predicate.key
        verdict = encoding.verdict(key, subject)
        outcomes = [(_FACT, fact) for fact in verdict.facts]
        outcomes += [(number, outcome) for number, own in verdict.applied.items() for outcome in own]
        if _DEONTIC_CLASH not in self._reported:
            yield self._deontic_clash(encoding, subject), _DEONTIC_CLASH
        if len(outcomes) > 1:
            (one, first), (other, second) = (_picked(name, outcomes) for name in ("first", "second"))
            known = (all_of(equal(one, pair[0]), equal(other, pair[1])) for pair in self._reported if pair)
            new = all_of(at_most(one, other), negated(any_of(*known)), encoding.unstated(key, subject))
            yield all_of(new, disagree(first, second, self._predicate.optional)), (one, other)

    def _confirm(
        self, counterexample: Counterexample, subject: tuple[Value, ...], pair: Any
    ) -> tuple[PolicyFault, Any] | None:
        """Return the finding and its pair of rule numbers, or None if the reasoner finds no conflict in the case."""
        version, atom = self._version, (self._predicate.key, subject)
        if counterexample.answer(version, query := version.query(atom)).kind != "Conflict":
            return None
        pair = pair and tuple(map(counterexample.number, pair))
        sides = dict.fromkeys(self._sides(counterexample, atom, pair))
        name = counterexample.name(version, atom)
        claims = []
        for source, what in sides:
            giver = f"line {source.line}" if source else "a fact of the case"
            claims.append(f"{giver} gives {what}")
        message = sentence(f"there is a conflict over {name}: {listed(claims, most=4)}")
        sentences = tuple(sorted({source for source, _ in sides if source}, key=lambda source: source.line))
        case = counterexample.case(version, f"a conflict over {name}", query)
        return PolicyFault("conflict", message, sentences, case, "Conflict"), pair

    def _sides(
        self, counterexample: Counterexample, atom: Atom, pair: Any
    ) -> Iterator[tuple[PolicySentence | None, str]]:
        """Yield each sentence that the reasoner applies, with its outcome in words. None is a fact of the case."""
        version, run, english = (
            self._version,
            counterexample.session(self._version).model,
            counterexample.english(self._version),
        )

        def said(atom: Atom, outcome: Any) -> str:
            value_type = version.book.predicates[atom[0]].type
            return value_text(outcome, value_type) if value_type else f"“{english.atom(atom, outcome)}”"

        by_duty = not pair or any(number and version.book.rules[number - 1].sentence < 0 for number in pair)
        keys = version.deontic_pairs.get(atom[0], (atom[0],)) if by_duty else (atom[0],)
        for key in keys:
            own = key, atom[1]
            applied = counterexample.applied(version, own)
            for rule in version.rules(key):
                outcomes = [said(own, outcome) for other, outcome in applied if other is rule]
                if rule.number in (pair or ()):  # Inside a cycle, the conflict may have undone its own premises.
                    outcomes = outcomes or [said(own, rule.outcome) if isinstance(rule.outcome, bool) else "a value"]
                if by_duty or rule.number in pair:
                    yield from ((version.sentence(rule), outcome) for outcome in outcomes)
            if not by_duty and _FACT not in pair:
                continue
            for outcome in run.facts.stated(own):
                origins = (at for fact, at in version.book.fact_origins.items() if fact[:3] == (*own, outcome))
                yield next(map(version.sentence, origins), None), said(own, outcome)


def _picked(name: str, outcomes: Sequence[tuple[int, GuardedOutcome]]) -> tuple[Numeric, GuardedOutcome]:
    """Let the solver pick one of the outcomes, and return it with its rule's number."""
    number, (stated, outcome) = outcomes[0]
    for position, (own_number, own) in enumerate(outcomes[1:]):
        this = free_truth(f"{name} outcome {position}")
        number, stated = choose(this, own_number, number), either(this, own.stated, stated)
        if isinstance(outcome, Amount):
            outcome = chosen(this, own.outcome, outcome)
        else:
            outcome = either(this, own.outcome, outcome)
    return number, GuardedOutcome(stated, outcome)
