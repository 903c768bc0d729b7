"""Who acts: a name, and an Ed25519 key that is made on first use and kept in the user's settings."""

from __future__ import annotations

import getpass
import hashlib
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from policy_studio.audit.new_files import created_whole
from policy_studio.locations import settings_folder
from policy_studio.logic.errors import InputError

_LONGEST_NAME: Final = 100


@dataclass(frozen=True, slots=True)
class Actor:
    name: str
    secret: Ed25519PrivateKey

    @property
    def key(self) -> str:
        return self.secret.public_key().public_bytes_raw().hex()


def default_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):
        raise InputError("This account has no login name. Say who you are with --actor NAME.") from None


def actor_named(name: str | None) -> Actor:
    name = " ".join(unicodedata.normalize("NFC", default_name() if name is None else name).split())
    if not 0 < len(name) <= _LONGEST_NAME or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise InputError(f"An actor's name is 1 to {_LONGEST_NAME} printable characters.")
    path = key_path(name)
    try:
        if not path.exists():
            _make_key(path)
        secret = serialization.load_pem_private_key(path.read_bytes(), password=None)
    except OSError as error:
        advice = "Set POLICY_STUDIO_HOME to a folder of your own."
        raise InputError(f"{path}: the key of {name} cannot be kept here ({error.strerror}). {advice}") from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        secret = None
    if not isinstance(secret, Ed25519PrivateKey):
        raise InputError(f"{path}: the key of {name} is damaged. Restore it, or move it away to get a new one.")
    return Actor(name, secret)


def key_path(name: str) -> Path:
    """Names that differ only in case are one actor."""
    folded = name.casefold()
    readable = re.sub("[^a-z0-9]+", "-", folded)[:30].strip("-") or "actor"
    return settings_folder() / "keys" / f"{readable}-{hashlib.sha256(folded.encode()).hexdigest()[:12]}.pem"


def _make_key(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    written = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    with created_whole(path, mode=0o600) as draft:
        draft.write_bytes(written)


def signature_holds(key: bytes, message: bytes, signature: bytes) -> bool:
    """Many times faster than the checker's own, for a log's thousands of checkpoints."""
    try:
        Ed25519PublicKey.from_public_bytes(key).verify(signature, message)
    except (InvalidSignature, ValueError):
        return False
    return True
