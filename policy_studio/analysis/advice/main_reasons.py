"""Give the main reasons for an answer, as far as they may be told to the person whom it is about."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final, assert_never

from policy_studio.analysis.advice.instances import GroundRule, applied_instance, instances_of, rivals_of
from policy_studio.analysis.advice.redaction import Redaction
from policy_studio.analysis.advice.situation import Situation
from policy_studio.language.printer import English
from policy_studio.language.prose import listed, sentence
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Rule, What
from policy_studio.logic.terms import (
    Aggregate,
    AtLeast,
    Comparison,
    Condition,
    Given,
    Not,
    Read,
    Some,
    Statement,
    Term,
    free_variables,
    walk,
)
from policy_studio.logic.values import Known, Unknown

WITHHELD: Final = "information about other records, which this notice does not show"

_MOST_REASONS: Final = 5
_MOST_GROUNDS: Final = 5


@dataclass(frozen=True, slots=True)
class Reason:
    """One reason of a notice, with the sentences that it rests on and that may be quoted."""

    text: str
    rules: tuple[Rule, ...] = ()


class MainReasons:
    """Explains the rule that gave the answer, then the rules behind its conditions, nearest first."""

    def __init__(self, situation: Situation, redaction: Redaction) -> None:
        self._situation = situation
        self._redaction = redaction
        self._predicates = situation.plan.predicates
        self._pending: deque[Atom] = deque()
        self._seen: set[Atom] = set()

    def of(self, asked: Atom) -> list[Reason]:
        """Return the reasons for the atom. The caller has made sure that the answer itself may be told."""
        self._pending.append(asked)
        self._seen.add(asked)
        found: list[Reason] = []
        while self._pending and len(found) < _MOST_REASONS:
            if reason := self._reason(self._pending.popleft(), first=not found):
                found.append(reason)
        return found

    def _reason(self, atom: Atom, *, first: bool) -> Reason | None:
        """Return the reason for one atom. An undecided atom has none, and a fact has one only if it is the first."""
        situation = self._situation
        query = situation.about(atom)
        answer = situation.answer(query)
        if answer.kind in ("Unknown", "Conflict"):
            return None
        outcome = answer.value if isinstance(query, What) else answer.kind == "True"
        claim = English(self._predicates).claim(atom, outcome)
        if atom[1] and outcome in situation.stated(atom):
            return Reason(sentence(f"the facts given say that {claim}")) if first else None
        applied = applied_instance(situation, atom)
        if applied and applied.rule.mode == "presumption":
            text = sentence(f"{claim}, as the policy presumes unless it is shown otherwise")
            return Reason(text, self._quotable([applied], atom))
        rules, grounds = self._account(applied, atom, outcome)
        if "" in grounds and isinstance(outcome, bool):
            # Where the subject's own facts are reason enough, other records need not be mentioned at all.
            for other in self._sufficient(atom, outcome):
                other_rules, other_grounds = self._account(other, atom, outcome)
                if other_grounds and all(other_grounds):
                    rules, grounds = other_rules, other_grounds
                    break
        known = list(dict.fromkeys(filter(None, grounds))) if rules else ["nothing shows otherwise"]
        text = sentence(f"{claim}, because {listed(known, most=_MOST_GROUNDS)}" if known else claim)
        if "" in grounds:
            text += f" That also rests on {WITHHELD}." if known else f" That rests on {WITHHELD}."
        return Reason(text, self._quotable(rules, atom))

    def _account(self, applied: GroundRule | None, atom: Atom, outcome: Known) -> tuple[list[GroundRule], list[str]]:
        """Return the rules that explain the outcome, and the grounds on which they do."""
        if applied is None or _is_default(applied.rule):
            # A default has no conditions of its own: it stands because those of the other rules fail.
            rules = [other for other in self._contrary(atom, outcome) if not self._situation.truth(other.condition)]
            return rules, [text for other in rules for text in self._grounds(other.condition, holds=False)]
        grounds = [*self._grounds(applied.condition, holds=True), *self._formula(applied)]
        # Someone who is refused wants to know why no exception helps.
        if outcome is False:
            for other in self._contrary(atom, outcome):
                if applied.rule.number in other.rule.despite:
                    grounds += self._grounds(other.condition, holds=False)
        return [applied], grounds

    def _sufficient(self, atom: Atom, outcome: bool) -> Iterator[GroundRule]:
        """Yield each rule that gives the outcome here, with nothing in its way."""
        situation = self._situation
        for instance in instances_of(situation, atom):
            applies = instance.outcome is outcome and situation.truth(instance.condition)
            if applies and all(situation.truth(r.condition) is False for r in rivals_of(situation, atom, instance)):
                yield instance

    def _quotable(self, instances: list[GroundRule], atom: Atom) -> tuple[Rule, ...]:
        return tuple(found.rule for found in instances if self._redaction.may_quote(found.rule, atom))

    def _contrary(self, atom: Atom, outcome: Known) -> list[GroundRule]:
        """Return the policy's conditional rules that could have given another outcome."""
        instances = (found for found in instances_of(self._situation, atom) if found.rule.sentence > 0)
        differing = (found for found in instances if not isinstance(found.outcome, bool) or found.outcome != outcome)
        return [found for found in differing if not found.rule.unconditional]

    def _formula(self, applied: GroundRule) -> Iterator[str]:
        """Yield how a value is computed, or an empty text if that is withheld."""
        formula = applied.outcome
        if isinstance(formula, bool):
            return
        if not self._redaction.is_own(formula):
            yield ""
        elif any(isinstance(part, Read | Aggregate) for part in walk(formula)):
            yield f"it is {self._english(formula).expression(formula, figure=isinstance(formula, Read))}"

    def _grounds(self, condition: Condition, *, holds: bool) -> Iterator[str]:
        """Yield the simple conditions by which it holds, or fails. An empty text stands for one that is withheld."""
        if self._situation.truth(condition) is not holds:
            return
        match condition:
            case Not():
                yield from self._grounds(condition.condition, holds=not holds)
            case AtLeast():
                parts = [texts for part in condition.parts if (texts := list(self._grounds(part, holds=holds)))]
                disclosed = [texts for texts in parts if all(texts)]
                needed = condition.count if holds else len(condition.parts) - condition.count + 1
                for texts in disclosed if len(disclosed) >= needed else parts:
                    yield from texts
            case Statement() | Given() | Comparison() | Some():
                if not self._redaction.is_own(condition):
                    yield ""
                elif not self._reads_through_none(condition):
                    yield self._english(condition).condition(condition, not holds)
            case _:
                assert_never(condition)

    def _reads_through_none(self, condition: Condition) -> bool:
        """Return True if the condition reads a field of none.

        Once it is said that there is no approver, a condition on the approver's grade adds nothing.
        """
        reads = (
            part for part in walk(condition) if isinstance(part, Read | Statement | Given) and not free_variables(part)
        )
        return any(self._situation.value(argument) is None for read in reads for argument in read.arguments)

    def _english(self, term: Term) -> English:
        """Return words that give the term's figures, and queue what it reads for a reason of its own."""
        figures = {}
        for part in walk(term):
            if not isinstance(part, Read | Statement | Aggregate) or free_variables(part):
                continue
            if not isinstance(part, Statement) and not isinstance(value := self._situation.value(part), Unknown):
                figures[id(part)] = value
            atom = None if isinstance(part, Aggregate) else self._situation.atom_of(part)
            if atom and atom[1] and None not in atom[1] and atom not in self._seen:
                self._seen.add(atom)
                self._pending.append(atom)
        return English(self._predicates, figures=figures)


def _is_default(rule: Rule) -> bool:
    """Return True for a bare `Otherwise`, and for a table's row that matches whatever the rows above it do not."""
    return rule.unconditional and (rule.mode == "otherwise" or rule.first_match)
