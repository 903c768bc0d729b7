"""Workings: the proofs of a policy whose records never read one another, checked many records at a time.

A working has one line for each wording that a question needs, in an order in which each reads only inputs and earlier
lines, so nothing is circular. A line names the rules that apply. It is valid if, given the record and the lines before,
just those apply. What rules make of a cell depends only on its facts and on each rule's truth and outcome, so `Rules`
is asked once for all the records that agree in these.
"""

from __future__ import annotations

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import compress, count, repeat, zip_longest
from typing import Any, Final, TypeAlias

from policy_studio.checker.calculation import NO, YES
from policy_studio.checker.conditions import CLOSED
from policy_studio.checker.entries import NO_FACT
from policy_studio.checker.evidence import Evidence
from policy_studio.checker.policy import Policy
from policy_studio.checker.rejection import Cell, Json, Rejected, require
from policy_studio.checker.rules import Rules
from policy_studio.checker.settling import in_conflict
from policy_studio.checker.values import Span, answer_text, read_value

# One item for each record. Truths and bits are bytes, and a plain number is a Decimal until something computes with it.
Column: TypeAlias = Sequence[Any]

_PLAIN: Final = re.compile(r"-?[0-9]{1,100}(\.[0-9]{1,100})?")
_ORDERS: Final = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_AS_TRUTH: Final = bytes([NO, YES]).ljust(256)
_ANSWERS: Final = "Unknown", "True", "False"
_TRUTH: Final = bytes(bits & (YES | NO) | (NO if bits & CLOSED else 0) for bits in range(256))


class BadWorking(Rejected):
    def __init__(self, message: str, place: int) -> None:
        super().__init__(message)
        self.place = place  # among the workings that were given


class _Facts(Evidence):
    """Those of the one cell in hand."""

    of_cell: list[Any]

    def stated(self, cell: Cell) -> list[Any]:
        return self.of_cell

    def unreadable(self, cell: Cell) -> bool:
        return False


class _Observed(Rules):
    """The rules about the cell in hand, each with the truth and the outcome that were found for it."""

    observed: dict[int, tuple[int, Any]]

    def tried(self, rule: Json, cell: Cell) -> list[tuple[int, Any]]:
        return [self.observed[rule["rule"]]]


def _exact(value: Any) -> Any:
    return Fraction(value) if isinstance(value, Decimal) else value


def _each(function: Callable[..., Any], columns: Sequence[Column]) -> list[Any]:
    """Called once for each different row. Equal values need not be the same, so they are told apart by identity."""
    keys = list(zip(*(column if isinstance(column, bytes) else map(id, column) for column in columns), strict=True))
    if all(isinstance(column, bytes) for column in columns):
        results = {key: function(*key) for key in set(keys)}
    else:
        rows = dict(zip(keys, range(len(keys)), strict=True))
        results = {key: function(*(_exact(column[row]) for column in columns)) for key, row in rows.items()}
    return list(map(results.__getitem__, keys))


