"""Finding the encoding of a text file, for tables, files of facts and policies alike.

UTF-8 is our own encoding, and is taken as it is. Any other file is left to chardet, which read more short Western and
Eastern files than charset-normalizer or chardetng did. It can still be wrong on a short file, so whoever
uses a guess must tell the user of it.
"""

from __future__ import annotations

import codecs
import io
from collections.abc import Callable
from typing import BinaryIO, Final, NamedTuple

# What spreadsheet programs and editors save in, if not in Unicode.
LEGACY_ENCODINGS: Final = (
    "cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "big5hkscs", "cp1254", "cp1253", "cp1255", "cp1256",
    "cp1257", "cp874", "mac-roman",
)  # fmt: skip
# A file in one of these shows it by a byte-order mark, or by its zero bytes.
_EVIDENT: Final = ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# The Baltic and Thai code pages would too often be taken for a short Western file's, so they must be named.
_CANDIDATES: Final = ("ascii", "utf-8", *_EVIDENT, *(it for it in LEGACY_ENCODINGS if it not in ("cp1257", "cp874")))
# A policy is in English, so its data is most likely from a Western Windows. That settles a near tie.
_PRIOR: Final = {"cp1252": 1.25}
_SAMPLE_BYTES: Final = 100_000
_BLOCK_BYTES: Final = 1 << 20

# It opens a file's bytes at their start. A large file is read several times rather than held.
Opener = Callable[[], BinaryIO]


class FoundEncoding(NamedTuple):
    """A codec's name, and whether it is only a guess."""

    name: str
    guessed: bool = False


def find_encoding(open_file: Opener, chosen: str = "") -> FoundEncoding:
    """Return the file's encoding. `chosen` is for files that do not show their own, as a folder may hold both sorts."""
    with open_file() as file:
        may_be_wide = b"\0" in file.read(_SAMPLE_BYTES)  # English in UTF-16 is valid UTF-8 too
    if not may_be_wide and is_encoded_in(open_file, "utf-8"):
        return FoundEncoding("utf-8-sig")
    import chardet  # Loading its models takes a fifth of a second, which most runs are spared.

    sample = foreign_lines(open_file)
    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=_CANDIDATES, compat_names=False)
    name = max(guesses, key=lambda guess: guess["confidence"] * _PRIOR.get(guess["encoding"] or "", 1))["encoding"]
    if name in _EVIDENT:
        return FoundEncoding(name)
    if chosen:
        return FoundEncoding(chosen)
    return FoundEncoding(name, guessed=True) if name in LEGACY_ENCODINGS else FoundEncoding("utf-8-sig")


def is_encoded_in(open_file: Opener, encoding: str) -> bool:
    """Return True if every byte of the file has a meaning in the encoding."""
    with open_file() as file:
        try:
            for _ in codecs.iterdecode(iter(lambda: file.read(_BLOCK_BYTES), b""), encoding):
                pass
        except UnicodeError:
            return False
    return True


def foreign_lines(open_file: Opener) -> bytes:
    """Return the first line and a sample of those that are not ASCII, since the first accent may be far down."""
    sample = ""
    # Latin-1 gives one character for each byte, which lets the lines be split at any sort of line end.
    with io.TextIOWrapper(open_file(), "latin-1", newline="") as file:
        while len(sample) < _SAMPLE_BYTES and (line := file.readline(_SAMPLE_BYTES)):
            if not sample or not line.isascii() or "\0" in line:
                sample += line
    return sample.encode("latin-1")
