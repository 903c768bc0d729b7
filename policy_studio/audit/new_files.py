"""Making a private file that is never seen half written, and never replaces one that another process just made."""

from __future__ import annotations

import os
import secrets
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final

_OWNER_ONLY: Final = 0o600


@contextmanager
def created_whole(path: Path) -> Iterator[Path]:
    """Give an empty draft to fill, which is its owner's alone. If `path` exists by the end, the draft is dropped."""
    draft = path.with_name(f".policy-studio-{secrets.token_hex(6)}.draft")
    draft.touch(_OWNER_ONLY, exist_ok=False)
    try:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        try:
            os.link(draft, path)
        except OSError:  # Either it exists, or this file system has no hard links.
            if not path.exists():
                with suppress(FileExistsError):
                    draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)


def share_like_folder(file: Path) -> None:
    """If a group may write to the file's folder, give that group the access to the file that it has to the folder."""
    folder = file.parent.stat()
    public_bits = stat.S_ISVTX | stat.S_IWOTH  # A folder such as /tmp is everybody's, and no group's.
    is_public = (folder.st_mode & public_bits) == public_bits
    group_access = folder.st_mode & (stat.S_IRGRP | stat.S_IWGRP)
    if group_access & stat.S_IWGRP and not is_public and give_to_group(file, folder.st_gid):
        with suppress(OSError):  # Some file systems have no permissions.
            file.chmod(_OWNER_ONLY | group_access)


def give_to_group(file: Path, group: int) -> bool:
    """Change the file's group. Return False if the system has no groups, or the user is not in this one."""
    if sys.platform == "win32":
        return False
    try:
        os.chown(file, -1, group)
    except OSError:
        return False
    return True
