"""From the paths that a user gives to the evidence of a run."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final

from policy_studio.evidence.assembly import Assembly
from policy_studio.evidence.files import decode_sentences, read_bytes
from policy_studio.evidence.model import Data, DataFile
from policy_studio.language.reading import ReadPolicy
from policy_studio.logic.errors import InputError
from policy_studio.logic.records import Source

SENTENCE_SUFFIXES: Final = (".txt", ".facts")


def load_data(policy: ReadPolicy, paths: Sequence[Path]) -> Data:
    assembly, files = Assembly(policy.book), []
    for path in dict.fromkeys(file.resolve() for given in paths for file in _files(given)):
        content = read_bytes(path)
        files.append(DataFile(path.name, hashlib.sha256(content).hexdigest()))
        stated = policy.statements(decode_sentences(content, path.name), path.name)
        listed = ((kind, name, Source(path.name, "line", line)) for kind, name, line in stated.listed)
        assembly.add_sentences(stated.facts, listed)
    evidence = assembly.finish()
    return Data(evidence, tuple(files), (), tuple(assembly.problems))


def _files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    found = sorted(file for file in path.iterdir() if file.suffix.lower() in SENTENCE_SUFFIXES)
    if not found:
        raise InputError(f"{path} holds no data files. They end in {', '.join(SENTENCE_SUFFIXES)}.")
    yield from found
