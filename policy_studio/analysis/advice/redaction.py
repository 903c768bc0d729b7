"""Tell what follows from one record's own facts from what rests on the fields of other records.

It goes by how a value is derived, never by the value itself. A figure that is computed from another record's field
gives that field away to anyone who can do the sum backwards.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Final, assert_never

from policy_studio.analysis.advice.instances import GroundRule, applied_instance, instances_of, rivals_of
from policy_studio.analysis.advice.situation import NO_OTHERS, Named, Situation
from policy_studio.logic.graphs import reachable
from policy_studio.logic.records import Atom
from policy_studio.logic.rules import Rule
from policy_studio.logic.terms import (
    DATE_KIND,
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
    predicates_in,
    ranges_over_records,
    walk,
)

# What lies deeper than this many rules is withheld unexamined.
_DEEPEST: Final = 40


class Redaction:
    """Decides what may be told to the subject.

    Here a thing is *own* if it follows from the policy and the subject's facts, whatever other records hold.
    """

    def __init__(self, situation: Situation, subject: Named) -> None:
        self._situation = situation
        self.subject = subject
        self._own_atoms: dict[Atom, bool] = {}
        self._depth = 0
        self._readers: dict[str, set[str]] = defaultdict(set)  # This maps a predicate to those whose rules read it.
        for rule in situation.book.rules:
            for read in predicates_in(*rule.terms):
                self._readers[read].add(rule.predicate)
        outward = (rule.predicate for rule in situation.book.rules if self._reads_other_records(rule))
        self._may_rest_on_others = reachable(outward, self._readers)

    def is_about_subject(self, atom: Atom) -> bool:
        return atom[0] != NO_OTHERS and bool(atom[1]) and self._situation.subject(atom) == self.subject

    def is_own(self, term: Term) -> bool:
        """Return True if everything that the term reads is own."""
        if free_variables(term) or ranges_over_records(term):
            return False
        return all(self._is_own_read(part) for part in walk(term) if isinstance(part, Read | Statement | Given))

    def _is_own_read(self, read: Read | Statement | Given) -> bool:
        """Return True if what the term itself looks up is own, leaving aside how its arguments are found."""
        if free_variables(read):
            # It is read for each day of a range, so it must be own whatever the day is.
            if read.predicate in self._may_rest_on_others:
                return False
            return not self._names_a_record(read.predicate) or self._is_subject(read)
        atom = self._situation.atom_of(read)
        if atom is None:
            return False
        return self.is_about_subject(atom) if isinstance(read, Given) else self.is_own_atom(atom)

    def _is_subject(self, read: Read | Statement | Given) -> bool:
        """Return True if the term's first argument is the subject."""
        first, kind = read.arguments[0], self._situation.plan.predicates[read.predicate].argument_kinds[0]
        return not free_variables(first) and (kind, self._situation.value(first)) == self.subject

    def is_own_atom(self, atom: Atom) -> bool:
        """Return True if the atom's outcome follows from the policy and the subject's facts alone."""
        if self._names_a_record(atom[0]) and not self.is_about_subject(atom):
            return False
        if atom[0] not in self._may_rest_on_others or (self.is_about_subject(atom) and self._situation.stated(atom)):
            return True
        if atom not in self._own_atoms and self._depth < _DEEPEST:
            self._own_atoms[atom] = False  # A circle of rules must not vouch for itself.
            self._depth += 1
            self._own_atoms[atom] = all(map(self._is_own_rule, self._bearing_on(atom)))
            self._depth -= 1
        return self._own_atoms.get(atom, False)

    def may_quote(self, rule: Rule, atom: Atom) -> bool:
        """Return True if all that the rule's sentence reads is own. To quote any other implies the rest of it."""
        same_sentence = (found for found in instances_of(self._situation, atom) if found.rule.origin == rule.origin)
        return all(self.is_own(term) for instance in same_sentence for term in instance.terms)

    def is_weighed_against_others(self, field: str, asked: Atom) -> bool:
        """Return True if the field's value meets another record's fields in some rule on the way to the answer.

        The values that would do for such a field give those other fields away.
        """
        situation = self._situation
        computed_from_field = reachable([field], self._readers)
        pending, seen = [asked], {asked}
        while pending:
            mixed = (found for found in instances_of(situation, pending.pop()) if not self._is_own_rule(found))
            for part in walk(*(term for instance in mixed for term in instance.terms)):
                if not isinstance(part, Read | Statement) or part.predicate not in computed_from_field:
                    continue
                atom = None if isinstance(part, Read) or free_variables(part) else situation.atom_of(part)
                if atom is None or not self.is_about_subject(atom):
                    return True
                # A yes or no about the subject passes no value on, but its own rules may.
                if atom not in seen:
                    seen.add(atom)
                    pending.append(atom)
        return False

    def _names_a_record(self, predicate: str) -> bool:
        return any(kind != DATE_KIND for kind in self._situation.plan.predicates[predicate].argument_kinds)

    def _reads_other_records(self, rule: Rule) -> bool:
        if rule.existentials or ranges_over_records(*rule.terms):
            return True
        reads = (part for part in walk(*rule.terms) if isinstance(part, Read | Statement | Given))
        of_records = (read for read in reads if self._names_a_record(read.predicate))
        is_about_a_date = self._situation.plan.predicates[rule.predicate].argument_kinds[:1] == (DATE_KIND,)
        return any(is_about_a_date or read.arguments[:1] != rule.arguments[:1] for read in of_records)

    def _bearing_on(self, atom: Atom) -> list[GroundRule]:
        """Return the rule that concludes the atom, and those that could have stood in its way."""
        applied = applied_instance(self._situation, atom)
        if applied is None:
            return list(instances_of(self._situation, atom))
        return [applied, *rivals_of(self._situation, atom, applied)]

    def _is_own_rule(self, instance: GroundRule) -> bool:
        """Return True if own facts show whether the rule applies, and what it then gives."""
        if not self._is_settled_by_own(instance.condition):
            return False
        if isinstance(instance.outcome, bool) or self._situation.truth(instance.condition) is False:
            return True
        return self.is_own(instance.outcome)

    def _is_settled_by_own(self, condition: Condition) -> bool:
        """Return True if the own parts of the condition are enough to give it its truth."""
        match condition:
            case Not():
                return self._is_settled_by_own(condition.condition)
            case AtLeast():
                truths = [self._situation.truth(part) for part in condition.parts if self._is_settled_by_own(part)]
                return (
                    len(truths) == len(condition.parts)
                    or truths.count(True) >= condition.count
                    or truths.count(False) > len(condition.parts) - condition.count
                )
            case Statement() | Given() | Comparison() | Some():
                return self.is_own(condition)
            case _:
                assert_never(condition)


class NoRedaction(Redaction):
    """Counts everything as own, for an officer who has chosen to show what rests on other records."""

    def is_own(self, term: Term) -> bool:
        return True

    def is_own_atom(self, atom: Atom) -> bool:
        return True
