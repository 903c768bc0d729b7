"""Put options into English."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Final

from policy_studio.analysis.advice.options import InputChange, Option
from policy_studio.analysis.advice.scale import position
from policy_studio.analysis.advice.situation import NO_OTHERS
from policy_studio.analysis.advice.what_if_runs import ORDERED
from policy_studio.analysis.case_text import fact_sentence
from policy_studio.language.inflection import plural, with_article
from policy_studio.language.literals import value_text
from policy_studio.language.printer import English
from policy_studio.language.prose import listed, sentence
from policy_studio.logic.answers import Answer
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Predicate, What, Whether
from policy_studio.logic.terms import Constant, Statement
from policy_studio.logic.values import Type, Unknown, Value

_SO: Final = "it were so "  # This spares putting any other verb in the past tense.


class OptionWriter:
    """Words the options for one question. A lay reader gets “yes” and “no” for True and False."""

    def __init__(
        self, predicates: Mapping[str, Predicate], query: Whether | What, *, for_lay_reader: bool = False
    ) -> None:
        self._truths = {"True": "yes", "False": "no"} if for_lay_reader else {}
        self._predicates = predicates
        self._query = query
        self._english = English(predicates)

    def option(self, option: Option) -> str:
        return self.supposition(option.answer, option.changes, [self.change(change) for change in option.changes])

    def supposition(self, answer: Answer, changes: Sequence[InputChange], conditions: Sequence[str]) -> str:
        """Return the sentence “… would be … if …”. `conditions` are the changes in words."""
        said = [
            text.removeprefix(_SO) if before.startswith(_SO) else text for before, text in pairwise(["", *conditions])
        ]
        opening = "for example, " if any(change.example for change in changes) else ""
        return sentence(f"{opening}{self._outcome(answer)} if {listed(said)}")

    def answer(self, answer: Answer) -> str:
        if isinstance(self._query, What):
            return value_text(answer.value, self._english.type_of(self._query.value))
        return answer.kind

    def _outcome(self, answer: Answer) -> str:
        if isinstance(self._query, What):
            return f"{self._english.expression(self._query.value)} would be {self.answer(answer)}"
        condition = self._query.condition
        if isinstance(condition, Statement) and self._predicates[condition.predicate].affirmed[1] == "is":
            subject = self._english.expression(condition.arguments[0])
            rest = self._english.condition(condition).removeprefix(f"{subject} is ")
            return f"{subject} would {'be' if answer.kind == 'True' else 'not be'} {rest}"
        return f"the answer would be {self._truths.get(answer.kind, answer.kind)}"

    def change(self, change: InputChange) -> str:
        """Return one change as a clause, such as “the amount of C2 were at most $39.80”."""
        atom = change.atom
        if atom[0] == NO_OTHERS:
            return f"there were no other {plural(str(atom[1][0]))}"
        predicate = self._predicates[atom[0]]
        if predicate.type is None:
            said = self._english.atom(atom, bool(change.value))
            if predicate.affirmed[1] != "is":
                return f"{_SO}that {said}"
            subject = self._subject_of(atom)
            return f"{subject} were{said.removeprefix(f'{subject} is')}"
        if change.value is None and len(atom[1]) == 1:
            return f"{self._subject_of(atom)} had no {predicate.noun}"
        return f"{self._english.atom(atom)} were {_values(change, predicate.type)}"

    def unnamed(self, change: InputChange, present: Sequence[Value]) -> str:
        """Return a changed reference as a clause that does not say which record it would name."""
        noun = self._predicates[change.atom[0]].noun
        if any(present):
            return f"{self._subject_of(change.atom)} had a different {noun}, depending on which"
        return f"{self._subject_of(change.atom)} had {with_article(noun)} that met the policy's conditions"

    def without_figure(self, change: InputChange, present: Sequence[Value]) -> str:
        """Return a change as a clause that says only which way the value would have to go."""
        held, subject = self._predicates[change.atom[0]].type, self._english.atom(change.atom)
        if not present:
            return f"{subject} were known and met the policy's conditions"
        if not held or held.base not in ORDERED or present[0] is None:
            return f"{subject} were different"
        down, up = ("lower", "higher") if held.base == "number" else ("earlier", "later")
        direction = up if position(change.value) > position(present[0]) else down
        return f"{subject} were {direction} by enough"

    def _subject_of(self, atom: Atom) -> str:
        kind = self._predicates[atom[0]].argument_kinds[0]
        return self._english.expression(Constant(atom[1][0], Type("record", kind)))

    def subject(self, atom: Atom) -> str:
        return ("" if self._predicates[atom[0]].type else "whether ") + self._english.atom(atom)

    def facts(self, changes: Sequence[InputChange]) -> tuple[str, ...]:
        """Return the changes as the sentences of a file of facts."""
        return tuple(
            f"There are no other {plural(str(change.atom[1][0]))}."
            if change.atom[0] == NO_OTHERS
            else fact_sentence(self._predicates, change.atom, change.value)
            for change in changes
        )


def _values(change: InputChange, held: Type) -> str:
    if change.span:
        return _span(change.span, held)
    if change.other_than:
        return f"anything but {listed([value_text(text, held) for text in change.other_than], 'or')}"
    return listed([value_text(value, held) for value in (change.value, *change.also)], "or")


def _span(span: Unknown, held: Type) -> str:
    if span.low and span.high and not span.low[1] and not span.high[1]:
        return f"between {value_text(span.low[0], held)} and {value_text(span.high[0], held)}"
    if not span.low and not span.high:
        return "anything at all"
    # Times take the words of dates.
    return value_text(span, Type("date") if held.base == "time" else held)
