"""The text of a data file, decoded as it is streamed."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from policy_studio.evidence.content import Content
from policy_studio.evidence.decoding import LEGACY_ENCODINGS, find_encoding, foreign_lines, is_encoded_in
from policy_studio.evidence.model import OptionNeeded
from policy_studio.evidence.names import shown
from policy_studio.logic.errors import InputError

_FOREIGN_WORD: Final = re.compile(r"(?<!\w)[A-Za-z]*[^\W\x00-\x7f]\w*")


class DecodedFile(NamedTuple):
    """A data file's bytes, with the encoding in which they are read."""

    content: Content
    encoding: str
    guessed: bool = False

    def pieces(self) -> Iterator[str]:
        """Yield the text from its start. A byte without a meaning becomes U+FFFD, for which its cell is refused."""
        return codecs.iterdecode(self.content.pieces(), self.encoding, "replace")

    def start(self, characters: int) -> str:
        """Return the first characters of the text."""
        with self.content.text(self.encoding) as file:
            return file.read(characters)


def decode_file(content: Content, name: str, chosen: str, policy_text: str) -> DecodedFile:
    """Return a data file's text. Raise InputError if the `chosen` encoding or a guessed one is seen to be wrong."""
    encoding = find_encoding(content.open, chosen)
    if encoding.name == chosen and not is_encoded_in(content.open, chosen):
        raise InputError(f"{name} is not in the encoding {chosen}.")
    if encoding.guessed:
        _refuse_garbled_words(foreign_lines(content.open), encoding.name, name, policy_text)
    return DecodedFile(content, encoding.name, encoding.guessed)


def _refuse_garbled_words(sample: bytes, guess: str, name: str, policy_text: str) -> None:
    """Raise OptionNeeded if the guess loses a word of the policy, since a rule that tests for it would be False."""
    missing = _foreign_words(policy_text) - _foreign_words(sample.decode(guess, "replace"))
    for other in ("utf-8", *LEGACY_ENCODINGS):
        if garbled := missing & _foreign_words(sample.decode(other, "replace")):
            raise OptionNeeded(
                f"{name} is not UTF-8. It looks like {guess}, but only as {other} does it have the policy's word "
                f"{shown(min(garbled))}. Save it as UTF-8, or give --encoding."
            )


def _foreign_words(text: str) -> set[str]:
    """Return the words that have a letter beyond ASCII, in lower case."""
    return set(_FOREIGN_WORD.findall(text.casefold()))
