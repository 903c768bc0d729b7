"""Checking and replaying logged decisions that have workings, a page at a time. A page may go to another machine."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from operator import itemgetter, not_
from typing import Any, NamedTuple

from policy_studio.actions import pages
from policy_studio.actions.pages import PageReasoner, Setting, unlogged_entries
from policy_studio.actions.questions import OutcomeQuestions, named_in, survive_reading
from policy_studio.audit.database import UNREADABLE, malformed
from policy_studio.audit.log import Log
from policy_studio.audit.payloads import dumps, loads
from policy_studio.audit.stored_runs import StoredRuns, WorkedPage, worked_decisions
from policy_studio.checker.entries import DecisionEntry
from policy_studio.checker.rejection import Rejected, require
from policy_studio.logic.collector import collector_paused
from policy_studio.logic.errors import InputError
from policy_studio.logic.tables import RecordTable, as_table
from policy_studio.reasoner.bulk.rows import splits, subject_of


@dataclass(frozen=True, slots=True)
class LoggedPage:
    setting: Setting
    worked: WorkedPage
    checks_proofs: bool


class Decided(NamedTuple):
    """Of which records a page decides one outcome."""

    outcome: int  # its place among the policy's
    times: int  # how often the policy asks for it
    ids: Sequence[int]
    records: Sequence[int]  # each has its own number among those of its kind in the run


@dataclass(slots=True)
class AuditedPage:
    run: int
    problem: str = ""
    decisions: int = 0  # that were replayed
    lines: int = 0
    mismatches: list[tuple[int, str, Any, Any]] = field(default_factory=list)  # id, question, recorded, replayed
    records: dict[str, dict[str, int]] = field(default_factory=dict)  # by kind, the position of each name
    decided: list[Decided] = field(default_factory=list)


class Part(NamedTuple):
    """A page's decisions about the records of one kind, or about none."""

    table: RecordTable
    records: list[Any]  # their entries
    numbers: list[int]  # as in `Decided`
    decisions: list[Any]
    rows: list[int]  # of each decision's record


def logged_pages(log: Log, ids: Sequence[int] | None, *, checks_proofs: bool) -> Iterator[LoggedPage]:
    """The log must have been found untampered, as the entries are not hashed again."""
    runs = StoredRuns(log)
    outcomes = max((len(run["lines"]) for run in log.events["run"].values() if run.get("lines")), default=1)
    for worked in worked_decisions(log, ids, pages.decisions_a_page(outcomes)):
        run, days = runs.start(worked.run), runs.day_lists(worked.run)
        setting = Setting(log.policy_text(run["policy"]), run, dumps([day_list.data for day_list in days]))
        yield LoggedPage(setting, worked, checks_proofs)


def audited_page(page: LoggedPage) -> AuditedPage:
    audit = _PageAudit(page)
    try:
        with collector_paused():
            audit.run()
    except Rejected as rejection:
        audit.found.problem = f"{audit.place}: its proof is not valid. {rejection}"
    except InputError as error:
        audit.found.problem = f"{audit.place}: it cannot be decided again. {error}"
    except UNREADABLE as error:
        audit.found.problem = f"{audit.place}: {malformed(error)}."
    return audit.found


