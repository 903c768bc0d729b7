"""Erasing a record, with all that depends on it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Final

from policy_studio.audit.log import Leaf, Log
from policy_studio.audit.model import Erasure, LogError
from policy_studio.audit.payloads import as_ranges
from policy_studio.audit.standing import Standings
from policy_studio.audit.stored.runs import DayListsBehind, StoredRuns
from policy_studio.audit.writer import Batch
from policy_studio.checker.receipts.cases import is_row_name
from policy_studio.checker.receipts.entries import in_ranges, unpacked_record
from policy_studio.language.diagnostics import closest, did_you_mean
from policy_studio.language.printer import listed
from policy_studio.logic.json_codec import Json
from policy_studio.logic.records import DAY_LIST

_NAME_IN_RUN: Final = re.compile(r"(.+) \(run ([0-9]{1,9})\)")


class NoSuchRecord(LogError):
    """The log holds no record of that name, or no longer."""


class ErasurePlan:
    def __init__(self, log: Log, name: str, kind: str | None, day_lists_behind: DayListsBehind) -> None:
        self._log = log
        self._day_lists_behind = day_lists_behind
        self._standings = Standings(log)
        self._run_numbers = {position: number for number, position in enumerate(log.events["run"], 1)}
        self._given_name = name
        self._name, self._home_run = self._split_name(name)
        self._word = re.compile(rf"(?<!\w){re.escape(self._name)}(?!\w)", re.IGNORECASE)
        self._doomed: dict[int, Leaf] = {}
        self._kind, found = self._find_records(kind)
        self._runs, self._names, self._copies = self._choose_among(found)
        self._named_in_proofs = False
        self._find_proofs()
        self._find_remarks()
        self._unsettled = self._find_unsettled()

    def _split_name(self, name: str) -> tuple[str, int | None]:
        """`Claim1 (run 2)` is the record that run 2 named after its row. Return the name and the run's position."""
        if parts := _NAME_IN_RUN.fullmatch(name):
            for position, number in self._run_numbers.items():
                rows = self._standings.cases.scope(position).numbered_rows if number == int(parts[2]) else {}
                if any(is_row_name(kind, parts[1], count) for kind, count in rows.items()):
                    return parts[1], position
        return name, None

    def _find_records(self, kind: str | None) -> tuple[str, list[Leaf]]:
        """In every run. Rows that shared its id, and copies that later runs read, are named after it."""
        found: dict[str, list[Leaf]] = defaultdict(list)
        others: dict[str, None] = {}
        for leaf in self._log.live("record"):
            _, its_kind, name, _, _, _, *extras = leaf.data
            others[name] = None
            is_derived = name.startswith(f"{self._name} (") and (
                (extras and extras[0].get("doubtful")) or _NAME_IN_RUN.fullmatch(name)
            )
            if name == self._name or is_derived:
                found[its_kind].append(leaf)
        asked_of = (pair for leaf in self._log.live("decision") for pair in leaf.as_decision.about)
        quoted = (pair for leaf in self._log.live("message") for pair in leaf.data[2]["records"])
        kinds = sorted({*found, *(its_kind for its_kind, name in (*asked_of, *quoted) if name == self._name)})
        if not kinds or (kind is not None and kind not in kinds):
            advice = did_you_mean(closest(self._name, others)) if not kinds and len(others) < 10_000 else ""
            raise NoSuchRecord(f"{self._log.path} holds no {kind or 'record'} named “{self._name}”.{advice}")
        if kind is None and len(kinds) > 1:
            raise LogError(
                f"Records of several kinds are named “{self._name}”: {listed(kinds)}. Say which, with --kind."
            )
        kind = kind or kinds[0]
        return kind, found[kind]

    def _choose_among(self, found: list[Leaf]) -> tuple[set[int], set[str], set[str]]:
        """Doom the entries of the record that is meant. A name such as Claim1 may be another row's in another run.

        Return the runs in which its names mean it, those names, and the names of its copies in later runs.
        """
        starts, cases = self._log.events["run"], self._standings.cases
        own = [leaf for leaf in found if not _NAME_IN_RUN.fullmatch(leaf.data[2]) or leaf.data[2] == self._name]
        numbered = {
            run: {leaf.payload for leaf in own if in_ranges(leaf.position, start["records"])}
            for run, start in starts.items()
            if is_row_name(self._kind, self._name, cases.scope(run).numbered_rows.get(self._kind, 0))
        }
        runs = set(starts)
        if self._home_run is not None:
            if not (meant := numbered.get(self._home_run)):
                raise NoSuchRecord(f"{self._log.path} holds no {self._kind} named “{self._given_name}”.")
            own = [leaf for leaf in own if leaf.payload in meant]
            runs = {run for run, payloads in numbered.items() if payloads & meant}
        else:
            # A format-1 run may have had these as real ids, and then they are one record.
            certain = {run: rows for run, rows in numbered.items() if rows and "numbered_rows" in starts[run]}
            if len(set().union(*certain.values())) > 1:
                choices = listed([f"“{self._name} (run {self._run_numbers[run]})”" for run in certain], "or", most=10)
                raise LogError(f"“{self._name}” names different rows of tables without ids. Say which: {choices}.")
        copies = {f"{self._name} (run {self._run_numbers[run]})" for run in runs & numbered.keys()}
        self._doomed |= {leaf.position: leaf for leaf in (*own, *(it for it in found if it.data[2] in copies))}
        return runs, {self._name, *(leaf.data[2] for leaf in own)}, copies

    def _is_it(self, pairs: Any, run: int) -> bool:
        names = (name for kind, name in pairs if kind == self._kind)
        return any(name in self._copies or (name in self._names and run in self._runs) for name in names)

    def _find_proofs(self) -> None:
        """Steps and selections go too when no decision is left that needs them: they may hold its values."""
        log, runs, needed = self._log, StoredRuns(self._log), set[int]()
        tainted = dict.fromkeys(self._doomed, True)
        for leaf in log.live("selection"):
            _, run, selection = leaf.data
            tainted[leaf.position] = self._is_it(((selection["kind"], name) for name in selection["members"]), run)
        for leaf in (leaf for leaf in log.decisions() if leaf.payload):
            if (entry := leaf.as_decision).has_working:
                days = self._day_lists_behind(entry) if self._kind == DAY_LIST else ()
                cited = entry.proof[0], *(day_list.position for day_list in days)
                if any(map(tainted.get, cited)) or self._is_it(entry.about, entry.run):
                    self._doomed[leaf.position] = leaf
                continue
            proofs = runs.proofs(entry.run)
            for position in proofs.new_blocks(entry.proof, tainted):
                block = proofs.block(position)
                tainted[position] = any(map(tainted.get, (*block.records, *block.selections, *block.blocks)))
            if tainted[entry.proof] or self._is_it(entry.about, entry.run):
                self._doomed[leaf.position] = leaf
                continue
            for position in proofs.new_blocks(entry.proof, needed):
                block = proofs.block(position)
                needed.update([position, *block.selections])
                self._named_in_proofs = self._named_in_proofs or self._name in _strings(block.steps)
        for kind in ("selection", "steps"):
            self._doomed |= {leaf.position: leaf for leaf in log.live(kind) if leaf.position not in needed}

    def _find_remarks(self) -> None:
        decisions = set(self._decisions())
        self._doomed |= {
            leaf.position: leaf for leaf in self._log.live("override") if leaf.data[1]["decision"] in decisions
        }
        records = [leaf for leaf in self._doomed.values() if leaf.kind == "record"]
        rows = {position: set(_rows_read(records, run)) for position, run in self._log.events["run"].items()}
        for leaf in self._log.live("message"):
            _, run, message = leaf.data
            mentions_it = run in self._runs and not message["records"] and self._mentions(message["message"])
            if mentions_it or self._is_it(message["records"], run) or (message["file"], message["row"]) in rows[run]:
                self._doomed[leaf.position] = leaf

    def _find_unsettled(self) -> list[tuple[int, int]]:
        """Find the cases that keep a decision but lose their standing answer, which an outdated one must not replace.

        Return the id of the latest decision that each keeps, with the id of its latest so far.
        """
        standings, cases = self._standings, self._standings.cases
        doomed = {at: leaf.as_decision for at, leaf in self._doomed.items() if leaf.kind == "decision"}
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
        return sorted(leaf.decision for leaf in self._doomed.values() if leaf.decision)

    def _mentions(self, data: Any) -> bool:
        return any(self._word.search(text) for text in _strings(data))

    def _kept(self, kind: str) -> Iterator[Leaf]:
        return (leaf for leaf in self._log.live(kind) if leaf.position not in self._doomed)

    def _survivals(self) -> Iterator[str]:
        if referring := [data[2] for leaf in self._kept("record") if self._mentions((data := leaf.data)[2:])]:
            yield f"Its name stays in other records that mention it: {listed(list(dict.fromkeys(referring)), most=10)}."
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
        by_kind = defaultdict(list)
        for position, leaf in sorted(self._doomed.items()):
            by_kind[leaf.kind].append(position)
        return by_kind

    def summary(self, reason: str = "") -> Erasure:
        counts = {kind: len(positions) for kind, positions in self._positions().items()}
        in_reason = ["Its name stays in the reason that you give."] if self._mentions(reason) else []
        survivals, unsettled = (*self._survivals(), *in_reason), tuple(left for left, _ in self._unsettled)
        return Erasure(self._kind, self._given_name, counts, tuple(self._decisions()), survivals, unsettled)

    def carry_out(self, batch: Batch, reason: str) -> None:
        """The tree needs only a leaf's hash, and without its salt the hash gives nothing away."""
        blanks = [(leaf.hash, position) for position, leaf in self._doomed.items()]
        self._log.db.conn.executemany(
            "UPDATE leaves SET salt = NULL, payload = NULL, hash = ? WHERE position = ?", blanks
        )
        entries = {kind: as_ranges(positions) for kind, positions in self._positions().items()}
        batch.add_event("erasure", {"entries": entries, "reason": reason, "unsettled": self._unsettled})


def _rows_read(records: list[Leaf], run: Json) -> Iterator[tuple[str, int]]:
    for leaf in records:
        if in_ranges(leaf.position, run["records"]):
            record = unpacked_record(leaf.data, run)
            sources = (part["source"] for part in (record, *record["facts"]) if "source" in part)
            yield from ((file, number) for file, _, number in sources)


def _strings(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _strings(item)
