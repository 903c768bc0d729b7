"""Set a batch's long list in pieces, and bind them into its report. Typst keeps all of a document in memory."""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Final

import pypdf
from pypdf.generic import NameObject, NumberObject, StreamObject

from policy_studio.reports.attachment import Attachment
from policy_studio.reports.characters import comparable, unspaced
from policy_studio.reports.document import Document, DocumentSection, Part, strings_in, text_of
from policy_studio.reports.printed import PrintedReport

# Typst keeps what it laid out for its last ten documents, at about 40 kB a row.
ROWS_AT_ONCE: Final = 300


def has_long_list(section: DocumentSection) -> bool:
    return bool(section.columns) and len(section.parts[0].text) > ROWS_AT_ONCE


def in_pieces(
    document: Document, attachment: Attachment, compile_pdf: Callable[[Sequence[DocumentSection], bool], bytes]
) -> bytes:
    """Return the PDF of a document with one long list.

    `compile_pdf(sections, whole)` sets some sections. If they are `whole`, they get footers and an empty attachment.
    """
    sections = list(document.sections)
    at = next(index for index, section in enumerate(sections) if has_long_list(section))
    pages = _pages_of(sections[at], lambda piece: compile_pdf([piece], False))
    first = PrintedReport(compile_pdf(sections[:at], False)).page_count()
    # The rest is set around as many empty pages, which gives every page its footer with the right numbers.
    sections[at] = DocumentSection([Part("room", (), len(pages))])
    frame = pypdf.PdfReader(io.BytesIO(compile_pdf(sections, True)))
    writer = pypdf.PdfWriter(clone_from=frame, keep_initial_header=True)
    for index, page in enumerate(pages, first):
        writer.remove_page(index)
        bound = writer.insert_page(page, index)
        bound.merge_page(frame.pages[index])
        bound.compress_content_streams()
    _fill(writer, attachment)
    writer.compress_identical_objects()
    writer.write(written := io.BytesIO())
    return written.getvalue()


def _pages_of(section: DocumentSection, compile_pdf: Callable[[DocumentSection], bytes]) -> list[pypdf.PageObject]:
    """Return the list's pages. The rows of a piece's last page start the next piece, so that every page is full."""
    (rows,) = section.parts
    pages: list[pypdf.PageObject] = []
    start = 0
    while start < len(rows.text):
        end = start + ROWS_AT_ONCE
        piece = Part(rows.kind, rows.text[start:end], rows.marks[start:end])
        pdf = compile_pdf(replace(section, parts=[piece]))
        carried = _rows_on_last_page(pdf, piece, section.columns) if end < len(rows.text) else 0
        pages += pypdf.PdfReader(io.BytesIO(pdf)).pages[: -1 if carried else None]
        start = end - carried
    return pages


def _rows_on_last_page(pdf: bytes, piece: Part, columns: Sequence[str]) -> int:
    """Return how many rows the last page has, or 0 if it is the only page or its text does not read back."""
    printed = PrintedReport(pdf).last_page().removeprefix(unspaced("".join(columns)))
    for first in range(1, len(piece.text)):
        rest = replace(piece, text=piece.text[first:])
        if printed.startswith(next(strings_in(rest.text))) and comparable(printed) == comparable(text_of([rest])):
            return len(rest.text)
    return 0


def _fill(writer: pypdf.PdfWriter, attachment: Attachment) -> None:
    """Put the JSON report into the empty attachment, as it is already compressed."""
    file: Any = next(iter(writer.attachment_list)).pdf_object
    stream = file["/EF"]["/F"]
    StreamObject.set_data(stream, attachment.deflated)
    stream[NameObject("/Filter")] = NameObject("/FlateDecode")
    stream["/Params"][NameObject("/Size")] = NumberObject(attachment.size)
