"""What a large run needs of the pipeline when it is not to be logged: its partitions, and selections for its proofs."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from policy_studio.audit.payloads import loads
from policy_studio.checker.batch.declined import Declined
from policy_studio.checker.batch.set_checker import SetChecker
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.rules import Question
from policy_studio.reasoner.model import SelectionSource
from policy_studio.reasoner.session import Session
from policy_studio.runs.blocks import Block
from policy_studio.runs.collation import Collation, Results
from policy_studio.runs.partition import cases_in
from policy_studio.runs.questions import outcome_groups, reasoned
from policy_studio.runs.record_entries import PackedRecords
from policy_studio.runs.set_check import answer_to, checking, set_checker


def answered_by_partition(session: Session, undecided: Mapping[str, Collection[str]]) -> Iterator[Block]:
    """Yield the reasoner's answers to every outcome, unchecked, holding only a partition of the records at a time."""
    collation = Collation()
    with collector_paused():
        records = PackedRecords.pack(session, (), undecided, lazily=True)
        for partition in records.split():
            own = partition.session(partition.evidence(records.tables))
            for cases in cases_in(partition, own):
                answers = [reasoned(own, asked, cases.subjects, cases.rows) for asked in cases.group.outcomes]
                collation.add(Results(cases.number, cases.places, [cases.subjects, *answers]))
    groups = outcome_groups(records.setting.policy)
    for number, (subjects, *columns) in collation.blocks():
        yield Block(groups[number].outcomes, groups[number].kinds, subjects, columns)


def whole_run_checker(session: Session) -> SetChecker:
    """Return the set checker over all of the session's records."""
    records = PackedRecords.pack(session, (), {}, lazily=True)
    (whole,) = records.whole()
    return set_checker(whole, loads(records.of(whole)))


class WholeRunSelections:
    """The set checker over all of a run's records, which works out the selections that each question asks."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._checker: SetChecker | None = None
        self._has_declined = False

    def selections_for(self, question: Question) -> SelectionSource | None:
        """Return the source of the question's selections, or None if the set checker declines the run."""
        if self._has_declined:
            return None
        try:
            with checking(question.text), collector_paused():
                if self._checker is None:
                    self._checker = whole_run_checker(self._session)
                answer_to(self._checker, question)
        except Declined:
            self._checker, self._has_declined = None, True
            return None
        return self._checker.members