class Workings:
    def __init__(self, policy: Policy, run: Json, kind: str, records: Sequence[Json]) -> None:
        """The records are the log's entries, as the run packed them."""
        require(not policy.plain, "plain sentences have no workings")
        self._policy, self._kind, self._size = policy, kind, len(records)
        scope = {"given": run["given"], "complete": [], "records": [], "selections": []}
        self._facts = _Facts(policy, scope, whole=False)
        self._view = _Observed(policy, self._facts, read_value(run["as_of"], "time"), None, {})
        require({record[1] for record in records} == {kind}, f"a record is no {kind}")
        self._names = [record[2] for record in records]
        fields, cells = run["fields"][kind], zip_longest(*(record[5] for record in records), fillvalue=NO_FACT)
        self._cells = {fields[at]: column for at, column in enumerate(cells)}
        require(len(set(fields)) == len(fields), "a field stands twice")
        self._more: dict[str, list[tuple[int, Any]]] = defaultdict(list)
        for row, (_, _, name, _, _, _, extras) in (pair for pair in enumerate(records) if len(pair[1]) > 6):
            require(not extras.get("unreadable") and not extras.get("doubtful"), f"{name} was not read whole")
            require(extras.keys() <= {"complete", "facts"}, f"{name} is refused, or has a field that it may not")
            self._facts.add_record({"kind": kind, "name": name, "facts": []} | extras)
            for fact in extras.get("facts", ()):
                self._more[fact["statement"][0]].append((row, fact["outcome"]))
        self._known: dict[str, Column] = {}
        self._lines: dict[str, Column] = {}
        self._conflicts: dict[str, Column] = {}
        self._numbers: dict[int, tuple[Column, Column, list[int]]] = {}

    def accept(self, query: Json, order: Json, rows: Sequence[int], lines: Sequence[Column], answers: Column) -> None:
        """The workings of the records at these rows, line by line, and their answers to the query."""
        require(len(lines) == len(order) == len(set(order)), "it has too few lines or too many")
        for at, (wording, claimed) in enumerate(zip(order, lines, strict=True)):
            self._earlier = order[:at]
            self._work_out(wording)
            self._compare(self._lines[wording], rows, claimed, f"the rules that apply to “{wording}” are")
        self._earlier = order
        term = query.get("whether") or query["what"]
        asked = (term[1] if term[0] == "not" else term)[1]
        if "whether" in query:
            found = list(map(_ANSWERS.__getitem__, self._truths(term)))
        else:
            found = _each(
                lambda value: "Unknown" if isinstance(value, Span) else answer_text(value), [self._values(term)]
            )
        if self._policy.sort(asked) == "text":
            answers = [
                ours if ours == claim.casefold() else claim
                for ours, claim in zip(map(found.__getitem__, rows), answers, strict=True)
            ]
        if any(conflicts := self._conflicts[asked]):
            found = ["Conflict" if conflict else answer for conflict, answer in zip(conflicts, found, strict=True)]
        require(not self._view.unexamined, "it needs a list of days")
        self._compare(found, rows, answers, "its lines give the answer")

    @staticmethod
    def _compare(found: Column, rows: Sequence[int], claimed: Column, what: str) -> None:
        if (ours := list(map(found.__getitem__, rows))) != list(claimed):
            at = next(at for at, (one, other) in enumerate(zip(ours, claimed, strict=True)) if one != other)
            raise BadWorking(f"{what} {ours[at]}, not {claimed[at]}", at)

    def _work_out(self, wording: str) -> None:
        """Fills in what is known of it, its line, and whether it is in conflict."""
        if wording in self._known:
            return
        places, rules = self._policy.wordings[wording]["places"], self._policy.rules[wording]
        stated = any(fact["statement"][0] == wording for fact in self._policy.written["facts"])
        require(places in ([], [self._kind]) and not stated, f"“{wording}” does not follow from the record alone")
        columns: list[Column] = []
        known: Column
        for rule in rules:
            simple = "further" not in rule and all(term[0] == "variable" for term in rule["about"][1:])
            require(simple, f"the rule at line {rule['line']} speaks of other records")
            columns.append(self._truths(rule["if"]))
            columns += [] if isinstance(rule["outcome"], bool) else [self._values(rule["outcome"])]
        cells = self._stated(wording) if places else [NO_FACT] * self._size
        if rules:
            written = [_each_cell(lambda cell: cell, cells)] if cells.count(NO_FACT) < self._size else []
            verdicts = _each(partial(self._verdict, wording, *([] if written else [NO_FACT])), [*written, *columns])
            known, self._lines[wording], self._conflicts[wording] = zip(*verdicts, strict=True)
        else:
            verdict, distinct = partial(self._verdict, wording), set(cells)
            texts = filter(str.__instancecheck__, distinct if self._policy.sort(wording) == "number" else ())
            plain = list(filter(_PLAIN.fullmatch, texts))
            read = dict(zip(plain, map(Decimal, plain), strict=True))
            read |= {cell: verdict(cell)[0] for cell in distinct.difference(plain)}
            known = list(map(read.__getitem__, cells))
            self._conflicts[wording] = _each_cell(lambda cell: verdict(cell)[2], cells) if self._more[wording] else ()
        self._known[wording] = bytes(known) if self._policy.sort(wording) == "yes/no" else known

    def _stated(self, wording: str) -> list[Any]:
        """For each record its cell, or a tuple of them where there are more facts."""
        cells = list(self._cells.get(wording) or [NO_FACT] * self._size)
        if self._policy.sort(wording) == "yes/no":  # alike cells are read once, and Python takes 1 for True
            require(set(map(type, cells)) <= {bool, str}, "a yes/no outcome must be true or false")
        for row, outcome in self._more[wording]:
            require(outcome != NO_FACT, "a fact is blank")
            cells[row] = (*(cells[row] if isinstance(cells[row], tuple) else [cells[row]]), outcome)
        return cells

    def _verdict(self, wording: str, written: Any, *found: Any) -> tuple[Any, Any, bool]:
        """What is known of the cell as a premise, its line, and whether it is in conflict."""
        policy, view, cell, rest = self._policy, self._view, (wording, ()), iter(found)
        rules, facts = policy.rules[wording], written if isinstance(written, tuple) else (written,)
        require(None not in facts or "optional" in policy.wordings[wording], f"“{wording}” cannot be none")
        self._facts.of_cell = [read_value(fact, policy.sort(wording)) for fact in facts if fact != NO_FACT]
        view.observed = {
            rule["rule"]: (next(rest), rule["outcome"] if isinstance(rule["outcome"], bool) else next(rest))
            for rule in rules
        }
        known = view.concluded(cell, rules)
        if policy.closes(wording) and view.obstacle(cell, None, False) is None:
            known |= CLOSED
        applying = [rule for rule in rules if list(view.outcomes(rule, cell))]
        line = [rule["rule"] for rule in applying if not any(policy.is_above(other, rule) for other in applying)]
        conflict = in_conflict(view, cell, known)
        return policy.blank(wording) if conflict else known, line[0] if len(line) == 1 else line, conflict

    def _read(self, wording: str, *arguments: Json) -> Column:
        require(all(term[0] == "variable" for term in arguments), f"“{wording}” is read of another record")
        require(wording in self._earlier or not self._policy.rules[wording], f"no earlier line gives “{wording}”")
        self._work_out(wording)
        return self._known[wording]

    def _truths(self, condition: Json) -> bytes:
        form, *terms = condition
        if form == "holds":
            return bytes(self._read(*terms)).translate(_TRUTH)
        if form == "not":
            return self._truths(terms[0]).translate(bytes([0, NO, YES, YES | NO]).ljust(256))
        if form == "at least":
            needed, parts = terms[0], list(map(self._truths, terms[1:]))
            tally = partial(self._view.tally, to_hold=needed, to_fail=len(parts) - needed + 1)
            return bytes(_each(lambda *truths: tally(iter(truths)), parts) if parts else [tally(iter(()))] * self._size)
        require(form != "some", "a rule ranges over other records")
        columns = [self._values(term) for term in terms if isinstance(term, list)]
        slowly = partial(self._applied, self._view.truth, condition)
        if form not in _ORDERS or not all(Decimal in map(type, column) for column in columns):
            return bytes(_each(slowly, columns))
        (left, odd), (right, also) = map(self._decimals, columns)
        truths, rest = bytearray(map(_ORDERS[form], left, right)).translate(_AS_TRUTH), [*odd, *also]
        for row, truth in zip(rest, _each(slowly, [list(map(c.__getitem__, rest)) for c in columns]), strict=True):
            truths[row] = truth
        return bytes(truths)

    def _decimals(self, column: Column) -> tuple[Column, list[int]]:
        """The column with a stand-in for whatever is no plain number, and the rows of those."""
        if id(column) not in self._numbers:
            numbers, odd = (
                list(column),
                list(compress(count(), map(operator.is_not, map(type, column), repeat(Decimal)))),
            )
            for row in odd:
                numbers[row] = Decimal()
            self._numbers[id(column)] = column, numbers, odd  # the column is held, so that its id stays its own
        return self._numbers[id(column)][1:]

    def _values(self, expression: Json) -> Column:
        form, *terms = expression
        if form == "variable":
            return self._names
        if form == "read":
            return self._read(*terms)
        require(form != "over", "a rule ranges over other records")
        if columns := [self._values(term) for term in terms if isinstance(term, list)]:
            return _each(partial(self._applied, self._view.value, expression), columns)
        plain = form == "number" and _PLAIN.fullmatch(terms[0])
        return [Decimal(terms[0]) if plain else self._view.value(expression, {})] * self._size

    @staticmethod
    def _applied(evaluate: Callable[[Json, Json], Any], term: Json, *values: Any) -> Any:
        """The term, with these values in place of the terms within it."""
        words = [part for part in term if not isinstance(part, list)]
        return evaluate([*words, *(["variable", at] for at in range(len(values)))], dict(enumerate(values)))


def _each_cell(function: Callable[[Any], Any], cells: Sequence[Any]) -> list[Any]:
    results = {cell: function(cell) for cell in set(cells)}
    return list(map(results.__getitem__, cells))
