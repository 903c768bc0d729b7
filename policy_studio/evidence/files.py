"""Reading and replacing a user's file, with a clear message where it cannot be done."""

from __future__ import annotations

import io
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final

from policy_studio.evidence.decoding import find_encoding
from policy_studio.logic import limits
from policy_studio.logic.errors import InputError, LimitError

PIECE_BYTES: Final = 1 << 20
# How a zip (a Word document or a workbook), an older Office file, a PDF, a log and an RTF file start.
_DOCUMENT_STARTS: Final = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF", b"SQLite format", b"{\\rtf")


def read_pieces(path: Path, most: int) -> Iterator[bytes]:
    """Yield a file's bytes in pieces.

    Raise LimitError if it has more than `most`, and InputError if it cannot be read.
    """
    try:
        with path.open("rb") as file:
            stated, size = path.stat().st_size, 0
            # A pipe states no size, so the bytes are counted too.
            while max(stated, size) <= most and (piece := file.read(PIECE_BYTES)):
                yield piece
                size += len(piece)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None
    if max(stated, size) > most:
        raise LimitError(f"{path} is larger than {most:,} bytes, which is the limit. Split it.")


def read_bytes(path: Path, most: int = limits.FILE_BYTES) -> bytes:
    return b"".join(read_pieces(path, most))


def decode_sentences(content: bytes, name: str, encoding: str = "") -> str:
    """Return the text of a policy or another file of sentences, or raise InputError if any of it could be garbled.

    Without an `encoding`, a file that is not Unicode is refused, with the guess in the message. A policy that was
    garbled by a wrong guess would fail to match the data, and the editor would save it over the officer's own text.
    """
    if content.startswith(_DOCUMENT_STARTS):
        raise InputError(
            f"{name} is not a text file. Save it as plain text in UTF-8, or paste its words into the editor."
        )
    hint = ""
    if not encoding:
        encoding, guessed = find_encoding(lambda: io.BytesIO(content))
        if guessed:
            encoding, hint = "utf-8", f", but looks like {encoding}"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: this is not UTF-8 text{hint}. Save the file again with the encoding UTF-8."
        ) from None
    if "\x00" in text:
        raise InputError(f"{name} is not UTF-8 text: it has zero bytes. Save the file again with the encoding UTF-8.")
    return text


def read_sentences(path: Path) -> str:
    """Return the text of a policy, or of another file that must not be read by a guess."""
    return decode_sentences(read_bytes(path, 4 * limits.POLICY_CHARACTERS), str(path))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield the path of a draft to write, which then takes the file's place whole or not at all."""
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.draft")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()
