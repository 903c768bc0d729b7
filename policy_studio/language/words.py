"""Cutting a line into words, figures and marks."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

# Each becomes exactly one character, so that offsets into the user's text stay true.
_PLAIN_FORMS: Final = str.maketrans(
    dict.fromkeys("“”„‟″«»", '"')
    | dict.fromkeys("‘’‚‛′", "'")
    | dict.fromkeys("‐‑‒–—―−•◦▪‣·\uf0b7\uf0a7", "-")
    | dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u202f\u3000\ufeff\u200b\u200e\u200f\x0c", " ")
    | dict.fromkeys("\x0b\x85\u2028\u2029", "\n")
)

# \w leaves out the combining marks that many scripts write their vowels with.
_LETTER: Final = r"[\w\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e]"
_WORD: Final = re.compile(
    rf"""
      (?P<quoted>"(?:[^"]|"")*")
    | (?P<label>\[[^\[\]]*\])
    | (?P<time>[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}[Tt ][0-9]{{2}}:[0-9]{{2}}
        (?::[0-9]{{2}}(?:\.[0-9]{{1,6}})?)?(?:[Zz]|[+-][0-9]{{2}}:[0-9]{{2}}(?::[0-9]{{2}})?)?)
    | (?P<date>[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}})(?!\w)
    | (?P<number>(?<![\w.)"])\.[0-9]+(?!\w)|(?:[0-9]{{1,3}}(?:,[0-9]{{3}})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?)(?!\w|-\w)
    | (?P<possessive>'[sS](?!\w)|(?<=[sS])'(?!\w))
    | (?P<word>{_LETTER}+(?:(?:[-&/+]|'(?![sS](?!\w))){_LETTER}+)*)
    | (?P<mark>\S)
    """,
    re.VERBOSE,
)
_CONTRACTED: Final = {"can't": "can", "cannot": "can", "won't": "will", "shan't": "shall"}


class Word(NamedTuple):
    kind: str  # "word", "quoted", "label", "number", "date", "time", "possessive" or "mark"
    text: str  # without its quotes or brackets
    key: str  # for matching: in lower case, and empty for what is quoted
    start: int
    end: int

    @property
    def capitalised(self) -> bool:
        """Scripts without capitals have only names, as far as an English sentence goes."""
        first = next((letter for letter in self.text if letter.isalpha()), "a")
        return self.kind == "word" and not first.islower()


def plain_forms(text: str) -> str:
    return re.sub("\r(?!\n)", "\n", text.translate(_PLAIN_FORMS))


def words_of(line: str, offset: int = 0) -> Iterator[Word]:
    for match in _WORD.finditer(line):
        kind, text = match.lastgroup or "mark", match.group()
        start, end = offset + match.start(), offset + match.end()
        if not text.isascii():
            text = unicodedata.normalize("NFC", text)
        key = text.casefold()
        if kind in ("quoted", "label"):
            yield Word(kind, text[1:-1].replace('""', '"').strip(), "", start, end)
        elif key in _CONTRACTED or key.endswith("n't"):
            verb = _CONTRACTED.get(key, key[:-3])
            yield Word(kind, verb, verb, start, end - 3)
            yield Word(kind, "not", "not", end - 3, end)
        else:
            yield Word(kind, text, "'s" if kind == "possessive" else key, start, end)


def keys(words: Sequence[Word]) -> tuple[str, ...]:
    return tuple([word.key for word in words])


def begins(words: Sequence[Word], phrase: str, at: int = 0) -> int:
    """How many words the phrase takes up, if it stands there; else 0."""
    wanted = tuple(phrase.split())
    return len(wanted) if keys(words[at : at + len(wanted)]) == wanted else 0


def written(words: Sequence[Word]) -> str:
    """The words as the author wrote them, on one line."""
    text = ""
    for before, word in zip((None, *words), words, strict=False):
        text += " " if before and before.end < word.start else ""
        text += f'"{word.text}"' if word.kind == "quoted" else f"[{word.text}]" if word.kind == "label" else word.text
    return text


def quote(words: Sequence[Word]) -> str:
    text = written(words)
    return f"“{text if len(text) <= 120 else text[:117] + '…'}”"
