"""Find the rules and table rows that apply in no case. One is reported only where that is proved."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from policy_studio.analysis.counterexample import Counterexample
from policy_studio.analysis.results import PolicyFault, SolverCheck
from policy_studio.analysis.searching import Goal, Searcher, SearchResult
from policy_studio.analysis.smt.encoding import SmtEncoding, bindings_of
from policy_studio.analysis.smt.formulas import Formula, all_of, any_of
from policy_studio.analysis.smt.judging import SymbolicVerdict
from policy_studio.analysis.smt.world import Arguments
from policy_studio.analysis.versions import Topic
from policy_studio.language.printer import English
from policy_studio.language.prose import listed
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import Condition, Variable, conjuncts, free_variables, predicates_in
from policy_studio.logic.values import Value


class DeadRuleCheck:
    """The check of whether one rule can ever apply. Where it was read as several, any of them will do."""

    def __init__(self, searcher: Searcher, rules: Sequence[Rule]) -> None:
        self._searcher = searcher
        self._version = searcher.versions[0]
        self._rules = rules
        self._rule = rule = rules[0]
        variables = tuple(dict.fromkeys(place for place in rule.arguments if isinstance(place, Variable)))
        self._topic = Topic(rule.predicate, variables, rule.arguments)
        self._noun = "row" if rule.row_line else "rule"

    def find(self) -> tuple[list[PolicyFault], SolverCheck]:
        """Return a finding if the rule is dead, and how far the search reached."""
        rule, sentence = self._rule, self._version.sentence(self._rule)
        # A presumption is there for what is missing, so it need only have conditions that can hold.
        needed = SymbolicVerdict.matches if rule.mode == "presumption" else SymbolicVerdict.applies
        findings = []
        result = self._search(needed, self._is_alive, wants_case=False)
        if result.status == "proved":
            shown = self._search(SymbolicVerdict.matches, self._overridden)
            if shown.found is None:
                why = self._impossible_part() if shown.status == "proved" else ""
                shown = self._search(
                    lambda *_: True, lambda counterexample, subject: self._finding(counterexample, subject, why)
                )
            if shown.found:
                findings = [shown.found]
                result = SearchResult("found", "found")
            else:
                result = SearchResult("not analysed", f"it never applies, but has no case to show: {shown.detail}")
        elif result.status == "found":
            result = SearchResult("proved", "it applies in some case")
        elif result.status == "proved within limits":
            result = SearchResult(result.status, result.detail.replace("proved", "it never applies", 1))
        return findings, result.check("dead rule", sentence.text, sentence.line)

    def _search(
        self,
        wanted: Callable[[SymbolicVerdict, Rule], Formula],
        confirm: Callable[[Counterexample, tuple[Value, ...]], Any],
        *,
        wants_case: bool = True,
    ) -> SearchResult[Any]:
        def probes(encodings: Sequence[SmtEncoding], subject: Arguments) -> Iterator[Formula]:
            asked, verdict = encodings[0].asked(self._topic, subject)
            yield all_of(asked, any_of(*(wanted(verdict, rule) for rule in self._rules)))

        topic = self._topic
        goal = Goal(
            topic.predicates,
            topic.kinds,
            probes,
            lambda counterexample, subject, _: confirm(counterexample, subject),
            wants_case,
        )
        return self._searcher.search(goal)

    def _is_alive(self, counterexample: Counterexample, subject: tuple[Value, ...]) -> bool | None:
        """Return True if the reasoner confirms that the rule is of use in the case, and None if it does not."""
        atom = self._topic.atom(subject)
        if self._rule.mode == "presumption":
            return any(rule in self._rules for rule in counterexample.in_play(self._version, atom)) or None
        return any(rule in self._rules for rule, _ in counterexample.applied(self._version, atom)) or None

    def _overridden(self, counterexample: Counterexample, subject: tuple[Value, ...]) -> PolicyFault | None:
        """Return the finding for a rule whose conditions can hold, but which is always overridden."""
        above = self._version.plan.superiors[self._rule.number]
        blockers = [
            rule for rule in counterexample.in_play(self._version, self._topic.atom(subject)) if rule.number in above
        ]
        lines = sorted({self._version.sentence(rule).line for rule in blockers})
        example = f", as line {listed(list(map(str, lines)), 'or', most=4)} does here" if lines else ""
        return self._finding(
            counterexample, subject, f"wherever its conditions hold, something above it overrides it{example}"
        )

    def _impossible_part(self) -> str:
        """Return a clause that says why the rule's conditions can never hold."""
        shared = set.intersection(*(set(conjuncts(rule.condition)) for rule in self._rules))
        parts = conjuncts(self._rule.condition)
        for part in (part for part in parts if part in shared):
            if len(parts) == 1 or self._never_holds(part):
                return f"no case shows that {English(self._version.book.predicates).condition(part)}"
        return "its conditions cannot all hold at once"

    def _never_holds(self, condition: Condition) -> bool:
        variables = sorted(free_variables(condition), key=lambda variable: variable.name)

        def probes(encodings: Sequence[SmtEncoding], subject: Arguments) -> Iterator[Formula]:
            yield encodings[0].evaluator.truth(condition, bindings_of(variables, subject)).holds

        kinds = [variable.kind for variable in variables]
        result = self._searcher.prove(Goal(predicates_in(condition), kinds, probes, lambda *_: True, wants_case=False))
        return result is not None and result.status == "proved"

    def _rests_on_presumption(self) -> bool:
        version = self._version
        rules = (rule for key in version.cone([self._rule.predicate]) for rule in version.rules(key))
        return any(rule.mode == "presumption" and rule not in self._rules for rule in rules)

    def _finding(self, counterexample: Counterexample, subject: tuple[Value, ...], why: str) -> PolicyFault | None:
        version, atom = self._version, self._topic.atom(subject)
        if any(rule in self._rules for rule, _ in counterexample.applied(version, atom)):
            return None
        sentence, query = version.sentence(self._rule), version.query(atom)
        never = "applies in no fully known case" if self._rests_on_presumption() else "can never apply"
        reason = f": {why}" if why else ""
        message = f"The {self._noun} at line {sentence.line} {never}{reason}."
        if self._rests_on_presumption():
            message += " With blanks it might, through a presumption."
        case = counterexample.case(version, f"a case that one {self._noun} does not decide", query)
        return PolicyFault("dead rule", message, (sentence,), case, str(counterexample.answer(version, query)))
