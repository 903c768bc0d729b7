"""Workings: the proofs of a policy whose records never read one another, checked many records at a time.

A working has one line for each predicate that a question needs, in an order in which each reads only inputs and earlier
lines, so nothing is circular. A line names the rules that apply. It is valid if, given the record and the lines before,
just those apply. What rules make of a cell depends only on its facts and on each rule's truth and outcome, so `Rules`
is asked once for all the records that agree in these. Whether a cell is contested also depends on why a rule is
undecided, so the records for which that could matter are then worked out singly.
"""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from itertools import compress, count, zip_longest
from typing import Any, Final, NamedTuple, TypeAlias

from policy_studio.checker.batch.columns import Column, each, paired, quickened, read_cell, unpaired, written
from policy_studio.checker.batch.single_record import Row, line_of, proved_of
from policy_studio.checker.kernel.arithmetic import NO, YES
from policy_studio.checker.kernel.certificate import placed_at, read_policy
from policy_studio.checker.kernel.completion import in_conflict
from policy_studio.checker.kernel.contests import challengers
from policy_studio.checker.kernel.errors import Atom, Json, Rejected, require
from policy_studio.checker.kernel.evaluator import CLOSED
from policy_studio.checker.kernel.evidence import Evidence
from policy_studio.checker.kernel.policy import Policy, predicates_read
from policy_studio.checker.kernel.priorities import OpenAtoms, Rules
from policy_studio.checker.kernel.values import CLASH, Span, read_value
from policy_studio.checker.receipts.entries import NO_FACT, unpacked_record

_ANSWERS: Final = "Unknown", "True", "False"
_TRUTH: Final = bytes(bits & (YES | NO) | (NO if bits & CLOSED else 0) for bits in range(256))
_OPPOSITE: Final = bytes([0, NO, YES, YES | NO]).ljust(256)

# One record's part of a `_Found`.
_Verdict: TypeAlias = tuple[Any, Any, bool, bool]


class _Found(NamedTuple):
    """Of one predicate, for each record."""

    known: Column  # as a premise
    lines: Column
    conflicts: Column
    unsure: Column  # it must be worked out singly


class BadWorking(Rejected):
    def __init__(self, message: str, place: int) -> None:
        super().__init__(message)
        self.place = place  # among the workings that were given


class _Facts(Evidence):
    """Those of the one record in hand."""

    of_predicate: Callable[[str], list[Any]]

    def stated(self, cell: Atom) -> list[Any]:
        return self.of_predicate(cell[0])

    def exists(self, kind: str, name: Any) -> bool:
        return True

    def unreadable(self, cell: Atom) -> bool:
        return False


class _Observed(Rules):
    """The rules about the cell in hand, each with the truth and the outcome that were found for it."""

    observed: dict[int, tuple[int, Any]]

    def tried(self, rule: Json, cell: Atom) -> list[tuple[int, Any]]:
        return [self.observed[rule["rule"]]]

    def remember_days(self) -> None:
        """A page's shifts pass the same days over and over."""
        self._counts = cache(self._counts)  # type: ignore[method-assign]


def _is_tie(rule: Json) -> bool:
    """One of the two rules, which no sentence states, that tie a duty to its permission."""
    return bool(rule["sentence"] < 0)


