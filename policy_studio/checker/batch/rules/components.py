"""The strongly connected components of a graph, in levels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

_UNSEEN: Final = -1


def levels(reads: Sequence[Sequence[int]]) -> list[list[list[int]]]:
    """Return the components of the graph in which node n reads the nodes `reads[n]`, by Tarjan's algorithm.

    Each level is a list of components, and a component reads only itself and those of earlier levels.
    """
    order = [_UNSEEN] * len(reads)  # This numbers the nodes as the search reaches them.
    lowest = [0] * len(reads)  # This is the least such number on the stack that a node is known to reach.
    level_of = [_UNSEEN] * len(reads)  # A node gets its level when its component is complete.
    found = [[[node] for node, own in enumerate(reads) if not own]]  # Most nodes read none, and need no search.
    for (node,) in found[0]:
        order[node] = level_of[node] = 0
    stack: list[int] = []
    reached = 0
    for root in range(len(reads)):
        path = [(root, iter(reads[root]))] if order[root] == _UNSEEN else []
        while path:
            node, unread = path[-1]
            if order[node] == _UNSEEN:
                order[node] = lowest[node] = reached
                reached += 1
                stack.append(node)
            for other in unread:
                if order[other] == _UNSEEN:
                    path.append((other, iter(reads[other])))
                    break
                if level_of[other] == _UNSEEN:
                    lowest[node] = min(lowest[node], order[other])
            else:
                path.pop()
                if lowest[node] < order[node]:
                    lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[node])
                    continue
                component = [stack.pop()]
                while component[-1] != node:
                    component.append(stack.pop())
                level = 1 + max([level_of[other] for member in component for other in reads[member]], default=_UNSEEN)
                for member in component:
                    level_of[member] = level
                if level == len(found):
                    found.append([])
                found[level].append(component)
    return found
