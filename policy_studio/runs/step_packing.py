"""Sorting a proof graph's steps into the log's blocks, each step when a decision first needs it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from policy_studio.audit.stored.steps import Address, Block, packed_block, reference, with_references
from policy_studio.logic.json_codec import Json
from policy_studio.reasoner.proof.graph import ProofGraph, Step
from policy_studio.reasoner.session import Conclusion


@dataclass(frozen=True, slots=True)
class ProvedDecision:
    """A decision whose conclusion the checker has passed, with its question as it is to be logged."""

    question: str
    answer: str | list[str]
    conclusion: Conclusion
    outcome: str
    about: tuple[tuple[str, str], ...]


class PackedDecision(NamedTuple):
    """A decision with its new blocks of steps. In the log, its entry follows those."""

    blocks: list[bytes]
    question: str
    answer: str | list[str]
    proof: int  # which of the blocks ends in its conclusion
    outcome: str
    about: tuple[tuple[str, str], ...]


class StepPacker:
    """Packs each step of a proof graph once.

    Blocks cite one another by distance, so a partition can be packed before its place in the log is known.
    """

    def __init__(self, graph: ProofGraph, phrases: bytes, position_of: Callable[[str, str], int]) -> None:
        """`position_of` finds a record's entry, by kind and name."""
        self._graph = graph
        self._phrases = phrases
        self._position_of = position_of
        self._addresses: dict[int, Address] = {}
        self.selections: dict[int, int] = {}  # by place in the graph, the position of each that is stored

    def positions(self) -> set[int]:
        """Return the positions of the selections and blocks that later decisions may build on."""
        return {*self.selections.values(), *(position for position, _ in self._addresses.values())}

    def new_steps(self, conclusion: Conclusion) -> list[int]:
        """Return the steps that a conclusion rests on and that are not packed yet, each after its premises."""
        return self._graph.cone(conclusion.body["uses"], self._addresses)

    def new_selections(self, steps: Iterable[int], conclusion: Conclusion) -> list[int]:
        """Return the selections that the steps or the conclusion use, and that are not stored yet."""
        used = chain(*(self._graph[number].selections for number in steps), conclusion.selections)
        return [index for index in dict.fromkeys(used) if index not in self.selections]

    def packed(self, decision: ProvedDecision, steps: Iterable[int], start: int) -> PackedDecision:
        """Pack a decision with these new steps, whose selections are stored. Its blocks take positions from `start`."""
        drafts = _Drafts(start, self._addresses)
        for number in steps:
            self._addresses[number] = drafts.place(self._graph[number])
        # The query may name a record that the proof does not need. Steps that others share must not keep that name.
        proof, _ = drafts.place(decision.conclusion, naming=decision.about)
        blocks = list(map(self._payload, drafts.by_position.values()))
        return PackedDecision(
            blocks, decision.question, decision.answer, proof - start, decision.outcome, decision.about
        )

    def _payload(self, draft: _Draft) -> bytes:
        records = [self._position_of(kind, name) for kind, name in draft.records]
        blocks = sorted(used - draft.position for used in draft.blocks)
        block = Block(records, [self.selections[index] for index in draft.selections], blocks, draft.steps)
        _, first_name = draft.records[0] if draft.records else ("", "")
        return packed_block(block, first_name, self._phrases)


@dataclass(slots=True)
class _Draft:
    """A block that the decision in hand may still add steps to."""

    position: int
    records: tuple[tuple[str, str], ...]
    selections: tuple[int, ...]
    blocks: frozenset[int]
    steps: list[Json] = field(default_factory=list)

    def covers(self, part: Step | Conclusion, used: frozenset[int]) -> bool:
        """Return True if the block already rests on all that a step does. `used` are the blocks of its premises."""
        return (
            used - {self.position} <= self.blocks
            and set(part.records).issubset(self.records)
            and set(part.selections).issubset(self.selections)
        )


class _Drafts:
    """Sorts one decision's new steps into blocks, which will take the next positions in the log."""

    def __init__(self, start: int, addresses: dict[int, Address]) -> None:
        self.by_position: dict[int, _Draft] = {}
        self._by_needs: dict[object, _Draft] = {}
        self._start = start
        self._addresses = addresses

    def place(self, part: Step | Conclusion, naming: Iterable[tuple[str, str]] = ()) -> Address:
        """Put a step in a block that rests on exactly what it does, and return its address.

        The block must also cite the records in `naming`.
        """
        used = frozenset(self._addresses[number][0] for number in part.body["uses"])
        needs = frozenset(part.records), frozenset(part.selections), used
        draft = self.by_position.get(max(used, default=-1))
        if draft is None or not draft.covers(part, used):
            draft = self._by_needs.get(needs)
        if draft is None or not set(naming).issubset(draft.records):
            draft = _Draft(self._start + len(self.by_position), part.records, part.selections, used)
            self.by_position[draft.position] = self._by_needs[needs] = draft
        address = draft.position, len(draft.steps)
        draft.steps.append(with_references(part.body, lambda number: reference(address, self._addresses[number])))
        return address
