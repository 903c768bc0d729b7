"""Typeset a document as PDF/A-3, through the fixed template."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Final

import typst

from policy_studio.locations import resource
from policy_studio.reports.attachment import Attachment
from policy_studio.reports.characters import is_mark, printable
from policy_studio.reports.document import Document, DocumentSection, mapped, strings_in
from policy_studio.reports.long_list import has_long_list, in_pieces
from policy_studio.reports.printed import PrintedReport

# Only the first ships. Whatever none of these has is sought in all of the system's fonts.
_FAMILIES: Final = ("Noto Sans", "Noto Sans Hebrew", "Noto Sans Arabic", "Segoe UI", "Arial")
# Tags for screen readers cost more memory than the pages themselves.
_MOST_TAGGED_STRINGS: Final = 10_000
# The reports' own words need only these, and the shipped font has them all.
_ALWAYS_AT_HAND: Final = frozenset(map(chr, (*range(0x17F), *map(ord, "‘’“”–—…€₹"))))
_COMPLAINT: Final = re.compile(r'`"(.+?)"`')
_SAMPLER: Final = b'#set text(font: "Noto Sans"); #for character in json(bytes(sys.inputs.characters)) [#character \\ ]'


@dataclass(frozen=True, slots=True)
class Typeset:
    """A typeset PDF, and the characters that it prints as their code points."""

    pdf: bytes
    spelt_out: frozenset[str]


def typeset(document: Document, attachment: Attachment | None) -> Typeset:
    """Return the PDF, in the first fonts with which its text reads back. Failing all, spell unusual characters out."""
    texts = [text for section in document.sections for part in section.parts for text in strings_in(part.text)]
    unusual = frozenset("".join(texts)) - _ALWAYS_AT_HAND
    unusual = frozenset(c for c in unusual if unicodedata.category(c)[0] not in "CZ" or c in "\u200c\u200d")
    tagged = len(texts) <= _MOST_TAGGED_STRINGS
    for fonts, missing in _attempts(unusual):
        try:
            pdf = _compile(document, attachment, missing, fonts, tagged=tagged)
        except typst.TypstError:
            continue  # A system font may be damaged, or forbid embedding.
        if PrintedReport(pdf).difference(document) is None:
            return Typeset(pdf, missing)
    return Typeset(_compile(document, attachment, unusual, _fonts(system=False), tagged=tagged), unusual)


def _attempts(unusual: frozenset[str]) -> Iterator[tuple[typst.Fonts, frozenset[str]]]:
    """Yield fonts to try, each with ever more characters to spell out. Ordinary text needs no attempt."""
    if not unusual:
        return
    missing = _without_glyph(unusual, _fonts(system=True))
    yield _fonts(system=True), missing
    if marks := frozenset(filter(is_mark, unusual)) - missing:
        yield _fonts(system=True), missing | marks
    yield _fonts(system=False), _without_glyph(unusual, _fonts(system=False)) | marks


@cache
def _fonts(*, system: bool) -> typst.Fonts:
    return typst.Fonts(include_system_fonts=system, font_paths=[str(resource("fonts"))])


def _without_glyph(characters: frozenset[str], fonts: typst.Fonts) -> frozenset[str]:
    """Return the characters that the fonts lack.

    PDF/A refuses a missing glyph, so its complaints about a page of samples tell which they are.
    """
    try:
        typst.compile(
            _SAMPLER,
            font_paths=fonts,
            sys_inputs={"characters": json.dumps(sorted(characters))},
            pdf_standards="a-3b",
        )
    except typst.TypstError as error:
        named = set(_COMPLAINT.findall(error.diagnostic))
        return frozenset(c for c in characters if c in named or f"\\u{{{ord(c):x}}}" in named)
    return frozenset()


def _compile(
    document: Document, attachment: Attachment | None, missing: Collection[str], fonts: typst.Fonts, *, tagged: bool
) -> bytes:
    at_hand = set(fonts.families())
    heading = {"title": document.title, "fonts": [name for name in _FAMILIES if name in at_hand]}
    template = resource("report.typ").read_bytes()

    def shown(text: str) -> str:
        return printable(text, missing)

    def compile_pdf(sections: Sequence[DocumentSection], footers: bool, attached: str | None) -> bytes:
        written = [
            {
                "footer": document.footer(fixed=section.fixed) if footers else None,
                "columns": section.columns,
                "parts": [{"kind": p.kind, "text": mapped(p.text, shown), "marks": p.marks} for p in section.parts],
            }
            for section in sections
        ]
        inputs = {"document": json.dumps(heading | {"sections": written})}
        inputs |= {} if attached is None else {"attachment": attached}
        return typst.compile(template, font_paths=fonts, sys_inputs=inputs, pdf_standards="a-3b", pdf_tags=tagged)

    # Tags would not survive the binding of pieces.
    if attachment and not tagged and any(map(has_long_list, document.sections)):
        return in_pieces(document, attachment, lambda some, whole: compile_pdf(some, whole, "" if whole else None))
    return compile_pdf(document.sections, True, attachment.content().decode() if attachment else None)
