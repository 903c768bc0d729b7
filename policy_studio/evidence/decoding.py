"""Finding the encoding of a text file, for tables, files of facts and policies alike.

UTF-8 is our own encoding, and is taken as it is. Any other file is left to chardet, which read more short Western and
Eastern files than charset-normalizer or chardetng did. It is still wrong on about one short file in seven, so whoever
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

    candidates = ("ascii", "utf-8", *_EVIDENT, *LEGACY_ENCODINGS)
    name = chardet.detect(foreign_lines(open_file), include_encodings=candidates, compat_names=False)["encoding"]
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
    """Return a sample of the lines that are not plain ASCII, since a large table may have its first accent far down."""
    sample = ""
    # Latin-1 gives one character for each byte, which lets the lines be split at any sort of line end.
    with io.TextIOWrapper(open_file(), "latin-1", newline="") as file:
        while len(sample) < _SAMPLE_BYTES and (line := file.readline(_SAMPLE_BYTES)):
            if not line.isascii() or "\0" in line:
                sample += line
    return sample.encode("latin-1")
