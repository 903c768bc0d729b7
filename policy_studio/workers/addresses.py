"""Telling from a scheduler's address alone whether case data would cross a network in clear text."""

from __future__ import annotations

import ipaddress
import re
from typing import Final

_ENCRYPTED_SCHEMES: Final = ("tls", "wss")
_HOST_AND_PORT: Final = re.compile(r"(?:\[(?P<bracketed>[^\]]+)\]|(?P<plain>[^:]+))(?::[0-9]+)?/?")


def is_private(address: str) -> bool:
    """Return True if the connection is encrypted or stays on this computer.

    No name is looked up, since the answer could change before Dask connects. Only `localhost` is taken on trust.
    """
    scheme, _, location = address.rpartition("://")
    if scheme in _ENCRYPTED_SCHEMES:
        return True
    match = _HOST_AND_PORT.fullmatch(location)
    if not match:
        return False
    host = match["bracketed"] or match["plain"]
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
