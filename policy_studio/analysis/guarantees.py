"""Check whether each `Guarantee` follows from the policy."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from policy_studio.analysis.counterexample import Counterexample
from policy_studio.analysis.results import PolicyFault, SolverCheck
from policy_studio.analysis.searching import Goal, Searcher, SearchResult, weakest
from policy_studio.analysis.smt.encoding import SmtEncoding, bindings_of
from policy_studio.analysis.smt.formulas import Formula, all_of, negated
from policy_studio.analysis.smt.world import Arguments
from policy_studio.analysis.versions import grounded
from policy_studio.language.literals import value_text
from policy_studio.language.prose import listed
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Guarantee, Rule, What, Whether
from policy_studio.logic.terms import (
    AtLeast,
    Comparison,
    Condition,
    Not,
    Read,
    Some,
    Statement,
    Variable,
    free_variables,
    opposite,
    predicates_in,
)
from policy_studio.logic.values import Value


class GuaranteeCheck:
    """The check of one guarantee.

    It is kept if its claim is shown whenever its condition is, so Unknown and Conflict break it.
    """

    def __init__(self, searcher: Searcher, guarantee: Guarantee) -> None:
        self._searcher = searcher
        self._version = searcher.versions[0]
        self._guarantee = guarantee

    def _goal(self, variables: Sequence[Variable], condition: Condition, claim: Condition | None) -> Goal[PolicyFault]:
        """Return the goal of a case that meets the condition and not the claim, or just the condition for None."""

        def probes(encodings: Sequence[SmtEncoding], subject: Arguments) -> Iterator[Formula]:
            encoding = encodings[0]
            bindings = bindings_of(variables, subject)
            reached = encoding.evaluator.truth(condition, bindings).holds
            if claim is None:
                yield reached
                return
            about = _about(claim)
            places = [encoding.evaluator.value(place, bindings).at for place in about.arguments] if about else []
            unstated = about is None or encoding.unstated(about.predicate, tuple(places))
            yield all_of(reached, unstated, negated(encoding.evaluator.truth(claim, bindings).holds))

        def confirm(counterexample: Counterexample, subject: tuple[Value, ...], _: Any) -> Any:
            if counterexample.answer(self._version, Whether(grounded(condition, variables, subject))).kind != "True":
                return None
            return True if claim is None else self._finding(counterexample, grounded(claim, variables, subject))

        predicates = [*predicates_in(condition), *predicates_in(self._guarantee.claim)]
        return Goal(
            predicates, [variable.kind for variable in variables], probes, confirm, wants_case=claim is not None
        )

    def _directions(self) -> Iterator[tuple[Sequence[Variable], Condition, Condition]]:
        """Yield the variables, condition and claim of the guarantee, and of its converse if it says `exactly`."""
        guarantee = self._guarantee
        yield guarantee.variables, guarantee.condition, guarantee.claim
        if guarantee.exactly:
            own, met = free_variables(guarantee.claim), guarantee.condition
            for variable in reversed(guarantee.variables):
                met = met if variable in own else Some(variable, met)
            variables = [variable for variable in guarantee.variables if variable in own]
            yield variables, AtLeast(2, (guarantee.restriction, opposite(met))), opposite(guarantee.claim)

    def _result(self) -> SearchResult[PolicyFault]:
        results = []
        for direction in self._directions():
            results.append(self._searcher.search(self._goal(*direction)))
            if results[-1].status == "found":
                break
        return weakest(results)

    def find(self) -> tuple[list[PolicyFault], SolverCheck]:
        """Return a finding if the guarantee is broken, and how far the search reached."""
        guarantee, result = self._guarantee, self._result()
        if result.status == "proved":
            reached = self._searcher.prove(self._goal(guarantee.variables, guarantee.condition, None))
            if reached and reached.status == "proved":
                result = SearchResult("proved", "proved, though no case meets its conditions")
        elif result.found:
            result = SearchResult("found", "broken", result.found)
        source = self._version.sentence(guarantee.origin)
        return [result.found] if result.found else [], result.check("guarantee", source.text, source.line)

    def _finding(self, counterexample: Counterexample, claim: Condition) -> PolicyFault | None:
        """Return the finding, or None if the reasoner shows the claim in the case."""
        version, english = self._version, counterexample.english(self._version)
        if counterexample.answer(version, Whether(claim)).kind == "True":
            return None
        about, rules = _about(claim), list[Rule]()
        query: Whether | What = What(about) if isinstance(about, Read) else Whether(about or claim)
        answer = counterexample.answer(version, query)
        if about and (atom := self._atom(counterexample, about)):
            rules = [rule for rule, _ in counterexample.applied(version, atom) if rule.sentence > 0]
        found: str = answer.kind
        if isinstance(query, What) and answer.kind == "value":
            found = value_text(answer.value, english.type_of(query.value))
        promised = english.condition(claim)
        case = counterexample.case(version, "a guarantee is kept", query, promised)
        lines = list(dict.fromkeys(str(each.line) for each in version.sentences(rules)))
        by = f", by line {listed(lines, most=4)}" if lines else ""
        message = (
            f"The guarantee at line {self._guarantee.origin.line} promises that {promised}, "
            f"but the answer to “{case.question}” is {found}{by}."
        )
        sentences = (version.sentence(self._guarantee.origin), *version.sentences(rules))
        return PolicyFault("broken guarantee", message, sentences, case, str(answer))

    def _atom(self, counterexample: Counterexample, about: Read | Statement) -> Atom | None:
        places = [counterexample.answer(self._version, What(place)) for place in about.arguments]
        named = all(place.kind == "value" and place.value is not None for place in places)
        return (about.predicate, tuple(place.value for place in places)) if named else None


def _about(claim: Condition) -> Read | Statement | None:
    """Return the statement or value that a claim is about, or None if it is about no single one."""
    claim = claim.condition if isinstance(claim, Not) else claim
    subject = claim.arguments[0] if isinstance(claim, Comparison) else claim
    return subject if isinstance(subject, Read | Statement) else None
