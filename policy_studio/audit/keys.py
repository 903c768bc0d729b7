"""Who acts: a name, and an Ed25519 key that is made on first use and kept in the user's settings."""

from __future__ import annotations

import getpass
import hashlib
import re
import unicodedata
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Final

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from policy_studio.audit.new_files import created_whole
from policy_studio.checker.receipts.ed25519 import is_sound_key
from policy_studio.locations import settings_folder
from policy_studio.logic.errors import InputError

_LONGEST_NAME: Final = 100


class Actor:
    """A name. Its key is read, or made, only when it is first needed."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._key_file = key_path(name)
        # The public half is kept apart from `keys/`, so that it outlives the loss of that folder.
        self._public_file = settings_folder() / "signers" / f"{self._key_file.stem}.txt"

    @property
    def has_key(self) -> bool:
        return self._key_file.exists()

    @property
    def lost_key(self) -> str | None:
        """The public key that this name had on this computer, if its secret is gone."""
        remembered = self._remembered_key()
        return remembered if remembered and not self.has_key else None

    @property
    def key(self) -> str:
        """The public key, in hex."""
        return self.secret.public_key().public_bytes_raw().hex()

    @cached_property
    def secret(self) -> Ed25519PrivateKey:
        path = self._key_file
        try:
            if not path.exists():
                _make_key(path)
            secret = serialization.load_pem_private_key(path.read_bytes(), password=None)
        except OSError as error:
            cause = f"cannot be kept here ({error.strerror}). Set POLICY_STUDIO_HOME to a folder of your own"
            raise InputError(f"{path}: the key of {self.name} {cause}.") from None
        except (ValueError, TypeError, UnsupportedAlgorithm):
            secret = None
        if not isinstance(secret, Ed25519PrivateKey):
            advice = "Restore it, or move it away to be offered a new one."
            raise InputError(f"{path}: the key of {self.name} is damaged. {advice}")
        self._remember_key(secret.public_key().public_bytes_raw().hex())
        return secret

    def _remembered_key(self) -> str:
        try:
            return bytes.fromhex(self._public_file.read_text(encoding="ascii")).hex()
        except (OSError, ValueError):
            return ""

    def _remember_key(self, key: str) -> None:
        if self._remembered_key() != key:
            with suppress(OSError):  # A key that was handed out in read-only settings still signs.
                self._public_file.parent.mkdir(mode=0o700, exist_ok=True)
                self._public_file.write_text(key, encoding="ascii")


def default_name() -> str:
    """Return the login name, which is the actor's unless another is given."""
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):
        raise InputError("This account has no login name. Say who you are with --actor NAME.") from None


def actor_named(name: str | None) -> Actor:
    """Return the actor with this name, or the login name. Its spaces and Unicode form are normalised."""
    name = " ".join(unicodedata.normalize("NFC", default_name() if name is None else name).split())
    if not 0 < len(name) <= _LONGEST_NAME or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise InputError(f"An actor's name is 1 to {_LONGEST_NAME} printable characters.")
    return Actor(name)


def key_path(name: str) -> Path:
    """Return the file of an actor's secret key. Names that differ only in case share one."""
    folded = name.casefold()
    readable = re.sub("[^a-z0-9]+", "-", folded)[:30].strip("-") or "actor"
    return settings_folder() / "keys" / f"{readable}-{hashlib.sha256(folded.encode()).hexdigest()[:12]}.pem"


def _make_key(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    written = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    with created_whole(path) as draft:
        draft.write_bytes(written)


def signature_holds(key: bytes, message: bytes, signature: bytes) -> bool:
    """Give the checker's verdict, many times faster, for a log's thousands of checkpoints."""
    if not is_sound_key(key):  # OpenSSL takes keys of small order, and keys in a second encoding.
        return False
    try:
        Ed25519PublicKey.from_public_bytes(key).verify(signature, message)
    except (InvalidSignature, ValueError):
        return False
    return True
