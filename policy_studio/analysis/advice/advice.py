"""Give advice on one answer, in English."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Final

from policy_studio.analysis.advice.inevitable import Inevitability
from policy_studio.analysis.advice.option_text import OptionWriter
from policy_studio.analysis.advice.options import InputChange, Option, options_of
from policy_studio.analysis.advice.search import Search
from policy_studio.analysis.advice.situation import NO_OTHERS, Situation
from policy_studio.analysis.advice.what_if_runs import WhatIfRuns
from policy_studio.language.prose import listed
from policy_studio.logic.answers import Answer
from policy_studio.logic.json_codec import Json
from policy_studio.logic.rules import Query, Rulebook, What, Whether, Which
from policy_studio.logic.terms import Constant, Read
from policy_studio.reasoner.session import Session

_MOST_NAMED: Final = 6
_MOST_LINES: Final = 10


@dataclass(frozen=True, slots=True)
class Suggestion:
    """One set of changes to the facts, with the answer that the reasoner gives under it."""

    text: str  # "C2 would be payable if the amount of C2 were at most $39.80."
    answer: Answer
    facts: tuple[str, ...]  # With these sentences the reasoner gave that answer.
    changes: tuple[InputChange, ...]


@dataclass(frozen=True, slots=True)
class Advice:
    """The suggestions for one answer, and how complete they are."""

    title: str
    suggestions: tuple[Suggestion, ...] = ()
    note: str = ""  # This says that every value gives the same answer, or why there is no suggestion.
    inevitable: Answer | None = None  # Every value of the missing inputs gives this answer.
    smallest: bool = True  # This is False if the search was cut short, so that fewer changes might do.
    searched: bool = True  # This is False for a sort of answer on which there is no advice.
    untried: str = ""  # This says which inputs were left as they are, if any had to be.

    def lines(self) -> list[str]:
        texts = [suggestion.text for suggestion in self.suggestions]
        if len(texts) > _MOST_LINES + 1:
            texts[_MOST_LINES:] = [f"There are {len(texts) - _MOST_LINES:,} more ways, which --json lists."]
        return [self.note, *texts] if self.note else texts

    def as_json(self) -> Json:
        return {
            "suggestions": [{"text": s.text, "answer": s.answer.json, "facts": s.facts} for s in self.suggestions],
            "inevitable": None if self.inevitable is None else self.inevitable.json,
            "smallest": self.smallest,
            "note": self.note,
        }


def advise(session: Session, query: Query, fixed: Collection[str] = ()) -> Advice:
    """Return the smallest changes to the facts that would settle the answer, or give another one.

    The facts of the `fixed` predicates are left as they are.
    """
    whole = Situation(session)
    answer = whole.answer(query)
    title = "What would settle it" if answer.kind == "Unknown" else "What would change it"
    if isinstance(query, Which):
        return Advice(title, note="Ask about one record to see what would change its answer.", searched=False)
    if answer.kind == "Conflict":
        return Advice(
            title, note="A conflict is for the policy's author to resolve, or lies in the facts.", searched=False
        )
    if answer.kind == "value" and not _has_few_answers(whole.book, query):
        return Advice(
            title, note="This value is computed. Ask whether it is more or less than a figure.", searched=False
        )
    runs = WhatIfRuns(whole, query, fixed)
    found = Search(runs).smallest()
    words = OptionWriter(whole.plan.predicates, query)
    options = sorted(options_of(runs, found.cases), key=lambda option: _remoteness(runs, option))
    options = [option for option in options if not _reassigns(runs, option)] or options
    suggestions = tuple(Suggestion(words.option(o), o.answer, words.facts(o.changes), o.changes) for o in options)
    answers = list({option.answer for option in options})
    atoms = Inevitability(runs, answers[0]).missing_inputs() if answer.kind == "Unknown" and len(answers) == 1 else []
    if runs.has_passed_over:
        untried = _untried(whole.book, fixed)
        return Advice(title, suggestions, untried, smallest=False, untried=untried)
    if atoms:
        subjects = listed([words.subject(atom) for atom in atoms], most=_MOST_NAMED)
        note = (
            f"Every possible value of what is missing ({subjects}) gives the same answer: {words.answer(answers[0])}."
        )
        return Advice(title, suggestions, note, answers[0], found.thorough)
    return Advice(title, suggestions, _note(answer, bool(options), found.thorough), smallest=found.thorough)


def _note(answer: Answer, any_found: bool, thorough: bool) -> str:
    if not thorough:
        return "The search was cut short, so " + (
            "fewer might do." if any_found else "there may be a way that it missed."
        )
    if any_found:
        return ""
    if answer.kind == "Unknown":
        return "No further facts were found that would settle it, short of stating the answer."
    return "No change to the facts was found that would give another answer."


def _untried(book: Rulebook, fixed: Collection[str]) -> str:
    """Say which inputs are fixed. It goes by the policy alone, so that it tells nothing of any record."""
    inputs = (predicate for key, predicate in book.predicates.items() if key in fixed and predicate.is_input)
    names = [predicate.key if predicate.type else f"whether {predicate.key}" for predicate in inputs]
    names += ["whether there are other records"] * (NO_OTHERS in fixed)
    return f"No change was tried to what decides which records count together: {listed(names, most=_MOST_NAMED)}."


def _has_few_answers(book: Rulebook, query: Whether | What) -> bool:
    """Return True if the rules name each value that the answer can have, as with a grade or a table of rates."""
    assert isinstance(query, What)
    rules = [rule for rule in book.rules if isinstance(query.value, Read) and rule.predicate == query.value.predicate]
    return bool(rules) and all(isinstance(rule.outcome, Constant) for rule in rules)


def _reassigns(runs: WhatIfRuns, option: Option) -> bool:
    """Return True if the option points a required reference elsewhere.

    To give a claim another claimant is to make it another claim, so that is a last resort.
    """
    references = (change.atom for change in option.changes if runs.base_of(change.atom) == "record")
    return any(runs.stated(atom) and not runs.predicates[atom[0]].optional for atom in references)


def _remoteness(runs: WhatIfRuns, option: Option) -> tuple[object, ...]:
    """Return the option's sort key.

    The facts of the record that was asked about come first, and references last. A range says more than a value, so it
    comes before one.
    """
    atoms = [change.atom for change in option.changes]
    own = runs.asked[1][:1] if runs.asked else ()
    return (
        sum(runs.base_of(atom) == "record" for atom in atoms),
        sum(atom[0] == NO_OTHERS or atom[1][:1] != own for atom in atoms),
        sum(runs.whole.book.plain and runs.is_concluded(atom) for atom in atoms),
        sum(bool(runs.base_of(change.atom)) and not change.span for change in option.changes),
    )
