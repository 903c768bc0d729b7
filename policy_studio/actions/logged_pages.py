"""Checking and replaying logged decisions that have workings, a page at a time. A page may go to another machine."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from policy_studio.actions import pages
from policy_studio.actions.pages import PageReasoner
from policy_studio.actions.questions import OutcomeQuestions
from policy_studio.audit.database import UNREADABLE, malformed
from policy_studio.audit.log import Log
from policy_studio.audit.payloads import loads
from policy_studio.audit.record_packing import unpacked_evidence
from policy_studio.audit.stored_runs import StoredRuns, worked_decisions
from policy_studio.checker.certificate import check_workings
from policy_studio.checker.entries import DecisionEntry, in_ranges
from policy_studio.checker.rejection import Rejected, require
from policy_studio.logic.collector import collector_paused
from policy_studio.logic.encoding import Json
from policy_studio.logic.errors import InputError


@dataclass(frozen=True, slots=True)
class LoggedPage:
    policy: str  # its text
    position: int  # of the run
    run: Json
    decisions: bytes  # their entries, in one JSON array
    records: bytes  # likewise those of their records, each once, in order
    checks_proofs: bool


@dataclass(slots=True)
class AuditedPage:
    run: int
    problem: str = ""
    decisions: int = 0  # that were replayed
    lines: int = 0
    mismatches: list[tuple[int, str, Any, Any]] = field(default_factory=list)  # id, question, recorded, replayed
    records: dict[str, int] = field(default_factory=dict)  # the position of each name


def logged_pages(log: Log, ids: Sequence[int] | None, *, checks_proofs: bool) -> Iterator[LoggedPage]:
    """The log must have been found untampered, as the entries are not hashed again."""
    runs = StoredRuns(log)
    for position, decisions, records in worked_decisions(log, ids, pages.PAGE_ROWS):
        run = runs.start(position)
        yield LoggedPage(log.policy_text(run["policy"]), position, run, decisions, records, checks_proofs)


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
        self.found = AuditedPage(page.position)
        self.place = f"Entry {page.position} (run)"

    def run(self) -> None:
        page, decisions, records = self._page, loads(self._page.decisions), loads(self._page.records)
        self.place = f"Decisions {decisions[0][1]} to {decisions[-1][1]}"
        reasoner = PageReasoner(page.policy, page.run)
        cited = [entry[6][0] for entry in decisions]
        whole = set(map(len, decisions)) == {1 + len(DecisionEntry._fields)} and set(map(type, cited)) == {int}
        require(whole, "An entry is not in the form of a decision.")
        positions = list(dict.fromkeys(cited))
        kind, names = records[0][1], [record[2] for record in records]
        self.found.records = dict(zip(names, positions, strict=True))
        require(len(self.found.records) == len(names), "A record stands twice.")
        require(_all_in(positions, page.run["records"]), "It cites a record of another run.")
        rows = dict(zip(positions, range(len(positions)), strict=True))
        session = reasoner.session(unpacked_evidence(records, page.run, reasoner.policy.book.wordings))
        claims, groups = [], self._by_outcome(reasoner, kind, names, decisions, rows)
        for asked, entries in groups:
            own = [rows[entry[6][0]] for entry in entries]
            recorded, again = [entry[5] for entry in entries], session.answers(kind, asked.outcome.query) or []
            if (replayed := list(map(str, map(again.__getitem__, own)))) != recorded:
                pairs = zip(entries, replayed, strict=True)
                self.found.mismatches += [(it[1], it[4], it[5], answer) for it, answer in pairs if it[5] != answer]
            _, *lines = zip(*(entry[6] for entry in entries), strict=True)
            claims.append((*reasoner.claim(asked.outcome), own, lines, recorded))
            self.found.lines += len(lines) * len(entries)
        self.found.decisions = len(decisions)
        if page.checks_proofs and (fault := check_workings(reasoner.encoded, page.run, kind, records, claims)):
            self.place = f"Decision {groups[fault.claim][1][fault.place][1]}"
            raise Rejected(fault.problem)

    def _by_outcome(
        self, reasoner: PageReasoner, kind: str, names: list[str], decisions: list[Any], rows: dict[int, int]
    ) -> list[tuple[OutcomeQuestions, list[Any]]]:
        """Each question's words must mean one of the policy's outcomes, about the working's record."""
        policy, groups = reasoner.policy, []
        outcomes = [OutcomeQuestions(policy, outcome) for outcome in policy.book.outcomes]
        for asked in outcomes:
            require([variable.kind for variable in asked.outcome.variables] == [kind], f"An outcome is of no {kind}.")
            texts, entries, others = asked.texts(kind, names), list[Any](), list[Any]()
            for entry in decisions:
                row = rows[entry[6][0]]
                (entries if entry[4] == texts[row] and entry[8] == [[kind, names[row]]] else others).append(entry)
            groups.append((asked, entries))
            decisions = others
        for entry in decisions:  # another version may word a question differently
            self.place, about = f"Decision {entry[1]}", ((kind, names[rows[entry[6][0]]]),)
            meant = [entries for asked, entries in groups if policy.reads_as(entry[4], asked.about(about).query)]
            require(meant, "The question: its words do not mean the query that was answered.")
            require(entry[8] == [list(*about)], "It names another record than that of its working.")
            meant[0].append(entry)
        return [group for group in groups if group[1]]


def _all_in(positions: list[int], ranges: list[list[int]]) -> bool:
    low, high = min(positions), max(positions)
    in_one = any(first <= low and high < first + count for first, count in ranges)
    return in_one or all(in_ranges(position, ranges) for position in positions)
