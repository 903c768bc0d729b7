"""Room for what is too large to hold in memory while a table is read and decided."""

from __future__ import annotations

import pickle
import threading
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, Final, TypeVar

from policy_studio.logic.errors import InputError

Kept = TypeVar("Kept")

HELD_BYTES: Final = 48_000_000
_NONCE_BYTES: Final = 12


class SpillStore:
    """A store that holds the first things in memory, and the rest in a temporary file that ends with its last use."""

    def __init__(self) -> None:
        self._room = HELD_BYTES
        self._file: _SealedFile | None = None
        # Of all that is stored here, one thing is kept unpacked too. This is that thing and its unpacked form.
        self.last_unpacked: tuple[object, Any] = None, None

    def keep(self, thing: Kept, size: int) -> Callable[[], Kept]:
        """Store a thing, and return the call that fetches it. `size` is about how many bytes it takes in memory."""
        self._room -= size
        return (lambda: thing) if self._room >= 0 else self.put_away(thing)

    def put_away(self, thing: Kept) -> Callable[[], Kept]:
        """Store a thing in the temporary file, and return the call that fetches it."""
        self._file = self._file or _SealedFile()
        return self._file.write(thing)


class _SealedFile:
    """An encrypted temporary file whose key is never stored.

    So no case data outlives the run on a disk, where an erasure could not reach it.
    """

    def __init__(self) -> None:
        # Imported late, since most tables fit in memory.
        import tempfile

        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        self._cipher = AESGCM(AESGCM.generate_key(128))
        self._lock = threading.Lock()
        self._size = 0
        self._folder = "the temporary folder"
        try:
            self._folder += f" {tempfile.gettempdir()}"
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115  it is closed with this object
        except OSError as error:
            raise self._unusable(error) from None
        weakref.finalize(self, self._file.close)

    def write(self, thing: Any) -> Callable[[], Any]:
        plain = pickle.dumps(thing, pickle.HIGHEST_PROTOCOL)
        with self._lock:
            start = self._size
            left = memoryview(self._cipher.encrypt(start.to_bytes(_NONCE_BYTES), plain, None))
            self._size += len(left)
            try:
                self._file.seek(start)
                while left:
                    left = left[self._file.write(left) :]
            except OSError as error:
                raise self._unusable(error) from None
            return partial(self._read, start, self._size - start)

    def _read(self, start: int, size: int) -> Any:
        try:
            with self._lock:
                self._file.seek(start)
                sealed = self._file.read(size)
        except OSError as error:
            raise self._unusable(error) from None
        return pickle.loads(self._cipher.decrypt(start.to_bytes(_NONCE_BYTES), sealed, None))

    def _unusable(self, error: OSError) -> InputError:
        return InputError(
            f"A table this large needs room in {self._folder}, which cannot be used: {error.strerror or error}. "
            "Free some space, or name another folder in the environment variable TMPDIR."
        )
