"""Cutting a line into words, figures and marks."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import accumulate, repeat
from typing import Final, NamedTuple

# Each becomes exactly one character, so that offsets into the user's text stay true.
_PLAIN_FORMS: Final = str.maketrans(
    dict.fromkeys("“”„‟″«»", '"')
    | dict.fromkeys("‘’‚‛′", "'")
    | dict.fromkeys("‐‑‒–—―−•◦▪‣·\uf0b7\uf0a7", "-")
    | dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u202f\u3000\ufeff\u200b\u200e\u200f\x0c", " ")
    | dict.fromkeys("\x0b\x85\u2028\u2029", "\n")
)
_FANCY: Final = re.compile(f"[{''.join(map(chr, _PLAIN_FORMS))}]")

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
_ONLY_LETTERS: Final = re.compile("[A-Za-z ,.?]*")
_LETTERS_OR_MARK: Final = re.compile("([A-Za-z]+|[,.?])")
_MARKS: Final = dict.fromkeys(",.?", "mark")
_LONGEST_CACHED_LINE: Final = 300
_CONTRACTED: Final = {"can't": "can", "cannot": "can", "won't": "will", "shan't": "shall"}


class Word(NamedTuple):
    """A word, a figure, a mark, a label or a quoted text, with its offsets in the policy."""

    kind: str  # "word", "quoted", "label", "number", "date", "time", "possessive" or "mark"
    text: str  # without its quotes or brackets
    key: str  # for matching: in lower case, and empty for what is quoted
    start: int
    end: int
    spaced: str = ""  # A quoted text with spaces at an end has them here, since only a search in a text counts them.

    @property
    def capitalised(self) -> bool:
        """Whether it starts with a capital. In an English sentence, a word in a script without capitals is a name."""
        return self.kind == "word" and _has_capital(self.text)


# This is quicker than Word(…), which matters at one call a word.
_word: Final = partial(tuple.__new__, Word)


@lru_cache(maxsize=50_000)
def _has_capital(text: str) -> bool:
    return not next((letter for letter in text if letter.isalpha()), "a").islower()


def plain_forms(text: str) -> str:
    """Return the text with plain quotes, dashes, spaces and line ends. Every offset stays the same."""
    text = _FANCY.sub(lambda match: match.group().translate(_PLAIN_FORMS), text)
    return re.sub("\r(?!\n)", "\n", text) if "\r" in text else text


def squeezed(name: str) -> str:
    """Return a key that is the same for names that differ only in letter case or spacing."""
    return "".join(name.casefold().split())


def words_of(line: str, offset: int = 0) -> list[Word]:
    """Return the words of a line that starts at this offset in the text."""
    if _ONLY_LETTERS.fullmatch(line) and "cannot" not in line.lower():
        return _cut_letters(line, offset)
    if len(line) < _LONGEST_CACHED_LINE:
        return list(moved(_cached_cut(line), offset))
    return _cut(line, offset)


def moved(words: Sequence[Word], by: int) -> tuple[Word, ...]:
    """Return the words with their offsets shifted."""
    return tuple(
        [_word((kind, text, key, start + by, end + by, spaced)) for kind, text, key, start, end, spaced in words]
    )


def _cut(line: str, offset: int = 0) -> list[Word]:
    words = []
    for match in _WORD.finditer(line):
        kind, text = match.lastgroup or "mark", match.group()
        start, end = offset + match.start(), offset + match.end()
        if not text.isascii():
            text = unicodedata.normalize("NFC", text)
        key = text.casefold()
        if kind in ("quoted", "label"):
            inner = text[1:-1].replace('""', '"')
            words.append(Word(kind, inner.strip(), "", start, end, "" if inner == inner.strip() else inner))
        elif key == "cannot" or key[-3:] == "n't":
            verb = _CONTRACTED.get(key, key[:-3])
            words += [Word(kind, verb, verb, start, end - 3), Word(kind, "not", "not", end - 3, end)]
        else:
            words.append(_word((kind, text, "'s" if kind == "possessive" else key, start, end, "")))
    return words


def _cut_letters(line: str, offset: int) -> list[Word]:
    """Return what `_cut` would for a line of nothing but letters, stops and commas.

    Most plain sentences are such lines, so this is written to run no Python for each word.
    """
    pieces = _LETTERS_OR_MARK.split(line)  # gaps and words in turn
    texts, offsets = pieces[1::2], list(accumulate(map(len, pieces), initial=offset))
    kinds = map(_MARKS.get, texts, repeat("word"))
    return list(
        map(_word, zip(kinds, texts, map(str.lower, texts), offsets[1::2], offsets[2::2], repeat(""), strict=False))
    )


# An editor reads the same lines again and again.
_cached_cut: Final = lru_cache(maxsize=5_000)(_cut)


def keys(words: Sequence[Word]) -> tuple[str, ...]:
    return tuple([word.key for word in words])


def begins(words: Sequence[Word], phrase: str, at: int = 0) -> int:
    """Return how many words the phrase takes up if it stands at this position, and otherwise 0."""
    if not -len(words) <= at < len(words) or not phrase.startswith(words[at].key):
        return 0
    wanted = tuple(phrase.split())
    return len(wanted) if keys(words[at : at + len(wanted)]) == wanted else 0


def in_quotes(text: str) -> str:
    """Return the text as a policy quotes it."""
    return '"' + text.replace('"', '""') + '"'


def written(words: Sequence[Word]) -> str:
    """Return the words as the author wrote them, on one line."""
    text = ""
    for before, word in zip((None, *words), words, strict=False):
        if before and before.end < word.start:
            text += " "
        if word.kind == "quoted":
            text += in_quotes(word.spaced or word.text)
        elif word.kind == "label":
            text += f"[{word.text}]"
        else:
            text += word.text
    return text


def quote(words: Sequence[Word]) -> str:
    """Return the words as a message quotes them, cut short if they are many."""
    text = written(words)
    return f"“{text if len(text) <= 120 else text[:117] + '…'}”"
