"""A report's pages as plain data, which the template lays out and `verify` reads back."""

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
    kind: str  # one of the template's layouts
    text: Words  # everything that it prints, in order
    marks: Any = None  # symbols, colours and lengths: never words


@dataclass(frozen=True, slots=True)
class Section:
    """It starts a new page."""

    parts: Sequence[Part]
    columns: Sequence[str] = ()  # a table's headings, on each of its pages
    digest: str | None = None  # for an explanation, whose predicate may change between releases, its `text_digest`

    @property
    def fixed(self) -> bool:
        """Whether it belongs to the decision block."""
        return self.digest is None


@dataclass(frozen=True, slots=True)
class Document:
    title: str
    sections: Sequence[Section]
    reference: str = ""  # for one with no attachment, what its footer says instead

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
    return hashlib.sha256(comparable(text).encode(errors="surrogatepass")).hexdigest()


def mapped(words: Words, change: Callable[[str], str]) -> Words:
    return change(words) if isinstance(words, str) else [mapped(inner, change) for inner in words]
