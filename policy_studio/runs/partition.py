"""One partition of a run: some records, with all that their decisions read. Any process can work on it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, NamedTuple

from policy_studio.audit.stored.runs import as_of_time
from policy_studio.checker.batch.splitting import Partition as Rows
from policy_studio.language.compiler import ReadPolicy
from policy_studio.language.stored_policy import reread
from policy_studio.logic.chunked import Chunked
from policy_studio.logic.field_columns import picked
from policy_studio.logic.json_codec import Json
from policy_studio.logic.records import Evidence
from policy_studio.logic.tables import RecordTable
from policy_studio.reasoner.session import Session
from policy_studio.reasoner.stratification import Plan
from policy_studio.runs.choosing import Evaluate, LoggedChoice, choose
from policy_studio.runs.questions import OutcomeGroup, outcome_groups


class RunSetting(NamedTuple):
    """What the partitions of a run share."""

    policy_text: str
    run: Json  # the fields of the run's event by which its policy and its records are read

    @property
    def policy(self) -> ReadPolicy:
        return self._reread()[0]

    @property
    def encoded_policy(self) -> Json:
        return self._reread()[1]

    @property
    def plan(self) -> Plan:
        return _plan_of(self.policy_text, tuple(self.run["offsets"].items()), self.run["format"])

    def _reread(self) -> tuple[ReadPolicy, Json]:
        return reread(self.policy_text, tuple(self.run["offsets"].items()), self.run["format"])


@lru_cache(maxsize=8)
def _plan_of(text: str, offsets: tuple[tuple[str, str], ...], format: str) -> Plan:
    policy, _ = reread(text, offsets, format)
    return Plan(policy.book)


class Share(NamedTuple):
    """The rows of one kind that a partition is to decide, unless they were refused."""

    rows: Sequence[int]  # among the partition's
    places: Sequence[int]  # the same rows among the run's

    def without(self, rows: Collection[int]) -> Share:
        if not rows:
            return self
        kept = [(row, place) for row, place in zip(self.rows, self.places, strict=True) if row not in rows]
        return Share([row for row, _ in kept], [place for _, place in kept])


class Cases(NamedTuple):
    """The subjects for which a partition decides one group of outcomes."""

    number: int  # of the group, in the order of the run's decisions
    group: OutcomeGroup
    subjects: Sequence[tuple[str, ...]]  # Each has a name for each of the group's kinds.
    places: Sequence[int]  # They put the subjects of all partitions in order.
    rows: Sequence[int] | None  # in the partition's table, if each subject is a row of it


@dataclass(frozen=True, slots=True)
class Partition:
    """Which of a run's decisions are made from some of its records."""

    setting: RunSetting
    rows: Mapping[str, Sequence[int]]  # those of the run's that it holds, for each kind that was given
    shares: Mapping[str, Share]  # by kind
    unasked: Mapping[str, Collection[str]]  # by predicate, the records of which only other partitions ask it
    is_first: bool  # The first also decides what is about no row of a table.
    chosen: Mapping[int, LoggedChoice] = field(default_factory=dict)  # by group, where an erasure has hidden the choice

    @classmethod
    def of(
        cls, setting: RunSetting, cut: Rows, undecided: Mapping[str, Collection[int]], *, is_first: bool
    ) -> Partition:
        shares = {kind: _share(rows, cut.own[kind], undecided.get(kind, ())) for kind, rows in cut.rows.items()}
        return cls(setting, cut.rows, shares, cut.unasked, is_first)

    def evidence(self, tables: Mapping[str, RecordTable]) -> Evidence:
        """Return its part of the run's tables, held in memory."""
        own = {kind: table.partition(self.rows[kind]) for kind, table in tables.items()}
        return Evidence(own, frozenset(self.setting.run["complete"]))

    def session(self, evidence: Evidence) -> Session:
        """Return a session that reasons in sets over its evidence."""
        return Session(self.setting.plan, evidence, as_of_time(self.setting.run), in_bulk=True)

    def cases(
        self, names: Mapping[str, Sequence[str]], refused: Mapping[str, Collection[int]], evaluate: Evaluate
    ) -> Iterator[Cases]:
        """Yield what it decides, given the names of its records and the rows that were refused, by kind."""
        policy = self.setting.policy
        shares = {kind: share.without(refused.get(kind, ())) for kind, share in self.shares.items()}

        def due(kind: str, among: Mapping[str, Share] = shares) -> Iterable[str]:
            if kind in among:
                return map(names[kind].__getitem__, among[kind].rows)
            return policy.book.names.get(kind, ())

        read = partial(due, among=self.shares)
        for number, group in enumerate(outcome_groups(policy)):
            is_of_rows = len(group.kinds) == 1 and group.leader.grouping is None and number not in self.chosen
            share = shares.get(group.kinds[0]) if is_of_rows else None
            if share is None and not self.is_first:
                continue
            if number in self.chosen:
                subjects = self.chosen[number].due(group.leader, due, read, evaluate)
            else:
                subjects = choose(group.leader, due, read, evaluate).subjects
            if share is not None:
                if len(subjects) < len(share.rows):
                    in_scope = set(subjects)
                    share = share.without({row for row in share.rows if (names[group.kinds[0]][row],) not in in_scope})
                yield Cases(number, group, subjects, share.places, share.rows)
            else:
                yield Cases(number, group, subjects, range(len(subjects)), None)


def _share(rows: Sequence[int], own: Sequence[int], undecided: Collection[int]) -> Share:
    places = [place for place in own if place not in undecided] if undecided else own
    if len(places) == len(rows):
        return Share(range(len(rows)), places)
    return Share([bisect_left(rows, place) for place in places], places)


def at_rows(items: Sequence[Any], rows: Sequence[int]) -> Sequence[Any]:
    """Return the items at these ascending rows. Items that are not in memory are read in order."""
    if len(rows) == len(items):
        return items
    if rows and rows[-1] - rows[0] + 1 == len(rows):
        return items[rows[0] : rows[-1] + 1]
    return list(picked(items if isinstance(items, Chunked) else list(items), rows))


def cases_in(partition: Partition, session: Session) -> Iterator[Cases]:
    """Return what a partition decides, given a session over its evidence."""
    tables = session.model.facts.tables
    refused = {
        kind: {table.rows[name] for name, record in table.apart.items() if record.refused}
        for kind, table in tables.items()
    }
    return partition.cases({kind: table.names for kind, table in tables.items()}, refused, session.evaluated)
