"""Work out how two versions of a policy differ as text: which rule became which."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

from policy_studio.analysis.results import Cause, PolicySentence
from policy_studio.analysis.versions import Version, calendars_in
from policy_studio.logic.rules import Origin, Rule, Rulebook
from policy_studio.logic.terms import Term, bound_variables, predicates_mentioned


class RulePair(NamedTuple):
    """A rule of the old version with what it became. One that was added or removed has None on the other side."""

    old: Rule | None
    new: Rule | None
    reworded: bool


class Edit(NamedTuple):
    """A sentence that was changed, added or removed. With only a note, it is a change that is no one sentence."""

    old: PolicySentence | None = None
    new: PolicySentence | None = None
    note: str = ""

    def __str__(self) -> str:
        if self.old and self.new and self.old.text != self.new.text:
            return f"{self.short_text} (it was: {self.old.text})"
        return self.short_text

    @property
    def line(self) -> int:
        sentence = self.new or self.old
        return sentence.line if sentence else 0

    @property
    def short_text(self) -> str:
        """The edit in words, without the old words of a sentence that was changed."""
        if self.old and self.new:
            moved = " (its place has changed)" if self.old.text == self.new.text else ""
            return f"Line {self.new.line}: {self.new.text}{moved}"
        if self.new:
            return f"Line {self.new.line}, added: {self.new.text}"
        return f"Old line {self.old.line}, removed: {self.old.text}" if self.old else self.note


def cause_of(edits: Iterable[Edit]) -> Cause:
    """Combine the edits into one cause, in the order of their lines."""
    ordered = sorted(set(edits), key=lambda edit: (edit.line, str(edit)))
    old = tuple(dict.fromkeys(edit.old for edit in ordered if edit.old))
    new = tuple(dict.fromkeys(edit.new for edit in ordered if edit.new))
    title = " + ".join(map(str, ordered)) or "No single sentence"
    return Cause(title, old, new, short_title=" + ".join(edit.short_text for edit in ordered) or title)


class Edits:
    """The differences between two versions, predicate by predicate."""

    def __init__(self, old: Version, new: Version) -> None:
        self.old = old
        self.new = new
        self.pairs = cache(self._pairs)

    def edit(self, pair: RulePair) -> Edit:
        return self.between(pair.old, pair.new)

    def between(self, old: Rule | Origin | None, new: Rule | Origin | None) -> Edit:
        return Edit(self.old.sentence(old) if old else None, self.new.sentence(new) if new else None)

    def _pairs(self, key: str) -> list[RulePair]:
        """Pair the predicate's rules: first those that say the same, then those with one label, then by order."""
        old, new = (list(version.plan.rules.get(key, ())) for version in (self.old, self.new))
        pairs = []
        for likeness in (_meaning, _label):
            waiting: dict[object, list[Rule]] = {}
            for rule in new:
                waiting.setdefault(likeness(rule), []).append(rule)
            for rule in list(old):
                if likeness(rule) and waiting.get(likeness(rule)):
                    partner = waiting[likeness(rule)].pop(0)
                    pairs.append(RulePair(rule, partner, reworded=likeness is _label))
                    old.remove(rule)
                    new.remove(partner)
        for mode in dict.fromkeys((rule.mode, rule.implied) for rule in (*old, *new)):
            left, right = ([rule for rule in rules if (rule.mode, rule.implied) == mode] for rules in (old, new))
            if len(left) == len(right):
                pairs += [RulePair(one, other, reworded=True) for one, other in zip(left, right, strict=True)]
            else:
                pairs += [RulePair(rule, None, reworded=True) for rule in left]
                pairs += [RulePair(None, rule, reworded=True) for rule in right]
        return pairs

    def reordered(self, key: str) -> list[RulePair]:
        """Return the pairs whose rule no longer overrides the same rules."""
        kept = [(pair.old.number, pair.new.number, pair) for pair in self.pairs(key) if pair.old and pair.new]
        before, after = self.old.plan.superiors, self.new.plan.superiors

        def presumed_first(pair: RulePair, other: RulePair) -> bool:
            return all(rule and rule.mode == "presumption" for rule in (pair.old, other.old))

        return [
            pair
            for old, new, pair in kept
            if any(
                (old in before[lower_old]) != (new in after[lower_new])
                or (presumed_first(pair, lower) and (old < lower_old) != (new < lower_new))
                for lower_old, lower_new, lower in kept
            )
        ]

    def fact_edits(self, key: str, arguments: tuple[object, ...] | None = None) -> list[Edit]:
        """Return the changes to the policy's own facts about the predicate, or about one of its atoms."""

        def stated(version: Version) -> dict[str, PolicySentence]:
            own = ((fact, at) for fact, at in version.book.fact_origins.items() if fact.predicate == key)
            return {
                repr((fact.arguments, fact.outcome)): version.sentence(at)
                for fact, at in own
                if arguments in (None, fact.arguments)
            }

        old, new = stated(self.old), stated(self.new)
        removed = [sentence for fact, sentence in old.items() if fact not in new]
        added = [sentence for fact, sentence in new.items() if fact not in old]
        return [Edit(*sentences) for sentences in zip_longest(removed, added)]

    def setting_edits(self, key: str) -> Iterator[Edit]:
        """Yield the changes that bear on the predicate, other than those to its rules and facts."""
        old, new = self.old.book, self.new.book
        first, second = (replace(book.predicates[key], line=0, affirmed=(), denied=(), noun="") for book in (old, new))
        if first != second and (first.is_input or second.is_input or first.optional != second.optional):
            yield Edit(note=f"What “{key}” can be")
        if self.old.plan.closed_world_covers(key) != self.new.plan.closed_world_covers(key):
            yield self.between(old.closed_world, new.closed_world)
        yield from self._world_edits(self.new.calendars_of(key), self.new.ranged_by(key))

    def _world_edits(self, calendars: set[str], kinds: set[str]) -> Iterator[Edit]:
        """Yield the changes to these calendars, and to whether these kinds may have other records."""
        old, new = self.old.book, self.new.book
        for name in sorted(calendars):
            if old.calendars.get(name) != new.calendars[name] or _listed_days(old, name) != _listed_days(new, name):
                yield Edit(note=f"Which days are a {name}")
        for kind in sorted(kinds & (old.open_kinds ^ new.open_kinds)):
            yield Edit(note=f"Whether there may be another {kind}")

    def leave_alone(self, term: Term) -> bool:
        """Return True if nothing was changed that a term of the new version rests on."""
        kinds = {variable.kind for variable in bound_variables(term)}
        if any(self._world_edits(calendars_in(self.new.book, term), kinds)):
            return False
        return all(map(self.untouched, self.new.cone(predicates_mentioned(term))))

    def untouched(self, key: str) -> bool:
        """Return True if the predicate means the same in both versions, provided that all that it reads does."""
        if key not in self.old.book.predicates or key not in self.new.book.predicates:
            return False
        changed = any(pair.reworded for pair in self.pairs(key)) or self.reordered(key) or self.fact_edits(key)
        if any(map(self.fact_edits, self.new.tested_by(key))):
            return False
        return not changed and not any(self.setting_edits(key)) and self.old.book.plain == self.new.book.plain


def _listed_days(book: Rulebook, calendar: str) -> list[object]:
    lists = book.calendars[calendar].lists
    return [(book.days.get(name), set(book.recurring_days.get(name, ()))) for name in lists]


def _meaning(rule: Rule) -> str:
    # Rules are compared as text, since one instant at two offsets is two values and yet compares equal.
    return repr((rule.arguments, rule.outcome, rule.condition, rule.existentials, rule.mode, rule.implied))


def _label(rule: Rule) -> object:
    return rule.origin.label and not rule.row_line and (rule.origin.label.casefold(), rule.implied)
