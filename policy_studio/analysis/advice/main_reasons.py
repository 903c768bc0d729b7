"""The main reasons for an answer, said in terms of the one record that it is about."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

from policy_studio.analysis.advice.discretion import Discretion
from policy_studio.analysis.advice.situation import Situation, constant, entries
from policy_studio.language.english import English, listed, sentence
from policy_studio.logic.records import Cell
from policy_studio.logic.rules import Rule, What
from policy_studio.logic.terms import (
    AtLeast,
    Condition,
    Expression,
    Not,
    Read,
    Statement,
    Term,
    Variable,
    free_variables,
    substituted,
    walk,
)
from policy_studio.logic.values import Known, Unknown

WITHHELD: Final = "information about other records, which this notice does not show"

_MOST_REASONS: Final = 5
_MOST_GROUNDS: Final = 5


@dataclass(frozen=True, slots=True)
class Reason:
    text: str
    rules: tuple[Rule, ...]  # the sentences that it rests on


class MainReasons:
    """The rule that gave the answer, then the rules behind its conditions, nearest first."""

    def __init__(self, situation: Situation, discretion: Discretion) -> None:
        self._situation = situation
        self._discretion = discretion
        self._wordings = situation.plan.wordings
        self._pending: deque[Cell] = deque()
        self._seen: set[Cell] = set()

    def of(self, asked: Cell) -> list[Reason]:
        self._pending.append(asked)
        self._seen.add(asked)
        found: list[Reason] = []
        while self._pending and len(found) < _MOST_REASONS:
            found += filter(None, [self._reason(self._pending.popleft(), first=not found)])
        return found

    def _reason(self, cell: Cell, *, first: bool) -> Reason | None:
        query = self._situation.about(cell)
        answer = self._situation.answer(query)
        if answer.kind in ("Unknown", "Conflict"):
            return None
        outcome = answer.value if isinstance(query, What) else answer.kind == "True"
        english = English(self._wordings)
        shown = first or not isinstance(query, What) or self._discretion.may_show(outcome)
        claim = english.claim(cell, outcome) if shown else f"{english.cell(cell)} is what the policy sets"
        if outcome in self._situation.stated(cell):
            return Reason(sentence(f"the facts given say that {claim}"), ()) if first else None
        rule = self._applied(cell)
        if rule and rule.mode == "presumption":
            return Reason(sentence(f"{claim}, as the policy presumes unless it is shown otherwise"), (rule,))
        # A default has no conditions of its own: it stands because those of the other rules fail.
        by_default = rule is None or (rule.unconditional and rule.mode == "otherwise")
        rules = self._other_rules(cell, outcome) if by_default or rule is None else [rule]
        grounds = [text for one in rules for text in self._rule_grounds(one, cell, holds=not by_default)]
        if rule and outcome is False and not by_default:
            # Someone who is refused wants to know why no exception helps.
            exceptions = [other for other in self._other_rules(cell, outcome) if rule.number in other.despite]
            grounds += [text for one in exceptions for text in self._rule_grounds(one, cell, holds=False)]
        known = list(dict.fromkeys(filter(None, grounds))) if rules else ["nothing shows otherwise"]
        text = sentence(f"{claim}, because {listed(known, most=_MOST_GROUNDS)}" if known else claim)
        if "" in grounds:
            text += f" That {'also ' * bool(known)}rests on {WITHHELD}."
        return Reason(text, tuple(rules))

    def _applied(self, cell: Cell) -> Rule | None:
        situation = self._situation
        applying = (entry for entry in entries(situation.proof(situation.about(cell))) if entry.get("rule"))
        return next((situation.book.rules[e["rule"] - 1] for e in applying if situation.cell_in(e) == cell), None)

    def _other_rules(self, cell: Cell, outcome: Known) -> list[Rule]:
        rules = (rule for rule in self._situation.book.rules if rule.wording == cell[0] and rule.sentence > 0)
        differing = (rule for rule in rules if not isinstance(rule.outcome, bool) or rule.outcome != outcome)
        return [rule for rule in differing if not rule.unconditional and self._bound(rule, cell) is not None]

    def _bound(self, rule: Rule, cell: Cell) -> dict[Variable, Expression] | None:
        places = list(zip(rule.arguments, cell[1], strict=True))
        if any(not isinstance(place, Variable) and place.value != value for place, value in places):
            return None
        return {place: constant(value, place.kind) for place, value in places if isinstance(place, Variable)}

    def _rule_grounds(self, rule: Rule, cell: Cell, *, holds: bool) -> Iterator[str]:
        """An empty one stands for something that is withheld."""
        bound = self._bound(rule, cell) or {}
        yield from self._grounds(substituted(rule.condition, bound), holds)
        if holds and not isinstance(rule.outcome, bool):
            formula = substituted(rule.outcome, bound)
            if not self._discretion.reads_only_own(formula):
                yield ""
            elif reads := [part for part in walk(formula) if isinstance(part, Read)]:
                yield f"it is {self._english(formula, reads).expression(formula, figure=isinstance(formula, Read))}"

    def _grounds(self, condition: Condition, holds: bool) -> Iterator[str]:
        """The simple conditions by which it holds, or fails."""
        if isinstance(condition, Not):
            yield from self._grounds(condition.condition, not holds)
        elif isinstance(condition, AtLeast):
            parts = [list(self._grounds(part, holds)) for part in condition.parts if self._comes_out(part, holds)]
            told = [texts for texts in parts if all(texts)]
            needed = condition.count if holds else len(condition.parts) - condition.count + 1
            yield from (text for texts in (told if len(told) >= needed else parts) for text in texts)
        elif not self._discretion.reads_only_own(condition):
            self._follow(condition)
            yield ""
        elif self._comes_out(condition, holds):
            reads = [part for part in walk(condition) if isinstance(part, Read)]
            yield self._english(condition, reads).condition(condition, not holds)

    def _comes_out(self, condition: Condition, holds: bool) -> bool:
        """One that speaks of further records is taken to, and is then withheld."""
        return bool(free_variables(condition)) or self._situation.truth(condition) is holds

    def _english(self, term: Term, reads: list[Read]) -> English:
        self._follow(term)
        values = {id(read): self._situation.value(read) for read in reads}
        figures = {at: v for at, v in values.items() if not isinstance(v, Unknown) and self._discretion.may_show(v)}
        return English(self._wordings, figures=figures)

    def _follow(self, term: Term) -> None:
        for part in walk(term):
            if isinstance(part, Read | Statement) and self._discretion.reads_only_own(part):
                cell = self._situation.cell_of(part)
                if cell and self._discretion.is_own(cell) and cell not in self._seen:
                    self._seen.add(cell)
                    self._pending.append(cell)
