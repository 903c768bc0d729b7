"""A run's steps as the log stores them: each once, in compressed blocks.

All the steps of a block rest on exactly the same records and selections. So an erasure takes a block whole or leaves
it whole, and a certificate that uses any of its steps needs all of its evidence.
"""

from __future__ import annotations

import marshal
import zlib
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Final, TypeAlias

from policy_studio.audit.payloads import dumps, loads
from policy_studio.logic.graphs import premises_first
from policy_studio.logic.json_codec import Json

# An address is a block's position, and a step's index in it.
Address: TypeAlias = tuple[int, int]

STEPS_MARK: Final = b"S"
_RAW_DEFLATE: Final = -15
_COMPRESSION_LEVEL: Final = 6
_MEMORY_LEVEL: Final = 5  # Blocks are small, and larger tables take longer to clear than to use.
_WINDOW: Final = 32_768
_NAME: Final = "\x01"  # This stands for a record's name. JSON never holds a bare control character.


@dataclass(frozen=True, slots=True)
class Block:
    """Steps that are stored in one entry, with the positions of the entries that they use directly."""

    records: list[int]
    selections: list[int]
    blocks: list[int]  # those whose steps it uses; as stored, a negative one counts back from this block
    steps: list[Json]  # a reference is how far back in this block the step lies, or else "block.index"


def with_references(step: Json, translate: Callable[[Any], Any]) -> Json:
    """Return a shallow copy without a number of its own, with each reference to another step translated."""
    copy = step | {"uses": list(map(translate, step["uses"]))}
    copy.pop("step", None)
    if "readings" in step:
        copy["readings"] = [reading | {"steps": list(map(translate, reading["steps"]))} for reading in step["readings"]]
    return copy


def reference(source: Address, target: Address) -> int | str:
    """Return how the step at `source` refers to the one at `target`, as it is stored."""
    (source_block, source_index), (target_block, target_index) = source, target
    if source_block == target_block:
        return source_index - target_index
    return f"{target_block - source_block}.{target_index}"


def _position(source: int, written: int) -> int:
    """Return the position that a block at `source` means. A negative number counts back from that block."""
    return source + written if written < 0 else written


def _address(source: Address, written: int | str) -> Address:
    """Return the address that a stored reference means in the step at `source`. It must be an earlier step's."""
    source_block, source_index = source
    if isinstance(written, int):
        target = source_block, source_index - written
    else:
        position, index = written.split(".")
        target = _position(source_block, int(position)), int(index)
    if target >= source or min(target) < 0:
        raise ValueError(f"a step of entry {source_block} refers to no earlier step")
    return target


def phrases_for(policy: Json) -> str:
    """Return a preset dictionary for deflate, made of the policy's likely steps. It holds nothing of the evidence."""
    written = dumps(list(_likely_steps(policy))).replace(dumps(_NAME), _NAME.encode())
    return written[-_WINDOW:].decode(errors="ignore")


def _likely_steps(policy: Json) -> Iterator[Json]:
    """Yield steps that the policy's proofs may have. The likeliest come last, where deflate finds them cheapest."""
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
    """Return a block's payload. `name` is that of the record that the steps mostly speak of, and is written once."""
    token = dumps(name)
    text = dumps([block.records, block.selections, block.blocks, block.steps]).replace(token, _NAME.encode())
    packer = zlib.compressobj(_COMPRESSION_LEVEL, zlib.DEFLATED, _RAW_DEFLATE, _MEMORY_LEVEL, zdict=phrases)
    return STEPS_MARK + packer.compress(token + b"\x00" + text) + packer.flush()


def unpacked_block(position: int, payload: bytes, phrases: bytes) -> Block:
    """Return the block in the entry at this position, with the positions of the blocks that it uses made absolute."""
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
        """Return the address of the conclusion that ends the block at this position."""
        return position, len(self.block(position).steps) - 1

    def stored_step(self, address: Address) -> Json:
        position, index = address
        return self.block(position).steps[index]

    def uses(self, address: Address) -> list[Address]:
        return [_address(address, used) for used in self.stored_step(address)["uses"]]

    def step(self, address: Address, numbers: dict[Address, int]) -> Json:
        """Return a step as a certificate has it, but without a number of its own."""
        # The block is cached, so the caller gets a deep copy. For plain data, marshal makes the quickest one.
        step: Json = marshal.loads(marshal.dumps(self.stored_step(address)))
        return with_references(step, lambda used: numbers[_address(address, used)])

    def new_steps(self, conclusion: Address, numbers: dict[Address, int]) -> Iterator[Json]:
        """Yield the steps that a conclusion rests on and that have no number yet. Each gets the next in `numbers`."""
        for address in premises_first(self.uses(conclusion), self.uses, numbers):
            numbers[address] = len(numbers) + 1
            yield {"step": len(numbers), **self.step(address, numbers)}

    def new_blocks(self, position: int, seen: Container[int]) -> list[int]:
        """Return the block at this position and those beneath it, but for those seen, each after those that it uses."""
        return premises_first([position], lambda at: self.block(at).blocks, seen)
