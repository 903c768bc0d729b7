"""A checkpoint: an actor's signature on the size and the root of a log's tree."""

from __future__ import annotations

import re
from collections.abc import Callable
from hashlib import sha256
from typing import Final

from policy_studio.checker.kernel.errors import Json, require
from policy_studio.checker.receipts.ed25519 import signed_by

CHECKPOINT_FORMAT: Final = "1"

# The fields and their forms stand in the order in which they are signed. None can hold a line break, so a message
# can be read in only one way.
_SIGNED: Final = {
    "log": "[0-9a-f]{32}",
    "size": "[1-9][0-9]{0,17}",
    "root": "[0-9a-f]{64}",
    "previous": "0|[1-9][0-9]{0,17}",
    "time": "[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z",
    "key": "[0-9a-f]{64}",
    "actor": "[^\n]+",
}


def signed_message(checkpoint: Json) -> bytes:
    """Return the bytes that a checkpoint's signature is of."""
    lines = [f"policy-studio checkpoint {CHECKPOINT_FORMAT}", *(checkpoint[name] for name in _SIGNED)]
    return "".join(f"{line}\n" for line in lines).encode()


def fingerprint(key: str) -> str:
    """Return the first 128 bits of the SHA-256 of a public key, which is given in hex."""
    digits = sha256(bytes.fromhex(key)).hexdigest()
    return "-".join(digits[at : at + 8] for at in range(0, 32, 8))


def check_checkpoint(checkpoint: Json, holds: Callable[[bytes, bytes, bytes], bool] = signed_by) -> None:
    """Accept a checkpoint's form and its signature, or raise Rejected. `holds` tests a signature."""
    require(isinstance(checkpoint, dict) and "checkpoint" in checkpoint, "it is no checkpoint")
    version = checkpoint["checkpoint"]
    unknown = f"its format is {version!r} and this version reads {CHECKPOINT_FORMAT!r}; use a newer one"
    require(version == CHECKPOINT_FORMAT, unknown)
    for name, form in (_SIGNED | {"signature": "[0-9a-f]{128}"}).items():
        value = checkpoint.get(name)
        has_right_type = isinstance(value, int if name in ("size", "previous") else str)
        require(has_right_type and re.fullmatch(form, str(value)), f"its “{name}” is missing or malformed")
    require(checkpoint.keys() == {"checkpoint", "signature", *_SIGNED}, "it has a field that is not signed")
    key, signature = bytes.fromhex(checkpoint["key"]), bytes.fromhex(checkpoint["signature"])
    require(holds(key, signed_message(checkpoint), signature), "its signature does not hold")
