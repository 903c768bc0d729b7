"""Reading the files that a policy includes, and putting their texts after its own."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from typing import Final

from policy_studio.evidence.files import read_sentences
from policy_studio.language.diagnostics import Refusal
from policy_studio.language.syntax.includes import FILE_LINE, included_path, is_include, section
from policy_studio.language.syntax.reading_order import IN_A_CIRCLE
from policy_studio.language.syntax.source import SourceText
from policy_studio.logic import limits
from policy_studio.logic.errors import InputError

_MAY_INCLUDE: Final = re.compile(r'\binclude\s*["“„«]', re.IGNORECASE)


def whole_text(text: str, path: Path | None) -> str:
    """Return the text of the policy at this path, with line feeds, and with all that it includes.

    A file that cannot be read is noted as such, for the compiler to report at its `Include`. A text that was saved from
    a log has its files in it already.
    """
    text = re.sub("\r\n?", "\n", text)
    if path is None or not _MAY_INCLUDE.search(text) or FILE_LINE.search(text):
        return text
    reader = _Reader(path.parent.resolve())
    reader.follow(text, "", (path.resolve(),))
    return text + "".join(reader.sections.values())


class _Reader:
    """Reads each file of one folder once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read: set[Path] = set()
        self._characters = 0
        self.sections: dict[str, str] = {}  # by the path from the folder

    def follow(self, text: str, name: str, chain: tuple[Path, ...]) -> None:
        """Read the files that this one includes. `chain` leads from the main policy to it."""
        for sentence in SourceText(text).sentences:
            if not is_include(sentence.head.words) or sentence.in_example or len(chain) > limits.NESTING:
                continue
            with suppress(Refusal):  # The compiler reports a path that is not fit.
                included = included_path(sentence.head.words[1], name)
                if included not in self.sections and self._characters <= limits.POLICY_CHARACTERS:
                    self._add(included, chain)

    def _add(self, name: str, chain: tuple[Path, ...]) -> None:
        try:
            file = self._resolved(name, chain)
            # Two paths may lead to one file, by a link or by their letter case.
            text = "" if file in self._read else _text_of(file)
        except InputError as error:
            self.sections[name] = section(name, fault=str(error))
            return
        self._read.add(file)
        self._characters += len(text)
        self.sections[name] = section(name, text)
        self.follow(text, name, (*chain, file))

    def _resolved(self, name: str, chain: tuple[Path, ...]) -> Path:
        """Return the file that a path leads to, or raise InputError with what is to be said of the path."""
        try:
            file = (self._folder / name).resolve(strict=True)
        except (OSError, RuntimeError):
            raise InputError("does not exist. The path starts from the folder of the file that names it.") from None
        if not file.is_relative_to(self._folder) or file.suffix.casefold() != ".policy":
            raise InputError("is a link that leads to no policy file in the main policy's folder or below it.")
        if file in chain:
            raise InputError(IN_A_CIRCLE)
        return file


def _text_of(file: Path) -> str:
    try:
        text = re.sub("\r\n?", "\n", read_sentences(file))
    except InputError as error:
        raise InputError(f"cannot be read. {error}") from None
    if FILE_LINE.search(text):
        raise InputError("has other files in it. Include those themselves.")
    return text
