"""Transitive closure, by passing whole groups of pairs along the edges of a graph."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import compress

from policy_studio.reasoner.relational.relations import BATCH_ROWS, Group


def pass_on(
    groups: list[Group], sources: Sequence[Group], not_source: bool, not_target: bool, on_growth: Callable[[int], None]
) -> list[int]:
    """Give each row the groups of its sources, theirs first. `on_growth` is told now and then how many there are.

    Return the rows that lie on a cycle and had to be read too early. Their groups are yet to be passed on.
    """
    unfinished = bytearray(map(bool, sources))
    early: dict[int, None] = {}
    count = reported = 0
    for row in _sources_first(sources):
        found: set[int] = set()
        for source in sources[row]:
            if unfinished[source]:
                early[source] = None
            elif not_source and source not in found:
                found.update(groups[source])
                found.discard(source)
            else:
                found.update(groups[source])
        if not_target:
            found.discard(row)
        found.update(groups[row])
        groups[row] = tuple(found)
        unfinished[row] = False
        count += len(found)
        if count > reported + BATCH_ROWS:
            on_growth(count)
            reported = count
    return list(early)


def _sources_first(sources: Sequence[Group]) -> Iterator[int]:
    """Yield the rows that have sources, in the order in which a depth-first search leaves them.

    The graph may have millions of edges, so it is walked where it lies and not copied into networkx.
    """
    unseen = bytearray(map(bool, sources))
    for root in compress(range(len(sources)), unseen):
        unseen[root] = False
        row, rest, path = root, iter(sources[root]), []
        while True:
            for source in rest:
                if unseen[source]:
                    unseen[source] = False
                    path.append((row, rest))
                    row, rest = source, iter(sources[source])
                    break
            else:
                yield row
                if not path:
                    break
                row, rest = path.pop()
