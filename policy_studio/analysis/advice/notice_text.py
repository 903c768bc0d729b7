"""Write what a notice tells the person whom a decision is about: the answer, why, and what would change it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Final, NamedTuple

from policy_studio.analysis.advice.advice import Advice, Suggestion
from policy_studio.analysis.advice.dependencies import Dependencies
from policy_studio.analysis.advice.main_reasons import WITHHELD, MainReasons, Reason
from policy_studio.analysis.advice.option_text import OptionWriter
from policy_studio.analysis.advice.options import InputChange
from policy_studio.analysis.advice.redaction import NoRedaction, Redaction
from policy_studio.analysis.advice.situation import Named, Situation
from policy_studio.analysis.advice.what_if_runs import ORDERED
from policy_studio.language.literals import value_text
from policy_studio.language.printer import English
from policy_studio.language.prose import capitalised, listed
from policy_studio.logic.errors import InputError
from policy_studio.logic.rules import Question, What, Which, query_term
from policy_studio.logic.terms import Constant, Term, walk
from policy_studio.logic.values import Type, Value
from policy_studio.reasoner.proof.missing_facts import TOO_MANY
from policy_studio.reasoner.session import Session

_MOST_NAMED: Final = 6


class Additions(NamedTuple):
    """What the officer has chosen to add to a notice."""

    suggest_amounts: bool = False  # Changes to numbers, dates and times are suggested too.
    show_other_records: bool = False  # All that rests on the fields of other records is shown.


@dataclass(frozen=True, slots=True)
class NoticeContent:
    """The content of a notice, with all that may not be told left out."""

    record: Named
    answer: str | None  # It has its unit, and is None if it is withheld.
    reasons: tuple[Reason, ...]
    changes: tuple[str, ...]
    facts: tuple[tuple[str, str], ...]  # Each is a field of the record itself, with its value.


class NoticeWriter:
    """Writes the content of the notice for one question."""

    def __init__(self, session: Session, question: Question, additions: Additions) -> None:
        """Raise InputError for a question that no notice can answer."""
        self._situation = situation = Situation(session)
        self._question, self._additions, query = question, additions, question.query
        self._term = query_term(query)
        asked, subject = situation.atom_asked(query), _first_record(self._term)
        if asked is None or subject is None or isinstance(query, Which):
            raise InputError(
                f"A notice is about one statement or value of one record, and “{question.text}” is not. "
                "Ask a question such as “Is C2 payable?”"
            )
        self._asked = asked
        redaction_class = NoRedaction if additions.show_other_records else Redaction
        self._redaction = redaction_class(situation, subject)
        self._words = OptionWriter(situation.plan.predicates, query, for_lay_reader=True)
        self._answer = situation.answer(query)

    def content(self, advice: Advice) -> NoticeContent:
        """Return the notice's content, with those of the advice's suggestions that may be made."""
        subject, kind = self._redaction.subject, self._answer.kind
        if self._is_answer_withheld():
            reason = Reason(f"The answer is worked out from {WITHHELD}. Ask whoever sent you this notice about it.")
            return NoticeContent(subject, None, (reason,), (), self._facts())
        if kind == "Conflict":
            reasons = [Reason("The policy's rules, or the facts given, contradict each other in this case.")]
        elif kind == "Unknown":
            reasons = [Reason(text) for text in self._why_unknown()]
        else:
            messages = self._situation.session.messages(self._question.query, self._answer)
            reasons = [*map(Reason, messages.lines()), *MainReasons(self._situation, self._redaction).of(self._asked)]
        answer = self._words.answer(self._answer) if kind == "value" else kind
        return NoticeContent(subject, answer, tuple(reasons), self._changes(advice), self._facts())

    def _is_answer_withheld(self) -> bool:
        """Return True if the answer would give other records away.

        A verdict about the subject is the decision itself, so it is told whatever it rests on.
        """
        redaction = self._redaction
        is_verdict = self._answer.kind != "value" or self._is_in_policys_words(self._asked[0])
        if is_verdict and redaction.is_about_subject(self._asked):
            return False
        return not redaction.is_own(self._term)

    def _is_in_policys_words(self, key: str) -> bool:
        """Return True if each rule for the predicate gives a text that is written in the policy, such as "refer"."""
        held = self._situation.plan.predicates[key].type
        outcomes = [rule.outcome for rule in self._situation.book.rules if rule.predicate == key]
        return bool(held and held.base == "text") and all(isinstance(outcome, Constant) for outcome in outcomes)

    def _why_unknown(self) -> Iterator[str]:
        causes = self._situation.session.unknown_causes(self._question)
        wanted = [each.atom for each in causes if each.atom and each.cause in ("missing", "unreadable")]
        shown = [atom for atom in wanted if self._redaction.is_own_atom(atom)]
        if names := list(dict.fromkeys(map(self._words.subject, shown))):
            yield f"It cannot be decided without knowing more. This is not known: {listed(names, most=_MOST_NAMED)}."
        if TOO_MANY in causes:
            yield "It cannot be decided without knowing more. What is not known is too much to list."
        elif shown != wanted or any(each.cause in ("other records", "doubtful") for each in causes):
            yield f"It also turns on missing {WITHHELD}." if names else f"It turns on missing {WITHHELD}."
        elif not names:
            yield "The policy's rules do not settle this case."

    def _changes(self, advice: Advice) -> tuple[str, ...]:
        """Return the suggestions in words.

        One that may not be made leaves no trace, since even that would be a hint.
        """
        lines = list(map(self._suggestion, advice.suggestions))
        if advice.searched and advice.smallest and not advice.suggestions:
            lines.append("No change to the facts was found that would give another answer.")
        # What does not fit on the page is dropped from the end, and this must not be.
        return tuple(dict.fromkeys(filter(None, [advice.untried, *lines])))

    def _suggestion(self, suggestion: Suggestion) -> str:
        """Return it in words, or an empty text if it may not be made."""
        changes, redaction = suggestion.changes, self._redaction
        if not self._additions.suggest_amounts and any(map(self._moves_amount_or_date, changes)):
            return ""
        if self._additions.show_other_records:
            return self._words.supposition(suggestion.answer, changes, [self._words.change(one) for one in changes])
        if not all(redaction.is_about_subject(change.atom) for change in changes):
            return ""
        if isinstance(self._question.query, What) and not self._supposing(changes).is_own(self._term):
            return ""
        conditions = [self._redacted_change(change, changes) for change in changes]
        return self._words.supposition(suggestion.answer, changes, conditions) if all(conditions) else ""

    def _redacted_change(self, change: InputChange, together: tuple[InputChange, ...]) -> str:
        """Return a change to one of the subject's fields in words, or an empty text if it cannot be told."""
        predicate = self._situation.plan.predicates[change.atom[0]]
        if predicate.type is None:
            # A pair of a relation may name a further record that was picked for its fields.
            return self._words.change(change) if self._named_openly.issuperset(change.atom[1]) else ""
        if change.value is None:
            return self._words.change(change)
        present = self._situation.stated(change.atom)
        if predicate.type.base == "record":
            # Which records would do follows from their fields.
            return self._words.unnamed(change, present) if predicate.optional else ""
        ends = [end[0] for end in (change.span.low, change.span.high) if end] if change.span else []
        for value in (change.value, *change.also, *ends):
            changed = self._supposing((*together, InputChange(change.atom, value)))
            if changed.is_weighed_against_others(predicate.key, self._asked):
                return self._words.without_figure(change, present)
        return self._words.change(change)

    @cached_property
    def _named_openly(self) -> set[Value]:
        """The records and dates that the question or the policy's rules name."""
        parts = walk(*(term for rule in self._situation.book.rules for term in rule.terms))
        return {self._redaction.subject[1], *self._asked[1], *(p.value for p in parts if isinstance(p, Constant))}

    def _supposing(self, changes: tuple[InputChange, ...]) -> Redaction:
        changed = self._situation.supposing({change.atom: change.value for change in changes})
        return Redaction(changed, self._redaction.subject)

    def _moves_amount_or_date(self, change: InputChange) -> bool:
        predicate = self._situation.plan.predicates.get(change.atom[0])
        return bool(predicate and predicate.type and predicate.type.base in ORDERED)

    def _facts(self) -> tuple[tuple[str, str], ...]:
        """Return the subject's facts that the question could turn on, so that a wrong one can be noticed."""
        situation, english = self._situation, English(self._situation.plan.predicates)
        read = Dependencies(situation, self._term).atoms
        found: dict[tuple[str, str], None] = {}
        for fact in (fact for fact in situation.facts_of(*self._redaction.subject) if fact[:2] in read):
            held = situation.plan.predicates[fact.predicate].type
            if held:
                value = value_text(fact.outcome, held)
            else:
                value = "yes" if fact.outcome else "no"
            found[capitalised(english.atom(fact[:2])), value] = None
        return tuple(found)


def _first_record(term: Term) -> Named | None:
    """Return the first record that a question names. In “What is C2's approver's salary?” that is C2."""
    for part in walk(term):
        match part:
            case Constant(str(name), Type("record", kind)):
                return kind, name
    return None
