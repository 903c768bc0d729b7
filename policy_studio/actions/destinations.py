"""Refusing a place to write to, before any work is done."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from policy_studio.audit.schema import SQLITE_HEADER
from policy_studio.evidence.sources import data_files
from policy_studio.logic.errors import InputError


def check_destination(path: Path, suffixes: Sequence[str], inputs: Iterable[Path]) -> None:
    """With no `suffixes`, any will do."""
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"{path} should end in {' or '.join(suffixes)}.")
    try:
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            raise InputError(f"{path} cannot be written: it is not a file.")
        if not target.parent.is_dir():
            raise InputError(f"{path} cannot be written: there is no folder {path.parent}.")
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from None
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise InputError(f"{path} cannot be written: it or its folder is read-only.")
    for file in (file for given in inputs for file in data_files(given)):
        same = Path(os.path.realpath(file)) == target
        with suppress(OSError):
            same = same or file.samefile(target)
        if same:
            raise InputError(f"{path} is one of the inputs. Write somewhere else.")
    with suppress(OSError), target.open("rb") as existing:
        if existing.read(len(SQLITE_HEADER)) == SQLITE_HEADER:
            raise InputError(f"{path} is a log, and is never overwritten. Write somewhere else.")
