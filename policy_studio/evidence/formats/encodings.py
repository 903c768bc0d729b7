"""The text of a table whose encoding nobody wrote down."""

from __future__ import annotations

import codecs
import re
from collections import deque
from collections.abc import Iterator
from typing import Final, NamedTuple

from policy_studio.evidence.content import Content
from policy_studio.evidence.files import marked_encoding
from policy_studio.logic.errors import InputError

# What spreadsheet programs save in, the most common first.
_LEGACY: Final = (
    "cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "big5", "cp1254", "cp1253", "cp1255", "cp1256",
    "cp1257", "cp874", "mac_roman", "cp850", "iso8859_15", "iso8859_2", "koi8_r", "euc_jp",
)  # fmt: skip
_FOREIGN_WORD: Final = re.compile(r"(?<!\w)[A-Za-z]*[^\W\x00-\x7f]\w*")
_NOT_WESTERN: Final = re.compile(r"[^\x00-\x7f]{4}|[A-Za-z][^\x00-\x7fÀ-ÿŒœŠšŽž’‘“”–—…°´·\xa0\xad][A-Za-z]|\ufffd")
_SAMPLE_BYTES: Final = 100_000


class TableText(NamedTuple):
    content: Content
    encoding: str
    guessed: bool = False

    def pieces(self) -> Iterator[str]:
        """With U+FFFD for bytes that mean nothing."""
        return codecs.iterdecode(self.content.pieces(), self.encoding, "replace")

    def start(self, characters: int) -> str:
        with self.content.text(self.encoding) as file:
            return file.read(characters)


def table_text(content: Content, name: str, chosen: str, policy_text: str) -> TableText:
    """`chosen` is for the files that do not show their own encoding, since one folder may hold both sorts."""
    start = content.read(200)
    if encoding := marked_encoding(start) or _unmarked_utf16(start):
        return TableText(content, encoding)
    unicode = TableText(content, "utf-8")
    if all(map(bytes.isascii, content.pieces())) or _is_in(content, "utf-8"):
        return unicode
    if chosen:
        if not _is_in(content, chosen):
            raise InputError(f"{name} is not in the encoding {chosen}.")
        return TableText(content, chosen)
    if (
        sum(len(text) - len(text.encode("ascii", "ignore")) - 3 * text.count("\ufffd") for text in unicode.pieces())
        >= 0
    ):
        return unicode  # with a few stray bytes, which spoil only their own cells
    return TableText(content, _guess(_foreign_lines(content), policy_text), guessed=True)


def _is_in(content: Content, encoding: str) -> bool:
    try:
        deque(codecs.iterdecode(content.pieces(), encoding), 0)
    except UnicodeError:
        return False
    return True


def _foreign_lines(content: Content) -> bytes:
    sample = bytearray()
    with content.text("latin-1") as file:
        while len(sample) < _SAMPLE_BYTES and (line := file.readline(_SAMPLE_BYTES)):
            sample += b"" if line.isascii() else line.rstrip("\r\n").encode("latin-1") + b"\n"
    return bytes(sample[:-1][:_SAMPLE_BYTES])


def _unmarked_utf16(start: bytes) -> str | None:
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 4 > 4 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _guess(sample: bytes, policy_text: str) -> str:
    """A wrong guess matters where a cell should have matched the policy's own words, so those count first."""
    texts = {encoding: sample.decode(encoding, "replace") for encoding in _LEGACY}
    wanted = set(_FOREIGN_WORD.findall(policy_text.casefold()))
    found = {encoding: len(wanted & set(_FOREIGN_WORD.findall(text.casefold()))) for encoding, text in texts.items()}
    if found[best := max(found, key=found.__getitem__)]:
        return best
    if not _NOT_WESTERN.search(texts["cp1252"]):
        return "cp1252"
    import charset_normalizer

    match = charset_normalizer.from_bytes(sample, cp_isolation=list(_LEGACY)).best()
    return match.encoding if match else "cp1252"
