"""Putting things after what they depend on, loops kept together."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import repeat
from typing import Final, TypeVar

Node = TypeVar("Node", bound=Hashable)

_FEW: Final = 50


def reachable(starts: Iterable[Node], needs: Mapping[Node, Collection[Node]]) -> set[Node]:
    """The starts, and all that they need."""
    found = set(starts)
    pending = list(found)
    while pending:
        new = [needed for needed in needs.get(pending.pop(), ()) if needed not in found]
        found.update(new)
        pending += new
    return found


def groups_in_order(needs: Mapping[Node, Collection[Node]]) -> list[list[Node]]:
    """The strongly connected groups, each after those it needs. Needs that are not keys are ignored."""
    nodes = list(needs)
    if len(nodes) < 2:
        return [nodes] if nodes else []
    number = {node: index for index, node in enumerate(nodes)}
    edges = {
        index: sorted({*map(number.get, needed, repeat(index))} - {index}) if needed else []
        for index, needed in enumerate(needs.values())
    }
    groups = _few_in_order(edges) if len(nodes) <= _FEW else _many_in_order(edges)
    return [[nodes[index] for index in group] for group in groups]


def _few_in_order(edges: Mapping[int, Sequence[int]]) -> Iterable[list[int]]:
    """Those of one group reach the same nodes, and more than any group that they need."""
    groups: dict[frozenset[int], list[int]] = {}
    for node in edges:
        groups.setdefault(frozenset(reachable([node], edges) if edges[node] else [node]), []).append(node)
    return map(groups.__getitem__, sorted(groups, key=len))


def _many_in_order(edges: Mapping[int, Sequence[int]]) -> Iterable[list[int]]:
    try:
        return [[node] for node in TopologicalSorter(edges).static_order()]
    except CycleError:
        import networkx  # it takes longer to load than a small policy does to decide

        # Tarjan's algorithm finishes a group only after all that it needs.
        return map(sorted, networkx.strongly_connected_components(networkx.DiGraph(edges)))
