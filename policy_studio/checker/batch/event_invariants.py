"""The rules that a log's entries must keep among themselves.

Hashes and signatures show only who wrote an entry. A key's holder can sign anything, so these rules are checked too.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from typing import Final, NamedTuple

from policy_studio.checker.batch.run_invariants import positions_in
from policy_studio.checker.kernel.certificate import load_json
from policy_studio.checker.kernel.errors import Json, Rejected, require
from policy_studio.checker.receipts.entries import DecisionEntry

_ERASABLE: Final = ("record", "message", "selection", "part", "steps", "decision", "override")
_RUN_OF_SELECTION: Final = re.compile(rb'\["[a-z]+",([1-9][0-9]*),')


def same_person(one: Json, other: Json) -> bool:
    """Return True if two events share their key, or their actor's name."""
    return bool(one["key"] == other["key"] or one["actor"].casefold() == other["actor"].casefold())


class _LastDecision(NamedTuple):
    """The latest decision that was read in full and kept the rules."""

    checkpoint: Json
    run: int
    prefix: bytes  # how its payload starts, up to its time, with %d for its id


class EventRules:
    """Takes a log's entries in order, each with the checkpoint that covers it."""

    def __init__(self, known_formats: Collection[str]) -> None:
        self.unexplained_blanks: dict[int, tuple[str, object]] = {}  # the kind and decision number, by position
        self.stray_selections: dict[int, int] = {}  # by position, the size of the log after their transactions
        self.format = ""  # the latest that an entry gives
        self._known_formats = known_formats
        self._decision_count = 0
        self._policies: dict[str, Json] = {}
        self._size = 0  # of the log after the present transaction
        self._runs: dict[int, int | None] = {}  # by position, that size for each that does not store its proofs
        self._erasing = 0  # and for the latest erasure
        self._open_runs: dict[int, Json] = {}
        self._decided: Counter[int] = Counter()  # by run
        self._erased: Counter[int] = Counter()  # by run, the erased decisions that may be its own
        self._last_decision: _LastDecision | None = None
        self._event_rules: dict[str, Callable[[int, Json], None]] = {
            "log": self._format,
            "upgrade": self._format,
            "new key": self._new_key,
            "resumption": self._resumption,
            "policy": self._policy,
            "approval": self._approval,
            "run": self._run,
            "run end": self._run_end,
            "override": self._override,
            "erasure": self._erasure,
        }

    def accept(self, position: int, kind: str, decision: object, payload: bytes | None, checkpoint: Json) -> None:
        """Take the next entry, whose payload is None if it is blank. Raise Rejected if it breaks a rule."""
        if kind == "decision":
            self._decision_count += 1
        if payload is None:
            self.unexplained_blanks[position] = kind, decision
        if payload is None and kind == "decision":
            self._erased.update(start for start, run in self._open_runs.items() if run["key"] == checkpoint["key"])
        require(decision == (self._decision_count if kind == "decision" else None), "its decision number was changed")
        require((kind == "log") == (position == 0), "a log starts with its identity, and has only one")
        if payload is None:
            return
        if kind == "decision":
            if not self._count_if_alike([self._decision_count], [payload], checkpoint):
                self._decision(DecisionEntry(*json.loads(payload)[1:]), checkpoint)
        elif kind in ("selection", "part"):
            self._selection(position, payload, checkpoint)
        elif kind in self._event_rules:
            # It is read strictly, since SQLite takes the first of two equal keys, and Python the last.
            event, self._size = load_json(payload)[1], checkpoint["size"]
            self._event_rules[kind](position, event)
            _require_signer(event, checkpoint)
            require(event["time"] == checkpoint["time"], "its time is not that of its checkpoint")
            require(event.get("log", checkpoint["log"]) == checkpoint["log"], "its checkpoint is of another log")
        else:
            require(kind in (*_ERASABLE, "rules", "phrases"), "it is of no known kind")

    def accept_alike(self, numbers: Sequence[object], payloads: Sequence[bytes], checkpoint: Json) -> bool:
        """Take the next decisions at once if each is like the last. Otherwise take none, and return False."""
        ids = range(self._decision_count + 1, self._decision_count + len(numbers) + 1)
        if list(numbers) != list(ids) or not self._count_if_alike(ids, payloads, checkpoint):
            return False
        self._decision_count += len(ids)
        return True

    def _count_if_alike(self, ids: Sequence[int], payloads: Sequence[bytes], checkpoint: Json) -> bool:
        """Count the decisions and return True if they have these ids, and the run, time and checkpoint of the last.

        They then keep the rules that it kept, which spares parsing most of a log.
        """
        last = self._last_decision
        if last is None or last.checkpoint is not checkpoint or last.run not in self._open_runs:
            return False
        prefixes = [last.prefix % number for number in ids]
        if not all(map(bytes.startswith, payloads, prefixes)):
            return False
        self._decided[last.run] += len(ids)
        return True

    def _decision(self, entry: DecisionEntry, checkpoint: Json) -> None:
        self._decided[entry.run] += 1
        require(entry.id == self._decision_count, "it is out of order")
        require(entry.run in self._open_runs, "its run had not started, or had ended")
        _require_signer(self._open_runs[entry.run], checkpoint)
        require(entry.time == checkpoint["time"], "its time is not that of its checkpoint")
        prefix = b'["decision",%%d,%d,%d,' % (entry.run, entry.seconds)
        self._last_decision = _LastDecision(checkpoint, entry.run, prefix)

    def _selection(self, position: int, payload: bytes, checkpoint: Json) -> None:
        """Require that a selection or a part is of an earlier run, and note one that a run's audit would not read.

        An audit reads the transaction that starts its run, and those of erasures. In format 1, steps cite selections.
        """
        found = _RUN_OF_SELECTION.match(payload)
        require(found is not None and int(found[1]) in self._runs, "it is of no run")
        if (
            found
            and self._runs[int(found[1])] not in (None, checkpoint["size"])
            and self._erasing != checkpoint["size"]
        ):
            self.stray_selections[position] = checkpoint["size"]

    def _format(self, _: int, event: Json) -> None:
        require(event["format"] in self._known_formats, f"its format is {event['format']}, which is not known")
        require(int(event["format"]) > int(self.format or 0), "it does not raise the log's format")
        self.format = event["format"]

    def _new_key(self, _: int, event: Json) -> None:
        require(event["replaces"] and event["key"] not in event["replaces"], "it replaces no other key")

    def _resumption(self, _: int, event: Json) -> None:
        require(event["lost"]["size"] > 0 and event["lost"]["time"], "it does not say what was lost")

    def _policy(self, _: int, event: Json) -> None:
        sha256 = hashlib.sha256(event["text"].encode()).hexdigest()
        require(sha256 == event["sha256"], "its text does not match its hash")
        require(sha256 not in self._policies, "this version was logged before")
        self._policies[sha256] = event

    def _approval(self, _: int, event: Json) -> None:
        require(event["policy"] in self._policies, "it approves a version that was not logged before it")
        require(not same_person(event, self._policies[event["policy"]]), "the version's own author approved it")

    def _run(self, position: int, event: Json) -> None:
        self._open_runs[position] = event
        self._runs[position] = self._size if "proofs" in event else None
        require(("proofs" in event) == (event["format"] != "1"), "it does not keep its proofs as its format says")
        require(event["policy"] in self._policies, "its policy was not logged before it")
        require(all(0 < first < first + count <= position for first, count in event["records"]), "it lacks records")
        for (first, count), (next_first, _) in pairwise(sorted(event["records"])):
            require(first + count <= next_first, "it lists a record twice")

    def _run_end(self, _: int, event: Json) -> None:
        start = self._open_runs.pop(event["run"])
        require(event["key"] == start["key"], "someone else started the run")
        lacking = event["decisions"] - self._decided[event["run"]]
        adds_up = 0 <= lacking <= self._erased[event["run"]] and event["decisions"] == start["planned"]
        require(adds_up, f"it counts {event['decisions']} decisions, which is not what the run holds")
        for file, _, received, accepted, refused in event["tables"]:
            require(min(accepted, refused) >= 0 and received == accepted + refused, f"the rows of {file} do not add up")

    def _override(self, _: int, event: Json) -> None:
        require(0 < event["decision"] <= self._decision_count, "it overrides no earlier decision")

    def _erasure(self, _: int, event: Json) -> None:
        self._erasing = self._size
        self.stray_selections = {at: size for at, size in self.stray_selections.items() if size != self._size}
        # Every blank that it names is explained before a changed kind is reported, so that none is reported twice.
        changed = []
        for kind, ranges in event["entries"].items():
            require(kind in _ERASABLE, f"an entry of the kind “{kind}” cannot be erased")
            for position in positions_in(ranges):
                require(position in self.unexplained_blanks, f"it erased entry {position}, which is no longer blank")
                blank_kind, _decision = self.unexplained_blanks.pop(position)
                if blank_kind != kind:
                    changed.append(position)
        if changed:
            raise Rejected(f"the kind of entry {changed[0]}, which it erased, was changed")


def _require_signer(event: Json, checkpoint: Json) -> None:
    signed = (event["actor"], event["key"]) == (checkpoint["actor"], checkpoint["key"])
    require(signed, f"it names {event['actor']}, but another name or key signed it")
