"""Choose the lists that are worth trying for a field that holds one."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Final

from policy_studio.logic.lists import items_of, list_of
from policy_studio.logic.values import Text, Type, Value

_FEW_CHOICES: Final = 5  # With up to this many choices, every list is tried.


def are_all_tried(list_type: Type) -> bool:
    return 0 < len(list_type.choices) <= _FEW_CHOICES


def lists_to_try(list_type: Type, stated: Sequence[Value], sought: Sequence[Text]) -> list[Value]:
    """Return lists for the field, with those that are most like the stated one first.

    `sought` has the items that the policy looks for, which serve where the type has no choices.
    """
    present = {item for text in stated if isinstance(text, str) for item in items_of(text)}
    items = [Text(choice) for choice in list_type.choices] or [item for text in sought for item in items_of(text)]
    if are_all_tried(list_type):
        options = [set(some) for size in range(len(items)) for some in combinations(items, size + 1)]
    else:
        options = [*(present ^ {item} for item in items), *({item} for item in items), present - {*items}, {*items}]
    nearest_first = sorted(filter(None, options), key=lambda option: len(option ^ present))
    return list(dict.fromkeys(map(list_of, nearest_first)))
