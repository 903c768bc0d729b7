"""Erasing a record, with all that depends on it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from policy_studio.audit.erased_record import ErasedRecord
from policy_studio.audit.log import Leaf, Log
from policy_studio.audit.model import Erasure
from policy_studio.audit.payloads import as_ranges
from policy_studio.audit.standing import Standings
from policy_studio.audit.stored.runs import DayListsBehind, StoredRuns
from policy_studio.audit.stored.steps import StoredProofs
from policy_studio.audit.writer import Batch
from policy_studio.checker.receipts.entries import DecisionEntry, in_ranges, unpacked_record
from policy_studio.language.printer import listed
from policy_studio.logic.json_codec import Json
from policy_studio.logic.records import DAY_LIST


class ErasurePlan:
    """The entries that erasing one record blanks. Making the plan changes nothing."""

    def __init__(self, log: Log, name: str, kind: str | None, day_lists_behind: DayListsBehind) -> None:
        self._log = log
        self._day_lists_behind = day_lists_behind
        self._standings = Standings(log)
        self._record = ErasedRecord(log, self._standings.cases, name, kind)
        self._word = re.compile(rf"(?<!\w){re.escape(self._record.name)}(?!\w)", re.IGNORECASE)
        self._doomed = {leaf.position: leaf for leaf in self._record.leaves}
        self._rests_on_record = dict.fromkeys(self._doomed, True)  # by position, for records, selections and blocks
        self._named_in_proofs = False
        self._doom_proofs()
        self._doom_overrides()
        self._doom_messages()
        self._unsettled = self._find_unsettled()

    def _doom_proofs(self) -> None:
        """Doom the decisions that rest on the record or name it.

        Steps and selections go too when no decision is left that needs them, since they may hold its values.
        """
        log, runs = self._log, StoredRuns(self._log)
        for leaf in log.live("selection"):
            _, run, selection = leaf.data
            members = ((selection["kind"], name) for name in selection["members"])
            self._rests_on_record[leaf.position] = self._record.is_among(members, run)
        needed: set[int] = set()
        for leaf in log.decisions():
            if not leaf.payload:
                continue
            entry = leaf.as_decision
            if entry.has_working:
                rests_on_it = self._trace_rests_on_record(entry)
            else:
                rests_on_it = self._steps_rest_on_record(entry, runs.proofs(entry.run))
            if rests_on_it or self._record.is_among(entry.about, entry.run):
                self._doomed[leaf.position] = leaf
            elif not entry.has_working:
                self._keep_steps(entry, runs.proofs(entry.run), needed)
        for kind in ("selection", "steps"):
            self._doomed |= {leaf.position: leaf for leaf in log.live(kind) if leaf.position not in needed}

    def _trace_rests_on_record(self, entry: DecisionEntry) -> bool:
        cited = [entry.proof[0]]
        if self._record.kind == DAY_LIST:
            cited += [day_list.position for day_list in self._day_lists_behind(entry)]
        return any(map(self._rests_on_record.get, cited))

    def _steps_rest_on_record(self, entry: DecisionEntry, proofs: StoredProofs) -> bool:
        for position in proofs.new_blocks(entry.proof, self._rests_on_record):
            block = proofs.block(position)
            cited = (*block.records, *block.selections, *block.blocks)
            self._rests_on_record[position] = any(map(self._rests_on_record.get, cited))
        return self._rests_on_record[entry.proof]

    def _keep_steps(self, entry: DecisionEntry, proofs: StoredProofs, needed: set[int]) -> None:
        """Add to `needed` the blocks and selections of a decision that stays."""
        for position in proofs.new_blocks(entry.proof, needed):
            block = proofs.block(position)
            needed.update([position, *block.selections])
            self._named_in_proofs = self._named_in_proofs or self._record.name in _strings(block.steps)

    def _doom_overrides(self) -> None:
        decisions = set(self._decisions())
        for leaf in self._log.live("override"):
            if leaf.data[1]["decision"] in decisions:
                self._doomed[leaf.position] = leaf

    def _doom_messages(self) -> None:
        """Doom the messages that are about the record or its rows, and those about no record that mention it."""
        rows = {
            position: set(_rows_read(self._record.leaves, run)) for position, run in self._log.events["run"].items()
        }
        for leaf in self._log.live("message"):
            _, run, message = leaf.data
            mentions_it = run in self._record.runs and not message["records"] and self._mentions(message["message"])
            is_about_it = self._record.is_among(message["records"], run)
            if mentions_it or is_about_it or (message["file"], message["row"]) in rows[run]:
                self._doomed[leaf.position] = leaf

    def _find_unsettled(self) -> list[tuple[int, int]]:
        """Find the cases that keep a decision but lose their standing answer, which an outdated one must not replace.

        Return the id of the latest decision that each keeps, with the id of its latest so far.
        """
        standings, cases = self._standings, self._standings.cases
        doomed = {position: leaf.as_decision for position, leaf in self._doomed.items() if leaf.kind == "decision"}
        standings.prefetch(doomed)
        ids, unsettled = set(self._decisions()), {}
        for decision in doomed.values():
            whole = standings.decisions_of_case(decision)
            if left := [other for other in whole if other.id not in ids]:
                before, after = cases.ruling(whole), cases.ruling(left)
                if before._replace(lapsed=None) != after._replace(lapsed=None):
                    unsettled[left[-1].id] = before.decision
        return sorted(unsettled.items())

    def _decisions(self) -> list[int]:
        """Return the ids of the doomed decisions."""
        return sorted(leaf.decision for leaf in self._doomed.values() if leaf.decision)

    def _mentions(self, data: Any) -> bool:
        return any(self._word.search(text) for text in _strings(data))

    def _kept(self, kind: str) -> Iterator[Leaf]:
        return (leaf for leaf in self._log.live(kind) if leaf.position not in self._doomed)

    def _survivals(self) -> Iterator[str]:
        """Yield a sentence for each place in which the record's name will still stand."""
        # A record's payload is searched from its name on, and a decision's in its question and its answer.
        referring = dict.fromkeys(leaf.record_name for leaf in self._kept("record") if self._mentions(leaf.data[2:]))
        if referring:
            yield f"Its name stays in other records that mention it: {listed(list(referring), most=10)}."
        if self._named_in_proofs or any(self._mentions(leaf.data) for leaf in self._kept("selection")):
            yield "Its name stays in the proofs of decisions that did not need its record."
        if ids := [str(leaf.decision) for leaf in self._kept("decision") if self._mentions(leaf.data[4:6])]:
            yield f"Its name stays in the question or the answer of decision {listed(ids, most=10)}."
        for event in self._log.events["policy"].values():
            if lines := [str(n) for n, line in enumerate(event["text"].split("\n"), 1) if self._word.search(line)]:
                yield f"What the policy {event['sha256'][:12]} says of it stays: line {listed(lines, most=10)}."
        if any(self._mentions(leaf.data[2]["message"]) for leaf in self._kept("message")):
            yield "Its name stays in a message about another record."
        places = (
            ("run", "sources", "the name of a file that was read"),
            ("approval", "meaning", "the meaning of an approval"),
            ("override", "answer", "a person's answer to another decision"),
            ("override", "reason", "the reason for overriding another decision"),
            ("erasure", "reason", "the reason for an earlier erasure"),
        )
        for kind, field, place in places:
            if any(self._mentions(leaf.data[1][field]) for leaf in self._kept(kind)):
                yield f"Its name stays in {place}."

    def _positions(self) -> dict[str, list[int]]:
        """Return the positions of the doomed entries, by kind."""
        by_kind = defaultdict(list)
        for position, leaf in sorted(self._doomed.items()):
            by_kind[leaf.kind].append(position)
        return by_kind

    def summary(self, reason: str = "") -> Erasure:
        """Return what the erasure destroys and what it leaves, if it is given this reason."""
        counts = {kind: len(positions) for kind, positions in self._positions().items()}
        survivals = list(self._survivals())
        if self._mentions(reason):
            survivals.append("Its name stays in the reason that you give.")
        unsettled = tuple(kept for kept, _ in self._unsettled)
        record = self._record
        return Erasure(record.kind, record.given_name, counts, tuple(self._decisions()), tuple(survivals), unsettled)

    def carry_out(self, batch: Batch, reason: str) -> None:
        """Blank the doomed entries, and add the event that names them.

        The tree needs only a leaf's hash, and without its salt the hash gives nothing away.
        """
        blanks = [(leaf.hash, position) for position, leaf in self._doomed.items()]
        self._log.db.conn.executemany(
            "UPDATE leaves SET salt = NULL, payload = NULL, hash = ? WHERE position = ?", blanks
        )
        entries = {kind: as_ranges(positions) for kind, positions in self._positions().items()}
        batch.add_event("erasure", {"entries": entries, "reason": reason, "unsettled": self._unsettled})


def _rows_read(records: list[Leaf], run: Json) -> Iterator[tuple[str, int]]:
    """Yield the file and the number of each row from which this run read one of these records, or a fact of it."""
    for leaf in records:
        if in_ranges(leaf.position, run["records"]):
            record = unpacked_record(leaf.data, run)
            sources = (part["source"] for part in (record, *record["facts"]) if "source" in part)
            yield from ((file, number) for file, _, number in sources)


def _strings(data: Any) -> Iterator[str]:
    """Yield every string in some JSON data, but for the keys of objects."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _strings(item)
