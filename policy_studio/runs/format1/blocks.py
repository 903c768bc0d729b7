"""A run's steps as format 1 stored them: each once, in compressed blocks.

All the steps of a block rest on exactly the same records and selections. So an erasure takes a block whole or leaves
it whole, and a certificate that uses any of its steps needs all of its evidence.
"""

from __future__ import annotations

import zlib
from collections.abc import Container, Iterator
from copy import deepcopy
from functools import lru_cache
from typing import Final, NamedTuple, TypeAlias

from policy_studio.audit.log import Log
from policy_studio.audit.payloads import loads
from policy_studio.logic.graphs import premises_first
from policy_studio.logic.json_codec import Json

# An address is a block's position, and a step's index in it.
Address: TypeAlias = tuple[int, int]

_RAW_DEFLATE: Final = -15
_NAME: Final = b"\x01"  # This stands for a record's name. JSON never holds a bare control character.
_BLOCKS_KEPT: Final = 20_000


class Block(NamedTuple):
    """Steps that are stored in one entry, with the positions of the entries that they use directly."""

    records: list[int]
    selections: list[int]
    blocks: list[int]
    steps: list[Json]  # A reference is how far back in this block the step lies, or else "block.index".


class StoredSteps:
    """Reads the steps of one run."""

    def __init__(self, log: Log, run: Json) -> None:
        self._log = log
        self._phrases = str.encode(log.leaf(run["phrases"], "phrases").data[1])
        self.block = lru_cache(maxsize=_BLOCKS_KEPT)(self._read)

    def _read(self, position: int) -> Block:
        unpacker = zlib.decompressobj(_RAW_DEFLATE, zdict=self._phrases)
        name, text = unpacker.decompress(self._log.leaf(position, "steps").payload[1:]).split(b"\x00")
        records, selections, cited, steps = loads(text.replace(_NAME, name))
        blocks = [_position(position, written) for written in cited]
        if any(used >= position for used in blocks):
            raise ValueError(f"entry {position} refers to a later one")
        return Block(records, selections, blocks, steps)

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
        step = deepcopy(self.stored_step(address))
        step.pop("step", None)
        step["uses"] = [numbers[used] for used in self.uses(address)]
        for reading in step.get("readings", ()):
            reading["steps"] = [numbers[_address(address, used)] for used in reading["steps"]]
        return step

    def new_steps(self, conclusion: Address, numbers: dict[Address, int]) -> Iterator[Json]:
        """Yield the steps that a conclusion rests on and that have no number yet. Each gets the next in `numbers`."""
        for address in premises_first(self.uses(conclusion), self.uses, numbers):
            numbers[address] = len(numbers) + 1
            yield {"step": len(numbers), **self.step(address, numbers)}

    def new_blocks(self, position: int, seen: Container[int]) -> list[int]:
        """Return the block at this position and those beneath it, but for those seen, each after those that it uses."""
        return premises_first([position], lambda at: self.block(at).blocks, seen)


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
