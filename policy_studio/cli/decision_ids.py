"""The arguments that choose logged decisions: numbers, and ranges such as 10-20."""

from __future__ import annotations

import re
from collections.abc import Iterable

import click

from policy_studio.logic.errors import InputError

ids_argument = click.argument("ids", nargs=-1, metavar="[ID]...")


def decision_numbers(ids: Iterable[str], most: int) -> list[int]:
    """Return the numbers that the arguments name. A range is cut off just past `most`, which has it refused."""
    numbers: list[int] = []
    for written in ids:
        match = re.fullmatch("([0-9]{1,99})(?:-([0-9]{1,99}))?", written)
        span = range(0)
        if match:
            first, last = match.groups()
            span = range(int(first), int(last or first) + 1)
        if not span:
            raise InputError(f"“{written}” is not a decision's number, or a range such as 10-20.")
        numbers += span[: most + 1]
    return numbers
