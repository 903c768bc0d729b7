"""Putting things after what they depend on, loops kept together."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import filterfalse, repeat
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
    edges: list[list[int]] = []
    for index, needed in enumerate(needs.values()):
        edges.append(sorted({*map(number.get, needed, repeat(index))} - {index}) if needed else [])
    if len(order := _in_layers(edges)) == len(nodes):
        return [[nodes[index]] for index in order]
    return [[nodes[index] for index in sorted(group)] for group in _loops(edges)]


def _in_layers(edges: Sequence[Sequence[int]]) -> list[int]:
    """Kahn's algorithm. It leaves out the loops, and whatever needs one."""
    readers: dict[int, list[int]] = {}
    for node, needed in enumerate(edges):
        readers.setdefault(node, [])
        for other in needed:
            readers.setdefault(other, []).append(node)
    waiting = list(map(len, edges))
    order = [node for node in readers if not waiting[node]]
    for node in order:
        for reader in readers[node]:
            waiting[reader] -= 1
            if not waiting[reader]:
                order.append(reader)
    return order


def _loops(edges: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """Tarjan's algorithm, which finishes a group only after all that it needs."""
    lowest: dict[int, int] = {}  # the earliest place among the unfinished that each reaches
    unfinished: list[int] = []
    path = [(-1, -1, iter(range(len(edges))))]  # each node with its own place, and the needs that are left to follow
    while path:
        node, place, needed = path[-1]
        if (new := next(filterfalse(lowest.__contains__, needed), None)) is not None:
            lowest[new] = len(unfinished)
            path.append((new, len(unfinished), iter(edges[new])))
            unfinished.append(new)
            continue
        path.pop()
        if path:
            lowest[node] = min([place, *map(lowest.__getitem__, edges[node])])
            if lowest[node] == place:
                yield (group := unfinished[place:])
                del unfinished[place:]
                lowest.update(dict.fromkeys(group, len(edges)))
