"""Streaming the XML inside a workbook, within the limits."""

from __future__ import annotations

from collections.abc import Container, Iterator
from itertools import chain
from typing import BinaryIO, Final
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser
from zipfile import ZipFile

from policy_studio.evidence import limits
from policy_studio.logic.errors import LimitError

_PIECE_BYTES: Final = 1 << 16
_LONGEST_ELEMENT_BYTES: Final = 20_000_000


class _Builder(TreeBuilder):
    """A tree builder that refuses a doctype, whose entities could blow up a small file."""

    def doctype(self, *_: object) -> None:
        raise ValueError("it declares XML entities")


def open_zip(file: BinaryIO, size: int, name: str) -> ZipFile:
    """Open a workbook, or raise LimitError if it would unpack to too much.

    The sizes that a zip states are binding: reading stops at them.
    """
    archive = ZipFile(file)
    unpacked = sum(member.file_size for member in archive.infolist())
    most = min(limits.UNPACKED_BYTES, max(limits.UNPACKED_TIMES * size, limits.UNPACKED_FREE_BYTES))
    if unpacked > most:
        raise LimitError(
            f"{name} unpacks to {unpacked:,} bytes, and the limit for a workbook of its size is {most:,}. "
            "Save its sheets as CSV."
        )
    return archive


def local(tag: str) -> str:
    """Return a tag without its namespace, which differs between the variants of a format."""
    return tag.rpartition("}")[2]


def attributes(element: Element) -> dict[str, str]:
    """Return an element's attributes by their names without a namespace."""
    return {local(name): value for name, value in element.items()}


def elements(archive: ZipFile, member: str, wanted: Container[str]) -> Iterator[tuple[Element, list[Element]]]:
    """Yield each wanted element when it is whole, with its ancestors. What has been passed is dropped."""
    builder = _Builder()
    root, parser, waiting = builder.start("file", {}), XMLParser(target=builder), 0
    with archive.open(member) as file:
        # Templates leave a blank line before the XML declaration, where a parser allows none.
        for piece in chain([file.read(_PIECE_BYTES).lstrip()], iter(lambda: file.read(_PIECE_BYTES), b"")):
            parser.feed(piece)
            waiting += len(piece)
            for found in _whole([root], wanted, growing=True):
                waiting = 0
                yield found
            if waiting > _LONGEST_ELEMENT_BYTES:
                raise ValueError(f"more than {_LONGEST_ELEMENT_BYTES:,} bytes of it hold no whole row")
    parser.close()
    yield from _whole([root], wanted, growing=False)


def _whole(path: list[Element], wanted: Container[str], growing: bool) -> Iterator[tuple[Element, list[Element]]]:
    """Yield and drop the finished elements below the last of `path`.

    While that is `growing`, its last child is unfinished.
    """
    children = list(path[-1])
    for child in children:
        unfinished = growing and child is children[-1]
        if local(child.tag) not in wanted:
            yield from _whole([*path, child], wanted, unfinished)
        elif not unfinished:
            yield child, path
    passed = len(children) - 1 if growing else len(children)
    del path[-1][:passed]
