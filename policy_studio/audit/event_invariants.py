"""The rules that entries must keep among themselves. A key's holder can sign anything, so hashes do not show these."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from policy_studio.audit.keys import same_person
from policy_studio.audit.payloads import loads, positions_in
from policy_studio.audit.schema import ERASABLE, OBJECTS_BY_FORMAT
from policy_studio.checker.kernel.certificate import load_json
from policy_studio.checker.kernel.errors import require
from policy_studio.checker.receipts.entries import DecisionEntry
from policy_studio.logic.json_codec import Json, text_hash


class EventRules:
    """Takes the entries in order. `accept` raises Rejected."""

    def __init__(self) -> None:
        self.unexplained_blanks: dict[int, tuple[str, object]] = {}
        self.format = ""  # the latest that an entry gives
        self._decisions = 0
        self._erased: Counter[int] = Counter()  # by run, the erased decisions that may be its own
        self._policies: dict[str, Json] = {}
        self._open_runs: dict[int, Json] = {}
        self._decided: Counter[int] = Counter()
        self._last_decision: tuple[Json | None, int, bytes] = None, 0, b""
        self._events: dict[str, Callable[[int, Json], None]] = {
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
        self._decisions += kind == "decision"
        if payload is None:
            self.unexplained_blanks[position] = kind, decision
        if payload is None and kind == "decision":
            self._erased.update(at for at, run in self._open_runs.items() if run["key"] == checkpoint["key"])
        require(decision == (self._decisions if kind == "decision" else None), "its decision number was changed")
        require((kind == "log") == (position == 0), "a log starts with its identity, and has only one")
        if payload is None:
            return
        if kind == "decision":
            if not self._counted_if_alike([self._decisions], [payload], checkpoint):
                self._decision(DecisionEntry(*loads(payload)[1:]), checkpoint)
        elif kind in self._events:
            event = load_json(payload)[1]  # strictly: SQLite takes the first of two equal keys, and Python the last
            self._events[kind](position, event)
            _require_signer(event, checkpoint)
            require(event["time"] == checkpoint["time"], "its time is not that of its checkpoint")
            require(event.get("log", checkpoint["log"]) == checkpoint["log"], "its checkpoint is of another log")
        else:
            require(kind in (*ERASABLE, "phrases"), "it is of no known kind")

    def _decision(self, entry: DecisionEntry, checkpoint: Json) -> None:
        self._decided[entry.run] += 1
        require(entry.id == self._decisions, "it is out of order")
        require(entry.run in self._open_runs, "its run had not started, or had ended")
        _require_signer(self._open_runs[entry.run], checkpoint)
        require(entry.time == checkpoint["time"], "its time is not that of its checkpoint")
        self._last_decision = checkpoint, entry.run, b'["decision",%%d,%d,%d,' % (entry.run, entry.seconds)

    def _counted_if_alike(self, ids: Sequence[int], payloads: Sequence[bytes], checkpoint: Json) -> bool:
        """Each is of the same run, time and checkpoint as the decision before, so that it keeps the same rules."""
        covering, run, start = self._last_decision
        alike = covering is checkpoint and run in self._open_runs
        if alike := alike and all(map(bytes.startswith, payloads, map(start.__mod__, ids))):
            self._decided[run] += len(ids)
        return alike

    def accept_alike(self, numbers: Sequence[object], payloads: Sequence[bytes], checkpoint: Json) -> bool:
        """Takes the next decisions, if each is like the last."""
        ids = range(self._decisions + 1, self._decisions + len(numbers) + 1)
        if alike := list(numbers) == list(ids) and self._counted_if_alike(ids, payloads, checkpoint):
            self._decisions += len(ids)
        return alike

    def _format(self, _: int, event: Json) -> None:
        require(event["format"] in OBJECTS_BY_FORMAT, f"its format is {event['format']}, which is not known")
        require(int(event["format"]) > int(self.format or 0), "it does not raise the log's format")
        self.format = event["format"]

    def _new_key(self, _: int, event: Json) -> None:
        require(event["replaces"] and event["key"] not in event["replaces"], "it replaces no other key")

    def _resumption(self, _: int, event: Json) -> None:
        require(event["lost"]["size"] > 0 and event["lost"]["time"], "it does not say what was lost")

    def _policy(self, _: int, event: Json) -> None:
        require(text_hash(event["text"]) == event["sha256"], "its text does not match its hash")
        require(self._policies.setdefault(event["sha256"], event) is event, "this version was logged before")

    def _approval(self, _: int, event: Json) -> None:
        require(event["policy"] in self._policies, "it approves a version that was not logged before it")
        require(not same_person(event, self._policies[event["policy"]]), "the version's own author approved it")

    def _run(self, position: int, event: Json) -> None:
        self._open_runs[position] = event
        require(event["policy"] in self._policies, "its policy was not logged before it")
        require(all(0 < first < first + count <= position for first, count in event["records"]), "it lacks records")
        ranges = sorted(event["records"])
        require(all(sum(one) <= other[0] for one, other in pairwise(ranges)), "it lists a record twice")

    def _run_end(self, _: int, event: Json) -> None:
        start = self._open_runs.pop(event["run"])
        require(event["key"] == start["key"], "someone else started the run")
        lacking = event["decisions"] - self._decided[event["run"]]
        counted = 0 <= lacking <= self._erased[event["run"]] and event["decisions"] == start["planned"]
        require(counted, f"it counts {event['decisions']} decisions, which is not what the run holds")
        for file, _, received, accepted, refused in event["tables"]:
            require(min(accepted, refused) >= 0 and received == accepted + refused, f"the rows of {file} do not add up")

    def _override(self, _: int, event: Json) -> None:
        require(0 < event["decision"] <= self._decisions, "it overrides no earlier decision")

    def _erasure(self, _: int, event: Json) -> None:
        wrong = []
        for kind, ranges in event["entries"].items():
            require(kind in ERASABLE, f"an entry of the kind “{kind}” cannot be erased")
            for position in positions_in(ranges):
                require(position in self.unexplained_blanks, f"it erased entry {position}, which is no longer blank")
                wrong += [position] if self.unexplained_blanks.pop(position)[0] != kind else []
        require(not wrong, f"the kind of entry {wrong and wrong[0]}, which it erased, was changed")


def _require_signer(event: Json, checkpoint: Json) -> None:
    signed = (event["actor"], event["key"]) == (checkpoint["actor"], checkpoint["key"])
    require(signed, f"it names {event['actor']}, but another name or key signed it")
