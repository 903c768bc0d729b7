"""Checking an Ed25519 signature (RFC 8032, section 5.1.7). With no secret, it need not take constant time."""

from __future__ import annotations

from functools import lru_cache
from hashlib import sha512
from typing import Final, TypeAlias

# These are the projective coordinates (X, Y, Z) of the point (X/Z, Y/Z) on -x² + y² = 1 + d·x²·y².
Point: TypeAlias = tuple[int, int, int]

_PRIME: Final = 2**255 - 19
_ORDER: Final = 2**252 + 27742317777372353535851937790883648493
_D: Final = -121665 * pow(121666, -1, _PRIME) % _PRIME
_NEUTRAL: Final = (0, 1, 1)
_BASE: Final = (4 * pow(5, -1, _PRIME) % _PRIME).to_bytes(32, "little")


@lru_cache(maxsize=256)  # The receipts of a batch share their checkpoints.
def signed_by(key: bytes, message: bytes, signature: bytes) -> bool:
    """Return True if the signature is that of the public key's holder on the message."""
    if not is_sound_key(key) or len(signature) != 64:
        return False
    base, public, commitment = _decoded(_BASE), _decoded(key), _decoded(signature[:32])
    response = int.from_bytes(signature[32:], "little")
    if base is None or public is None or commitment is None or response >= _ORDER:
        return False
    challenge = int.from_bytes(sha512(signature[:32] + key + message).digest(), "little") % _ORDER
    return _same(_times(response, base), _sum(commitment, _times(challenge, public)))


@lru_cache(maxsize=256)
def is_sound_key(key: bytes) -> bool:
    """Return True if it is a point's one right encoding, and not of small order, for which anyone can sign."""
    point = _decoded(key) if len(key) == 32 else None
    return point is not None and not _same(_times(8, point), _NEUTRAL)


def _decoded(written: bytes) -> Point | None:
    """Return the point that 32 bytes encode, as its y and whether its x is odd, or None (section 5.1.3)."""
    odd, y = divmod(int.from_bytes(written, "little"), 2**255)
    square = (y * y - 1) * pow(_D * y * y + 1, -1, _PRIME) % _PRIME
    x = pow(square, (_PRIME + 3) // 8, _PRIME)
    if x * x % _PRIME != square:
        x = x * pow(2, (_PRIME - 1) // 4, _PRIME) % _PRIME
    if y >= _PRIME or x * x % _PRIME != square or (odd and not x):
        return None
    return (x if x & 1 == odd else _PRIME - x), y, 1


def _sum(one: Point, other: Point) -> Point:
    """Return the sum of two points. The addition law of this curve has no special cases, so it doubles too."""
    (x1, y1, z1), (x2, y2, z2) = one, other
    zs, xs, ys = z1 * z2 % _PRIME, x1 * x2 % _PRIME, y1 * y2 % _PRIME
    twist = _D * xs * ys % _PRIME
    under_x, under_y = (zs * zs + twist) % _PRIME, (zs * zs - twist) % _PRIME
    return (
        zs * under_y * (x1 * y2 + y1 * x2) % _PRIME,
        zs * under_x * (ys + xs) % _PRIME,
        under_x * under_y % _PRIME,
    )


def _times(count: int, point: Point) -> Point:
    """Return a multiple of the point, by doubling and adding."""
    total: Point = _NEUTRAL
    for digit in f"{count:b}":
        total = _sum(total, total)
        if digit == "1":
            total = _sum(total, point)
    return total


def _same(one: Point, other: Point) -> bool:
    (x1, y1, z1), (x2, y2, z2) = one, other
    return (x1 * z2 - x2 * z1) % _PRIME == 0 and (y1 * z2 - y2 * z1) % _PRIME == 0
