"""A run's steps as the log stores them: each once, in compressed blocks.

All the steps of a block rest on exactly the same records and selections. So an erasure takes a block whole or leaves
it whole, and a certificate that uses any of its steps needs all of its evidence.
"""

from __future__ import annotations

import marshal
import zlib
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Final, TypeAlias, TypeVar

from policy_studio.audit.payloads import dumps, loads
from policy_studio.logic.json_codec import Json

# A block's position, and a step's index in it.
Address: TypeAlias = tuple[int, int]
Key = TypeVar("Key")

STEPS_MARK: Final = b"S"
_RAW_DEFLATE: Final = -15
_MEMORY_LEVEL: Final = 5  # blocks are small, and larger tables take longer to clear than to use
_WINDOW: Final = 32_768
_NAME: Final = "\x01"  # JSON never holds a bare control character


@dataclass(frozen=True, slots=True)
class Block:
    records: list[int]  # positions, as are the next two
    selections: list[int]
    blocks: list[int]  # those whose steps it uses; as stored, a negative one counts back from this block
    steps: list[Json]  # a reference is how far back in this block the step lies, or else "block.index"


def with_references(step: Json, translate: Callable[[Any], Any]) -> Json:
    """A shallow copy without a number of its own, in which each reference to another step is translated."""
    copy = step | {"uses": list(map(translate, step["uses"]))}
    copy.pop("step", None)
    if "readings" in step:
        copy["readings"] = [it | {"steps": list(map(translate, it["steps"]))} for it in step["readings"]]
    return copy


def reference(source: Address, target: Address) -> int | str:
    return source[1] - target[1] if source[0] == target[0] else f"{target[0] - source[0]}.{target[1]}"


def _position(source: int, written: int) -> int:
    return source + written if written < 0 else written


def _address(source: Address, written: int | str) -> Address:
    if isinstance(written, int):
        target = source[0], source[1] - written
    else:
        position, index = written.split(".")
        target = _position(source[0], int(position)), int(index)
    if target >= source or min(target) < 0:
        raise ValueError(f"a step of entry {source[0]} refers to no earlier step")
    return target


def premises_first(roots: Iterable[Key], uses: Callable[[Key], list[Key]], skip: Container[Key] = ()) -> list[Key]:
    """What the roots rest on, each after its premises. It stops at `skip`, so shared steps are walked once a run."""
    ordered: dict[Key, None] = {}
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        key, expanded = pending.pop()
        if expanded:
            ordered[key] = None
        elif key not in ordered and key not in skip:
            pending += [(key, True), *((used, False) for used in reversed(uses(key)))]
    return list(ordered)


def phrases_for(policy: Json) -> str:
    """A preset dictionary for deflate, made of the policy's likely steps. It holds nothing of the evidence."""

    written = dumps(list(_likely_steps(policy))).replace(dumps(_NAME), _NAME.encode())
    return written[-_WINDOW:].decode(errors="ignore")


def _likely_steps(policy: Json) -> Iterator[Json]:
    """The likeliest come last, where deflate refers to them most cheaply."""
    predicates = policy["wordings"]
    about = {key: {"statement": [key, *[_NAME] * len(predicate["places"])]} for key, predicate in predicates.items()}
    yield {"kind": "total", "bindings": {}, "in": [], "out": [], "undecided": [], "witnesses": [], "uses": [2, 1]}
    yield {"kind": "closing", "statements": [{"statement": ["", _NAME], "rule": None}], "circular": True, "uses": [1]}
    for statement in about.values():
        unknown: Json = statement | {"outcome": {"unknown": {}}}
        yield {"kind": "settled", "statements": [unknown], "readings": [{"steps": [], "order": []}], "uses": [1]}
    for rule in policy["rules"]:
        kind, outcome = ("rule", rule["outcome"]) if isinstance(rule["outcome"], bool) else ("value", "")
        yield {"kind": kind, "rule": rule["rule"], **about[rule["about"][0]], "outcome": outcome, "uses": [1]}
    for key, predicate in predicates.items():
        if predicate.get("input") or policy["plain"]:
            for outcome in (True, False) if predicate["type"] == "yes/no" else ("",):
                yield {"kind": "input", **about[key], "outcome": outcome, "uses": []}
    yield {"query": {"whether": ["holds", "", ["record", _NAME]]}, "uses": [1]}


def packed_block(block: Block, name: str, phrases: bytes) -> bytes:
    """`name` is that of the record that the steps mostly speak of. It is written once."""
    token = dumps(name)
    text = dumps([block.records, block.selections, block.blocks, block.steps]).replace(token, _NAME.encode())
    packer = zlib.compressobj(6, zlib.DEFLATED, _RAW_DEFLATE, _MEMORY_LEVEL, zdict=phrases)
    return STEPS_MARK + packer.compress(token + b"\x00" + text) + packer.flush()


def unpacked_block(position: int, payload: bytes, phrases: bytes) -> Block:
    unpacker = zlib.decompressobj(_RAW_DEFLATE, zdict=phrases)
    token, text = unpacker.decompress(payload.removeprefix(STEPS_MARK)).split(b"\x00")
    records, selections, cited, steps = loads(text.replace(_NAME.encode(), token))
    blocks = [_position(position, written) for written in cited]
    if any(used >= position for used in blocks):
        raise ValueError(f"entry {position} refers to a later one")
    return Block(records, selections, blocks, steps)


class StoredProofs:
    """Reads the steps of one run."""

    def __init__(self, payload_at: Callable[[int], bytes], phrases: bytes) -> None:
        self._payload_at = payload_at
        self._phrases = phrases
        self.block = lru_cache(maxsize=20_000)(self._read)

    def _read(self, position: int) -> Block:
        return unpacked_block(position, self._payload_at(position), self._phrases)

    def conclusion_of(self, position: int) -> Address:
        return position, len(self.block(position).steps) - 1

    def uses(self, address: Address) -> list[Address]:
        return [_address(address, used) for used in self.block(address[0]).steps[address[1]]["uses"]]

    def step(self, address: Address, numbers: dict[Address, int]) -> Json:
        """As in a certificate, but for its own number."""
        position, index = address
        # The block is cached, so the caller gets a deep copy. For plain data, marshal makes the quickest one.
        step: Json = marshal.loads(marshal.dumps(self.block(position).steps[index]))
        return with_references(step, lambda used: numbers[_address(address, used)])

    def new_steps(self, conclusion: Address, numbers: dict[Address, int]) -> Iterator[tuple[Address, Json]]:
        """Those that it rests on and that have no number yet. Each gets the next."""
        for address in premises_first(self.uses(conclusion), self.uses, numbers):
            numbers[address] = len(numbers) + 1
            yield address, {"step": len(numbers), **self.step(address, numbers)}

    def new_blocks(self, position: int, seen: Container[int]) -> list[int]:
        """The block and those beneath it, each after those that it uses."""
        return premises_first([position], lambda at: self.block(at).blocks, seen)
