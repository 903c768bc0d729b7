"""Refusing a place to write to, before any work is done."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from policy_studio.evidence.sources import data_files
from policy_studio.logic.errors import InputError


def check_destination(path: Path, suffixes: Sequence[str], inputs: Iterable[Path]) -> None:
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: end the name with {' or '.join(suffixes)}.")
    if not path.resolve().parent.is_dir():
        raise InputError(f"{path} cannot be written: there is no folder {path.parent}.")
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"{path} cannot be written: it is not a file.")
    if any(file.exists() and file.samefile(path) for given in inputs for file in data_files(given)):
        raise InputError(f"{path} is one of the inputs. Write somewhere else.")
