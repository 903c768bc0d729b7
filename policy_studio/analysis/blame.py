"""Find the edit, or the corrected fact, that is responsible for a changed answer.

It follows the answer down through whatever differs between the two runs, until it meets something that was changed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache
from typing import Any, Final, NamedTuple, TypeAlias, assert_never

from policy_studio.analysis.edits import Edit, Edits, RulePair, cause_of
from policy_studio.analysis.results import Cause
from policy_studio.analysis.versions import Version
from policy_studio.language.compiler import read_policy
from policy_studio.language.inflection import plural
from policy_studio.logic.answers import Answer
from policy_studio.logic.records import Atom, Evidence
from policy_studio.logic.rules import FORMAT, Question, Rule, Which, query_term
from policy_studio.logic.terms import (
    Aggregate,
    AtLeast,
    Comparison,
    Condition,
    Constant,
    Given,
    Not,
    Operation,
    Read,
    Some,
    Statement,
    Term,
    Variable,
    parts_of,
    predicates_mentioned,
)
from policy_studio.logic.values import CLASH, Text, Type, Unknown
from policy_studio.reasoner.model import Model
from policy_studio.reasoner.semantics.trace import Bindings, Judgment, Trial
from policy_studio.reasoner.semantics.truth import FAILS
from policy_studio.reasoner.session import Session

# A lead is an edit that is to blame, or an atom that differs and has yet to be followed.
Lead: TypeAlias = Edit | Atom
_NO_VALUE: Final = ("Unknown", "Conflict")


class Side(NamedTuple):
    """A version and what it was run on, as plain data."""

    text: str
    offsets: dict[str, str]
    evidence: Evidence
    now: datetime | None
    format: str = FORMAT  # A logged version keeps the meaning that it had.


class ChangedDecisions(NamedTuple):
    """Some questions whose answers differ between two sides."""

    old: Side
    new: Side
    questions: Sequence[str]


def causes_of(changed: ChangedDecisions) -> list[Cause]:
    """Return the cause of each changed decision. This is one piece of a comparison, for any process to work on."""
    sides = changed.old, changed.new
    old, new = (Version(read_policy(side.text, offsets=side.offsets, format=side.format)) for side in sides)
    sessions = [Session(version.plan, side.evidence, side.now) for version, side in zip((old, new), sides, strict=True)]
    blame = Blame(Edits(old, new), *sessions)
    causes = []
    for text in changed.questions:
        question = new.read.question(text)
        if new.book.plain:  # A question may bring a predicate that one version lacks.
            question = replace(
                question, new_predicates=question.new_predicates + old.read.question(text).new_predicates
            )
        causes.append(blame.cause(question))
    return causes


def same_answer(before: str | list[str], after: Answer) -> bool:
    """Return True if the answers agree. Text is the same in any letter case, and a list of names in any order."""
    if isinstance(before, list):
        return sorted(before) == sorted(after.names)
    if isinstance(after.value, Text) and before not in _NO_VALUE:
        return after.value == before
    return after.json == before


class Blame:
    """Traces changed answers to their causes, between one old and one new session."""

    def __init__(self, edits: Edits, old: Session, new: Session) -> None:
        self._edits = edits
        self._sessions = old, new
        self._runs = old.model, new.model
        self._leads = cache(lambda atom: set(self._from_atom(atom)))

    def cause(self, question: Question) -> Cause:
        """Return all the edits that the change in the question's answer leads to."""
        for session in self._sessions:
            session.answer(question)
        query = question.query
        if isinstance(query, Which):
            pending = list(self._from_choices((query.variable,), query.condition, [query.condition], {}))
        else:
            term = query_term(query)
            pending = list(self._from_term(term, {}, surely=True))
        seen = set(pending)
        while pending:
            lead = pending.pop()
            if not isinstance(lead, Edit):
                new = self._leads(lead) - seen
                pending += new
                seen |= new
        return cause_of(lead for lead in seen if isinstance(lead, Edit))

    def _from_atom(self, atom: Atom) -> Iterator[Lead]:
        """Yield what makes the atom differ: its facts or rules, or failing those their order or a setting."""
        edits, key = self._edits, atom[0]
        for run in self._runs:
            run.renew_allowance()
            run.prepare([key])
        leads: list[Lead] = []
        if _facts_mark(self._runs[0], atom) != _facts_mark(self._runs[1], atom):
            leads += edits.fact_edits(*atom) or list(edits.setting_edits(key)) or [Edit(note=f"Corrected data: {key}")]
        old, new = (run.judge.judge(atom) for run in self._runs)
        pairs = edits.pairs(key)
        moved = [pair for pair in pairs if _given(old, pair.old) != _given(new, pair.new)]
        for pair in pairs:
            tried = _tried(old.trials.get(pair.old.number) if pair.old else None)
            differs = tried != _tried(new.trials.get(pair.new.number) if pair.new else None)
            if differs and (not moved or self._bears_on(pair, moved)):
                leads += self._from_rule(pair, atom, tried)
        if not leads:
            reordered = edits.reordered(key)
            leads += map(edits.edit, [pair for pair in reordered if self._bears_on(pair, moved)] or reordered)
        if not leads:
            leads += edits.setting_edits(key)
        yield from leads or [edits.edit(pair) for pair in pairs if pair.reworded]

    def _bears_on(self, pair: RulePair, moved: Sequence[RulePair]) -> bool:
        """Return True if the rule applies differently itself, or is superior to a rule that does."""
        plans = self._edits.old.plan, self._edits.new.plan
        return pair in moved or any(
            rule and lower and rule.number in plan.superiors[lower.number]
            for other in moved
            for plan, rule, lower in zip(plans, (pair.old, pair.new), (other.old, other.new), strict=True)
        )

    def _from_rule(self, pair: RulePair, atom: Atom, tried_before: set[str]) -> Iterator[Lead]:
        """Yield the rule's edit if its new words made the difference, and otherwise follow what it reads."""
        rule, (old_run, new_run) = pair.new, self._runs
        bindings = next((bound for other, bound in new_run.judge.rules_for(atom) if other is rule), None)
        if rule is None or bindings is None or pair.old is None:
            if pair.reworded:
                yield self._edits.edit(pair)
            else:
                yield _records_edit(old_run.plan.predicates[atom[0]].argument_kinds[0])
        elif pair.reworded and (
            not self._old_reads(rule) or _tried(old_run.judge.try_rule(rule, bindings)) != tried_before
        ):
            yield self._edits.edit(pair)
        else:
            yield from self._from_choices(rule.existentials, rule.condition, rule.terms, bindings)

    def _old_reads(self, rule: Rule) -> bool:
        """Return True if the new rule can be tried in the old run, and prepare the old run for that."""
        old, new = self._edits.old.book, self._edits.new.book
        keys = [key for term in rule.terms for key in predicates_mentioned(term)]
        alike = all(
            key in old.predicates and _sort(old.predicates[key].type) == _sort(new.predicates[key].type)
            for key in [*keys, rule.predicate]
        )
        alike = alike and old.kinds == new.kinds and old.calendars.keys() >= new.calendars.keys()
        if alike:
            self._runs[0].prepare(keys)
        return alike

    def _from_choices(
        self, variables: Sequence[Variable], condition: Condition, terms: Sequence[Term], bindings: Bindings
    ) -> Iterator[Lead]:
        """Follow the terms under each choice of records for which the condition does not fail in both runs."""
        choices = {
            repr(chosen): chosen
            for run in self._runs
            for chosen, truth in run.judge.each(variables, condition, bindings)
            if truth != FAILS
        }
        for chosen in choices.values():
            uneven = [
                v.kind for v in variables if len({_exists(run, v.kind, chosen[v.name]) for run in self._runs}) > 1
            ]
            if uneven:
                yield from map(_records_edit, uneven)
                continue
            for term in terms:
                yield from self._from_term(term, chosen)

    def _from_term(self, term: Term, bindings: Bindings, *, surely: bool = False) -> Iterator[Lead]:
        """Yield the leads in a term that differs between the runs.

        `surely` is for a question, whose answer may differ only in being a Conflict.
        """
        if not surely and not self._differs(term, bindings):
            return
        match term:
            case Some():
                yield from self._from_choices((term.variable,), term.condition, parts_of(term), bindings)
            case Aggregate():
                yield from self._from_choices((term.member,), term.condition, parts_of(term), bindings)
            case Not():
                yield from self._from_term(term.condition, bindings, surely=surely)
            case _ if changed := [part for part in parts_of(term) if self._differs(part, bindings)]:
                for part in changed:
                    yield from self._from_term(part, bindings)
            # From here on no part differs, so the cause is what the term itself looks up.
            case Read() | Statement() | Given():
                arguments = tuple(self._runs[1].judge.value(argument, bindings) for argument in term.arguments)
                if not any(place is None or place is CLASH or isinstance(place, Unknown) for place in arguments):
                    yield term.predicate, arguments
            case Comparison():
                yield from self._from_calendar_or_clock(term.calendar)
            case Operation():
                yield from self._from_calendar_or_clock(term.unit)
            case AtLeast() | Variable() | Constant():
                yield from self._from_calendar_or_clock("")
            case _:
                assert_never(term)

    def _from_calendar_or_clock(self, calendar: str) -> Iterator[Lead]:
        old, new = self._sessions
        if calendar:
            yield Edit(note=f"Which days are a {calendar}")
        elif old.now != new.now:
            yield Edit(note="The as-of time")

    def _differs(self, term: Term, bindings: Bindings) -> bool:
        old, new = (run.judge for run in self._runs)
        match term:
            case Statement() | Given() | Comparison() | Not() | AtLeast() | Some():
                return old.truth(term, bindings) != new.truth(term, bindings)
            case Variable() | Constant() | Read() | Operation() | Aggregate():
                return _mark(old.value(term, bindings)) != _mark(new.value(term, bindings))
            case _:
                assert_never(term)


def _facts_mark(run: Model, atom: Atom) -> str:
    """Return a text that is equal for two runs only if their facts say the same of the atom."""
    return repr((sorted(run.facts.stated(atom), key=repr), run.facts.unreadable(atom)))


def _mark(known: Any) -> str:
    """Return a text that is equal only for the same value."""
    return known.casefold() if isinstance(known, Text) else repr(known)


def _sort(value_type: Type | None) -> str:
    return value_type.base if value_type else ""


def _exists(run: Model, kind: str, name: Any) -> bool:
    return not run.facts.complete(kind) if isinstance(name, Unknown) else run.facts.exists(kind, name)


def _records_edit(kind: str) -> Edit:
    return Edit(note=f"Which {plural(kind)} there are")


def _given(verdict: Judgment, rule: Rule | None) -> set[str]:
    """Return the outcomes with which the rule was applied."""
    return {_mark(instance.outcome) for instance in verdict.applied if instance.rule is rule}


def _tried(trial: Trial | None) -> set[str]:
    """Return how the rule's instances came out, apart from those that fail."""
    instances = trial.instances if trial else ()
    return {f"{instance.truth} {_mark(instance.outcome)}" for instance in instances if instance.truth != FAILS}
