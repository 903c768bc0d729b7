"""The keyed selections that a certificate shows, found by site and key. `sites.py` says what those are.

Their members are taken on trust here, since only all of a run's records could confirm them. What is checked is that
each is used for no binder but its own, and for no other key.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Final

from policy_studio.checker.kernel.errors import Json, Rejected, require
from policy_studio.checker.kernel.model import KeyedSelection, Query
from policy_studio.checker.kernel.policy import Policy
from policy_studio.checker.kernel.sites import Site, SiteName, Sites, written_key_value
from policy_studio.checker.kernel.terms import Binder
from policy_studio.checker.kernel.truth import Truth
from policy_studio.checker.kernel.values import Value

# Keys are compared as text, since Python takes True for 1. The order of an object's members means nothing in JSON.
_CANONICAL: Final = json.JSONEncoder(sort_keys=True)


class KeyedSelections:
    """The keyed selections that have been accepted so far."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._members: dict[tuple[SiteName, str], dict[str, None]] = {}
        self._selected_sites: dict[int, Site] = {}  # The key is the identity of the site's binder.
        self._of_questions: dict[str, list[KeyedSelection]] = defaultdict(list)
        self.used: set[tuple[SiteName, str]] = set()  # These are the identities of those that were looked up.

    @cached_property
    def _sites(self) -> Sites:
        return Sites(self._policy)

    def add(self, selection: KeyedSelection) -> None:
        require(not self._policy.is_format_1, "format 1 has no keyed selections")
        identity = identity_of(selection.site, selection.key)
        require(identity not in self._members, "a selection stands twice")
        owner, _ = selection.site
        if isinstance(owner, str):  # Its site is known only once the question's query is.
            self._of_questions[owner].append(selection)
        else:
            self._attach(selection)
        self._members[identity] = dict.fromkeys(selection.members)

    def admit_query(self, question: str, query: Query) -> None:
        """Let the query's binders use the selections that name its question."""
        if question in self._of_questions:
            self._sites.add_query(question, query)
            for selection in self._of_questions[question]:
                self._attach(selection)

    def _attach(self, selection: KeyedSelection) -> None:
        site = self._sites.named(selection.site)
        if site is None:
            raise Rejected(f"a selection is of the site {list(selection.site)}, which does not exist")
        if selection.kind != site.variable.kind:
            raise Rejected(f"a selection has {selection.kind} records where {site.variable.kind} records belong")
        require(len(selection.key) == len(site.key_terms), "a selection's key does not fit its site")
        self._selected_sites[id(site.variable)] = site

    def site_of(self, binder: Binder) -> Site | None:
        """Return the binder's site, or None if there is no selection of it."""
        return self._selected_sites.get(id(binder))

    def members(self, site: Site, key: Iterable[Value | Truth]) -> Collection[str] | None:
        """Return the members of the site's selection for this key, in order, or None if there is no such selection."""
        identity = identity_of(site.name, list(map(written_key_value, key)))
        if identity not in self._members:
            return None
        self.used.add(identity)
        return self._members[identity]


def identity_of(site: SiteName, key: Sequence[Json]) -> tuple[SiteName, str]:
    """Return what tells a keyed selection from any other. The key is as a certificate writes it."""
    return site, _CANONICAL.encode(key)
