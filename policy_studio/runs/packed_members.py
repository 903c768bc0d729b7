"""The members of a whole run's selections, held as JSON, which takes a third of the memory that lists of names do."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, MutableMapping
from typing import Any

from policy_studio.audit.payloads import dumps, loads
from policy_studio.checker.batch.asked import SelectionName, Selections
from policy_studio.logic.records import SiteName


class PackedMembers(MutableMapping[SelectionName, Any]):
    """It maps a site and the text of a key to the selection's members."""

    def __init__(self) -> None:
        self._by_site: dict[SiteName, dict[str, bytes]] = defaultdict(dict)

    def __getitem__(self, name: SelectionName) -> Any:
        site, key_text = name
        return loads(self._by_site[site][key_text])

    def __setitem__(self, name: SelectionName, members: Any) -> None:
        site, key_text = name
        self._by_site[site][key_text] = dumps(members)

    def __delitem__(self, name: SelectionName) -> None:
        site, key_text = name
        del self._by_site[site][key_text]

    def __contains__(self, name: Any) -> bool:
        return name[1] in self._by_site[name[0]]

    def __iter__(self) -> Iterator[SelectionName]:
        return ((site, key_text) for site, own in list(self._by_site.items()) for key_text in own)

    def __len__(self) -> int:
        return sum(map(len, self._by_site.values()))


def no_selections() -> Selections:
    """Return an empty collection, to which those of each partition or each entry can be added."""
    return Selections(PackedMembers(), {})
