"""Erasing a record, with all that depends on it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from policy_studio.audit.log import Leaf, Log
from policy_studio.audit.model import Erasure, LogError
from policy_studio.audit.payloads import as_ranges
from policy_studio.audit.stored_runs import StoredRuns
from policy_studio.audit.writer import Batch
from policy_studio.checker.entries import in_ranges, unpacked_record
from policy_studio.language.english import listed
from policy_studio.language.problems import closest, did_you_mean
from policy_studio.logic.encoding import Json
from policy_studio.logic.records import DAY_LIST


class NoSuchRecord(LogError):
    """The log holds no record of that name, or no longer."""


class ErasurePlan:
    def __init__(self, log: Log, name: str, kind: str | None) -> None:
        self._log = log
        self._name = name
        self._word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.IGNORECASE)
        self._doomed: dict[int, Leaf] = {}
        self._kind, self._names = self._find_records(kind)
        self._named_in_proofs = False
        self._find_proofs()
        self._find_remarks()

    def _find_records(self, kind: str | None) -> tuple[str, set[str]]:
        """In every run. Rows that shared its id were kept as doubtful records, named after it."""
        found: dict[str, list[Leaf]] = defaultdict(list)
        others: dict[str, None] = {}
        for leaf in self._log.live("record"):
            _, its_kind, name, _, _, _, *extras = leaf.data
            others[name] = None
            if name == self._name or (name.startswith(f"{self._name} (") and extras and extras[0].get("doubtful")):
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
        self._doomed |= {leaf.position: leaf for leaf in found[kind]}
        return kind, {self._name, *(leaf.data[2] for leaf in found[kind])}

    def _is_it(self, pairs: Any) -> bool:
        return any(kind == self._kind and name in self._names for kind, name in pairs)

    def _find_proofs(self) -> None:
        """Steps and selections go too when no decision is left that needs them: they may hold its values."""
        log, runs, needed = self._log, StoredRuns(self._log), set[int]()
        tainted = dict.fromkeys(self._doomed, True)
        for leaf in log.live("selection"):
            selection = leaf.data[2]
            tainted[leaf.position] = self._is_it((selection["kind"], name) for name in selection["members"])
        for leaf in (leaf for leaf in log.decisions() if leaf.payload):
            if (entry := leaf.as_decision).has_working:
                days = runs.day_lists_behind(entry) if self._kind == DAY_LIST else ()
                cited = entry.proof[0], *(day_list.position for day_list in days)
                if any(map(tainted.get, cited)) or self._is_it(entry.about):
                    self._doomed[leaf.position] = leaf
                continue
            proofs = runs.proofs(entry.run)
            for position in proofs.new_blocks(entry.proof, tainted):
                block = proofs.block(position)
                tainted[position] = any(map(tainted.get, (*block.records, *block.selections, *block.blocks)))
            if tainted[entry.proof] or self._is_it(entry.about):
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
            quotes_it = self._is_it(message["records"]) if message["records"] else self._mentions(message["message"])
            if quotes_it or (message["file"], message["row"]) in rows[run]:
                self._doomed[leaf.position] = leaf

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
        places = {
            "run": ("sources", "the name of a file that was read"),
            "approval": ("meaning", "the meaning of an approval"),
            "override": ("reason", "the reason for overriding another decision"),
            "erasure": ("reason", "the reason for an earlier erasure"),
        }
        for kind, (field, place) in places.items():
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
        return Erasure(self._kind, self._name, counts, tuple(self._decisions()), (*self._survivals(), *in_reason))

    def carry_out(self, batch: Batch, reason: str) -> None:
        """The tree needs only a leaf's hash, and without its salt the hash gives nothing away."""
        blanks = [(leaf.hash, position) for position, leaf in self._doomed.items()]
        self._log.db.conn.executemany(
            "UPDATE leaves SET salt = NULL, payload = NULL, hash = ? WHERE position = ?", blanks
        )
        entries = {kind: as_ranges(positions) for kind, positions in self._positions().items()}
        batch.add_event("erasure", {"entries": entries, "reason": reason})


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
