"""Read a PDF report back: its attachment, and its text against the text that it should have."""

from __future__ import annotations

import io
import logging
import re
from bisect import bisect
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate, groupby
from typing import Any, Final, NamedTuple

import pypdf
from pypdf.errors import DependencyError, PyPdfError
from pypdf.generic import DictionaryObject

from policy_studio.checker.kernel.errors import MALFORMED, Rejected, require
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.limits import FILE_BYTES
from policy_studio.reports.characters import comparable, unspaced
from policy_studio.reports.document import Document, DocumentSection, text_digest, text_of

ATTACHMENT: Final = "report.json"

_REVISION_END: Final = re.compile(rb"[\r\n]startxref\s+\d+\s+%%EOF")
_GLYPH_MEANING: Final = re.compile(rb"<([0-9A-Fa-f]+)>\s*<([0-9A-Fa-f]*)>")
_EXCERPT: Final = 20

# What is wrong with a damaged file is reported as a problem, and need not be logged as well.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


class _PrintedPage(NamedTuple):
    number: int
    fixed: bool | None  # This says whether its footer puts it in the decision block, and is None for a wrong footer.
    text: str


@contextmanager
def _reading() -> Iterator[None]:
    """Raise pypdf's limits, which a large batch's attachment is past, and turn its errors into Rejected."""
    try:
        with pypdf.apply_configuration(
            maximum_declared_stream_length=FILE_BYTES,
            zlib_maximum_output_length=FILE_BYTES,
            stream_decoding_work_maximum_length=2 * FILE_BYTES,
        ):
            yield
    except (PyPdfError, DependencyError, NotImplementedError, AssertionError, *MALFORMED) as error:
        raise Rejected(f"The PDF is damaged ({str(error)[:200] or type(error).__name__}).") from None


