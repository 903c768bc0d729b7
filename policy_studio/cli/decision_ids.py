"""The arguments that choose logged decisions: numbers, and ranges such as 10-20."""

from __future__ import annotations

import re
from collections.abc import Iterable

import click

from policy_studio.logic.errors import InputError

ids_argument = click.argument("ids", nargs=-1, metavar="[ID]...")


def decision_numbers(ids: Iterable[str], most: int) -> list[int]:
    """A range is cut off just past `most` numbers, which is enough to have it refused."""
    numbers: list[int] = []
    for written in ids:
        match = re.fullmatch("([0-9]{1,99})(?:-([0-9]{1,99}))?", written)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span:
            raise InputError(f"“{written}” is not a decision's number, or a range such as 10-20.")
        numbers += span[: most + 1]
    return numbers
