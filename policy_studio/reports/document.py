"""Define a report's pages as plain data, which the template lays out and `verify` reads back."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Final, TypeAlias

from policy_studio.reports.characters import comparable

Words: TypeAlias = "str | Sequence[Words]"

_BLOCK_FOOTER: Final = "Decision block, fixed by the attached report.json"
_EXPLANATION_FOOTER: Final = "Explanation, worded from the attached report.json"


@dataclass(frozen=True, slots=True)
class Part:
    """One piece of a page, such as a heading or a table."""

    kind: str  # This names one of the template's layouts.
    text: Words  # This is everything that it prints, in order.
    marks: Any = None  # These are symbols, colours and lengths, and never words.


@dataclass(frozen=True, slots=True)
class DocumentSection:
    """Some parts that start on a new page."""

    parts: Sequence[Part]
    columns: Sequence[str] = ()  # These are a table's headings, which are repeated on each of its pages.
    # An explanation's wording may change between releases, so it is verified by its `text_digest`.
    digest: str | None = None

    @property
    def fixed(self) -> bool:
        """True if the section belongs to the decision block, whose words are fixed by the format."""
        return self.digest is None


@dataclass(frozen=True, slots=True)
class Document:
    """A whole report or notice, ready to typeset."""

    title: str
    sections: Sequence[DocumentSection]
    reference: str = ""  # The footer of a document with no attachment says this instead.

    def footer(self, *, fixed: bool) -> str:
        return f"{self.title} · {self.reference or (_BLOCK_FOOTER if fixed else _EXPLANATION_FOOTER)}"


def strings_in(words: Words) -> Iterator[str]:
    if isinstance(words, str):
        yield words
    else:
        for inner in words:
            yield from strings_in(inner)


def text_of(parts: Iterable[Part]) -> str:
    return "".join(text for part in parts for text in strings_in(part.text))


def text_digest(text: str) -> str:
    """Return the SHA-256 of a text, which is the same as that of its printed form."""
    return hashlib.sha256(comparable(text).encode(errors="surrogatepass")).hexdigest()


def mapped(words: Words, change: Callable[[str], str]) -> Words:
    """Apply `change` to every string, and keep the nesting."""
    return change(words) if isinstance(words, str) else [mapped(inner, change) for inner in words]
