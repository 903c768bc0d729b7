"""Format 1's workings, or rule traces, checked a record at a time by the kernel's own rules.

A working has one line for each predicate that a question needs, in an order in which each reads only inputs and earlier
lines, so nothing is circular. A line names the rules that apply. It is valid if, given the record and the lines before,
just those apply. The checker works out every line and the answer for itself, and compares.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from policy_studio.checker.kernel import terms
from policy_studio.checker.kernel.certificate import placed_at, read_policy
from policy_studio.checker.kernel.errors import Json, Rejected, describe, require
from policy_studio.checker.kernel.evidence import Evidence
from policy_studio.checker.kernel.model import Query, Rule, What, Whether
from policy_studio.checker.kernel.premises import Background, Premises
from policy_studio.checker.kernel.priorities import RuleEvaluator
from policy_studio.checker.kernel.scalars import read_strings, read_time
from policy_studio.checker.kernel.terms import Atom
from policy_studio.checker.kernel.truth import CLOSED, HOLDS, UNDECIDED, Known, combine, is_conflict
from policy_studio.checker.kernel.values import Clash, Unknown, answer_text


class TraceChecker:
    """Checks the workings of one run."""

    def __init__(self, policy: Json, run: Json, day_lists: Sequence[Json]) -> None:
        """`run` is the run's event. The lists of days are all of the run's, as a certificate shows them."""
        self._reader, self._policy = read_policy(policy)
        with placed_at("The working"):
            require(self._policy.is_format_1 and not self._policy.book.is_plain, "this policy has no workings")
            self._given, self._orders = read_strings(run["given"]), run["lines"]
            self._now = None if run["as_of"] is None else read_time(run["as_of"])
            self._day_lists = list(map(self._reader.record, day_lists))

    def check(self, record: Json | None, query: Json, lines: Sequence[Json], answer: Json) -> None:
        """Raise Rejected unless these are the lines and the answer that the record gives to the query."""
        with placed_at("The working"):
            asked = self._reader.query(query)
            term = _asked_term(asked)
            working = _Working(Background(self._policy, self._evidence_of(record), self._now))
            subject, _ = working.evaluator().values(term.arguments, {})
            order = list(map(self._reader.predicate, self._orders[term.predicate.name]))
            require(len(lines) == len(order) == len(set(order)), "it has too few lines or too many")
            for predicate, claimed in zip(order, lines, strict=True):
                is_own = predicate.argument_kinds in ((), term.predicate.argument_kinds)
                require(is_own, f"“{predicate}” does not follow from the record alone")
                found = working.line(Atom(predicate, subject if predicate.argument_kinds else ()))
                require(found == claimed, f"the rules that apply to “{predicate}” are {found}, not {claimed}")
            given = working.answer(asked, Atom(term.predicate, subject))
            is_text_alike = term.predicate.sort == "text" and given == answer.casefold()
            require(given == answer or is_text_alike, f"its lines give the answer {given}, not {answer}")

    def _evidence_of(self, written: Json | None) -> Evidence:
        """Return evidence that rejects the reading of any record but this one."""
        evidence = Evidence(self._policy, self._given, (), whole=False)
        for day_list in self._day_lists:
            evidence.add_record(day_list)
        if written is not None:
            record = self._reader.record(written)
            require(not record.marks.unreadable and not record.marks.is_doubtful, f"{record.name} was not read whole")
            evidence.add_record(record)
        return evidence


class _Working:
    """The atoms of one working, as far as they have been worked out."""

    def __init__(self, background: Background) -> None:
        self._background, self._policy = background, background.policy
        self._proved: dict[Atom, Known] = {}
        self._lines: dict[Atom, int | list[int]] = {}

    def evaluator(self, in_hand: Mapping[Atom, Known] | None = None) -> RuleEvaluator:
        """Return an evaluator that reads the earlier lines, the facts, and this much of the atoms in hand."""
        return RuleEvaluator(self._background, _EarlierLines(self._background, {**self._proved, **(in_hand or {})}))

    def line(self, atom: Atom) -> int | list[int]:
        """Return the numbers of the rules that apply to the atom and have none above them that applies."""
        if atom not in self._lines:
            self._work_out([Atom(it, atom.arguments) for it in self._policy.stratum_of(atom.predicate).predicates])
        return self._lines[atom]

    def _work_out(self, atoms: Sequence[Atom]) -> None:
        """Work out a lone atom, or else a duty and its permission, which is the one loop that a working may have.

        Generated rules link the two, and their other rules read neither. So both are first judged with the generated
        rules undecided, and then again with those rules reading that result.
        """
        evaluator = self.evaluator()
        for atom in atoms:
            self._require_earlier_lines_suffice(evaluator, atom)
        if len(atoms) > 1:
            undecided = self.evaluator({atom: atom.predicate.blank for atom in atoms})
            evaluator = self.evaluator({atom: _proved_of(undecided, atom) for atom in atoms})
        for atom in atoms:
            self._proved[atom], self._lines[atom] = _proved_of(evaluator, atom), _line_of(evaluator, atom)

    def _require_earlier_lines_suffice(self, evaluator: RuleEvaluator, atom: Atom) -> None:
        rules = self._policy.rules_about(atom.predicate)
        # A presumption would not wait for the generated rule.
        is_implied = any(_is_generated(rule) and rule.mode == "plain" for rule in rules)
        require(not (is_implied and any(rule.mode == "presumption" for rule in rules)), "a permission is presumed")
        for rule in rules:
            if not _is_generated(rule):
                _, gaps = evaluator.instances(rule, atom)
                if gaps.unexamined is not None:
                    raise Rejected(f"the rule at line {rule.line} needs {describe(gaps.unexamined)}")

    def answer(self, query: Query, atom: Atom) -> str:
        """Return the answer to a query for this atom, or for its opposite."""
        evaluator = self.evaluator()
        evaluator.read(atom)  # This rejects an atom that no line gives.
        if is_conflict(self._proved[atom] if atom in self._proved else _proved_of(evaluator, atom)):
            return "Conflict"
        if isinstance(query, What):
            value, _ = evaluator.value(query.expression, {})
            return "Unknown" if isinstance(value, Unknown | Clash) else answer_text(value)
        truth, _ = evaluator.truth(query.condition, {})
        if truth is UNDECIDED:
            return "Unknown"
        return "True" if truth is HOLDS else "False"


class _EarlierLines(Premises):
    """These atoms, and any that has no rules. One that is in conflict reads as unknown."""

    def __init__(self, background: Background, proved: Mapping[Atom, Known]) -> None:
        self._background, self._proved = background, proved

    def look_up(self, atom: Atom) -> tuple[Known, bool]:
        if atom in self._proved:
            known = self._proved[atom]
        else:
            has_rules = self._background.policy.rules_about(atom.predicate)
            require(not has_rules, "no earlier line gives “{}”", atom.predicate.name)
            known = _proved_of(RuleEvaluator(self._background, self), atom)
        return atom.predicate.blank if is_conflict(known) else known, True


def _proved_of(evaluator: RuleEvaluator, atom: Atom) -> Known:
    """Return what the facts, the rules and the closed world make of the atom."""
    known, _ = evaluator.concluded(atom, evaluator.policy.rules_about(atom.predicate))
    if not evaluator.policy.closed_world_covers(atom.predicate):
        return known
    obstacle, _ = evaluator.obstacle(atom, None, False)
    return combine(known, CLOSED) if obstacle is None else known


def _line_of(evaluator: RuleEvaluator, atom: Atom) -> int | list[int]:
    """Return the atom's line as it is logged, where a lone number stands bare."""
    policy = evaluator.policy
    applying = [rule for rule in policy.rules_about(atom.predicate) if evaluator.outcomes(rule, atom)[0]]
    line = [rule.number for rule in applying if not any(policy.is_above(other, rule) for other in applying)]
    return line[0] if len(line) == 1 else line


def _is_generated(rule: Rule) -> bool:
    """Return True for one of the two rules, which no sentence states, that link a duty with its permission."""
    return rule.sentence < 0


def _asked_term(query: Query) -> terms.Holds | terms.Read:
    match query:
        case Whether(terms.Holds() as asked) | Whether(terms.Not(terms.Holds() as asked)) | What(terms.Read() as asked):
            return asked
    raise Rejected("a working answers only for one statement or value")
