"""What each word could start in the everyday forms, beside all that it could start in the strict ones."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import Final, NamedTuple

from policy_studio.language.inflection import PREPOSITIONS, looks_inflected
from policy_studio.language.syntax.lexer import Word
from policy_studio.language.syntax.parser import Lattice
from policy_studio.language.syntax.tagger import Offers
from policy_studio.language.typed.everyday_phrases import EVERYDAY_PHRASES, ONE_UNIT
from policy_studio.language.typed.field_index import is_participle, verb_root
from policy_studio.language.typed.tagger import SET_PHRASES, tag
from policy_studio.language.typed.vocabulary import TypedVocabulary, Words, matched, matched_text
from policy_studio.logic.rules import Predicate
from policy_studio.logic.terms import DATE_KIND

HEADS: Final = ("HEAD", "CHOICE_HEAD", "WORDING_HEAD", "FIELD_HEAD", "THOSE")
_BEFORE_A_HEAD: Final = frozenset({"DETERMINER", "ADJECTIVE", "MODIFYING_FIELD", "MODIFYING_CHOICES", "MODIFIER_JOIN"})
_UP_TO_A_HEAD: Final = frozenset({*HEADS, *_BEFORE_A_HEAD, "FIELD_WORD", "FIGURE"})
_LIST_JOINS: Final = ((",", "or"), (",", "and"), (",", "nor"), (",",), ("or",), ("and",), ("nor",))
_LONGEST_TERM: Final = 8
_PAST_FORMS: Final = (("was",), ("were",), ("has", "been"), ("have", "been"))


class ChoiceList(NamedTuple):
    """One choice or several, as in `either Meal or Ticket`."""

    items: tuple[slice, ...]  # the words of each
    joiner: str  # "or", "and", "nor", or "" for a single choice
    is_plural: bool
    end: int


def choice_words(words: Sequence[Word]) -> Words:
    """Return the words of a choice as the index has them, whether or not it is in quotation marks."""
    return matched_text(words[0].text) if words[0].kind == "quoted" else matched(words)


def choice_lists(words: Sequence[Word], found: Words, at: int, vocabulary: TypedVocabulary) -> Iterator[ChoiceList]:
    """Yield each list of choices that starts at this position."""
    opening = found[at] if found[at] in ("either", "neither") else ""
    pending = [((), "", at + bool(opening))]
    while pending:
        earlier, joiner, start = pending.pop()
        for length, is_plural in _choices_at(words, found, start, vocabulary):
            items, end = (*earlier, slice(start, start + length)), start + length
            if joiner in {"": ("", "or", "and"), "either": ("or",), "neither": ("nor",)}[opening]:
                yield ChoiceList(items, joiner, is_plural, end)
            join = next((join for join in _LIST_JOINS if found[end : end + len(join)] == join), None)
            if join and joiner in ("", ",", join[-1]):
                # In `a Manager or a Director` each choice has the article of the first.
                repeats_article = at > 0 and found[at - 1] == "a" and found[end + len(join) :][:1] == ("a",)
                pending.append((items, join[-1], end + len(join) + repeats_article))  # type: ignore[arg-type]


def _choices_at(
    words: Sequence[Word], found: Words, at: int, vocabulary: TypedVocabulary
) -> Iterator[tuple[int, bool]]:
    """Yield the length of each choice that starts here, and whether it is in the plural."""
    if at >= len(words):
        return
    if words[at].kind == "quoted":
        if vocabulary.index.keys("CHOICE", choice_words(words[at : at + 1])):
            yield 1, False
        return
    for label, length in vocabulary.index.phrases.at(found, at):
        # The choice "IT" is not the pronoun, nor "A" the article, unless it has its capitals.
        is_set_phrase = length == 1 and (found[at] in PREPOSITIONS or _is_set_phrase(found[at]))
        if label.startswith("CHOICE") and (not is_set_phrase or (words[at].capitalised and at > 0)):
            yield length, label == "CHOICE_PLURAL"


def _is_set_phrase(word: str) -> bool:
    return bool(SET_PHRASES.at((word,), 0) or EVERYDAY_PHRASES.at((word,), 0))


def adjective_wordings(found: Words, vocabulary: TypedVocabulary) -> tuple[list[Predicate], bool]:
    """Return the wordings that an adjective such as `sole-source` names, and whether `non-` or `un` denies them."""
    parts = tuple(part for word in found for part in word.split("-"))
    spellings = [(found, False), (parts, False)]
    if parts[0] in ("non", "un"):
        spellings.append((parts[1:], True))
    elif len(parts) == 1 and parts[0].startswith("un"):
        spellings.append(((parts[0][2:],), True))
    for words, is_denied in spellings:
        if keys := vocabulary.statements.get(("is", *words)):
            return [vocabulary.predicates[key] for key in keys], is_denied
    return [], False


def noun_wordings(found: Words, vocabulary: TypedVocabulary) -> tuple[list[Predicate], bool]:
    """Return the wordings such as `is a split purchase` that a noun names, and whether it is in the plural."""
    singular = vocabulary.statements.get(("is", "a", *found))
    signatures = () if singular else vocabulary.irregular_openings.get(found, ())
    keys = singular or [key for signature in sorted(signatures) for key in vocabulary.statements.get(signature, ())]
    return [vocabulary.predicates[key] for key in keys], not singular


def possession_wordings(found: Words, vocabulary: TypedVocabulary) -> list[Predicate]:
    """Return the wordings such as `has a stamp` that these words end."""
    signatures = (("has", "a", *found), ("has", *found))
    return [vocabulary.predicates[key] for signature in signatures for key in vocabulary.statements.get(signature, ())]


def tag_everyday(
    words: Sequence[Word], vocabulary: TypedVocabulary, roles: Collection[Words], has_bullets: bool
) -> Lattice:
    """Return the terminals that could start at each word, in the strict forms or the everyday ones."""
    tagger = _Tagger(words, vocabulary)
    strict = tag(words, vocabulary, roles, has_bullets)
    lattice: list[Offers] = [*(tagger.offers(at, list(offers)) for at, offers in enumerate(strict)), []]
    # What stands before a noun is dropped where no noun follows, so that the parser stops at the word that is wrong.
    for at in reversed(range(len(words))):
        lattice[at] = [
            (terminal, length)
            for terminal, length in lattice[at]
            if terminal not in _BEFORE_A_HEAD or any(it in _UP_TO_A_HEAD for it, _ in lattice[at + length])
        ]
    return tuple([tuple(sorted(set(offers))) for offers in lattice[:-1]])


def could_open_description(words: Sequence[Word], vocabulary: TypedVocabulary) -> bool:
    """Return whether a description could start at the first word. This is much quicker than tagging them all."""
    openings = {*HEADS, *_BEFORE_A_HEAD}
    return bool(words) and any(terminal in openings for terminal, _ in _Tagger(words, vocabulary).offers(0, []))


class _Tagger:
    """Offers the terminals of the everyday forms for the words of one piece."""

    def __init__(self, words: Sequence[Word], vocabulary: TypedVocabulary) -> None:
        self._words = words
        self._found = matched(words)
        self._vocabulary = vocabulary

    def offers(self, at: int, strict: Offers) -> Offers:
        """Return the strict offers at this position together with the everyday ones."""
        offers = strict + EVERYDAY_PHRASES.at(self._found, at)
        offers += [*self._fields(at, strict), *self._wordings(at), *self._choices(at), *self._verbs(at)]
        if self._words[at].text == "IT":
            offers = [offer for offer in offers if offer[0] != "IT"]
        if self._found[at : at + 2] in ONE_UNIT:
            offers.append(("NUMBER_WORD", 1))
        return offers

    def _nouns(self, at: int, terminal: str = "NOUN") -> list[int]:
        return [length for name, length in self._vocabulary.phrases.at(self._found, at) if name == terminal]

    def _fields(self, at: int, strict: Offers) -> Iterator[tuple[str, int]]:
        """Yield the terminals that name a field."""
        found, index = self._found, self._vocabulary.index
        for length in self._nouns(at):
            yield from (("ATTRIBUTE", length), ("SHARED", length), ("MODIFYING_FIELD", length))
            noun = found[at : at + length]
            types = (field.type for field in self._vocabulary.values_named(noun) if field.is_input)
            if noun not in self._vocabulary.kinds and any(of and of.base == "record" for of in types):
                yield "FIELD_HEAD", length
        yield from (offer for offer in index.phrases.at(found, at) if offer[0] in ("FIELD_WORD", "COUNTED", "SHARED"))
        if found[at] == "'s" and not any(terminal.startswith("POSSESSED") for terminal, _ in strict):
            yield "ELLIPSIS", 1
        if found[at] == "their":
            yield from (("ITS_VALUE", length + 1) for length in self._nouns(at + 1))
            yield from (("ITS_VALUE_2", length + 1) for length in self._nouns(at + 1, "NOUN_2"))
        if found[at] != "the":
            return
        for length in self._nouns(at + 1):
            following = found[at + 1 + length : at + 2 + length]
            if following == ("for",):
                yield "VALUE_OF", length + 2
            if following != ("of",) and not {("REFERENCE", length + 1), ("CONSTANT", length + 1)} & set(strict):
                yield "FIELD", length + 1

    def _wordings(self, at: int) -> Iterator[tuple[str, int]]:
        """Yield the terminals in which a kind or a yes/no wording describes a record."""
        vocabulary = self._vocabulary
        for end in range(at + 1, min(at + _LONGEST_TERM, len(self._found)) + 1):
            words = self._found[at:end]
            if self._words[end - 1].kind not in ("word", "number") or _ends_terms(words):
                break
            if vocabulary.kinds.get(words, DATE_KIND) != DATE_KIND:
                yield "HEAD", end - at
            elif noun_wordings(words, vocabulary)[0]:
                yield "WORDING_HEAD", end - at
            if words[0] != "a" and adjective_wordings(words, vocabulary)[0]:
                yield "ADJECTIVE", end - at
            if possession_wordings(words, vocabulary):
                yield "THING", end - at

    def _choices(self, at: int) -> Iterator[tuple[str, int]]:
        """Yield the terminals that are choices, or lists of them."""
        for choices in choice_lists(self._words, self._found, at, self._vocabulary):
            length = choices.end - at
            if self._words[at].kind != "quoted":
                yield "CHOICE_HEAD", length
            if not choices.is_plural:
                yield from (("CHOICES", length), ("MODIFYING_CHOICES", length))
            if not choices.is_plural and not choices.joiner and self._words[at].kind != "quoted":
                yield "CHOICE", length
        choice, _, hint = self._found[at].rpartition("-")
        index = self._vocabulary.index
        if choice and index.keys("CHOICE", (choice,)) and index.keys("FIELD_WORD", (hint,)):
            yield from (("CHOICES", 1), ("MODIFYING_CHOICES", 1))

    def _verbs(self, at: int) -> Iterator[tuple[str, int]]:
        """Yield the terminals that open with a verb which may point to a field, as `reviewed` does to `review date`."""
        found = self._found
        for past in _PAST_FORMS:
            following = found[at + len(past) : at + len(past) + 2]
            # Data holds no history, so `was` is `is` only of something that was done, or of when it was.
            if found[at : at + len(past)] == past and (any(map(is_participle, following)) or self._has_date(at)):
                yield "IS", len(past)
        start = at + (found[at] == "last")
        if start == len(found) or self._words[start].kind != "word":
            return
        verb, length = found[start], start + 1 - at
        if is_participle(verb):
            after = EVERYDAY_PHRASES.at(found, start + 1)
            yield from (("LINK", length + more) for terminal, more in after if terminal == "LINK")
        if (is_participle(verb) or looks_inflected(verb)) and self._vocabulary.index.keys("ROOT", (verb_root(verb),)):
            lengths = [length, length + 1] if found[start + 1 : start + 2] in (("at",), ("on",), ("as",)) else [length]
            if is_participle(verb):
                yield from (("FIELD_VERB", length) for length in lengths)
            if not verb.endswith("ing"):
                yield from (("FIELD_ACTION", length) for length in lengths)

    def _has_date(self, at: int) -> bool:
        """Return whether the verb at this position says when something was."""
        return self._found[at - 1] in ("date", "time")


def _ends_terms(words: Words) -> bool:
    """Return whether no term that describes a record is as long as these words. It only saves look-ups."""
    return words[-1] in ("if", "unless", "is", "are", "its")
