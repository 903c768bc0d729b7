"""Write the JSON report a decision at a time, and keep it compressed, so that a large batch is never held whole."""

from __future__ import annotations

import hashlib
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

import orjson

from policy_studio.logic.errors import LimitError
from policy_studio.logic.json_codec import Json
from policy_studio.logic.limits import FILE_BYTES
from policy_studio.logic.rules import FORMAT

_INFLATED_AT_ONCE: Final = 65_536  # of compressed bytes


@dataclass(frozen=True, slots=True)
class Attachment:
    """A finished JSON report."""

    deflated: bytes  # This is a zlib stream, as a PDF holds it.
    size: int
    sha256: str

    def pieces(self) -> Iterator[bytes]:
        inflater = zlib.decompressobj()
        for start in range(0, len(self.deflated), _INFLATED_AT_ONCE):
            yield inflater.decompress(self.deflated[start : start + _INFLATED_AT_ONCE])

    def content(self) -> bytes:
        return zlib.decompress(self.deflated, bufsize=self.size)


class _Sink:
    """Takes the text of a report, and compresses and hashes it as it comes."""

    def __init__(self) -> None:
        self._deflater, self._hash = zlib.compressobj(), hashlib.sha256()
        self._deflated, self._size = bytearray(), 0

    def write(self, text: bytes) -> None:
        self._size += len(text)
        if self._size > FILE_BYTES:
            raise LimitError(
                f"The report would pass {FILE_BYTES:,} bytes, and could not be verified. Choose fewer decisions."
            )
        self._hash.update(text)
        self._deflated += self._deflater.compress(text)

    def close(self) -> Attachment:
        return Attachment(bytes(self._deflated) + self._deflater.flush(), self._size, self._hash.hexdigest())


def attachment_of(written: Json) -> Attachment:
    """Return a report that is small enough to be held whole, indented for a person to read."""
    sink = _Sink()
    sink.write(orjson.dumps(written, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_INDENT_2))
    return sink.close()


class BatchWriter:
    """Writes the batch that `batch.reports_in` reads. Each report names its policy by its position in a shared list."""

    def __init__(self, *, indented: bool) -> None:
        self._option = orjson.OPT_INDENT_2 if indented else 0
        self._policies: list[Json] = []
        self._sink = _Sink()
        self._sink.write(b'{"format":%s,"reports":[' % orjson.dumps(FORMAT))

    def add(self, report: Json) -> None:
        separator = b",\n" if self._policies else b"\n"
        if report["policy"] not in self._policies:
            self._policies.append(report["policy"])
        member = report | {"policy": self._policies.index(report["policy"])}
        self._sink.write(separator + orjson.dumps(member, option=self._option))

    def close(self, verification: Json) -> Attachment:
        rest = orjson.dumps({"policies": self._policies, "verification": verification}, option=self._option)
        self._sink.write(b"\n]," + rest.removeprefix(b"{") + b"\n")
        return self._sink.close()
