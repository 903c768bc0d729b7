"""What each word of a plain sentence could be. Only function words are listed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Final

from policy_studio.language.inflection import PREPOSITIONS, looks_inflected, looks_plural
from policy_studio.language.syntax.lexer import Word, keys
from policy_studio.language.syntax.parser import Lattice
from policy_studio.language.syntax.tagger import (
    GROUP_WORDS,
    LATER_GROUP_WORDS,
    RULE_PHRASES,
    Offers,
    Phrases,
    group_opening,
)

MODALS: Final = frozenset({"can", "may", "must", "should", "will", "shall"})

_PHRASES: Final = Phrases(
    RULE_PHRASES,
    {
        "WHETHER": "whether",
        "IS": "is",
        "ARE": "are",
        "BE": "be",
        "DO": "does | do",
        "DO_NOT": "does not | do not",
        "HAVE": "has | have",
        "HAVE_NOT": "has not | have not | has no | have no",
        "MODAL": " | ".join(sorted(MODALS)),
        "ALSO": "also",
        "NOT": "not",
        "WHICH": "which | what",
        "WHO": "who | what",
        "SOMEONE": "someone | something | somebody | anyone | anything | anybody",
        "EVERYONE": "everyone | everything | everybody | nobody | nothing | no one",
        "A_SUBJECT": "a | an | another",
        "EVERY": "every | each | any | no",
        "ALL": "all | no",
        "THE": "the",
        "THE_PLURAL": "the",
        "THE_ROLE": "the",
        "THAT": "that",
        "IT": "it | itself",
        "THEY": "they",
        "THEM": "them | themselves",
        "OF": "of",
        "ROLE_OF": "of",
        "MODIFIER_JOIN": ",",
        "RELATIVE": "that | who | which",
        "RELATIVE_JOIN": "and | , | , and",
        "RELATIVE_END": ",",
        "ARTICLE": "a | an | another",
        "PREPOSITION": " | ".join(sorted(PREPOSITIONS)),
    },
)
# As words of a phrase these would be swallowed, and the rule would say less, or more, than its author meant.
UNSAFE_WORDS: Final = {
    **dict.fromkeys(
        """very quite rather fairly somewhat slightly extremely really so too usually often sometimes
        always generally typically normally mostly rarely seldom hardly barely almost nearly probably
        possibly perhaps maybe certainly definitely still just only even seem seems tend tends might
        could would""".split(),
        "A rule holds or it does not, so leave the word out, or hyphenate it into one term",
    ),
    **dict.fromkeys(["never", "neither", "nor", "none"], "Deny with “is not”, “does not” or “cannot”"),
    **dict.fromkeys(
        """but because since although though while whereas when whenever where except otherwise else
        provided""".split(),
        "Write a rule as “If … and … then …”, and each fact as a sentence of its own",
    ),
    **dict.fromkeys(
        "some most many few several both either these those this there whose whom".split(),
        "Name the one that you mean, or write “every …” or “a …”",
    ),
    **dict.fromkeys(
        "he she him her his hers its their i me my we us our you your himself herself".split(),
        "Repeat the name, or write “they” for “someone” and “it” for “something”",
    ),
    **dict.fromkeys(["was", "were", "am", "did", "had"], "Write in the present tense"),
}
# These start a set phrase, and are ordinary words elsewhere.
_ALSO_CONTENT: Final = frozenset({"exactly"})
_ALSO_ADJECTIVES: Final = frozenset({"still", "even", "just"})
_VERBS: Final = {"has": "VERB_S", "does": "VERB_S", "have": "VERB", "do": "VERB"}
_PLURAL_MARKS: Final = frozenset({"are", "do", "have", "that", "who", "which"})
_OF_TWO_KINDS: Final = frozenset({"will", "can", *_VERBS, *_ALSO_CONTENT, *PREPOSITIONS})
_SPECIAL: Final = frozenset({"need", *UNSAFE_WORDS, *GROUP_WORDS})
_GENERAL_PLURALS: Final = ("things", "people", "animals")
# Every word that the tagger knows by name.
_LISTED: Final = frozenset(word for phrase, _ in _PHRASES for word in phrase).union(
    _SPECIAL, _OF_TWO_KINDS, _PLURAL_MARKS, _GENERAL_PLURALS, LATER_GROUP_WORDS
)


def sort_of(word: Word) -> str:
    """Return all that `tag` depends on, so that words of one sort can stand for one another."""
    kind, text, key = word[:3]
    if kind == "quoted":
        return f"quoted {bool(text)}"
    if kind != "word" or key in _LISTED or not (text.isascii() and text.isalpha() and text[1:].islower()):
        return repr((kind, text, key))
    terminals = [*_nouns(key, False), *_others(key)]
    if text[0].isupper():
        terminals.append("NAME")
    return " ".join(terminals)


def tag(words: Sequence[Word]) -> Lattice:
    """Return the terminals that could start at each word."""
    found = keys(words)
    lattice = [tuple(_offers(words, found, position)) for position in range(len(words))]
    # In `is big and red and …` each word could be a verb only after a plural, and the parses would double with each.
    for position, offers in enumerate(lattice):
        if ("PLURAL", 1) in offers or ("THEY", 1) in offers:
            break
        if position and found[position - 1] in ("and", "or", ",") and ("WORD", 1) in offers:
            lattice[position] = tuple(offer for offer in offers if offer[0] != "VERB")
    return tuple(lattice)


def _offers(words: Sequence[Word], found: tuple[str, ...], position: int) -> Offers:
    """Return the terminals that could start at one word. `found` are the keys of all the words."""
    word, key = words[position], found[position]
    if word.kind == "quoted":
        return [("QUOTED", 1)] if word.text else []
    offers = _PHRASES.at(found, position)
    if not offers and key not in _SPECIAL and word.kind == "word" and word.text.isalpha() and not word.capitalised:
        return _ordinary(key, position + 1 < len(found) and found[position + 1] in _PLURAL_MARKS)
    if key in GROUP_WORDS and (opening := group_opening(words, position)):
        return [("GROUP", opening[1])]
    if word.kind == "number":
        return [("NAME_MORE", 1)]
    if word.kind != "word":
        return offers
    if key == "need" and found[position + 1 : position + 2] == ("not",):
        return [("MODAL", 1)]
    if offers and key not in _SPECIAL and key not in _OF_TWO_KINDS and word.text == key:
        return offers
    if key in _VERBS:
        return [*offers, (_VERBS[key], 1)]
    following = found[position + 1] if position + 1 < len(words) else ""
    # `is still` and `past things` use a function word as an adjective.
    if key in _ALSO_ADJECTIVES and following not in PREPOSITIONS:
        offers.append(("LONE_WORD", 1))
    if (key in _ALSO_ADJECTIVES or key in PREPOSITIONS) and following in (",", *_GENERAL_PLURALS):
        offers.append(("MODIFIER", 1))
    # Some function words make good names: May, Will, Plan A, the US.
    acronym = len(key) > 1 and word.text.isupper() and not all(other.text == other.text.upper() for other in words)
    if (offers or key in UNSAFE_WORDS) and key not in _ALSO_CONTENT and not (acronym and key in ("us", "it", "who")):
        if word.capitalised and key in MODALS:
            return [*offers, ("NAME", 1), ("NAME_MORE", 1), ("NOUN", 1)]
        if (position and word.text in ("A", "I")) or (word.text in ("A", "An") and following in ("is", "does", "has")):
            return [*offers, ("NAME", 1), ("NAME_MORE", 1), ("NOUN", 1)]
        return [*offers, ("NOUN", 1)] if key in ("will", "can") else offers
    return [offer for offer in offers if key in _ALSO_CONTENT] + [(name, 1) for name in _content(words, position)]


def _nouns(key: str, before_plural_mark: bool) -> list[str]:
    """Return the terminals that a content word could be within a subject or an object."""
    terminals = ["NOUN", "OF_NOUN", "HEAD", "MODIFIER"]
    if before_plural_mark or looks_plural(key):
        terminals.append("PLURAL")
    return terminals


def _others(key: str) -> list[str]:
    """Return the terminals that a content word could be within a verb phrase."""
    if not looks_inflected(key):
        return ["WORD", "VERB"]
    if key.endswith(("us", "as", "is")):  # The s may be the verb's own, as in `focus`.
        return ["WORD", "VERB_S", "VERB"]
    return ["WORD", "VERB_S"]


@lru_cache(maxsize=50_000)
def _ordinary(key: str, before_plural_mark: bool) -> Offers:
    """Return the offers for a word that is neither a function word nor a name, as most are."""
    return [(name, 1) for name in (*_nouns(key, before_plural_mark), *_others(key))]


def _content(words: Sequence[Word], position: int) -> list[str]:
    """Return the terminals that a word could be if it is no function word here."""
    word = words[position]
    following = words[position + 1].key if position + 1 < len(words) else ""
    terminals = _nouns(word.key, following in _PLURAL_MARKS)
    if word.capitalised:
        terminals += ["NAME", "NAME_MORE"]
    elif position and words[position - 1].capitalised and any(map(str.isdigit, word.text)):
        terminals.append("NAME_MORE")
    shouted = word.text.isupper() and all(other.text == other.text.upper() for other in words)
    if not word.capitalised or shouted:
        return terminals + _others(word.key)
    # `is GDPR compliant` and `is American` are phrases, but a capital elsewhere starts a name or a new sentence.
    if word.text.isupper() and following.isalpha() and not _PHRASES.at((following,), 0):
        terminals.append("WORD")
    if position and (words[position - 1].key in ("is", "are", "not", "be", "a", "an", "and") or words[0].key == "is"):
        terminals.append("LONE_WORD")
    return terminals
