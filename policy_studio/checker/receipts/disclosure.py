"""The entries of a log that a receipt discloses. Each is read only once it is proved to be in the log's tree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Final, NamedTuple

from policy_studio.checker.kernel.certificate import load_json
from policy_studio.checker.kernel.errors import Json, Rejected, require
from policy_studio.checker.kernel.scalars import read_list
from policy_studio.checker.receipts import merkle
from policy_studio.checker.receipts.entries import DecisionEntry

_HASH_BYTES: Final = 32
_OWN_KINDS: Final = ("decision", "run", "approval", "override", "record", "selection", "part")
_KINDS_OF_CASE: Final = ("decision", "run", "run end", "policy", "override", "erasure")


class DisclosedEvent(NamedTuple):
    """An entry that is an object of named details, such as the start of a run, an approval or an override."""

    position: int
    details: Json


class DisclosedDecision(NamedTuple):
    position: int
    entry: DecisionEntry


class DisclosedSelection(NamedTuple):
    """A selection, or a part of one."""

    position: int
    run: int  # This is the position of its run's start.
    fields: list[Json]  # These are the items of its payload after that.


class DisclosedRecord(NamedTuple):
    position: int
    lines: list[bytes | None]  # One that is withheld is None. Only its run tells how to read them.


class ProvedEntries:
    """Some entries of a log, by kind, in the order in which the receipt has them."""

    def __init__(self, written: Json, checkpoint: Json, kinds: Sequence[str]) -> None:
        self.decisions: list[DisclosedDecision] = []
        self.records: list[DisclosedRecord] = []
        self.selections: list[DisclosedSelection] = []
        self.parts: list[DisclosedSelection] = []
        self.events: dict[str, list[DisclosedEvent]] = defaultdict(list)
        for item in written:
            position, lines = _proved_lines(item, checkpoint)
            kind, *fields = _read_unless_record(lines)
            require(kind in kinds, f"entry {position} is of no kind that a receipt holds")
            if kind == "decision":
                self.decisions.append(DisclosedDecision(position, DecisionEntry(*fields)))
            elif kind == "record":
                self.records.append(DisclosedRecord(position, lines))
            elif kind in ("selection", "part"):
                run, *rest = fields
                (self.parts if kind == "part" else self.selections).append(DisclosedSelection(position, run, rest))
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


def _proved_lines(written: Json, checkpoint: Json) -> tuple[int, list[bytes | None]]:
    """Return an entry's position and its payload's lines, if its path of hashes leads to the checkpoint's root."""
    position = written["position"]
    require(isinstance(position, int) and not isinstance(position, bool), "an entry's position is malformed")
    lines: list[bytes | None]
    if "lines" in written:
        require(written.keys().isdisjoint(("salt", "payload")), f"entry {position} is given both whole and by lines")
        shown = [_line(line) for line in read_list(written["lines"])]
        lines, leaf = [text for text, _ in shown], merkle.hash_of_lines(digest for _, digest in shown)
    else:
        payload = written["payload"].encode()
        lines, leaf = list(payload.split(b"\n")), merkle.leaf_hash(_salt(written), payload)
    root = bytes.fromhex(checkpoint["root"])
    is_included = merkle.includes(root, checkpoint["size"], position, leaf, read_hashes(written["path"]))
    require(is_included, f"entry {position} is not in the log that the checkpoint describes")
    return position, lines


def _line(written: Json) -> tuple[bytes | None, bytes]:
    """Return a line's text, which is None if it is withheld, and its hash."""
    if isinstance(written, str):
        return None, read_hashes([written])[0]
    text = written["text"].encode()
    return text, merkle.line_hashes([_salt(written)], [text])[0]


def _salt(written: Json) -> bytes:
    """Return a salt. Were its length free, the start of what it salts could be passed off as part of it."""
    salt = bytes.fromhex(written["salt"])
    require(len(salt) == merkle.SALT_BYTES, "an entry's salt is malformed")
    return salt


def _read_unless_record(lines: Sequence[bytes | None]) -> Json:
    """Return an entry's payload as data or, of a record, just its kind."""
    first, *others = lines
    if first is not None and first.startswith(b'["record",'):
        return ["record"]
    if first is None or others:
        raise Rejected("only a record has several lines, and its first is never withheld")
    return load_json(first)
