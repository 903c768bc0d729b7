import random

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from policy_studio.audit.keys import signature_holds
from policy_studio.checker.receipts.ed25519 import signed_by

GROUP_ORDER = 2**252 + 27742317777372353535851937790883648493


def signed(rng):
    secret, message = Ed25519PrivateKey.from_private_bytes(rng.randbytes(32)), rng.randbytes(rng.randrange(1, 200))
    return [secret.public_key().public_bytes_raw(), message, secret.sign(message)]


def test_it_agrees_with_cryptography_on_good_and_spoiled_signatures():
    rng = random.Random(0)
    for attempt in range(30):
        parts = signed(rng)
        assert signed_by(*parts)
        spoiled = bytearray(parts[attempt % 3])
        spoiled[rng.randrange(len(spoiled))] ^= 1 << rng.randrange(8)
        parts[attempt % 3] = bytes(spoiled)
        assert signed_by(*parts) is signature_holds(*parts) is False


def test_a_response_past_the_group_order_fails():
    key, message, signature = signed(random.Random(1))
    response = int.from_bytes(signature[32:], "little") + GROUP_ORDER
    assert not signed_by(key, message, signature[:32] + response.to_bytes(32, "little"))


def test_the_neutral_key_signs_nothing():
    neutral = (1).to_bytes(32, "little")
    assert not signed_by(neutral, b"anything", neutral + bytes(32))


@pytest.mark.parametrize("part", [0, 2])
def test_a_wrong_length_fails(part):
    parts = signed(random.Random(2))
    parts[part] += b"\x00"
    assert not signed_by(*parts)
