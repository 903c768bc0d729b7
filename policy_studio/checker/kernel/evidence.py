"""The facts that a certificate may rest on, and the checking of its selections against them."""

from __future__ import annotations

from collections import defaultdict
from datetime import date
from typing import Any, Final, TypeAlias

from policy_studio.checker.kernel.errors import Atom, Json, Rejected, require
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.values import read_value, same

_DAY_LIST: Final = "list of days"
_MARKS: Final = ("complete", "doubtful", "unreadable")  # what is kept of a record, besides its facts

# An atom, with None for the selected record, and the outcome that it has or may have.
Constraint: TypeAlias = tuple[Atom, Any]


class Evidence:
    def __init__(self, policy: Policy, written: Json, *, whole: bool) -> None:
        """With `whole`, these are all the records of the run, and every selection is confirmed in full."""
        self._policy = policy
        self._whole = whole
        self._given = set(written["given"])
        self._complete = set(written["complete"]) - set(policy.written["open_kinds"])
        self._records: dict[tuple[str, str], Json] = {}
        self._stated: dict[Atom, list[Any]] = defaultdict(list)
        self._named: dict[str, dict[str, None]] = defaultdict(dict)
        self._days = {name: set(map(date.fromisoformat, days)) for name, days in policy.written["days"].items()}
        self._selections: dict[tuple[str, frozenset[Constraint]], dict[str, None]] = {}
        self._index: dict[Constraint, list[str]] | None = None
        self._unsettled: dict[str, list[str]] = {}
        for kind, names in policy.written["names"].items():
            self._named[kind] = dict.fromkeys(names)
        for fact in policy.written["facts"]:
            self._add_fact(fact)
        for record in written["records"]:
            self.add_record(record)
        self._years = {name: {day.year for day in days} for name, days in self._days.items()}
        for kind, names in self._named.items() if whole else ():
            require(all(self.shown(kind, name) for name in names), f"a {kind} that is referred to has no record")
        for selection in written["selections"]:
            self.add_selection(selection)

    def add_record(self, record: Json) -> None:
        kind, name = record["kind"], record["name"]
        require(isinstance(name, str) and kind in self._given, f"the record {name} is of no kind that was given")
        require((kind, name) not in self._records, f"the record {name} stands twice")
        self._records[kind, name] = {mark: record[mark] for mark in _MARKS if mark in record}
        if kind == _DAY_LIST:
            self._days[name] |= {date.fromisoformat(fact["statement"][1]) for fact in record["facts"]}
            return
        self._name(kind, name)
        relations = [self._policy.predicates[predicate] for predicate in record.get("complete", ())]
        require(
            all(len(it["places"]) > 1 and it["type"] == "yes/no" for it in relations), "only a relation is complete"
        )
        for fact in record["facts"]:
            if self._policy.plain and fact["statement"][0] not in self._policy.predicates:
                places = [kind] * (len(fact["statement"]) - 1)
                self._policy.admit({fact["statement"][0]: {"places": places, "type": "yes/no"}})
            require(self._subject(self._add_fact(fact)) == (kind, name), f"a fact of {name} is about something else")

    def _add_fact(self, fact: Json) -> Atom:
        atom = self._policy.atom(fact["statement"])
        predicate = self._policy.predicates[atom[0]]
        outcome = read_value(fact["outcome"], predicate["type"])
        if outcome is None and "optional" not in predicate:
            raise Rejected(f"“{atom[0]}” cannot be none")
        if not (stated := self._stated[atom]) or not any(same(outcome, other) for other in stated):
            stated.append(outcome)
        for kind, name in (*zip(predicate["places"], atom[1], strict=True), (predicate.get("kind"), outcome)):
            if kind not in (None, "date") and name is not None:
                self._name(kind, name)
        return atom

    def _name(self, kind: str, name: str) -> None:
        if kind not in self._given and name not in self._named[kind]:
            raise Rejected(f"{name} is referred to, but no {kind} was given")
        self._named[kind][name] = None

    def _subject(self, atom: Atom) -> tuple[str, Any] | None:
        places = self._policy.predicates[atom[0]]["places"]
        return (places[0], atom[1][0]) if places and places[0] != "date" else None

    def shown(self, kind: str, name: str) -> bool:
        """Whether all that the evidence says of this name is at hand."""
        return kind not in self._given or (kind, name) in self._records

    def exists(self, kind: str, name: Any) -> bool:
        if kind == "date":
            return True
        if self.shown(kind, name) or self._whole:
            return name in self._named[kind]
        everyone = self._selections.get((kind, frozenset()))
        if everyone is None or name in everyone:
            raise Rejected(f"the record of {name} is missing from the evidence")
        return False

    def present(self, kind: str, name: str) -> bool:
        return self.shown(kind, name) and name in self._named[kind]

    def certain(self, kind: str, name: str) -> bool:
        """Whether the record is shown to exist, and to be one of its own."""
        return self.present(kind, name) and not self._records.get((kind, name), {}).get("doubtful")

    def complete(self, kind: str) -> bool:
        return self._policy.plain or kind in self._complete

    def _record_of(self, atom: Atom) -> Json:
        subject = self._subject(atom)
        return self._records.get(subject, {}) if subject and self.exists(*subject) else {}

    def stated(self, atom: Atom) -> list[Any]:
        """Every outcome that a fact gives it. A complete relation denies the pairs that it leaves out."""
        lists_all = atom[0] in self._record_of(atom).get("complete", ())
        return self._stated.get(atom) or ([False] if lists_all else [])

    def unreadable(self, atom: Atom) -> bool:
        return atom[0] in self._record_of(atom).get("unreadable", ())

    def day_list(self, name: str) -> tuple[set[date], set[int]] | None:
        return (self._days[name], self._years[name]) if self.shown(_DAY_LIST, name) else None

    def selected(self, kind: str, where: frozenset[Constraint]) -> dict[str, None] | None:
        return self._selections.get((kind, where))

    def add_selection(self, written: Json) -> None:
        kind, members = written["kind"], dict.fromkeys(written["members"])
        where = frozenset(self._constraint(item) for item in written["where"])
        require(len(members) == len(written["members"]), f"a selection of {kind} records lists one twice")
        require(all(isinstance(name, str) for name in members), "a selection's members must be names")
        require((kind, where) not in self._selections, "a selection stands twice")
        for name in self._likely(kind, where):
            require(name in members or not self._may_meet(kind, name, where), f"a selection leaves out {name}")
        for name in members:
            if self._whole or self.shown(kind, name):
                belongs = name in self._named[kind] and self._may_meet(kind, name, where)
                require(belongs, f"a selection includes {name}, which does not belong in it")
        self._selections[kind, where] = members

    def _constraint(self, written: Json) -> Constraint:
        pattern = self._policy.pattern(written["statement"])
        return pattern, read_value(written["outcome"], self._policy.sort(pattern[0]))

    def _may_meet(self, kind: str, name: str, where: frozenset[Constraint]) -> bool:
        """An input may have any outcome that is not ruled out. Anything else is selected by its facts alone."""
        for (predicate, arguments), outcome in where:
            atom = predicate, tuple(name if argument is None else argument for argument in arguments)
            hidden = arguments[0] is None and not self.shown(kind, name)  # its record is what is taken on trust
            stated = self._stated.get(atom, []) if hidden else self.stated(atom)
            if outcome not in stated and (hidden or len(stated) == 1 or not self._policy.only_input(predicate)):
                return False
        return True

    def _likely(self, kind: str, where: frozenset[Constraint]) -> list[str]:
        """A short list that holds every record that may meet the constraints."""
        if self._index is None:
            self._index = defaultdict(list)
            for (predicate, arguments), outcomes in self._stated.items():
                for hole, name in enumerate(arguments):
                    for outcome in outcomes:
                        self._index[(predicate, (*arguments[:hole], None, *arguments[hole + 1 :])), outcome].append(
                            name
                        )
        options: list[tuple[list[str], list[str]]] = []
        for (predicate, arguments), outcome in where:
            listed = self._index.get(((predicate, arguments), outcome), [])
            if not self._policy.only_input(predicate):
                options.append((listed, []))
            elif arguments[0] is None:
                options.append((listed, self._open_subjects(kind, predicate)))
            elif predicate in self._record_of((predicate, arguments)).get("complete", ()):
                options.append((listed, []))
        if not options:
            return list(self._named[kind])
        listed, unsettled = min(options, key=lambda two: len(two[0]) + len(two[1]))
        return listed + unsettled

    def _open_subjects(self, kind: str, predicate: str) -> list[str]:
        if predicate not in self._unsettled:
            self._unsettled[predicate] = [
                name
                for name in self._named[kind]
                if len(self._stated.get((predicate, (name,)), ())) != 1
                and predicate not in self._records.get((kind, name), {}).get("complete", ())
            ]
        return self._unsettled[predicate]
