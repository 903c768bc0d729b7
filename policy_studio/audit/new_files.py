"""Making a file that is never seen half written, and never replaces one that another process just made."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def created_whole(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Gives an empty draft to fill. If `path` exists by the end, the draft is dropped."""
    draft = path.with_name(f".policy-studio-{secrets.token_hex(6)}.draft")
    draft.touch(mode, exist_ok=False)
    try:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        try:
            os.link(draft, path)
        except OSError:  # either it exists, or this file system has no hard links
            if not path.exists():
                with suppress(FileExistsError):
                    draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)
