"""The vocabulary of a declared policy: its kinds, values and yes/no predicates, and the words that name each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Final

from policy_studio.language.inflection import base_form, looks_plural, plural, plural_forms, plurals, with_article
from policy_studio.language.lowering.datetimes import Zone
from policy_studio.language.lowering.deontic import denial
from policy_studio.language.printer import AUXILIARIES
from policy_studio.language.syntax.lexer import Word, words_of, written
from policy_studio.language.syntax.tagger import Phrases
from policy_studio.logic.rules import DATE_PLACE, Calendar, Predicate
from policy_studio.logic.values import Type, Value

Words = tuple[str, ...]

PLACE: Final = "_"
ARGUMENT_WORDS: Final = ("on", "for", "in", "from", "with")
# Stands for a defined value's type until its rules have shown it.
UNTYPED: Final = Type("text", "not yet known")


def matched(words: Sequence[Word]) -> Words:
    """Words as they are compared: case does not matter, nor does `a` or `an`."""
    return tuple(["a" if word.key == "an" else word.key or f'"{word.text.casefold()}"' for word in words])


def matched_text(text: str) -> Words:
    return matched(list(words_of(text)))


class Terms:
    def __init__(self, zone: Zone) -> None:
        self.zone = zone
        self.phrases = Phrases()
        self.predicates: dict[str, Predicate] = {}
        self.kinds: dict[Words, str] = {}  # by its words, singular or plural
        self.values: dict[Words, list[str]] = defaultdict(list)  # by noun
        self.statements: dict[Words, list[str]] = defaultdict(list)  # by signature: ("is", "attributed", "to", "_")
        self.openings: dict[tuple[str, Words], set[Words]] = defaultdict(set)  # a token's words, to signatures' starts
        self.units: dict[str, str] = {}
        self.calendars: dict[str, Calendar] = {}
        self.days: dict[str, set[Value]] = {}
        self.needs_test: set[str] = set()  # values that a rule may read only if it also tests them for none
        self.introduced_at: dict[str, Sequence[Word]] = {}  # by kind, or by a predicate's key
        self._add_variable_words((DATE_PLACE,))
        self.kinds[(DATE_PLACE,)] = DATE_PLACE

    @property
    def record_kinds(self) -> list[str]:
        return sorted(set(self.kinds.values()) - {DATE_PLACE})

    def add_kind(self, kind: str, where: Sequence[Word]) -> None:
        if kind in self.introduced_at:
            return
        self.introduced_at[kind] = where
        words = matched_text(kind)
        self.kinds[words] = kind
        self._add_variable_words(words)
        self.phrases.add(words, "NAMED")
        self.phrases.add(("the", *words), "NAMED")
        for many in (words, *plural_forms(words)):
            self.kinds.setdefault(many, kind)
            for opening in ((), ("other",)):
                self.phrases.add((*opening, *many), "KINDS")

    def _add_variable_words(self, words: Words) -> None:
        for opening in ("a", "another", "every", "each", "any"):
            self.phrases.add((opening, *words), "NEW")
        for opening in ("the", "that", "the other", "that other"):
            self.phrases.add((*opening.split(), *words), "REFERENCE")
        self.phrases.add(words, "KIND")
        self.phrases.add(("other", *words), "KIND")

    def kind_at(self, found: Words, at: int) -> Iterator[tuple[str, int]]:
        """The kinds whose singular stands here, longest first, each with its length."""
        for terminal, length in reversed(self.phrases.at(found, at)):
            if terminal == "KIND" and (kind := self.kinds.get(found[at : at + length])):
                yield kind, length

    def add_unit(self, word: Word) -> str:
        """`mile` and `miles` are one unit, spelt as it was first declared."""
        known = next((self.units[form] for form in (word.key, *plurals(word.key)) if form in self.units), word.text)
        return self.units.setdefault(word.key, known)

    def unit_of(self, word: Word) -> str:
        forms = (word.key, *sorted(plurals(word.key)), *(unit for unit in self.units if word.key in plurals(unit)))
        undeclared = word.key if len(word.key) < 4 or looks_plural(word.key) else plural(word.key)
        return next((self.units[form] for form in forms if form in self.units), undeclared)

    def add_calendar(self, name: str, calendar: Calendar) -> None:
        self.calendars[name] = calendar
        self.phrases.add(("a", *matched_text(name)), "CALENDAR")
        for form in (name, plural(name)):
            self.phrases.add(matched_text(form), "TIME_UNIT")

    def add_value(self, noun: str, places: tuple[str, ...], joiner: str, where: Sequence[Word]) -> Predicate:
        subjects = [
            f"of {with_article(places[0])}" if places else "",
            f"{joiner} {with_article(places[1])}" if joiner else "",
        ]
        words = matched_text(noun)
        key = " ".join(filter(None, ("the", " ".join(words), *subjects)))
        if key not in self.predicates:
            template = (f"the {noun}", *(("of", 0, joiner, 1)[: 2 * len(places)]))
            self.predicates[key] = Predicate(key, places, template, type=UNTYPED, noun=noun)
            self.introduced_at[key] = where
            self.values[words].append(key)
            second = "_2" if joiner else ""
            forms = {f"VALUE{second}_OF": ("the", *words, "of"), f"POSSESSED{second}": ("'s", *words)}
            forms |= {f"ITS_VALUE{second}": ("its", *words), f"NOUN{second}": words}
            for terminal, phrase in forms.items() if places else [("CONSTANT", ("the", *words))]:
                self.phrases.add(phrase, terminal)
        return self.predicates[key]

    def add_statement(
        self, subject: str, verb: str, base: str, rest: Sequence[Word | str], where: Sequence[Word]
    ) -> Predicate:
        """`verb` is as it is affirmed of one subject. In `rest`, a string is a place for that kind."""
        signature = signature_of(verb, rest)
        places = (subject, *(part for part in rest if isinstance(part, str)))
        fillers = iter(places[1:])
        key = " ".join([with_article(subject), *(with_article(next(fillers)) if w == PLACE else w for w in signature)])
        if key not in self.predicates:
            affirmed = (0, verb, *_template(rest))
            self.predicates[key] = Predicate(key, places, affirmed, denial(affirmed, base))
            self.introduced_at[key] = where
            self.statements[signature].append(key)
            self._add_statement_words(signature, base)
        return self.predicates[key]

    def _add_statement_words(self, signature: Words, base: str) -> None:
        segments: list[list[str]] = [[]]
        for word in signature:
            segments.append([]) if word == PLACE else segments[-1].append(word)
        verb, *first = opening = tuple(segments[0])
        forms: list[tuple[str, Sequence[str]]] = []
        if verb == "is":
            forms = [("COMPLEMENT", first)]
            if first[0] == "a" and len(first) > 1:
                forms.append(("COMPLEMENT", plural(" ".join(first[1:])).split()))
        elif verb in AUXILIARIES:
            forms = [("MODAL_VERB", first)]
        else:
            forms = [("VERB", opening), *(("BASE_VERB", (form, *first)) for form in {base, base_form(verb)})]
            if verb == "has" and first:
                forms += [("PARTICIPLE", first), ("VERB", ("has", "no", *first[first[0] == "a" :]))]
        for terminal, words in forms:
            self.phrases.add(words, terminal)
            self.openings[terminal, tuple(words)].add(opening)
        for position, segment in enumerate(segments[1:], 2):
            if segment:
                self.phrases.add(segment, "LAST_PART" if position == len(segments) else "PART")

    def update(self, key: str, **changes: object) -> None:
        self.predicates[key] = replace(self.predicates[key], **changes)  # type: ignore[arg-type]

    def values_named(self, noun: Words, kind: str | None = None) -> list[Predicate]:
        found = (self.predicates[key] for key in self.values.get(noun, ()))
        return [predicate for predicate in found if kind is None or predicate.argument_kinds[:1] == (kind,)]


def signature_of(verb: str, rest: Sequence[Word | str]) -> Words:
    return (verb, *(PLACE if isinstance(part, str) else matched([part])[0] for part in rest))


def _template(rest: Sequence[Word | str]) -> Iterator[str | int]:
    run: list[Word] = []
    places = 0
    for part in (*rest, None):
        if isinstance(part, Word):
            run.append(part)
            continue
        if run:
            yield written(run)
        run = []
        if part is not None:
            yield (places := places + 1)