class _PageAudit:
    def __init__(self, page: LoggedPage) -> None:
        self._page = page
        self.found = AuditedPage(page.worked.run)
        self.place = f"Entry {page.worked.run} (run)"

    def run(self) -> None:
        decisions = loads(self._page.worked.decisions)
        self.place = whole_page = f"Decisions {decisions[0][1]} to {decisions[-1][1]}"
        self._reasoner = PageReasoner(self._page.setting)
        cited = [entry[6][0] for entry in decisions]
        whole = set(map(len, decisions)) == {1 + len(DecisionEntry._fields)}
        require(whole and set(map(type, cited)) <= {int, type(None)}, "An entry is not in the form of a decision.")
        uncited = [entry for entry in decisions if entry[6][0] is None] if None in cited else []
        for part in [*self._logged_parts(decisions, cited), *self._unlogged_parts(uncited)]:
            groups = self._by_outcome(part)
            self.place = whole_page
            self._audit(part, groups)
        self.found.decisions = len(decisions)

    def _logged_parts(self, decisions: list[Any], cited: list[Any]) -> Iterator[Part]:
        positions, entries = self._page.worked.positions, loads(self._page.worked.records)
        kinds, tables = list(map(itemgetter(1), entries)), self._reasoner.unpacked(entries).records
        for kind in dict.fromkeys(kinds):
            own = [at for at, other in enumerate(kinds) if other == kind]
            table, rows = as_table(kind, tables[kind]), {positions[at]: row for row, at in enumerate(own)}
            self.found.records[kind] = dict(zip(table.names, rows, strict=True))
            require(len(self.found.records[kind]) == len(rows), "A record stands twice.")
            numbers = _numbers_in(list(rows), self._page.setting.run["records"])
            ours = bytes(map(rows.__contains__, cited))
            about, of_each = list(compress(decisions, ours)), list(map(rows.__getitem__, compress(cited, ours)))
            yield Part(table, [entries[at] for at in own], numbers, about, of_each)

    def _unlogged_parts(self, decisions: list[Any]) -> Iterator[Part]:
        """A working cites no record if it is about none, or about one that only the policy names."""
        by_kind: dict[str, list[tuple[Any, str]]] = defaultdict(list)
        for entry in decisions:
            self.place = f"Decision {entry[1]}"
            named = named_in(self._reasoner.policy.question(entry[4])) or (("", ""),)
            by_kind[named[0][0]].append((entry, named[0][1]))
        for kind, pairs in by_kind.items():
            table = RecordTable(kind, self._reasoner.policy.book.names.get(kind, ()) if kind else [""], {})
            for entry, name in pairs:
                self.place = f"Decision {entry[1]}"
                require(kind not in self._page.setting.run["given"] and name in table, "It cites no record.")
            about, rows = [entry for entry, _ in pairs], [table.rows[name] for _, name in pairs]
            yield Part(table, unlogged_entries(table), list(range(len(table))), about, rows)

    def _by_outcome(self, part: Part) -> dict[int, list[int]]:
        """The places of the decisions. Each question's words must mean an outcome, about the working's record."""
        reasoner, names = self._reasoner, part.table.names
        outcomes = {at: asked for at, asked in enumerate(reasoner.outcomes) if self._is_about(asked, part.table)}
        groups, shapes = defaultdict[int, list[int]](list), reasoner.outcomes[0].shapes(names)
        by_heading: dict[str, list[int]] = defaultdict(list)
        for place, heading in enumerate(map(itemgetter(7), part.decisions)):
            by_heading[heading].append(place)
        known_by_words = not part.table.kind or survive_reading(names)  # else our own words could mean another record
        for at, asked in outcomes.items() if known_by_words else ():
            texts, about, only = asked.texts(names, shapes), asked.named(names), _row_named(asked, part.table)
            places = by_heading[asked.name]
            pairs = zip(map(part.decisions.__getitem__, places), map(part.rows.__getitem__, places), strict=True)
            fits = [entry[4] == texts[row] and entry[8] == about[row] and only in (None, row) for entry, row in pairs]
            groups[at], by_heading[asked.name] = list(compress(places, fits)), list(compress(places, map(not_, fits)))
        for place in sorted(chain(*by_heading.values())):  # another version may word a question differently
            groups[self._outcome_meant(part.decisions[place], part.table, part.rows[place], outcomes)].append(place)
        return {at: places for at, places in groups.items() if places}

    def _is_about(self, asked: OutcomeQuestions, table: RecordTable) -> bool:
        subject = subject_of(asked.outcome)
        fits = subject is not None and subject.kind == table.kind and (subject.name is None or subject.name in table)
        return fits and splits(self._reasoner.plan, asked.outcome)

    def _outcome_meant(self, entry: Any, table: RecordTable, row: int, outcomes: dict[int, OutcomeQuestions]) -> int:
        self.place, name, meant = f"Decision {entry[1]}", table.names[row], []
        for at, asked in outcomes.items():
            query = asked.query_about(asked.named([name])[0])
            if _row_named(asked, table) in (None, row) and self._reasoner.policy.reads_as(entry[4], query):
                meant.append(at)
        require(meant, "The question: its words do not mean the query that was answered.")
        meant = [at for at in meant if entry[8] == outcomes[at].named([name])[0]]
        require(meant, "It names another record than that of its working.")
        require(entry[7] == outcomes[meant[0]].name, f"Its heading is not “{outcomes[meant[0]].name}”.")
        return meant[0]

    def _audit(self, part: Part, groups: dict[int, list[int]]) -> None:
        reasoner, sheet = self._reasoner, self._reasoner.worksheet(part.table)
        claims, ids, every = [], [], range(len(part.table))
        for at, places in groups.items():
            outcome = reasoner.outcomes[at].outcome
            entries, rows = [part.decisions[place] for place in places], [part.rows[place] for place in places]
            numbers, recorded, workings = (list(map(itemgetter(item), entries)) for item in (1, 5, 6))
            replayed = list(map(sheet.answer_texts(outcome.query).__getitem__, rows))
            if replayed != recorded:
                pairs = zip(entries, replayed, strict=True)
                self.found.mismatches += [(it[1], it[4], it[5], answer) for it, answer in pairs if it[5] != answer]
            _, *lines = zip(*workings, strict=True)
            claims.append((*reasoner.claim(outcome), every if rows == list(every) else rows, lines, recorded))
            ids.append(numbers)
            times = sum(map(reasoner.outcomes[at].asks_as, reasoner.outcomes))
            self.found.decided.append(Decided(at, times, numbers, list(map(part.numbers.__getitem__, rows))))
            self.found.lines += len(lines) * len(entries)
        if self._page.checks_proofs and (fault := reasoner.checked(part.records, claims)):
            self.place = f"Decision {ids[fault.claim][fault.place]}"
            raise Rejected(fault.problem)


def _row_named(asked: OutcomeQuestions, table: RecordTable) -> int | None:
    subject = subject_of(asked.outcome)
    return None if subject is None or subject.name is None else table.rows[subject.name]


def _numbers_in(positions: list[int], ranges: list[list[int]]) -> list[int]:
    """Each one's place among all that the ranges hold."""
    numbers: dict[int, int] = {}
    before, low, high = 0, min(positions), max(positions)
    for first, count in ranges:
        if first <= high and low < first + count:
            numbers |= {at: before + at - first for at in positions if first <= at < first + count}
        before += count
    require(len(numbers) == len(positions), "It cites a record of another run.")
    return list(map(numbers.__getitem__, positions))
