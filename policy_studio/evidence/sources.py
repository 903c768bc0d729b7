"""From paths to the grids and the sentences that their files hold."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

from policy_studio.evidence import limits
from policy_studio.evidence.content import Content
from policy_studio.evidence.files import decode_sentences, read_pieces
from policy_studio.evidence.formats.detection import START_CHARACTERS, is_json, is_workbook, text_grids, workbook_grids
from policy_studio.evidence.formats.encodings import decode_file
from policy_studio.evidence.grids import Grid
from policy_studio.evidence.model import DataFile, DataProblem
from policy_studio.evidence.options import CORRECTIONS_SUFFIX
from policy_studio.evidence.schema import Schema
from policy_studio.evidence.spill import SpillStore
from policy_studio.evidence.suffixes import DATA_SUFFIXES, SENTENCE_SUFFIXES, TABLE_SUFFIXES
from policy_studio.logic.errors import InputError, LimitError
from policy_studio.logic.limits import POLICY_CHARACTERS

_UNREAD_SUFFIXES: Final = (".xlsb", ".numbers", ".parquet", ".xml", ".zip", ".gz")


@dataclass(slots=True)
class SourceFile:
    """One file that was read. It holds either grids or sentences."""

    file: DataFile
    stem: str
    asked_for: bool  # it was given by name, not found in a folder
    grids: list[Grid] = field(default_factory=list)
    sentences: str | None = None


def data_files(path: Path) -> list[Path]:
    """Return the data files in a folder, or the path itself if it is no folder."""
    if not os.path.isdir(path):  # noqa: PTH112  Path.is_dir raises where a name is too long or forbidden
        return [path]
    return [file for file in _entries(path) if file.suffix.lower() in DATA_SUFFIXES and _is_file(file)]


def _is_file(path: Path) -> bool:
    """Return True for what should be read as a file.

    A broken link counts, so that it is reported. A pipe does not, since reading it would wait for ever.
    """
    return os.path.isfile(path) or not os.path.exists(path)  # noqa: PTH110, PTH113


def _entries(folder: Path) -> list[Path]:
    """Return what a folder holds, without hidden files, the lock files of open workbooks, and our own corrections."""
    try:
        found = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror or error}.") from None
    return [
        file for file in found if not file.name.startswith((".", "~$")) and not file.name.endswith(CORRECTIONS_SUFFIX)
    ]


class Sources:
    """Reads the files behind some paths, and notes what it had to pass over."""

    def __init__(self, schema: Schema, encoding: str) -> None:
        self._schema = schema
        self._encoding = encoding
        self.problems: list[DataProblem] = []
        self.unread: dict[str, str] = {}  # by label, the name of each thing in a folder whose rows nothing gives
        self._passed_over: dict[Path, str] = {}

    def read(self, paths: Sequence[Path]) -> Iterator[SourceFile]:
        """Yield each file that the paths stand for, once."""
        found: dict[str, tuple[Path, bool]] = {}
        for given in paths:
            for file in self._files(given):
                # One file that is reached by two paths is read once.
                real = os.path.realpath(file)
                first, asked_for = found.get(real, (file, False))
                found[real] = first, asked_for or file is given
        # What was passed over may have been given as data itself, or saved in another format beside it.
        given_names = {name for file, _ in found.values() for name in (file.stem, file.parent.name)}
        names = {label: path.name.partition(".")[0] for path, label in self._passed_over.items()}
        self.unread = {label: name for label, name in names.items() if name not in given_names}
        labels, scratch = _labels([file for file, _ in found.values()]), SpillStore()
        for (file, asked_for), label in zip(found.values(), labels, strict=True):
            content = Content(read_pieces(file, limits.TABLE_BYTES), scratch)
            source = SourceFile(DataFile(label, content.sha256), file.stem, asked_for)
            self._fill(source, content, file.suffix.lower())
            yield source

    def _files(self, path: Path) -> list[Path]:
        """Return the files of a path, and warn of the subfolders and unknown formats beside them."""
        files = data_files(path)
        if not files:
            raise InputError(f"{path} holds no data files. They end in {', '.join(DATA_SUFFIXES)}.")
        if files == [path]:
            return files
        for other in _entries(path):
            if os.path.isdir(other):  # noqa: PTH112
                message = "A folder inside the folder is not read. Give it as data too, if it is."
            elif other.suffix.lower() in _UNREAD_SUFFIXES:
                message = "Its format is not read. Save it as .xlsx or CSV."
            else:
                continue
            [label] = _labels([other])
            self.problems.append(DataProblem("warning", message, label))
            self._passed_over[other] = label
        return files

    def _fill(self, source: SourceFile, content: Content, suffix: str) -> None:
        """Give the source its grids or its sentences."""
        name = source.file.name
        if is_workbook(content) and suffix not in SENTENCE_SUFFIXES:
            source.grids = workbook_grids(content, name)
            return
        text = decode_file(content, name, self._encoding, self._schema.book.text)
        if suffix in TABLE_SUFFIXES or self._looks_like_table(text.start(START_CHARACTERS), source.stem):
            source.grids = text_grids(text, name, self._schema.is_heading)
        elif sum(map(len, text.pieces())) > POLICY_CHARACTERS:
            raise LimitError(f"{name} has more than {POLICY_CHARACTERS:,} characters, which is the limit. Split it.")
        else:
            source.sentences = decode_sentences(content.read(), name, text.encoding)
        if text.guessed:
            message = (
                f"It is not UTF-8, and was read as {text.encoding}. If its letters come out wrong, give --encoding."
            )
            self.problems.append(DataProblem("warning", message, name, kind="needs option"))

    def _looks_like_table(self, text: str, stem: str) -> bool:
        """Return True if the start of a text is a table's.

        Excel saves tab-separated text as .txt, which is also what files of sentences are called.
        """
        if not self._schema.kinds:
            return False
        lines = text.splitlines()[: limits.TITLE_ROWS + 1]
        open_lines = [line for line in lines if not line.rstrip().endswith(".") and not line.startswith(("#", ">"))]
        rows = [re.split("[,;\t|]", line.replace('"', "")) for line in open_lines]
        headed = any(sum(map(self._schema.is_heading, row)) >= min(len(row), 2) for row in rows)
        lacks_full_stops = not any(line.rstrip().endswith(".") for line in lines) and any(map(str.strip, open_lines))
        return is_json(text) or headed or (lacks_full_stops and bool(self._schema.named(stem)))


def _labels(files: Sequence[Path]) -> list[str]:
    """Return the name by which messages call each file. It includes the folder only where two files share a name."""
    names = Counter(file.name for file in files)
    labels = [file.name if names[file.name] == 1 else f"{file.absolute().parent.name}/{file.name}" for file in files]
    seen: Counter[str] = Counter()
    for place, label in enumerate(labels):
        seen[label] += 1
        numbered = label if seen[label] == 1 else f"{label} #{seen[label]}"
        labels[place] = os.fsencode(numbered).decode(errors="replace")
    return labels
