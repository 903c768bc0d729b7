"""Selections and their parts, to and from their entries."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from policy_studio.audit.log import Log
from policy_studio.audit.payloads import dumps, loads
from policy_studio.checker.kernel.errors import require
from policy_studio.checker.kernel.reader import read_site
from policy_studio.checker.kernel.sites import SiteName, json_text
from policy_studio.checker.receipts.entries import part_key, selection_key, site_prefix
from policy_studio.checker.receipts.selections import flattened
from policy_studio.logic.json_codec import Json


class LoggedSelection(NamedTuple):
    """A selection as its run logs it."""

    site: SiteName | None  # An input selection has none.
    key_text: str
    members: Any  # This is a list of names and citations of parts, or the bare name of a witness.


def selection_payloads(run: int, selections: Iterable[tuple[SiteName | None, str, Any]]) -> list[bytes]:
    """Return the entries of these selections, in the order of the log's index, which makes adding them much quicker."""
    return sorted([b"%b%b]" % (selection_key(run, site, key), dumps(members)) for site, key, members in selections])


def part_payloads(run: int, parts: Iterable[tuple[str, Any]]) -> list[bytes]:
    """Return the entries of these parts, each a digest with its members, in the order of the log's index."""
    return sorted([b"%b%b]" % (part_key(run, digest), dumps(members)) for digest, members in parts])


def input_selection(encoded: Json) -> LoggedSelection:
    """Return an input selection of a certificate as it is logged."""
    return LoggedSelection(None, json_text({"kind": encoded["kind"], "where": encoded["where"]}), encoded["members"])


def read_selection(run: int, payload: bytes) -> LoggedSelection:
    """Return the selection in an entry of this run. Raise Rejected unless the index would find it by its key text."""
    _, _, site, key, members = loads(payload)
    site = None if site is None else read_site(site)
    prefix, (written, _, _) = site_prefix(run, site), payload.partition(b",\t")
    require(written == prefix + dumps(key), "a selection is of another run, or its key is malformed")
    return LoggedSelection(site, written[len(prefix) :].decode(), members)


def read_part(run: int, payload: bytes) -> tuple[str, Any]:
    """Return the digest and the members in an entry of this run. Raise Rejected unless the index would find it."""
    _, _, digest, members = loads(payload)
    require(payload.startswith(part_key(run, digest)), "a part is of another run, or its key is malformed")
    return digest, members


def logged_members(log: Log, run: int, site: SiteName | None, key_text: str) -> Sequence[str] | None:
    """Return the names in a selection of the run, or its one witness. Return None if any of it is erased or missing."""
    leaf = log.find_selection(run, site, key_text)
    if leaf is None:
        return None
    members = leaf.data[-1]
    return [members] if isinstance(members, str) else flattened(members, partial(_part_members, log, run))


def _part_members(log: Log, run: int, digest: str) -> Any:
    leaf = log.find_part(run, digest)
    return leaf and leaf.data[-1]
