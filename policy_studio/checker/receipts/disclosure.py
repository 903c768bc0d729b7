"""The entries of a log that a receipt discloses. Each is read only once it is proved to be in the log's tree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Final, NamedTuple

from policy_studio.checker.kernel.certificate import load_json
from policy_studio.checker.kernel.errors import Json, require
from policy_studio.checker.receipts import merkle
from policy_studio.checker.receipts.entries import DecisionEntry

_HASH_BYTES: Final = 32
_SALT_BYTES: Final = 16
_OWN_KINDS: Final = ("decision", "run", "approval", "override", "record", "selection")
_KINDS_OF_CASE: Final = ("decision", "run", "run end", "policy", "override", "erasure")


class DisclosedEvent(NamedTuple):
    """An entry that is an object of named details, such as the start of a run, an approval or an override."""

    position: int
    details: Json


class DisclosedDecision(NamedTuple):
    position: int
    entry: DecisionEntry


class DisclosedSelection(NamedTuple):
    position: int
    run: int  # This is the position of its run's start.
    written: Json


class DisclosedRecord(NamedTuple):
    position: int
    entry: Json  # `unpacked_record` reads it.


class ProvedEntries:
    """Some entries of a log, by kind, in the order in which the receipt has them."""

    def __init__(self, written: Json, checkpoint: Json, kinds: Sequence[str]) -> None:
        self.decisions: list[DisclosedDecision] = []
        self.records: list[DisclosedRecord] = []
        self.selections: list[DisclosedSelection] = []
        self.events: dict[str, list[DisclosedEvent]] = defaultdict(list)
        for item in written:
            position, payload = _proved_payload(item, checkpoint)
            kind, *fields = payload
            require(kind in kinds, f"entry {position} is of no kind that a receipt holds")
            if kind == "decision":
                self.decisions.append(DisclosedDecision(position, DecisionEntry(*fields)))
            elif kind == "record":
                self.records.append(DisclosedRecord(position, payload))
            elif kind == "selection":
                self.selections.append(DisclosedSelection(position, *fields))
            else:
                self.events[kind].append(DisclosedEvent(position, *fields))


class Disclosure:
    """All that a receipt discloses: the entries of its own decision, and those of other decisions of the same case."""

    def __init__(self, receipt: Json) -> None:
        self.checkpoint: Json = receipt["checkpoint"]
        self.shows_case: bool = receipt["receipt"] != "1"
        self.own = ProvedEntries(receipt["entries"], self.checkpoint, _OWN_KINDS)
        of_case = receipt["case"] if self.shows_case else []
        require(isinstance(of_case, list), "the entries of its case are not a list")
        self.of_case = ProvedEntries(of_case, self.checkpoint, _KINDS_OF_CASE)
        require(len(self.own.decisions) == len(self.own.events["run"]) == 1, "it must hold one decision and one run")
        (self.decision,) = self.own.decisions
        (self.run,) = self.own.events["run"]
        # These are the details of the events that bear on the case, by kind and then by position.
        self.events: dict[str, dict[int, Json]] = {
            kind: dict([*self.own.events[kind], *self.of_case.events[kind]])
            for kind in _KINDS_OF_CASE
            if kind != "decision"
        }


def read_hashes(written: Json) -> list[bytes]:
    """Return the hashes that a list gives in hex."""
    hashes = [bytes.fromhex(item) for item in written]
    require(all(len(item) == _HASH_BYTES for item in hashes), "a hash is not 32 bytes long")
    return hashes


def _proved_payload(written: Json, checkpoint: Json) -> tuple[int, Json]:
    """Return an entry's position and its parsed payload, if its path of hashes leads to the checkpoint's root."""
    position, salt, payload = written["position"], bytes.fromhex(written["salt"]), written["payload"].encode()
    is_integer = isinstance(position, int) and not isinstance(position, bool)
    require(is_integer and len(salt) == _SALT_BYTES, "an entry's position or salt is malformed")
    leaf, root = merkle.leaf_hash(salt, payload), bytes.fromhex(checkpoint["root"])
    is_included = merkle.includes(root, checkpoint["size"], position, leaf, read_hashes(written["path"]))
    require(is_included, f"entry {position} is not in the log that the checkpoint describes")
    return position, load_json(payload)