class Workings:
    def __init__(self, policy: Policy, run: Json, records: Sequence[Json], days: Sequence[Json]) -> None:
        """The records, all of one kind, and the lists of days are the log's entries, as the run packed them.

        Without records there is one row, for what is about no record.
        """
        require(not policy.plain, "plain sentences have no workings")
        self._policy, self._size = policy, len(records) or 1
        self._kind, self._names = records[0][1] if records else None, [record[2] for record in records]
        lists = [unpacked_record(entry, run) for entry in days]
        require(all(it["kind"] == "list of days" for it in lists), "what it cites as a list of days is none")
        scope = {"given": run["given"], "complete": [], "records": lists, "selections": []}
        self._facts = _Facts(policy, scope, whole=False)
        self._view = _Observed(policy, self._facts, read_value(run["as_of"], "time"), None, OpenAtoms())
        self._view.remember_days()
        require({record[1] for record in records} <= {self._kind}, f"a record is no {self._kind}")
        fields = run["fields"].get(self._kind, [])
        cells = zip_longest(*(record[5] for record in records), fillvalue=NO_FACT)
        self._cells = {fields[at]: column for at, column in enumerate(cells)}
        require(len(set(fields)) == len(fields), "a field stands twice")
        self._more: dict[str, list[tuple[int, Any]]] = defaultdict(list)
        self._add_further_facts(records)
        self._found: dict[str, _Found] = {}
        self._compared: dict[str, bytes] = {}
        self._stated = cache(self._read_stated)
        self._rows: dict[int, Row] = {}
        self._any_unsure = False

    def _add_further_facts(self, records: Sequence[Json]) -> None:
        """Those of the policy about these records, and those that are in no cell."""
        facts = self._policy.written["facts"]
        rows = dict(zip(self._names, range(self._size), strict=False)) if facts else {}
        require(not facts or len(rows) == len(records), "a record stands twice")
        for fact in facts:
            predicate, *names = fact["statement"]
            own = self._policy.predicates[predicate]["places"] == [self._kind] and names[0] in rows
            for row in [rows[names[0]]] if own else () if names else range(self._size):
                self._more[predicate].append((row, fact["outcome"]))
        for row, (_, kind, name, _, _, _, extras) in (pair for pair in enumerate(records) if len(pair[1]) > 6):
            require(not extras.get("unreadable") and not extras.get("doubtful"), f"{name} was not read whole")
            require(extras.keys() <= {"complete", "facts"}, f"{name} is refused, or has a field that it may not")
            self._facts.add_record({"kind": kind, "name": name, "facts": []} | extras)
            for fact in extras.get("facts", ()):
                self._more[fact["statement"][0]].append((row, fact["outcome"]))

    def accept(self, query: Json, order: Json, rows: Sequence[int], lines: Sequence[Any], answers: Any) -> None:
        """The workings of the records at these rows, line by line, and their answers to the query."""
        require(len(lines) == len(order) == len(set(order)), "it has too few lines or too many")
        for at, (predicate, claimed) in enumerate(zip(order, lines, strict=True)):
            self._earlier = order[:at]
            self._compare(self._work_out(predicate).lines, rows, claimed, f"the rules that apply to “{predicate}” are")
        term = query.get("whether") or query["what"]
        _, asked, *self._subject = term[1] if term[0] == "not" else term
        self._earlier, subject = order, self._subject
        for form, name in subject:
            require(form == "variable" or {self._names[row] for row in rows} == {name}, f"its record is not {name}")
        if "whether" in query:
            found = Column(_ANSWERS, self._truths(term))
        else:
            found = each(lambda value: "Unknown" if isinstance(value, Span) else written(value), self._values(term))
        if self._policy.sort(asked) == "text":
            texts = map(found.listed().__getitem__, rows)
            answers = [ours if ours == claim.casefold() else claim for ours, claim in zip(texts, answers, strict=True)]
        if any((conflicts := self._found[asked].conflicts).values):
            found = each(lambda conflict, answer: "Conflict" if conflict else answer, conflicts, found)
        require(not self._view.unexamined, "it needs a list of days")
        self._compare(found, rows, answers, "its lines give the answer")

    def _compare(self, found: Column, rows: Sequence[int], claimed: Sequence[Any], what: str) -> None:
        ours = found.listed() if rows == range(self._size) else list(map(found.listed().__getitem__, rows))
        if ours != list(claimed):
            at = next(at for at, (one, other) in enumerate(zip(ours, claimed, strict=True)) if one != other)
            raise BadWorking(f"{what} {ours[at]}, not {claimed[at]}", at)

    # Predicates

    def _work_out(self, predicate: str) -> _Found:
        if predicate not in self._found:
            ties = list(filter(_is_tie, self._policy.rules[predicate]))
            if ties:
                self._work_out_tied({predicate, *(read for rule in ties for read in predicates_read(rule["if"]))})
            else:
                found = self._judged(predicate, list(map(self._tried, self._policy.rules[predicate])))
                unsure = compress(count(), found.unsure.listed()) if any(found.unsure.values) else ()
                self._found[predicate] = self._singly(predicate, found, list(unsure))
        return self._found[predicate]

    def _work_out_tied(self, first: set[str]) -> None:
        """A duty and its permission, whose other rules read neither. The ties read what is shown without them."""
        pair = first.union(
            *(predicates_read(it["if"]) for key in first for it in self._policy.rules[key] if _is_tie(it))
        )
        rules, undecided = {key: self._policy.rules[key] for key in sorted(pair)}, bytes(self._size)
        for own in rules.values():  # a presumption would not wait for the tie
            closed = any(_is_tie(rule) and rule["mode"] == "plain" for rule in own)
            require(not closed or all(rule["mode"] != "presumption" for rule in own), "a permission is presumed")
        tried = {key: [(undecided, None) if _is_tie(it) else self._tried(it) for it in rules[key]] for key in rules}
        self._found |= {key: self._judged(key, tried[key]) for key in rules}
        earlier, self._earlier = self._earlier, list(rules)
        for key, own in rules.items():
            tried[key] = [self._tried(it) if _is_tie(it) else was for it, was in zip(own, tried[key], strict=True)]
        self._found |= {key: self._judged(key, tried[key]) for key in rules}
        self._earlier = earlier
        if self._policy.has_contests:
            own_truths = [
                it[0] for key in rules for rule, it in zip(rules[key], tried[key], strict=True) if not _is_tie(rule)
            ]
            has_input = any("input" in self._policy.predicates[key] for key in rules)
            unsure = [row for row in range(self._size) if has_input or not all(truths[row] for truths in own_truths)]
            self._found |= {key: self._singly(key, self._found[key], unsure) for key in rules}

    def _singly(self, predicate: str, found: _Found, rows: list[int]) -> _Found:
        """Return the predicate's columns, with these rows worked out one at a time."""
        if not rows:
            return found
        self._any_unsure = True
        known, lines, conflicts = found.known.listed(), found.lines.listed(), found.conflicts.listed()
        for row in rows:
            if row not in self._rows:
                self._rows[row] = Row(self._policy, self._facts, self._view.now, partial(self._premise, row))
            self._facts.of_predicate = partial(self._facts_at, row)
            cell = predicate, (self._names[row],) if self._policy.predicates[predicate]["places"] else ()
            premise, lines[row], conflicts[row] = self._rows[row].verdict(cell)
            known[row] = paired(premise)
        every_row = range(self._size)
        return _Found(Column(known, every_row), Column(lines, every_row), Column.of(conflicts), self._same(False))

    def _premise(self, row: int, predicate: str) -> Any:
        # A rule's columns are worked out before the rule is tried on a single row.
        column = self._found[predicate].known
        return unpaired(column.values[column.codes[row]])

    def _facts_at(self, row: int, predicate: str) -> list[Any]:
        column = self._stated(predicate)
        return self._read_facts(predicate, column.values[column.codes[row]])

    def _read_facts(self, predicate: str, stated: Any) -> list[Any]:
        facts = stated if isinstance(stated, tuple) else (stated,)
        require(None not in facts or "optional" in self._policy.predicates[predicate], f"“{predicate}” cannot be none")
        return [read_value(fact, self._policy.sort(predicate)) for fact in facts if fact != NO_FACT]

    def _tried(self, rule: Json) -> tuple[bytes, Column | None]:
        """The truth of its conditions, and the value that it gives. It fails for a record that it is not about."""
        require("further" not in rule, f"the rule at line {rule['line']} speaks of other records")
        self._subject = subject = rule["about"][1:]
        truths = self._truths(rule["if"])
        for name in (name for form, name in subject if form != "variable"):
            truths = bytes(truth if own == name else NO for own, truth in zip(self._names, truths, strict=True))
        return truths, None if isinstance(rule["outcome"], bool) else self._values(rule["outcome"], truths)

    def _judged(self, predicate: str, tried: list[tuple[bytes, Column | None]]) -> _Found:
        places, rules = self._policy.predicates[predicate]["places"], self._policy.rules[predicate]
        require(places in ([], [self._kind]), f"“{predicate}” does not follow from the record alone")
        stated, verdict = self._stated(predicate), partial(self._verdict, predicate)
        if (sort := self._policy.sort(predicate)) == "yes/no":
            found = each(verdict, stated, self._together([truths for truths, _ in tried]))
        elif not rules:  # a lone fact gives its value
            found = each(
                lambda it: (read_cell(it, sort), [], False, False) if it and type(it) is str else verdict(it), stated
            )
        else:
            cases = each(
                lambda *case: self._value_from(predicate, *case), stated, self._together([t for t, _ in tried])
            )
            found = each(operator.call, cases, *(values for _, values in tried if values))
        return _Found(*(Column(values, found.codes) for values in zip(*found.values, strict=True)))

    def _together(self, truths: list[bytes]) -> Column:
        """Each row's truths as a tuple. They are told apart four to a byte."""
        fours = (enumerate(truths[at : at + 4]) for at in range(0, len(truths), 4))
        packed = [sum(int.from_bytes(it) << 2 * at for at, it in four).to_bytes(self._size) for four in fours]
        rows, codes = Column.of(list(zip(*packed, strict=True)) or [()] * self._size)
        return Column([tuple(row[at // 4] >> 2 * (at % 4) & 3 for at in range(len(truths))) for row in rows], codes)

    def _read_stated(self, predicate: str) -> Column:
        """For each record its cell, or a tuple of them where there are more facts."""
        own = bool(self._policy.predicates[predicate]["places"])
        if not (cells := own and self._cells.get(predicate)) and not self._more[predicate]:
            return self._same(NO_FACT)
        cells = list(cells or [NO_FACT] * self._size)
        if self._policy.sort(predicate) == "yes/no":  # alike cells are read once, and Python takes 1 for True
            require(set(map(type, cells)) <= {bool, str}, "a yes/no outcome must be true or false")
        for row, outcome in self._more[predicate]:
            require(outcome != NO_FACT, "a fact is blank")
            cells[row] = (*(cells[row] if isinstance(cells[row], tuple) else [cells[row]]), outcome)
        return Column.of(cells)

    def _value_from(self, predicate: str, stated: Any, truths: tuple[int, ...]) -> Callable[..., _Verdict]:
        """The verdict as a function of the values that the rules give. Most often it turns on one of them at most."""
        policy, rules = self._policy, self._policy.rules[predicate]
        verdict = partial(self._verdict, predicate, stated, truths)
        if not any(truth & YES for truth in truths):
            settled = verdict(*[policy.blank(predicate)] * len(rules))
            return lambda *_: settled
        standing = [at for at, truth in enumerate(truths) if truth != NO]
        tops = (at for at in standing if all(it == at or policy.is_above(rules[at], rules[it]) for it in standing))
        top = next(tops, None)
        if top is None or truths[top] != YES or stated != NO_FACT or rules[top]["mode"] == "presumption":
            return verdict
        number, optional = rules[top]["rule"], "optional" in policy.predicates[predicate]

        def from_the_top(*values: Any) -> _Verdict:
            value = values[top]
            may_be_none = value is None or (type(value) is Span and value.or_none)
            return (
                verdict(*values) if value is CLASH or (may_be_none and not optional) else (value, number, False, False)
            )

        return from_the_top

    def _verdict(self, predicate: str, stated: Any, truths: Sequence[int] = (), *values: Any) -> _Verdict:
        policy, view, cell = self._policy, self._view, (predicate, ())
        rules, facts = policy.rules[predicate], self._read_facts(predicate, stated)
        self._facts.of_predicate = lambda _: facts
        view.observed = {
            rule["rule"]: (truths[at], unpaired(values[at]) if values and truths[at] != NO else rule["outcome"])
            for at, rule in enumerate(rules)
        }
        known, line = proved_of(view, cell), line_of(view, cell)
        conflict, unsure = in_conflict(view, cell, known), False
        if policy.has_contests and rules and not conflict and known != policy.blank(predicate):
            # No presumption applies past a contested cell, and only a row that was worked out singly can have one.
            may_yield = self._any_unsure and 0 in truths and any(rule["mode"] == "presumption" for rule in rules)
            unsure = may_yield or bool(challengers(view, cell, known))
        return policy.blank(predicate) if conflict else paired(known), line, conflict, unsure

    # Terms

    def _read(self, predicate: str, *arguments: Json) -> Column:
        require(list(arguments) in ([], self._subject), f"“{predicate}” is read of another record")
        require(predicate in self._earlier or not self._policy.rules[predicate], f"no earlier line gives “{predicate}”")
        return self._work_out(predicate).known

    def _truths(self, condition: Json) -> bytes:
        form, *terms = condition
        if form == "holds":
            return self._read(*terms).as_bytes().translate(_TRUTH)
        if form == "not":
            return self._truths(terms[0]).translate(_OPPOSITE)
        if form == "at least":
            return self._at_least(terms[0], list(map(self._truths, terms[1:])))
        require(form != "some", "a rule ranges over other records")
        if form == "between":
            return self._truths(["at least", 2, [">=", *terms[:2]], ["<=", *terms[::2]]])
        columns = [self._values(term) for term in terms if isinstance(term, list)]
        if (key := str(condition)) not in self._compared:  # the rows of a table repeat them
            self._compared[key] = each(self._function(self._view.truth, condition), *columns).as_bytes()
        return self._compared[key]

    def _at_least(self, needed: int, parts: list[bytes]) -> bytes:
        if not parts or needed not in (1, len(parts)):
            tally = partial(self._view.tally, to_hold=needed, to_fail=len(parts) - needed + 1)
            return each(lambda truths: tally(iter(truths)), self._together(parts)).as_bytes()
        # All the rows at once, as the bits of one long number.
        wholes, ones = list(map(int.from_bytes, parts)), int.from_bytes(b"\1" * self._size)
        some, every = reduce(operator.or_, wholes), reduce(operator.and_, wholes)
        holds, fails = (some, every) if needed == 1 else (every, some)
        return (holds & ones * YES | fails & ones * NO).to_bytes(self._size)

    def _values(self, expression: Json, truths: bytes | None = None) -> Column:
        """Where the `truths` of its rule fail, it does not matter."""
        form, *terms = expression
        if form == "variable":
            return Column(self._names, range(self._size))
        if form == "read":
            return self._read(*terms)
        require(form != "over", "a rule ranges over other records")
        if not (columns := [self._values(term, truths) for term in terms if isinstance(term, list)]):
            return self._same(paired(self._view.value(expression, {})))
        if truths and NO in truths and form in ("power", "after", "before"):  # these can take long
            columns[1] = each(lambda truth, it: None if truth == NO else it, Column(range(4), truths), columns[1])
        return each(self._function(self._view.value, expression), *columns)

    def _same(self, value: Any) -> Column:
        return Column([value], bytes(self._size))

    @staticmethod
    def _function(evaluate: Callable[[Json, Json], Any], term: Json) -> Callable[..., Any]:
        """The term, as a function of the values of the terms within it."""
        words = [part for part in term if not isinstance(part, list)]
        opened = [*words, *(["variable", at] for at in range(len(term) - len(words)))]

        def slowly(*values: Any) -> Any:
            return paired(evaluate(opened, dict(enumerate(map(unpaired, values)))))

        return quickened(words[0], words[-1], slowly)


class WorkingFault(NamedTuple):
    claim: int
    place: int  # among that claim's workings
    problem: str


def check_workings(policy: Json, run: Json, records: Json, days: Json, claims: Sequence[Any]) -> WorkingFault | None:
    """Each claim holds the arguments of `Workings.accept`. What is wrong with the page as a whole raises Rejected."""
    read = read_policy(policy)
    with placed_at("The working"):
        workings = Workings(read, run, records, days)
        for at, claim in enumerate(claims):
            try:
                workings.accept(*claim)
            except BadWorking as bad:
                return WorkingFault(at, bad.place, f"The working: {bad}.")
    return None
