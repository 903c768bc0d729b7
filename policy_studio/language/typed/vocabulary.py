"""The vocabulary of a declared policy: its kinds, values and yes/no predicates, and the words that name each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Final

from policy_studio.language.inflection import (
    base_form,
    looks_plural,
    plural_forms,
    plurals,
    regular_plural,
    with_article,
)
from policy_studio.language.lowering.datetimes import Zone
from policy_studio.language.lowering.deontic import denial
from policy_studio.language.lowering.periods import CALENDAR_PERIODS, Period
from policy_studio.language.printer import AUXILIARIES
from policy_studio.language.syntax.lexer import Word, words_of, written
from policy_studio.language.syntax.tagger import Phrases
from policy_studio.language.typed.field_index import FieldIndex
from policy_studio.logic.reasons import ReasonTest
from policy_studio.logic.rules import Calendar, Predicate, RecurringDay, Template
from policy_studio.logic.terms import DATE_KIND
from policy_studio.logic.values import Type, Value

Words = tuple[str, ...]

ARGUMENT: Final = "_"  # an argument, in a signature
ARGUMENT_WORDS: Final = ("on", "for", "in", "from", "with")
# This stands for a defined value's type until its rules have shown it.
UNTYPED: Final = Type("text", "not yet known")


def matched(words: Sequence[Word]) -> Words:
    """Return words as they are compared: case does not matter, nor does `a` or `an`."""
    return tuple(["a" if word.key == "an" else word.key or f'"{word.text.casefold()}"' for word in words])


def matched_text(text: str) -> Words:
    return matched(list(words_of(text)))


class TypedVocabulary:
    """What a policy has declared and concluded, with the phrases that the tagger offers for it."""

    def __init__(self, zone: Zone) -> None:
        self.zone = zone
        self.phrases = Phrases()
        self.index = FieldIndex()
        self.predicates: dict[str, Predicate] = {}
        self.kinds: dict[Words, str] = {}  # by its words, singular or plural
        self.values: dict[Words, list[str]] = defaultdict(list)  # by noun
        self.statements: dict[Words, list[str]] = defaultdict(list)  # by signature: ("is", "attributed", "to", "_")
        self.openings: dict[tuple[str, Words], set[Words]] = defaultdict(set)  # a token's words, to signatures' starts
        # The same for other plurals of a complement, such as `criteria`. See `with_irregular_plurals` in the tagger.
        self.irregular_openings: dict[Words, set[Words]] = defaultdict(set)
        self.units: dict[str, str] = {}
        self.calendars: dict[str, Calendar] = {}
        self.days: dict[str, set[Value]] = {}
        self.recurring_days: dict[str, tuple[RecurringDay, ...]] = {}
        self.periods: dict[Words, Period] = {}
        self.reasons: dict[str, tuple[ReasonTest, ...]] = {}  # by predicate, once the rules have been read
        self.helpers: set[str] = set()  # values that no sentence names, and that “the record with …” is worked out by
        self.needs_test: set[str] = set()  # values that a rule may read only if it also tests them for none
        self.introduced_at: dict[str, Sequence[Word]] = {}  # by kind, or by a predicate's key
        self._add_variable_words((DATE_KIND,))
        self.kinds[(DATE_KIND,)] = self.kinds[("dates",)] = DATE_KIND
        for name, period in CALENDAR_PERIODS.items():
            self.add_period(name, period)

    @property
    def record_kinds(self) -> list[str]:
        return sorted(set(self.kinds.values()) - {DATE_KIND})

    def add_kind(self, kind: str, where: Sequence[Word]) -> None:
        """Declare a kind of record, unless it is already declared. `where` are the words that name it."""
        if kind in self.introduced_at:
            return
        self.introduced_at[kind] = where
        words = matched_text(kind)
        self.kinds[words] = kind
        self._add_variable_words(words)
        self.phrases.add(words, "NAMED")
        for extreme in ("highest", "lowest", "earliest", "latest"):
            self.phrases.add(("the", *words, "with", "the", extreme), "RECORD_WITH")
            self.phrases.add(("the", "other", *words, "with", "the", extreme), "RECORD_WITH")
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
        """Yield the kinds whose singular stands here, longest first, each with its length."""
        for terminal, length in reversed(self.phrases.at(found, at)):
            if terminal == "KIND" and (kind := self.kinds.get(found[at : at + length])):
                yield kind, length

    def add_unit(self, word: Word) -> str:
        """Declare a unit, and return its spelling. `mile` and `miles` are one unit, spelt as it was first declared."""
        known = next((self.units[form] for form in (word.key, *plurals(word.key)) if form in self.units), word.text)
        return self.units.setdefault(word.key, known)

    def unit_of(self, word: Word) -> str:
        """Return the declared unit that the word names, or else one spelling for its singular and plural."""
        forms = (word.key, *sorted(plurals(word.key)), *(unit for unit in self.units if word.key in plurals(unit)))
        undeclared = word.key if len(word.key) < 4 or looks_plural(word.key) else regular_plural(word.key)
        return next((self.units[form] for form in forms if form in self.units), undeclared)

    def add_calendar(self, name: str, calendar: Calendar) -> None:
        self.calendars[name] = calendar
        self.phrases.add(("a", *matched_text(name)), "CALENDAR")
        for form in (name, regular_plural(name)):
            self.phrases.add(matched_text(form), "TIME_UNIT")

    def add_period(self, name: str, period: Period) -> None:
        words = matched_text(name)
        self.periods[words] = period
        self.phrases.add(("in", "the", "same", *words, "as"), "SAME_PERIOD")
        for end in ("start", "end"):
            self.phrases.add(("the", end, "of", "the", *words, "of"), "PERIOD_END")

    def add_value(self, noun: str, kinds: tuple[str, ...], joiner: str, where: Sequence[Word]) -> Predicate:
        """Return the predicate of a value of up to two arguments, and add it without a type if it is new.

        `joiner` is the word before the second argument.
        """
        words = matched_text(noun)
        key = " ".join(("the", *words))
        template: Template = (f"the {noun}",)
        if kinds:
            key += f" of {with_article(kinds[0])}"
            template += ("of", 0)
        if joiner:
            key += f" {joiner} {with_article(kinds[1])}"
            template += (joiner, 1)
        if key not in self.predicates:
            self.predicates[key] = Predicate(key, kinds, template, type=UNTYPED, noun=noun)
            self.introduced_at[key] = where
            self.values[words].append(key)
            self._add_value_words(words, len(kinds))
        return self.predicates[key]

    def _add_value_words(self, noun: Words, arity: int) -> None:
        if arity == 0:
            self.phrases.add(("the", *noun), "CONSTANT")
            return
        suffix = "_2" if arity == 2 else ""
        self.phrases.add(("the", *noun, "of"), f"VALUE{suffix}_OF")
        self.phrases.add(("'s", *noun), f"POSSESSED{suffix}")
        self.phrases.add(("its", *noun), f"ITS_VALUE{suffix}")
        self.phrases.add(noun, f"NOUN{suffix}")

    def add_statement(
        self, subject: str, verb: str, base: str, rest: Sequence[Word | str], where: Sequence[Word]
    ) -> Predicate:
        """Return a yes/no predicate, and add it if it is new.

        `verb` is as it is affirmed of one subject. In `rest`, a string stands for an argument of that kind.
        """
        signature = signature_of(verb, rest)
        kinds = (subject, *(part for part in rest if isinstance(part, str)))
        fillers = iter(kinds[1:])
        key = " ".join(
            [with_article(subject), *(with_article(next(fillers)) if w == ARGUMENT else w for w in signature)]
        )
        if key not in self.predicates:
            affirmed = (0, verb, *_template(rest))
            self.predicates[key] = Predicate(key, kinds, affirmed, denial(affirmed, base))
            self.introduced_at[key] = where
            self.statements[signature].append(key)
            self._add_statement_words(signature, base)
        return self.predicates[key]

    def _add_statement_words(self, signature: Words, base: str) -> None:
        """Add the phrases for each form of a statement's verb, and for the words between its arguments."""
        segments: list[list[str]] = [[]]
        for word in signature:
            if word == ARGUMENT:
                segments.append([])
            else:
                segments[-1].append(word)
        verb, *first = opening = tuple(segments[0])
        forms: list[tuple[str, Sequence[str]]] = []
        if verb == "is":
            forms = [("COMPLEMENT", first)]
            if first[0] == "a" and len(first) > 1:
                forms.append(("COMPLEMENT", regular_plural(" ".join(first[1:])).split()))
                noun = tuple(first[1:])
                for many in (noun, *plural_forms(noun)):
                    self.irregular_openings[many].add(opening)
        elif verb in AUXILIARIES:
            forms = [("MODAL_VERB", first)]
        else:
            forms = [("VERB", opening), *(("BASE_VERB", (form, *first)) for form in {base, base_form(verb)})]
            if verb == "has" and first:
                thing = first[1:] if first[0] == "a" else first
                forms += [("PARTICIPLE", first), ("VERB", ("has", "no", *thing))]
        for terminal, words in forms:
            self.phrases.add(words, terminal)
            self.openings[terminal, tuple(words)].add(opening)
        for position, segment in enumerate(segments[1:], 2):
            if segment:
                self.phrases.add(segment, "LAST_PART" if position == len(segments) else "PART")

    def index_inputs(self) -> None:
        """Index the declared fields, once they all have their types."""
        for key, field in self.predicates.items():
            if field.is_input and field.type and field.type is not UNTYPED and len(field.argument_kinds) == 1:
                noun = matched_text(field.noun)
                self.index.add_input(field, noun, matched_text(field.argument_kinds[0]))
                if field.type.choices and not field.type.is_list:
                    self.index.add_choices(key, noun, map(matched_text, field.type.choices))

    def update(self, key: str, **changes: object) -> None:
        """Change some fields of a predicate."""
        self.predicates[key] = replace(self.predicates[key], **changes)  # type: ignore[arg-type]

    def values_named(self, noun: Words, kind: str | None = None) -> list[Predicate]:
        """Return the values with this noun, of any subject or of one kind."""
        found = (self.predicates[key] for key in self.values.get(noun, ()))
        return [predicate for predicate in found if kind is None or predicate.argument_kinds[:1] == (kind,)]


def joiner_of(value: Predicate) -> str:
    """Return the word before a value's second argument, or "" if it has none."""
    if len(value.argument_kinds) < 2:
        return ""
    _the_noun, _of, _first, joiner, _second = value.affirmed
    return str(joiner)


def value_noun(terminal: str, words: Words) -> Words:
    """Return the noun in a phrase that names a value, such as `the amount of`, `'s amount` or `its amount`."""
    if terminal.startswith("NOUN"):
        return words
    return words[1:-1] if terminal.endswith("OF") else words[1:]


def signature_of(verb: str, rest: Sequence[Word | str]) -> Words:
    """Return the words of a verb phrase as they are compared, with PLACE for each argument."""
    return (verb, *(ARGUMENT if isinstance(part, str) else matched([part])[0] for part in rest))


def _template(rest: Sequence[Word | str]) -> Iterator[str | int]:
    """Yield the runs of words that follow a verb, and the number of each argument between them."""
    run: list[Word] = []
    arguments = 0
    for part in (*rest, None):
        if isinstance(part, Word):
            run.append(part)
            continue
        if run:
            yield written(run)
        run = []
        if part is not None:
            arguments += 1
            yield arguments
