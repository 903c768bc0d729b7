"""Reading a policy again from a certificate or a log, exactly as it was read when it was stored."""

from __future__ import annotations

from functools import lru_cache

from policy_studio.language.compiler import ReadPolicy, read_policy
from policy_studio.logic.json_codec import Json, encode_policy
from policy_studio.logic.rules import FORMAT


@lru_cache(maxsize=8)
def reread(text: str, offsets: tuple[tuple[str, str], ...], format: str = FORMAT) -> tuple[ReadPolicy, Json]:
    """Read a policy's text with the stored zone offsets and format, and return it with its JSON encoding."""
    policy = read_policy(text, offsets=dict(offsets), format=format)
    return policy, encode_policy(policy.book)


def reread_encoded(encoded: Json) -> tuple[ReadPolicy, Json]:
    """Read the text of an encoded policy again, and return it with the encoding that this text really has."""
    return reread(encoded["text"], tuple(encoded["offsets"].items()), encoded.get("format", "1"))


def policy_of(certificate: Json) -> ReadPolicy:
    """Return the policy that the certificate's own text states."""
    policy, _ = reread_encoded(certificate["policy"])
    return policy
