"""Placing the boxes of a graph in layers, so that arrows run one way and pass between boxes. No Qt here.

It is Sugiyama's method: break the cycles, layer by longest paths, put a dummy node wherever an edge crosses a layer,
and order each layer by the barycentres of its neighbours.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Final, NamedTuple, TypeAlias

Edge: TypeAlias = tuple[int, int]  # It leads from a box to one that it needs.

_PASSES: Final = 4
_DUMMY_BREADTH: Final = 4.0  # This is the room for an arrow that passes through a layer.


@dataclass(frozen=True, slots=True)
class Layers:
    """Where each box lies, and where each edge runs. An edge that closes a loop has no passage."""

    layer: list[int]  # by box
    middle: list[float]  # by box, across its layer
    passages: dict[Edge, list[float]]  # where an edge crosses each layer between its ends


class _Pool(NamedTuple):
    """Neighbours that are moved as one, by the mean of the shifts that they want."""

    total: float
    members: int

    @property
    def shift(self) -> float:
        return self.total / self.members


def in_layers(breadths: Sequence[float], edges: Sequence[Edge], gap: float) -> Layers:
    """Place the boxes so that each lies past all that need it, except along an edge that closes a loop."""
    count = len(breadths)
    if not count:
        return Layers([], [], {})
    layer, preorder, forward = _layered(count, edges)

    sizes, dummies = [*breadths], {}
    above: dict[int, list[int]] = defaultdict(list)
    below: dict[int, list[int]] = defaultdict(list)
    for upper, lower in forward:
        between = range(layer[upper] + 1, layer[lower])
        chain = dummies[upper, lower] = range(len(layer), len(layer) + len(between))
        layer += between
        sizes += [_DUMMY_BREADTH] * len(between)
        preorder += [preorder[lower]] * len(between)
        for first, second in pairwise([upper, *chain, lower]):
            below[first].append(second)
            above[second].append(first)

    rows: list[list[int]] = [[] for _ in range(max(layer) + 1)]
    for node in sorted(range(len(layer)), key=preorder.__getitem__):
        rows[layer[node]].append(node)
    middle = [0.0] * len(layer)
    room = [size + gap for size in sizes]
    for _ in range(_PASSES):
        for nodes in rows:
            _move_to_barycentres(nodes, above, room, middle)
        for nodes in reversed(rows):
            _move_to_barycentres(nodes, below, room, middle)
    passages = {edge: [middle[node] for node in chain] for edge, chain in dummies.items()}
    return Layers(layer[:count], middle[:count], passages)


def _layered(count: int, edges: Sequence[Edge]) -> tuple[list[int], list[int], list[Edge]]:
    """Return each box's layer, its rank in a depth-first search, and the edges that close no loop in that search."""
    import networkx  # It is slow to load, so it waits until a diagram is looked at.

    needed = {lower for upper, lower in edges if upper != lower}
    graph = networkx.DiGraph()
    graph.add_nodes_from(sorted(range(count), key=needed.__contains__))  # The search starts from what nothing needs.
    graph.add_edges_from(edges)
    met = {node: rank for rank, node in enumerate(networkx.dfs_preorder_nodes(graph))}
    left = {node: rank for rank, node in enumerate(networkx.dfs_postorder_nodes(graph))}
    forward = [(upper, lower) for upper, lower in edges if left[upper] > left[lower]]
    graph.remove_edges_from(set(edges) - set(forward))
    depth = {node: depth for depth, nodes in enumerate(networkx.topological_generations(graph)) for node in nodes}
    return [depth[node] for node in range(count)], [met[node] for node in range(count)], forward


def _move_to_barycentres(
    nodes: list[int], neighbours: Mapping[int, list[int]], room: Sequence[float], middle: list[float]
) -> None:
    """Sort one layer's nodes by the mean position of their neighbours, and move them as near to it as they fit."""
    wanted = {}
    for node in nodes:
        others = neighbours.get(node) or [node]
        wanted[node] = sum(middle[other] for other in others) / len(others)
    nodes.sort(key=wanted.__getitem__)
    positions = _spread([wanted[node] for node in nodes], [room[node] for node in nodes])
    for node, position in zip(nodes, positions, strict=True):
        middle[node] = position


def _spread(wanted: Sequence[float], sizes: Sequence[float]) -> list[float]:
    """Return the nearest positions, in the same order, at which nothing overlaps, by pooling adjacent violators."""
    offsets = [end - size / 2 for end, size in zip(accumulate(sizes), sizes, strict=True)]
    pools: list[_Pool] = []
    for position, offset in zip(wanted, offsets, strict=True):
        pool = _Pool(position - offset, 1)
        while pools and pools[-1].shift > pool.shift:
            before = pools.pop()
            pool = _Pool(pool.total + before.total, pool.members + before.members)
        pools.append(pool)
    shifts = (pool.shift for pool in pools for _ in range(pool.members))
    return [shift + offset for shift, offset in zip(shifts, offsets, strict=True)]
