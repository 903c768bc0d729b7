"""All that the person affected is told of a decision."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

from policy_studio.analysis.advice.advice import Advice
from policy_studio.analysis.advice.discretion import Discretion
from policy_studio.analysis.advice.main_reasons import WITHHELD, MainReasons, Reason
from policy_studio.analysis.advice.options import Change
from policy_studio.analysis.advice.reach import Reach
from policy_studio.analysis.advice.situation import Situation
from policy_studio.analysis.advice.wording import Wordsmith
from policy_studio.language.english import English, capitalised, listed, value_text
from policy_studio.logic.errors import InputError
from policy_studio.logic.rules import Question, Which, query_term
from policy_studio.reasoner.doubts import TOO_MANY
from policy_studio.reasoner.session import Session

_MOST_NAMED: Final = 6


@dataclass(frozen=True, slots=True)
class Telling:
    record: tuple[str, str]  # its kind and name
    answer: str  # with its unit
    reasons: tuple[Reason, ...]
    changes: tuple[str, ...]
    facts: tuple[tuple[str, str], ...]  # of the record itself: what each speaks of, and its value


class Teller:
    def __init__(self, session: Session, question: Question) -> None:
        self._situation = situation = Situation(session)
        self._question, query = question, question.query
        asked = situation.cell_asked(query)
        if asked is None or isinstance(query, Which) or not asked[1] or not isinstance(asked[1][0], str):
            raise InputError(
                f"A notice is about one statement or value of one record, and “{question.text}” is not. "
                "Ask a question such as “Is C2 payable?”"
            )
        self._asked = asked
        self._term = query_term(query)
        self._discretion = Discretion(situation, asked, self._term)
        self._words = Wordsmith(situation.plan.wordings, query, for_lay_reader=True)
        self._answer = situation.answer(query)

    def tell(self, advice: Advice) -> Telling:
        if self._answer.kind == "Conflict":
            reasons = [Reason("The policy's rules, or the facts given, contradict each other in this case.", ())]
        elif self._answer.kind == "Unknown":
            reasons = [Reason(text, ()) for text in self._doubts()]
        else:
            reasons = MainReasons(self._situation, self._discretion).of(self._asked)
        answer = self._words.answer(self._answer) if self._answer.kind == "value" else self._answer.kind
        return Telling(self._discretion.subject, answer, tuple(reasons), tuple(self._changes(advice)), self._facts())

    def _doubts(self) -> Iterator[str]:
        doubts = self._situation.session.doubts(self._question)
        wanted = [doubt.cell for doubt in doubts if doubt.cell and doubt.cause in ("missing", "unreadable")]
        if own := list(dict.fromkeys(self._words.subject(cell) for cell in wanted if self._discretion.is_own(cell))):
            yield f"It cannot be decided without knowing more. This is not known: {listed(own, most=_MOST_NAMED)}."
        about_others = any(doubt.cause in ("other records", "doubtful") for doubt in doubts)
        if TOO_MANY in doubts:
            yield "It cannot be decided without knowing more. What is not known is too much to list."
        elif about_others or not all(map(self._discretion.is_own, wanted)):
            yield f"It {'also ' * bool(own)}turns on missing {WITHHELD}."
        elif not own:
            yield "The policy's rules do not settle this case."

    def _changes(self, advice: Advice) -> Iterator[str]:
        told = []
        for suggestion in advice.suggestions:
            conditions = [self._change(change) for change in suggestion.changes]
            is_discreet = suggestion.answer.kind != "value" or self._discretion.may_show(suggestion.answer.value)
            if all(conditions) and is_discreet:
                told.append(self._words.supposition(suggestion.answer, suggestion.changes, conditions))
        yield from dict.fromkeys(told)
        if not told and advice.suggestions:
            yield f"The smallest change would involve {WITHHELD}."
        elif not told and advice.searched:
            yield "No change to the facts was found that would give another answer."

    def _change(self, change: Change) -> str:
        """Nothing, if it cannot be told."""
        if not self._discretion.is_own(change.cell):
            return ""
        wording = self._situation.plan.wordings[change.cell[0]]
        if wording.type and wording.type.base == "record" and change.value is not None:
            # Which records would do follows from their fields.
            return self._words.unnamed(change) if wording.optional else ""
        ends = [end[0] for end in (change.span.low, change.span.high) if end] if change.span else [change.value]
        if not wording.type or all(map(self._discretion.may_show, (*ends, *change.also, *change.other_than))):
            return self._words.change(change)
        return self._words.without_figure(change, self._situation.stated(change.cell))

    def _facts(self) -> tuple[tuple[str, str], ...]:
        """Those that the question could turn on, so that a wrong one can be noticed."""
        situation, english = self._situation, English(self._situation.plan.wordings)
        read = Reach(situation, self._term).cells
        found: dict[tuple[str, str], None] = {}
        for fact in (fact for fact in situation.facts_of(*self._discretion.subject) if fact[:2] in read):
            held = situation.plan.wordings[fact.wording].type
            value = value_text(fact.outcome, held) if held else "yes" if fact.outcome else "no"
            found[capitalised(english.cell(fact[:2])), value] = None
        return tuple(found)
