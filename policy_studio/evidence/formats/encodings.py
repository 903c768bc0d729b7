"""The text of a table whose encoding nobody wrote down."""

from __future__ import annotations

import re
from typing import Final, NamedTuple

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


class Decoded(NamedTuple):
    text: str  # with U+FFFD for bytes that mean nothing
    guess: str = ""  # the encoding, if it had to be guessed


def decode_table(content: bytes, name: str, chosen: str, policy_text: str) -> Decoded:
    """`chosen` is for the files that do not show their own encoding, since one folder may hold both sorts."""
    if encoding := marked_encoding(content) or _unmarked_utf16(content):
        return Decoded(content.decode(encoding, "replace"))
    try:
        return Decoded(content.decode())
    except UnicodeDecodeError:
        pass
    if chosen:
        try:
            return Decoded(content.decode(chosen))
        except UnicodeError:
            raise InputError(f"{name} is not in the encoding {chosen}.") from None
    text = content.decode(errors="replace")
    damaged = text.count("\ufffd")
    if len(text) - len(text.encode("ascii", "ignore")) >= 3 * damaged:
        return Decoded(text)  # UTF-8 with a few stray bytes, which spoil only their own cells
    guess = _guess(content, policy_text)
    return Decoded(content.decode(guess, "replace"), guess)


def _unmarked_utf16(content: bytes) -> str | None:
    start = content[:200]
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 4 > 4 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _guess(content: bytes, policy_text: str) -> str:
    """A wrong guess matters where a cell should have matched the policy's own words, so those count first."""
    lines = (line for line in content.splitlines() if not line.isascii())
    sample = b"\n".join(lines)[:_SAMPLE_BYTES]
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
