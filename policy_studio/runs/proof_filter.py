"""The filters on a decision's proof: the rules that it applies, and the records that it uses.

The log stores no proof, so testing one means building it. What the policy alone rules out is ruled out first.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from policy_studio.audit.log import Log
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.logic.errors import InputError
from policy_studio.logic.graphs import reachable
from policy_studio.logic.records import DAY_LIST
from policy_studio.logic.rules import Rule, Rulebook, query_term
from policy_studio.logic.terms import Constant, Read, Term, predicates_in, variable_bound_by, walk
from policy_studio.runs.logged_proofs import LoggedProofs
from policy_studio.runs.logged_runs import LoggedRuns
from policy_studio.runs.questions import outcome_name


class _Reach(NamedTuple):
    """All that the proof of an outcome can use, whichever records it is about."""

    rules: frozenset[int]
    kinds: frozenset[str]  # Besides the decision's own records, it uses only records of these kinds.


class ProofFilter:
    """Tests decisions for a rule, given by its label or its line, and for a record's name. Either may be empty."""

    def __init__(self, log: Log, rule: str, record: str) -> None:
        self._log, self._record = log, record.casefold()
        self._runs, self._proofs = LoggedRuns(log), LoggedProofs(log)
        self._rules = self._rules_meant(rule) if rule else {}
        self._reach = cache(self._find_reach)
        self._kinds_with_name = cache(self._find_kinds_with_name)

    def accepts(self, entry: DecisionEntry) -> bool:
        if self._record and not (self._may_use_record(entry) and self._proofs.uses_record(entry, self._record)):
            return False
        if not self._rules:
            return True
        rules = self._rules[entry.run]
        if rules and (reach := self._reach(entry.run, entry.outcome)):
            rules &= reach.rules
        return bool(rules) and self._proofs.applies_rule(entry, rules)

    def _may_use_record(self, entry: DecisionEntry) -> bool:
        if any(name.casefold() == self._record for _, name in entry.about):
            return True
        kinds, reach = self._kinds_with_name(entry.run), self._reach(entry.run, entry.outcome)
        return bool(kinds & reach.kinds if reach else kinds)

    def _rules_meant(self, rule: str) -> dict[int, frozenset[int]]:
        """Return, by run, the numbers of the rules with this label or on this line."""
        label = rule.strip().removeprefix("[").removesuffix("]").casefold()
        line = int(label) if label.isdecimal() and len(label) < 10 else 0
        meant = {
            run: frozenset(it.number for it in self._runs.policy(run).book.rules if _is_meant(it, label, line))
            for run in self._log.events["run"]
        }
        if not any(meant.values()):
            path = self._log.path
            raise InputError(f"No policy that was run in {path} has a rule with the label, or on the line, “{rule}”.")
        return meant

    def _find_kinds_with_name(self, run: int) -> set[str]:
        """Return the kinds of those of the run's records that have the name."""
        entries = (leaf.data for leaf in self._log.in_ranges(self._runs.start(run)["records"]) if leaf.payload)
        return {kind for _, kind, name, *_ in entries if name.casefold() == self._record}

    def _find_reach(self, run: int, heading: str) -> _Reach | None:
        """Return the reach of the outcomes with this heading, or None for a question or for plain sentences."""
        book = self._runs.policy(run).book
        asked = [query_term(it.query) for it in book.outcomes if outcome_name(book, it) == heading]
        if book.plain or not asked:
            return None
        needed = reachable(predicates_in(*asked), self._runs.plan(run).needs)
        rules = [rule for rule in book.rules if rule.predicate in needed]
        kinds = {DAY_LIST, *_kinds_named(book, [*asked, *(term for rule in rules for term in rule.terms)])}
        kinds.update(variable.kind for rule in rules for variable in rule.existentials)
        return _Reach(frozenset(rule.number for rule in rules), frozenset(kinds))


def _kinds_named(book: Rulebook, terms: Iterable[Term]) -> set[str]:
    """Return the kinds of the records that the terms range over, name, or read from a field."""
    parts = walk(*terms)
    types = [part.type for part in parts if isinstance(part, Constant)]
    types += filter(None, (book.predicates[part.predicate].type for part in parts if isinstance(part, Read)))
    ranged = filter(None, map(variable_bound_by, parts))
    return {it.unit for it in types if it.base == "record"} | {variable.kind for variable in ranged}


def _is_meant(rule: Rule, label: str, line: int) -> bool:
    """Return True if the rule has this label or is on this line. A table's first line stands for all its rows."""
    origin = rule.origin
    lines = (origin.line, rule.row_line) if rule.row_line else range(origin.line, origin.last_line + 1)
    return line in lines or (bool(label) and origin.label.casefold() == label)
