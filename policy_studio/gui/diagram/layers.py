"""Placing the boxes of a graph in layers, so that arrows run one way and pass between boxes. No Qt here."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Final, TypeAlias

Edge: TypeAlias = tuple[int, int]  # from a box to one that it needs

_SWEEPS: Final = 4
_LANE: Final = 4.0  # the room for an arrow that passes through a layer


@dataclass(frozen=True, slots=True)
class Layers:
    layer: list[int]  # by box
    middle: list[float]  # by box, across its layer
    passages: dict[Edge, list[float]]  # where an edge crosses each layer between its ends


def in_layers(breadths: Sequence[float], edges: Sequence[Edge], gap: float) -> Layers:
    """A box lies past all that need it, except along an edge that closes a loop."""
    count = len(breadths)
    met, finished = _walk(count, edges)
    forward = [(upper, lower) for upper, lower in edges if finished[upper] > finished[lower]]
    layer = [0] * count
    for upper, lower in sorted(forward, key=lambda edge: -finished[edge[0]]):
        layer[lower] = max(layer[lower], layer[upper] + 1)
    sizes, chains = [*breadths], {}
    above: dict[int, list[int]] = defaultdict(list)
    below: dict[int, list[int]] = defaultdict(list)
    for upper, lower in forward:
        between = range(layer[upper] + 1, layer[lower])
        chain = chains[upper, lower] = range(len(layer), len(layer) + len(between))
        layer += between
        sizes += [_LANE] * len(between)
        met += [met[lower]] * len(between)
        for first, second in pairwise([upper, *chain, lower]):
            below[first].append(second)
            above[second].append(first)
    rows: list[list[int]] = [[] for _ in range(max(layer, default=-1) + 1)]
    for node in sorted(range(len(layer)), key=met.__getitem__):
        rows[layer[node]].append(node)
    middle = [0.0] * len(layer)
    for neighbours, order in [(above, rows), (below, rows[::-1])] * _SWEEPS:
        for nodes in order:
            near = {node: neighbours[node] or [node] for node in nodes}
            wanted = {node: sum(middle[other] for other in others) / len(others) for node, others in near.items()}
            nodes.sort(key=wanted.__getitem__)
            spread = _spread([wanted[node] for node in nodes], [sizes[node] + gap for node in nodes])
            for node, place in zip(nodes, spread, strict=True):
                middle[node] = place
    return Layers(layer[:count], middle[:count], {edge: [middle[n] for n in chain] for edge, chain in chains.items()})


def _walk(count: int, edges: Sequence[Edge]) -> tuple[list[int], list[int]]:
    """When a depth-first walk meets each box, and when it leaves it. It starts from those that nothing needs."""
    needs: list[list[int]] = [[] for _ in range(count)]
    for upper, lower in edges:
        needs[upper].append(lower)
    needed = {lower for upper, lower in edges if upper != lower}
    met, finished, clock = [0] * count, [0] * count, 0
    pending = [(node, True) for node in sorted(range(count), key=needed.__contains__)][::-1]
    while pending:
        node, entering = pending.pop()
        clock += 1
        if not entering:
            finished[node] = clock
        elif not met[node]:
            met[node] = clock
            pending += [(node, False), *((lower, True) for lower in reversed(needs[node]))]
    return met, finished


def _spread(wanted: Sequence[float], sizes: Sequence[float]) -> list[float]:
    """The nearest places, in the same order, at which nothing overlaps: neighbours that would are moved as one."""
    offsets = [end - size / 2 for end, size in zip(accumulate(sizes), sizes, strict=True)]
    pools: list[tuple[float, int]] = []
    for place, offset in zip(wanted, offsets, strict=True):
        total, members = place - offset, 1
        while pools and pools[-1][0] / pools[-1][1] > total / members:
            more, others = pools.pop()
            total, members = total + more, members + others
        pools.append((total, members))
    shifts = (total / members for total, members in pools for _ in range(members))
    return [shift + offset for shift, offset in zip(shifts, offsets, strict=True)]
