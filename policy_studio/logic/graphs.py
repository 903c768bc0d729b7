"""Reachability and dependency order, in a graph that is given by what each node needs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Container, Hashable, Iterable, Mapping
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def reachable(starts: Iterable[Vertex], needs: Mapping[Vertex, Collection[Vertex]]) -> set[Vertex]:
    """Return the starts and all that they need, directly or not.

    This must not use networkx: `language` calls it inside an audit pack's checker, which runs on a bare Python.
    """
    found = set(starts)
    pending = list(found)
    while pending:
        new = [needed for needed in needs.get(pending.pop(), ()) if needed not in found]
        found.update(new)
        pending += new
    return found


def components_in_order(needs: Mapping[Vertex, Collection[Vertex]]) -> list[list[Vertex]]:
    """Return the strongly connected components, each after those that it needs. Needs that are not keys are ignored.

    The result depends only on the order of the keys, which each component keeps, so proofs come out alike in every run.
    """
    nodes = list(needs)
    if len(nodes) < 2:  # Most calls for a proof are this small, and need no graph.
        return [nodes] if nodes else []

    import networkx  # An audit pack's checker imports this module, and has no networkx.

    position = {node: index for index, node in enumerate(nodes)}
    graph = networkx.DiGraph()
    graph.add_nodes_from(range(len(nodes)))
    for index, needed in enumerate(needs.values()):
        targets = sorted(position[other] for other in needed if other in position)
        graph.add_edges_from((index, target) for target in targets)
    # Tarjan's algorithm, which networkx uses, finishes a component only after all that it needs.
    components = networkx.strongly_connected_components(graph)
    return [[nodes[index] for index in sorted(component)] for component in components]


def premises_first(
    roots: Iterable[Vertex], uses: Callable[[Vertex], list[Vertex]], skip: Container[Vertex] = ()
) -> list[Vertex]:
    """Return the roots and what they rest on, depth first and each after its premises. Nothing in `skip` is entered.

    A graph may be read from the log as it is walked, and each shared step once a run, so networkx cannot be given it.
    """
    ordered: dict[Vertex, None] = {}
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        vertex, expanded = pending.pop()
        if expanded:
            ordered[vertex] = None
        elif vertex not in ordered and vertex not in skip:
            pending.append((vertex, True))
            pending += [(used, False) for used in reversed(uses(vertex))]
    return list(ordered)
