"""Putting things after what they depend on, loops kept together."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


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
        index: sorted({number[needed] for needed in needs[node] if needed in number} - {index})
        for index, node in enumerate(nodes)
    }
    try:
        return [[nodes[index]] for index in TopologicalSorter(edges).static_order()]
    except CycleError:
        import networkx  # slow to load, and most policies have no loop

        # Tarjan's algorithm finishes a group only after all that it needs.
        groups = networkx.strongly_connected_components(networkx.DiGraph(edges))
        return [[nodes[index] for index in sorted(group)] for group in groups]