class PrintedReport:
    """A PDF that claims to be a report. Every method raises Rejected for a file that cannot be read."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._glyphs: dict[int, tuple[int, dict[bytes, str]]] = {}
        with _reading():
            self._reader = pypdf.PdfReader(io.BytesIO(data))

    def attachment(self) -> bytes:
        with _reading():
            attached = list(self._reader.attachment_list)
            require(
                [file.name for file in attached] == [ATTACHMENT],
                f"The PDF is not a report as exported: it should have one attachment, {ATTACHMENT}. "
                "Printing or converting a report removes it, and a notice has none.",
            )
            return attached[0].content

    def page_count(self) -> int:
        with _reading():
            return len(self._reader.pages)

    def last_page(self) -> str:
        """Return the text of the last page, without spaces."""
        with _reading():
            return unspaced("".join(self._pieces(len(self._reader.pages), self._reader.pages[-1])))

    def revised(self) -> bool:
        """Return True if a change was appended to the file.

        Viewers save changes that way, and different readers may then show different revisions.
        """
        end = _REVISION_END.search(self._data)
        return end is None or bool(self._data[end.end() :].strip()) or "/Prev" in self._reader.trailer

    def difference(self, document: Document) -> str | None:
        """Describe the first place where the pages depart from the document, or return None if they do not."""
        pages = deque(self._bodies(document))
        for fixed, group in groupby(document.sections, lambda section: section.fixed):
            own = []
            while pages and pages[0].fixed is fixed:
                own.append(pages.popleft())
            if pages and (not own or pages[0].fixed is None):
                return f"Page {pages[0].number} is out of place, or its footer was changed."
            if not own:
                return "Pages are missing at the end."
            sections = list(group)
            if fixed and (found := _block_difference(sections, own)):
                return found
            if not fixed and text_digest("".join(page.text for page in own)) != sections[0].digest:
                return (
                    f"The text of the proof, which starts on page {own[0].number}, is not the text that was exported."
                )
        return f"Page {pages[0].number} does not belong to the report." if pages else None

    def _bodies(self, document: Document) -> Iterator[_PrintedPage]:
        """Yield each page's text without its footer, and what that footer says of the page."""
        for number, text in enumerate(self._texts, 1):
            for fixed in (True, False):
                footer = unspaced(f"{document.footer(fixed=fixed)} Page {number} of {len(self._texts)}")
                if text.endswith(footer):
                    yield _PrintedPage(number, fixed, text.removesuffix(footer))
                    break
            else:
                yield _PrintedPage(number, None, text)

    @cached_property
    def _texts(self) -> list[str]:
        with _reading(), collector_paused():
            return [unspaced("".join(self._pieces(n, page))) for n, page in enumerate(self._reader.pages, 1)]

    def _pieces(self, number: int, page: pypdf.PageObject) -> Iterator[str]:
        """Return the pieces of a page's text. pypdf's own extraction ignores ActualText and ReversedChars, and so
        garbles Indic, Thai and Arabic.
        """
        overlaid = f"Page {number} has a comment or a picture laid over it, which no exported report has."
        require(not page.get("/Annots"), overlaid)
        contents = page.get_contents()
        fonts: Any = page["/Resources"]
        width, meanings = 1, dict[bytes, str]()
        # This is a stack of the open spans of marked content, each with its operands and its text so far.
        spans: list[tuple[list[Any], list[str]]] = [([], [])]
        operations = [] if contents is None else contents.operations
        for operands, operator in operations:
            require(operator not in (b"Do", b"INLINE IMAGE"), overlaid)
            if operator == b"Tf":
                width, meanings = self._font(fonts["/Font"][operands[0]])
            elif operator in (b"BDC", b"BMC"):
                spans.append((operands, []))
            elif operator == b"EMC":
                (tag, *properties), pieces = spans.pop()
                if properties and "/ActualText" in properties[0]:
                    pieces = [str(properties[0]["/ActualText"])]
                spans[-1][1].extend(reversed(pieces) if tag == "/ReversedChars" else pieces)
            elif operator in (b"Tj", b"TJ", b"'", b'"'):
                shown = operands[0] if operator == b"TJ" else operands[-1:]
                codes = b"".join(item.original_bytes for item in shown if hasattr(item, "original_bytes"))
                spans[-1][1].extend(
                    meanings.get(codes[at : at + width], "\ufffd") for at in range(0, len(codes), width)
                )
        return (piece for _, pieces in spans for piece in pieces)

    def _font(self, font: DictionaryObject) -> tuple[int, dict[bytes, str]]:
        """Return how many bytes name a glyph in the font, and the text that each glyph stands for."""
        if id(font) not in self._glyphs:
            table: Any = font.get("/ToUnicode")
            listed = b"" if table is None else table.get_object().get_data().partition(b"beginbfchar")[2]
            meanings = {
                bytes.fromhex(glyph.decode()): bytes.fromhex(text.decode()).decode("utf-16-be")
                for glyph, text in _GLYPH_MEANING.findall(listed)
            }
            self._glyphs[id(font)] = 2 if font.get("/Subtype") == "/Type0" else 1, meanings
        return self._glyphs[id(font)]


def _block_difference(sections: Sequence[DocumentSection], pages: Sequence[_PrintedPage]) -> str | None:
    """Describe the first difference between the decision block and its pages, or return None."""
    headings = unspaced("".join(name for section in sections for name in section.columns))
    texts = [page.text.removeprefix(headings) for page in pages]
    printed = comparable("".join(texts))
    expected = comparable("".join(text_of(section.parts) for section in sections))
    if printed == expected:
        return None
    shared = min(len(printed), len(expected))
    first = next((at for at in range(shared) if printed[at] != expected[at]), shared)
    page = pages[bisect(list(accumulate(len(comparable(text)) for text in texts[:-1])), first)]
    excerpt = slice(max(first - _EXCERPT, 0), first + _EXCERPT)
    return (
        f"Page {page.number} reads “…{printed[excerpt]}…” where the attachment gives “…{expected[excerpt]}…” "
        "(spaces aside)."
    )
