"""A file's bytes, read once. Every later pass sees what was hashed, even if the file changes or is a pipe."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, TextIO

from policy_studio.evidence.spill import SpillStore
from policy_studio.logic.chunked import Chunk, Chunked


class Content:
    """The bytes of one file, with their hash. They are held in memory or spilled, and can be read many times."""

    def __init__(self, pieces: Iterable[bytes], scratch: SpillStore) -> None:
        self.scratch = scratch  # where what is read from it goes too
        digest, self._parts = hashlib.sha256(), []
        for piece in pieces:
            digest.update(piece)
            self._parts.append(Chunk(len(piece), scratch.keep(piece, len(piece))))
        self.sha256 = digest.hexdigest()
        self.size = sum(part.size for part in self._parts)

    def pieces(self) -> Iterator[bytes]:
        return (part.fetch() for part in self._parts)

    def open(self) -> BinaryIO:
        return io.BufferedReader(_Reader(self._parts), 1 << 16)

    def text(self, encoding: str) -> TextIO:
        """Open the bytes as text, with the line ends left as they are."""
        return io.TextIOWrapper(self.open(), encoding, "replace", newline="")

    def read(self, most: int = -1) -> bytes:
        with self.open() as file:
            return file.read(most)


class _Reader(io.RawIOBase):
    """A seekable file over the pieces of a `Content`, which is what zipfile needs."""

    def __init__(self, parts: list[Chunk]) -> None:
        self._bytes = Chunked(parts)
        self._at = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._at, io.SEEK_END: len(self._bytes)}
        at = origins[whence] + offset
        if at < 0:
            raise OSError("the file is too short")
        self._at = at
        return at

    def readinto(self, buffer: Any) -> int:
        for piece, own in self._bytes.covering(slice(self._at, self._at + len(buffer))):
            size: int = own.stop - own.start
            buffer[:size] = memoryview(piece)[own]
            self._at += size
            return size
        return 0
