"""Reading from a log just those of a run's records that one question needs, by following its selections.

A slice is *closed* if it has each record that one of its own refers to, and each selection that the set checker asks of
it is the logged one. Then all that the question reads is in the slice as it is in the whole run.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Final, TypeAlias

from policy_studio.audit.log import Log
from policy_studio.audit.stored.runs import as_of_time
from policy_studio.checker.batch.asked import Selections
from policy_studio.checker.batch.declined import Declined
from policy_studio.logic.records import DAY_LIST, Evidence, Record, names_in
from policy_studio.logic.rules import Question
from policy_studio.reasoner.session import Session
from policy_studio.runs.answering import whole_run_checker
from policy_studio.runs.logged_runs import LoggedRuns
from policy_studio.runs.on_demand.logged_evidence import LoggedEvidence
from policy_studio.runs.questions import named_in
from policy_studio.runs.set_check import answer_to, checking, selection_source

_Named: TypeAlias = tuple[str, str]  # This is a record's kind and name.

# Each round checks the whole slice again. Once the rounds have checked so many records, the run is better read whole.
_MOST_CHECKED: Final = 20_000
# So many more records are read of each kind that is referred to, for advice to point references at.
_SPARE_RECORDS: Final = 8


def closed_slice(log: Log, runs: LoggedRuns, position: int, question: Question) -> Session | None:
    """Return a session over a closed slice of a run that was checked in sets. Raises DamagedLog.

    Return None if the slice would be large, or would need something that was erased.
    """
    logged = LoggedEvidence(log, runs, position)
    loader = _Loader(logged, runs, position)
    book = runs.policy(position).book
    named = [(kind, name) for kind, names in {**book.names, DAY_LIST: book.days}.items() for name in names]
    if not loader.load([*named_in(question), *named]) or not loader.load(loader.spares()):
        return None
    checked = 0
    while (checked := checked + len(loader.records)) <= _MOST_CHECKED:
        session = loader.session()
        if (selections := _asked(session, question)) is None:
            return None
        is_closed, members, own_members = True, list[_Named](), selection_source(selections)
        for site, key_text in selections.members:
            # A key that was worked out from too few records may be one that the run never asked.
            listed = logged.members(site, key_text)
            is_closed &= listed is not None and set(listed) == set(own_members(site, key_text) or ())
            members += [(runs.kind_of_site(position, site), name) for name in listed or ()]
        if is_closed:
            logged.require_signed()
            return session
        size = len(loader.records)
        if not loader.load(members) or len(loader.records) == size:
            return None
    return None


def _asked(session: Session, question: Question) -> Selections | None:
    """Return the selections that the question asks of the session's records, or None if the set checker declines."""
    try:
        with checking(question.text):
            checker = whole_run_checker(session)
            answer_to(checker, question)
            return checker.selections()
    except Declined:
        return None


class _Loader:
    """The records that have been read so far."""

    def __init__(self, logged: LoggedEvidence, runs: LoggedRuns, position: int) -> None:
        self._logged = logged
        self._run, self._plan = runs.start(position), runs.plan(position)
        self.records: dict[_Named, Record] = {}

    def load(self, wanted: Iterable[_Named]) -> bool:
        """Read these records and all that they refer to. Return False if one was erased, or they are too many."""
        pending = list(wanted)
        while pending:
            kind, name = named = pending.pop()
            if named in self.records or kind not in self._run["given"]:
                continue
            record = self._logged.record(kind, name)
            if record is None or len(self.records) >= _MOST_CHECKED:
                return False
            self.records[named] = record
            if kind != DAY_LIST:
                pending += [it for fact in record.facts for it in names_in(fact, self._plan.predicates[fact.predicate])]
        return True

    def spares(self) -> list[_Named]:
        """Return a few more records of each kind that has been read, and that an input can refer to."""
        types = (predicate.type for predicate in self._plan.predicates.values() if predicate.is_input)
        referred_to = {held.unit for held in types if held and held.base == "record"}
        one_of = {kind: name for kind, name in self.records if kind in referred_to}
        following = partial(self._logged.names_after, count=_SPARE_RECORDS)
        return [(kind, other) for kind, name in one_of.items() for other in following(kind, name)]

    def session(self) -> Session:
        """Return a session over the records, in the run's order, by which a selection's witness is chosen."""
        tables: dict[str, dict[str, Record]] = {kind: {} for kind in self._run["given"]}
        for kind, name in sorted(self.records, key=lambda named: self._logged.row(*named)):
            tables[kind][name] = self.records[kind, name]
        return Session(self._plan, Evidence(tables, frozenset(self._run["complete"])), as_of_time(self._run))
