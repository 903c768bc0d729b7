"""Names in a policy that the data lists under another spelling. Each would be a record that matches nothing."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Mapping
from typing import Final

from policy_studio.evidence.names import shown
from policy_studio.language.inflection import plural
from policy_studio.logic.errors import InputError
from policy_studio.logic.rules import Rulebook

_ABBREVIATIONS: Final = {"limited": "ltd", "incorporated": "inc", "corporation": "corp", "company": "co", "&": "and"}
# Punctuation counts between digits, as in 1.5, and a dash counts at the end, as in A-.
_PUNCTUATION: Final = re.compile(r"""(?<!\d)[.,'"()]|[.,'"()](?!\d)|(?<!\d)[-_/](?=.)|[-_/](?=\D)""")
_LEADING_ZEROS: Final = re.compile(r"(?<![\d.])0+(?=\d)")
# Short words differ by one letter for good reasons, as Ann and Anna do.
_SHORTEST_MISTYPED: Final = 6


def require_listed_spellings(book: Rulebook, listed: Mapping[str, Collection[str]]) -> None:
    """Raise InputError where the policy names a record that is not `listed`, but one with nearly its name is."""
    for kind, names in listed.items():
        in_policy = set(book.names.get(kind, ()))
        missing = sorted(in_policy.difference(names)) if in_policy else []
        if not missing:
            continue
        # A policy that has both spellings means two records.
        others = {_plain(name): name for name in names if name not in in_policy}
        for name in missing:
            plain = _plain(name)
            mistyped = (others[other] for other in others if _is_mistyped(plain, other))
            if near := others.get(plain) or next(mistyped, None):
                raise InputError(
                    f"The policy names the {kind} {shown(name)}, which is not among the {plural(kind)} of the data. "
                    f"They include {shown(near)}. If that is meant, write it exactly so in the policy, in quotation "
                    f"marks. If they are two {plural(kind)}, list {shown(name)} in the data too."
                )


def _plain(name: str) -> str:
    """Return the name without case, accents, spacing, punctuation and leading zeros."""
    text = name.casefold()
    if not text.isascii():
        text = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not "\u0300" <= letter <= "\u036f")
    words = _PUNCTUATION.sub("", text).split()
    return _LEADING_ZEROS.sub("", "".join([_ABBREVIATIONS.get(word, word) for word in words]))


def _is_mistyped(one: str, other: str) -> bool:
    """Return True if a letter was dropped or doubled, or two were swapped.

    A changed letter or digit makes another name.
    """
    short, long = sorted((one, other), key=len)
    if len(long) - len(short) > 1 or len(long) < _SHORTEST_MISTYPED:
        return False
    at = next((at for at, (a, b) in enumerate(zip(short, long, strict=False)) if a != b), len(short))
    if len(short) == len(long):
        pair = long[at : at + 2]
        return pair.isalpha() and short == long[:at] + pair[::-1] + long[at + 2 :]
    # A last letter tells Unit 12 from Unit 12A, and Daniel from Daniela, unless it is doubled or makes a plural.
    tells_apart = at == len(short) and (long[at] not in ("s", short[-1]) or short[-1].isdigit())
    return long[at].isalpha() and not tells_apart and short == long[:at] + long[at + 1 :]
