"""Blanking the entries of erased records and of the decisions that need them, and saying what that leaves."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from policy_studio.audit.erased_record import ErasedRecord, ErasedRecords, strings_in
from policy_studio.audit.log import Leaf, Log
from policy_studio.audit.payloads import as_ranges
from policy_studio.audit.standing import Standings
from policy_studio.audit.writer import Batch
from policy_studio.checker.receipts.entries import in_ranges, unpacked_record
from policy_studio.language.prose import listed
from policy_studio.logic.json_codec import Json


def blank(log: Log, leaves: Iterable[Leaf]) -> None:
    """Destroy these entries. The tree needs only a leaf's hash, and without its salt the hash gives nothing away."""
    blanks = [(leaf.hash, leaf.position) for leaf in leaves]
    log.db.conn.executemany("UPDATE leaves SET salt = NULL, payload = NULL, hash = ? WHERE position = ?", blanks)


@contextmanager
def undone_afterwards(log: Log) -> Iterator[None]:
    """Let entries be blanked for a trial. The log must be a private copy, or be locked for writing."""
    log.db.execute("SAVEPOINT trial")
    try:
        yield
    finally:
        if log.db.conn.in_transaction:  # Some faults end the transaction themselves.
            log.db.execute("ROLLBACK TO trial")
            log.db.execute("RELEASE trial")


class DoomedEntries:
    """All that one erasure blanks. Working that out changes nothing."""

    def __init__(self, log: Log, erased: ErasedRecords, dependent: Iterable[Leaf]) -> None:
        """`dependent` has the decisions, selections and steps that go with the records."""
        self._log = log
        self._erased = erased
        self._doomed = erased.leaves | {leaf.position: leaf for leaf in dependent}
        self.decisions = sorted(leaf.decision for leaf in self._doomed.values() if leaf.decision)  # their ids
        self._doom_overrides()
        self._doom_messages()
        self.unsettled = self._find_unsettled()

    def _doom_overrides(self) -> None:
        decisions = set(self.decisions)
        for leaf in self._log.live("override"):
            if leaf.data[1]["decision"] in decisions:
                self._doomed[leaf.position] = leaf

    def _doom_messages(self) -> None:
        """Doom the messages that are about the records or their rows, and those about no record that mention one."""
        erased, runs = self._erased, self._log.events["run"]
        rows = {position: set(_rows_read(erased.leaves.values(), run)) for position, run in runs.items()}
        words = {run: _Words([record for record in erased.records if run in record.runs]) for run in runs}
        for leaf in self._log.live("message"):
            _, run, message = leaf.data
            mentions_one = not message["records"] and words[run].stand_in(message["message"])
            is_about_one = erased.any_among(message["records"], run)
            if mentions_one or is_about_one or (message["file"], message["row"]) in rows[run]:
                self._doomed[leaf.position] = leaf

    def _find_unsettled(self) -> list[tuple[int, int]]:
        """Find the cases that keep a decision but lose their standing answer, which an outdated one must not replace.

        Return the id of the latest decision that each keeps, with the id of its latest so far.
        """
        standings = Standings(self._log)
        doomed = {position: leaf.as_decision for position, leaf in self._doomed.items() if leaf.kind == "decision"}
        standings.prefetch(doomed)
        ids, unsettled = set(self.decisions), {}
        for decision in doomed.values():
            whole = standings.decisions_of_case(decision)
            if left := [other for other in whole if other.id not in ids]:
                before, after = standings.cases.ruling(whole), standings.cases.ruling(left)
                if before._replace(lapsed=None) != after._replace(lapsed=None):
                    unsettled[left[-1].id] = before.decision
        return sorted(unsettled.items())

    def _kept(self, kind: str) -> Iterator[Leaf]:
        return (leaf for leaf in self._log.live(kind) if leaf.position not in self._doomed)

    def survivals(self, reason: str, *, is_named_in_steps: bool) -> Iterator[str]:
        """Yield a sentence for each place in which the first record's name will still stand."""
        mentions = _Words(self._erased.records[:1]).stand_in
        # A record's payload is searched from its name on, and a decision's in its question and its answer.
        referring = dict.fromkeys(leaf.record_name for leaf in self._kept("record") if mentions(leaf.data[2:]))
        if referring:
            yield f"Its name stays in other records that mention it: {listed(list(referring), most=10)}."
        selected = (leaf for kind in ("selection", "part") for leaf in self._kept(kind))
        if is_named_in_steps or any(mentions(leaf.data[2:]) for leaf in selected):
            yield "Its name stays in the proofs of decisions that did not need its record."
        if ids := [str(leaf.decision) for leaf in self._kept("decision") if mentions(leaf.data[4:6])]:
            yield f"Its name stays in the question or the answer of decision {listed(ids, most=10)}."
        for event in self._log.events["policy"].values():
            if lines := [str(n) for n, line in enumerate(event["text"].split("\n"), 1) if mentions(line)]:
                yield f"What the policy {event['sha256'][:12]} says of it stays: line {listed(lines, most=10)}."
        if any(mentions(leaf.data[2]["message"]) for leaf in self._kept("message")):
            yield "Its name stays in a message about another record."
        places = (
            ("run", "sources", "the name of a file that was read"),
            ("approval", "meaning", "the meaning of an approval"),
            ("override", "answer", "a person's answer to another decision"),
            ("override", "reason", "the reason for overriding another decision"),
            ("erasure", "reason", "the reason for an earlier erasure"),
        )
        for kind, field, place in places:
            if any(mentions(leaf.data[1][field]) for leaf in self._kept(kind)):
                yield f"Its name stays in {place}."
        if mentions(reason):
            yield "Its name stays in the reason that you give."

    def positions(self) -> dict[str, list[int]]:
        """Return the positions of the doomed entries, by kind."""
        by_kind = defaultdict(list)
        for position, leaf in sorted(self._doomed.items()):
            by_kind[leaf.kind].append(position)
        return by_kind

    def carry_out(self, log: Log, batch: Batch, reason: str) -> None:
        """Blank the entries in this log, which has the same head, and add the event that names them."""
        blank(log, self._doomed.values())
        entries = {kind: as_ranges(positions) for kind, positions in self.positions().items()}
        batch.add_event("erasure", {"entries": entries, "reason": reason, "unsettled": self.unsettled})


class _Words:
    """The names of some records, as whole words in any letter case."""

    def __init__(self, records: Sequence[ErasedRecord]) -> None:
        names = "|".join(re.escape(record.name) for record in records)
        self._pattern = re.compile(rf"(?<!\w)(?:{names})(?!\w)", re.IGNORECASE) if records else None

    def stand_in(self, data: Any) -> bool:
        return self._pattern is not None and any(map(self._pattern.search, strings_in(data)))


def _rows_read(records: Iterable[Leaf], run: Json) -> Iterator[tuple[str, int]]:
    """Yield the file and the number of each row from which this run read one of these records, or a fact of it."""
    for leaf in records:
        if in_ranges(leaf.position, run["records"]):
            record = unpacked_record(leaf.data, run)
            sources = (part["source"] for part in (record, *record["facts"]) if "source" in part)
            yield from ((file, number) for file, _, number in sources)
