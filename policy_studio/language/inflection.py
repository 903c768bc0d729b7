"""English endings. These are rules of the language, not a dictionary: any word may be used."""

from __future__ import annotations

import re
from typing import Final

_IRREGULAR_PLURALS: Final = {
    "person": "people", "child": "children", "man": "men", "mouse": "mice", "louse": "lice", "goose": "geese",
    "foot": "feet", "tooth": "teeth", "ox": "oxen", "criterion": "criteria", "datum": "data", "index": "indices",
    "appendix": "appendices", "matrix": "matrices", "medium": "media", "memorandum": "memoranda",
}  # fmt: skip
_IRREGULAR_SINGULARS: Final = {plural: singular for singular, plural in _IRREGULAR_PLURALS.items()}


def with_s(word: str) -> str:
    if re.search("(s|x|z|ch|sh)$", word):
        return word + "es"
    return word[:-1] + "ies" if re.search("[^aeiou]y$", word) else word + "s"


def plural(noun: str) -> str:
    """Of one word or several. In `line of credit` the word before `of` inflects."""
    head, of, rest = noun.partition(" of ")
    before, space, word = head.rpartition(" ")
    return before + space + _IRREGULAR_PLURALS.get(word, with_s(word)) + of + rest


def plurals(word: str) -> set[str]:
    """Every spelling that could be the word's plural."""
    endings = (
        ("man$", "men"),
        ("fe?$", "ves"),
        ("o$", "oes"),
        ("us$", "i"),
        ("is$", "es"),
        ("ch$", "chs"),
        ("z$", "zzes"),
    )
    return {with_s(word), plural(word), *(re.sub(old, new, word) for old, new in endings)} - {word}


def looks_plural(word: str) -> bool:
    return word in _IRREGULAR_SINGULARS or word.endswith("men") or looks_inflected(word)


def looks_inflected(word: str) -> bool:
    """Whether it could end in a plural's or a verb's s, unlike `famous` and `reckless`."""
    return len(word) > 2 and word.endswith("s") and not word.endswith(("ss", "ous"))


def without_s(word: str) -> str:
    """A guess, for display only: `with_s` of it is the word again."""
    if re.search("(ss|x|zz|ch|sh|[^aeiou][^aeiou]us)es$", word):
        return word[:-2]
    return word[:-3] + "y" if len(word) > 4 and re.search("[^aeiou]ies$", word) else word[:-1]


def singular(word: str) -> str:
    if word in _IRREGULAR_SINGULARS:
        return _IRREGULAR_SINGULARS[word]
    return word[:-3] + "man" if word.endswith("men") else without_s(word)


def third_person(verb: str) -> str:
    if verb in ("have", "be"):
        return "has" if verb == "have" else "is"
    return verb + "es" if re.search("[^aeiou]o$", verb) else with_s(verb)


def base_form(verb: str) -> str:
    if verb in ("has", "is"):
        return "have" if verb == "has" else "be"
    return verb[:-2] if re.search("[^aeiou]oes$", verb) else without_s(verb)


def with_article(noun: str) -> str:
    vowel = re.match("[aeio]|u(?!ni[^mn]|s[aeu]|ti)|hour|hon[eo]|heir", noun, re.IGNORECASE) and not re.match(
        "eu|one", noun
    )
    return f"{'an' if vowel else 'a'} {noun}"
