"""Turn the manual's Markdown into HTML for Qt, and into sections to search. The README's tables list the pages."""

from __future__ import annotations

import html
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Final, NamedTuple
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

from policy_studio.locations import shipped

_README: Final = "README.md"
_LISTED: Final = re.compile(r"^\| *\[([^]]+)\]\((docs/[^)#]+\.md)\)", re.MULTILINE)
_MARKDOWN: Final = MarkdownIt("commonmark", {"html": False}).enable("table")
_BEFORE_MATCH: Final = 30
_EXCERPT: Final = 100


class ManualLink(NamedTuple):
    """A page, given by its path from the README's folder, and perhaps the anchor of one of its headings."""

    page: str
    anchor: str = ""


@dataclass(frozen=True, slots=True)
class ManualSection:
    """A heading with the plain text under it, which is the unit that a search finds."""

    place: ManualLink
    heading: str
    text: str


@dataclass(frozen=True, slots=True)
class ManualPage:
    """A page as the viewer shows it, and as it is searched."""

    html: str
    sections: tuple[ManualSection, ...]


@cache
def titles() -> dict[str, str]:
    """Return the title of each page by its path, in the README's order, with the README itself last."""
    listed = _LISTED.findall(shipped(_README).read_text(encoding="utf-8"))
    return {path: title for title, path in listed if shipped(path).is_file()} | {_README: "Overview and limits"}


def part_of(path: str) -> str:
    """Return the name of the part of the manual that a page is in, such as "Guide", or "" if it is in none."""
    folder = posixpath.dirname(path).removeprefix("docs").strip("/")
    return folder.capitalize()


@cache
def page(path: str) -> ManualPage:
    """Read and render a page. A file that is not Markdown, such as a schema, is shown as it is."""
    text = shipped(path).read_text(encoding="utf-8")
    if not path.endswith(".md"):
        return ManualPage(f"<pre>{html.escape(text)}</pre>", ())
    tokens = _MARKDOWN.parse(text)
    sections = tuple(_sections(path, tokens))
    anchors = iter(section.place.anchor for section in sections)
    for token in tokens:
        _resolve_links(path, token.children or ())
    shown = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    shown = re.sub(r"(<h\d>)(.*?)(</h\d>)", lambda h: f'{h[1]}<a name="{next(anchors)}">{h[2]}</a>{h[3]}', shown)
    # Qt pads only the cells of a table, so a block of code goes into one.
    shown = re.sub("<pre><code[^>]*>", '<table class="code" width="100%"><tr><td class="code"><pre>', shown)
    return ManualPage(shown.replace("\n</code></pre>", "</pre></td></tr></table>"), sections)


def search(words: Sequence[str]) -> list[tuple[ManualSection, str]]:
    """Return the sections that hold every word, each with an excerpt. Those with words in their heading come first."""
    found = []
    patterns = [re.compile(re.escape(word), re.IGNORECASE) for word in words]
    for section in (section for path in titles() for section in page(path).sections):
        if all(pattern.search(f"{section.heading} {section.text}") for pattern in patterns):
            found.append(section)

    def words_in_heading(section: ManualSection) -> int:
        return sum(1 for pattern in patterns if pattern.search(section.heading))

    found.sort(key=words_in_heading, reverse=True)
    return [(section, _excerpt(section.text, patterns)) for section in found]


def _excerpt(text: str, patterns: Sequence[re.Pattern[str]]) -> str:
    """Return a piece of the text that starts at a word shortly before the first pattern that matches."""
    start = 0
    for pattern in patterns:
        if match := pattern.search(text):
            start = text.rfind(" ", 0, max(match.start() - _BEFORE_MATCH, 0)) + 1
            break
    opening = "…" if start > 0 else ""
    return f"{opening}{text[start : start + _EXCERPT]}…"


def _sections(path: str, tokens: Sequence[Token]) -> Iterator[ManualSection]:
    """Yield a section for each heading of the page."""
    starts = [at for at, token in enumerate(tokens) if token.type == "heading_open"]
    used: list[str] = []
    for start, end in zip(starts, [*starts[1:], None], strict=False):
        heading = _words(tokens[start + 1])
        # Anchors are named as GitHub names them, so that one link serves both there and here.
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        repeats = used.count(anchor)
        used.append(anchor)
        text = " ".join(" ".join(map(_words, tokens[start + 2 : end])).split())
        yield ManualSection(ManualLink(path, f"{anchor}-{repeats}" if repeats else anchor), heading, text)


def _words(token: Token) -> str:
    """Return the text of a token without its markup."""
    if token.children is not None:
        return "".join(map(_words, token.children))
    return " " if token.type == "softbreak" else token.content


def _resolve_links(path: str, tokens: Sequence[Token]) -> None:
    """Make each link start from the README's folder. One that leaves the manual becomes text, with its address."""
    outside = ""
    for token in tokens:
        if token.type in ("link_open", "image"):
            attribute = "src" if token.type == "image" else "href"
            address = str(token.attrs[attribute])
            parts = urlsplit(address)
            beside = posixpath.join(posixpath.dirname(path), unquote(parts.path))
            target = posixpath.normpath(beside) if parts.path else path
            if not (parts.scheme or parts.netloc) and shipped(target).is_file():
                token.attrs[attribute] = f"{target}#{parts.fragment}" if parts.fragment else target
            elif token.type == "image":
                token.type = "text"
            else:
                token.type, outside = "text", address
        elif token.type == "link_close" and outside:
            token.type, token.content, outside = "text", f" ({outside})", ""
