"""A run that was proved in steps, loaded whole, with stand-ins for what was erased from it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from policy_studio.audit.log import Leaf, Log
from policy_studio.audit.stored.runs import as_of_time
from policy_studio.audit.stored.selections import input_selection, logged_members
from policy_studio.logic.json_codec import Json, encode_selection
from policy_studio.logic.records import DAY_LIST, Atom, Constraint, Evidence, Record, Selection
from policy_studio.logic.values import Value
from policy_studio.reasoner.facts import Facts
from policy_studio.reasoner.session import Session
from policy_studio.runs.logged_runs import LoggedRuns, named_but_absent

# It stands for the erased records that nothing names any longer. No record can have this name.
_ERASED: Final = "\0"


class WholeRun:
    """The records and input selections of the run at one position."""

    def __init__(self, log: Log, runs: LoggedRuns, position: int) -> None:
        self._log, self._runs, self._position = log, runs, position
        self.written, self._is_whole = runs.written_evidence(position)
        self._records = {(record["kind"], record["name"]): record for record in self.written["records"]}

    def session(self) -> Session:
        """Return a new session that has no limit of work, since the run has already been decided within it."""
        plan, (evidence, _) = self._runs.plan(self._position), self._runs.evidence(self._position)
        facts = Facts(plan, evidence) if self._is_whole else _FactsAfterErasure(self._runs, self._position, self)
        session = Session(plan, facts, as_of_time(self._runs.start(self._position)))
        session.model.lift_limit()
        return session

    def written_record(self, kind: str, name: str) -> Json | None:
        """Return the record as a certificate shows it, or None if it was erased."""
        return self._records.get((kind, name))

    def selection_leaf(self, selection: Selection) -> Leaf | None:
        """Return the entry of the selection with these constraints, unless it was erased or never logged."""
        return self._log.find_selection(self._position, None, _key_text(selection))

    def logged_members(self, selection: Selection) -> Sequence[str] | None:
        return logged_members(self._log, self._position, None, _key_text(selection))

    def vouches_for(self, selection: Selection) -> bool:
        """Return True if the log holds the selection, or else the list of its whole kind, from which it follows."""
        if selection.kind not in self.written["given"]:  # The policy itself names all of its records.
            return True
        if (logged := self.logged_members(selection)) is not None:
            return set(logged) == set(selection.members)
        everyone = self.logged_members(Selection(selection.kind, (), ()))
        return everyone is not None and set(everyone).issuperset(selection.members)


def _key_text(selection: Selection) -> str:
    return input_selection(encode_selection(selection)).key_text


class _FactsAfterErasure(Facts):
    """Facts in which an erased record is a doubtful row that could not be read, so that the prover looks elsewhere.

    They only steer the search. A proof counts if it passes without them, and the log vouches for its selections.
    """

    def __init__(self, runs: LoggedRuns, position: int, run: WholeRun) -> None:
        plan, (evidence, _) = runs.plan(position), runs.evidence(position)
        absent = named_but_absent(plan.book, evidence)
        self._erased_lists = {name for kind, name in absent if kind == DAY_LIST}
        for kind in evidence.records.keys() - {DAY_LIST}:
            if run.logged_members(Selection(kind, (), ())) is None:
                absent.add((kind, _ERASED))
        records = {kind: dict(own) for kind, own in evidence.records.items()}
        for kind, name in sorted(absent):
            own = frozenset(key for key, it in plan.predicates.items() if it.argument_kinds[:1] == (kind,))
            records[kind][name] = Record(kind, name, unreadable=own, doubtful=True)
        super().__init__(plan, Evidence(records, evidence.complete))
        self._run = run
        self._as_logged: dict[int, Selection] = {}  # by the id of a selection that was worked out

    def days(self, day_list: str) -> tuple[frozenset[Value], frozenset[int]]:
        """An erased list covers no year."""
        return (frozenset(), frozenset()) if day_list in self._erased_lists else super().days(day_list)

    def select(self, kind: str, where: tuple[Constraint, ...]) -> Selection:
        return self._logged(super().select(kind, where))

    def asserted(self, kind: str, pattern: Atom) -> Selection:
        return self._logged(super().asserted(kind, pattern))

    def _logged(self, found: Selection) -> Selection:
        """Return the selection without the stand-ins, if the log shows that it never listed an erased record."""
        if id(found) not in self._as_logged:
            members = self._run.logged_members(found)
            rows = self.names[found.kind].__getitem__
            logged = found if members is None else found._replace(members=tuple(sorted(members, key=rows)))
            self._as_logged[id(found)] = logged
        return self._as_logged[id(found)]
