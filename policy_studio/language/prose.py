"""Putting words together into sentences and lists."""

from __future__ import annotations

from collections.abc import Sequence


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    return capitalised(text) + "."


def listed(parts: Sequence[str], joiner: str = "and", most: int | None = None) -> str:
    """Return `A, B and C`. A list that is well over `most` long ends in `and 5 more`."""
    if most is not None and len(parts) > most + 1:
        parts = [*parts[:most], f"{len(parts) - most:,} more"]
    return f"{', '.join(parts[:-1])} {joiner} {parts[-1]}" if len(parts) > 1 else "".join(parts)
