"""English endings. These are rules of the language, not a dictionary: any word may be used.

What a policy means rests on the rules here alone, so it is the same in an audit pack and after a library's upgrade. A
library only chooses, among the plurals that these rules accept, the one to display.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Final

# These inflect the same at the end of a compound: salespeople, grandchildren.
_IRREGULAR_PLURALS: Final = {
    "person": "people", "child": "children", "mouse": "mice", "goose": "geese", "foot": "feet", "tooth": "teeth",
}  # fmt: skip
_IRREGULAR_ENDINGS: Final = ("men", *_IRREGULAR_PLURALS.values())
# Endings that some nouns take, and others do not: women but humans, bacteria but albums.
_OTHER_ENDINGS: Final = (
    ("man$", "men"), ("fe?$", "ves"), ("o$", "oes"), ("us$", "i"), ("is$", "es"), ("(um|on)$", "a"), ("a$", "ae"),
    ("[ei]x$", "ices"), ("ch$", "chs"), ("([sz])$", r"\1\1es"), ("^ox$", "oxen"), ("^louse$", "lice"),
)  # fmt: skip
# The library takes these for plurals, for Latin or for compounds of `man`. It also ends an acronym in a capital S.
_MISJUDGED: Final = ("agenda", "bias", "lens", "abdomen", "regimen", "specimen", "virus", "german", "talisman")
_NEGATING_PREFIXES: Final = ("un", "non", "non-", "in", "im", "il", "ir", "dis")

PREPOSITIONS: Final = frozenset(
    """about above across after against along among around as at before behind below beneath beside between beyond
    by down during for from in inside into near of off on onto out outside over past per than through throughout to
    toward towards under until up upon via with within without""".split()
)


def without_negation(word: str) -> set[str]:
    """Return the words that this one could be the opposite of, as `ineligible` is of `eligible`."""
    return {word.removeprefix(prefix) for prefix in _NEGATING_PREFIXES if word.startswith(prefix)}


def are_opposites(one: str, other: str) -> bool:
    """Return whether two phrases are the same but for a negating prefix on one word."""
    first, second = one.split(), other.split()
    differing = [(a, b) for a, b in zip(first, second, strict=False) if a != b]
    if len(first) != len(second) or len(differing) != 1:
        return False
    shorter, longer = sorted(differing[0], key=len)
    return shorter in without_negation(longer)


def with_s(word: str) -> str:
    """Return the word with the regular ending of a plural, or of a verb after `it`."""
    if re.search("(s|x|z|ch|sh)$", word):
        return word + "es"
    return word[:-1] + "ies" if re.search("[^aeiou]y$", word) else word + "s"


def plural(noun: str) -> str:
    """Return the plural to display for a noun of one word or several. It is always one that a policy may use."""
    before, head, after = _around_head(noun)
    return before + _usual_plural(head) + after


def regular_plural(noun: str) -> str:
    """Return the plural by the commonest rules, which gives `criterions`.

    Stored rules hold this spelling of a unit, and data and policies may use it, so it must never change.
    """
    before, head, after = _around_head(noun)
    for one, many in _IRREGULAR_PLURALS.items():
        if head.endswith(one):
            return before + head.removesuffix(one) + many + after
    return with_s(before + head) + after


def _around_head(noun: str) -> tuple[str, str, str]:
    """Split a noun round the word that inflects: its last, or the first in `line of credit` and `request for leave`."""
    opening, *rest = re.split("( (?:of|for) )", noun, maxsplit=1)
    before, space, head = opening.rpartition(" ")
    return before + space, head, "".join(rest)


@lru_cache(maxsize=5_000)
def _usual_plural(word: str) -> str:
    from pluralizer import Pluralizer  # An audit pack's checker lacks it, and displays no plural.

    if not word.islower() or word.endswith(_MISJUDGED):
        return regular_plural(word)
    usual = Pluralizer().plural(word)  # type: ignore[no-untyped-call]
    return usual if usual == word or usual in plurals(word) else regular_plural(word)


@lru_cache(maxsize=50_000)
def plurals(word: str) -> frozenset[str]:
    """Return every spelling that could be the word's plural, or a verb's form after `it`."""
    return frozenset(
        {with_s(word), regular_plural(word), *(re.sub(old, new, word) for old, new in _OTHER_ENDINGS)} - {word}
    )


def plural_forms(words: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Return every spelling that could be the plural of a noun of several words."""
    last = words.index("of", 1) - 1 if "of" in words[1:] else len(words) - 1
    before_preposition = next((at for at in range(last) if words[at + 1] in PREPOSITIONS), last)
    heads = sorted({last, before_preposition})
    return [(*words[:head], form, *words[head + 1 :]) for head in heads for form in sorted(plurals(words[head]))]


def looks_plural(word: str) -> bool:
    return word.endswith(_IRREGULAR_ENDINGS) or (looks_inflected(word) and not word.endswith("us"))


def looks_inflected(word: str) -> bool:
    """Return whether the word could end in a plural's or a verb's s, unlike `famous` and `reckless`."""
    return len(word) > 2 and word.endswith("s") and not word.endswith(("ss", "ous"))


@lru_cache(maxsize=50_000)
def without_s(word: str) -> str:
    """Return a word of which this is the `with_s`. It is a guess, and is for display only."""
    if re.search("(ss|x|zz|ch|sh|[^aeiou][^aeiou]us)es$", word):
        return word[:-2]
    return word[:-3] + "y" if len(word) > 4 and re.search("[^aeiou]ies$", word) else word[:-1]


@lru_cache(maxsize=50_000)
def singular(word: str) -> str:
    """Return a guess at the singular of a word that looks plural."""
    for one, many in (*_IRREGULAR_PLURALS.items(), ("man", "men")):
        if word.endswith(many):
            return word.removesuffix(many) + one
    return without_s(word)


def third_person(verb: str) -> str:
    """Return a verb as it stands after `it`."""
    if verb in ("have", "be"):
        return "has" if verb == "have" else "is"
    return verb + "es" if re.search("[^aeiou]o$", verb) else with_s(verb)


@lru_cache(maxsize=50_000)
def base_form(verb: str) -> str:
    """Return a guess at the verb as it stands after `does not`, given its form after `it`."""
    if verb in ("has", "is"):
        return "have" if verb == "has" else "be"
    return verb[:-2] if re.search("[^aeiou]oes$", verb) else without_s(verb)


def with_article(noun: str) -> str:
    """Return the noun after `a` or `an`, by the sound that it starts with."""
    looks_like_vowel = re.match("[aeio]|u(?!ni[^mn]|s[aeu]|ti)|hour|hon[eo]|heir", noun, re.IGNORECASE)
    if looks_like_vowel and not noun.startswith(("eu", "one")):
        return f"an {noun}"
    return f"a {noun}"


def counted(count: int, noun: str) -> str:
    """Return `1 row` or `1,200 rows`, for one of the product's own nouns."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
