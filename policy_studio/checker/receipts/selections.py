"""What the log's selections mean. A long list of members is made of parts, which selections share."""

from __future__ import annotations

from collections.abc import Callable
from hashlib import sha256
from typing import Final

from policy_studio.checker.kernel.errors import Json, require
from policy_studio.checker.kernel.scalars import read_list, read_string
from policy_studio.checker.receipts.entries import compact

_DIGEST_DIGITS: Final = 32


def part_digest(members: Json) -> str:
    """Return the digest by which a part is cited. Its members are names, and citations of other parts."""
    return sha256(compact(members)).hexdigest()[:_DIGEST_DIGITS]


def flattened(members: Json, part: Callable[[str], Json | None]) -> list[str] | None:
    """Return the names in a list of members, with each part that it cites opened in its place.

    `part` gives the members of the part with a digest, or None if that is erased or missing. The result is then None.
    """
    names: list[str] = []
    opened: set[str] = set()
    pending = read_list(members)[::-1]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            names.append(item)
            continue
        digest = read_string(item["part"])
        require(digest not in opened, "a selection cites the part {} twice", digest)
        opened.add(digest)
        if (inner := part(digest)) is None:
            return None
        require(part_digest(inner) == digest, "the part {} does not match its digest", digest)
        pending += reversed(read_list(inner))
    require(len(set(names)) == len(names), "a selection lists a record twice")
    return names


def whole_kind(kind: str) -> Json:
    """Return the key of the input selection that has every record of a kind."""
    return {"kind": kind, "where": []}


def constrained_predicates(selection: Json) -> set[str]:
    """Return the predicates of a member's own record by which an input selection picks it."""
    statements = (constraint["statement"] for constraint in selection["where"])
    return {predicate for predicate, first, *_ in statements if first is None}
