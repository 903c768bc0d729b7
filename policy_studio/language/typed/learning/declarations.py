"""The sentences that declare kinds, fields, yes/no inputs, calendars and the time zone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final, Literal

from policy_studio.language.diagnostics import Refusal, closest, did_you_mean
from policy_studio.language.inflection import third_person
from policy_studio.language.lowering.datetimes import WEEKDAYS, shipped_zones
from policy_studio.language.prose import listed
from policy_studio.language.syntax.lexer import Word, begins, keys, quote, written
from policy_studio.language.syntax.source import Mention, Piece, Sentence, SourceText, TextSpan
from policy_studio.language.typed.learning import date_declarations
from policy_studio.language.typed.learning.field_types import limits_without_percent, read_field_type
from policy_studio.language.typed.learning.phrasing import NewPhrase, check_new_phrase, roles_in, with_arguments
from policy_studio.language.typed.tagger import TIME_UNITS
from policy_studio.language.typed.vocabulary import TypedVocabulary, matched
from policy_studio.logic.rules import Calendar
from policy_studio.logic.terms import DATE_KIND

DeclarationForm = Literal["fields", "flag", "kind", "calendar", "period", "recurring day", "zone", "closed", "open"]

_MARKERS: Final[dict[str, DeclarationForm]] = {
    "may or may not": "flag",
    "is a kind of record": "kind",
    "is any day": "calendar",
}
_OPENINGS: Final[dict[str, DeclarationForm]] = {
    "times are in": "zone",
    "there are no other": "closed",
    "there may be other": "open",
}
_SUBJECT_WORDS = ("a", "an", "each", "every")


def declaration_form(piece: Piece) -> tuple[DeclarationForm, int] | None:
    """Return the form of a declaration and where its subject ends, or None if the piece declares nothing."""
    words = piece.words
    if words[0].key in ("times", "there"):
        for opening, form in _OPENINGS.items():
            if length := begins(words, opening):
                return form, length
    if end := date_declarations.recurring_subject_end(words):
        return "recurring day", end
    if words[0].key not in _SUBJECT_WORDS or len(words) < 2 or words[1].kind != "word":
        return None
    for at in range(2, len(words)):
        if words[at].key in ("may", "is"):
            for marker, form in _MARKERS.items():
                if begins(words, marker, at):
                    return form, at
            if date_declarations.is_period(words, at):
                return "period", at
        if words[at].key == "has":
            return ("fields", at) if _lists_fields(keys(words[at + 1 :]), bool(piece.bullets)) else None
        if words[at].kind != "word" or words[at].key in ("is", "if"):
            return None
    return None


def _lists_fields(rest: tuple[str, ...], has_bullets: bool) -> bool:
    """Return whether the words after `has` declare fields, and are no conclusion."""
    if rest in ((), (":",)):
        return has_bullets or bool(rest)
    opening = rest.index("(") if "(" in rest else 0
    return (
        opening > 0
        and rest[opening + 1 : opening + 2] != ("the",)
        and not {"if", "exactly", "unless"} & {*rest[:opening]}
    )


class Declarations:
    """Adds what a policy's declarations say to its vocabulary."""

    def __init__(self, vocabulary: TypedVocabulary) -> None:
        self._vocabulary = vocabulary
        self._spans: list[TextSpan] = []
        self.closed_kinds: set[str] = set()
        self.open_kinds: set[str] = set()
        self._zone_given = False

    def name_kind(self, piece: Piece, form: DeclarationForm, at: int) -> None:
        """Take the kind or the zone from a declaration. These come first, since any other declaration may need them."""
        if form == "zone":
            self._zone(piece.words[at:] or piece.words)
        elif form in ("fields", "flag", "kind"):
            kind = " ".join(keys(piece.words[1:at]))
            if kind == DATE_KIND:
                message = "“date” is a type, and cannot be a kind of record. To list days, define a calendar."
                raise Refusal(piece.words[1:at], message)
            self._vocabulary.add_kind(kind, piece.words[1:at])

    def declare(self, source: SourceText, sentence: Sentence, form: DeclarationForm, at: int) -> None:
        """Take the rest from a declaration whose subject ends at `at`, and report its faults."""
        self._spans = source.spans
        with source.guard(sentence):
            self._declare(source, sentence, form, at)

    def _declare(self, source: SourceText, sentence: Sentence, form: DeclarationForm, at: int) -> None:
        piece = sentence.head
        words = piece.words
        self._spans.append(
            TextSpan(words[0].start, words[at - 1].end, "keyword" if form in _OPENINGS.values() else "variable")
        )
        if piece.bullets and form != "fields":
            raise Refusal(piece.bullets[0].words, "This declaration takes no bullets. End it with a full stop.")
        kind = " ".join(keys(words[1:at]))
        if form == "fields" and kind != DATE_KIND:
            self._mark(words[at : at + 1], "keyword")
            for field in _fields(piece, at):
                with source.guard(sentence):
                    self._field(source, kind, field)
        elif form == "flag" and kind != DATE_KIND:
            self._mark(words[at : at + 4], "keyword")
            self._flag(source, kind, words[at + 4 :], words)
        elif form == "kind":
            self._mark(words[at:], "keyword")
            if len(words) > at + 5:
                raise Refusal(words[at + 5 :], "A full stop seems to be missing after “is a kind of record”. Add one.")
        elif form == "calendar":
            self._mark(words[at : at + 4], "keyword")
            self._calendar(kind, words[at + 3 :], words)
        elif form in ("period", "recurring day"):
            self._mark(words[at:], "keyword")
            declare = date_declarations.declare_period if form == "period" else date_declarations.declare_recurring_day
            declare(words, at, self._vocabulary)
        elif form in ("closed", "open"):
            self._completeness(words[at:] or words, closed=form == "closed")

    def _mark(self, words: Sequence[Word], role: Literal["keyword", "term", "literal"]) -> None:
        if words:
            self._spans.append(TextSpan(words[0].start, words[-1].end, role))

    def _field(self, source: SourceText, kind: str, words: Sequence[Word]) -> None:
        found = keys(words)
        if "(" not in found or found[0] == "(" or found[-1] != ")":
            raise Refusal(words, f"{quote(words)} needs its type in brackets, as in “an amount (money in USD)”.")
        opening = found.index("(")
        noun = _without_article(words[:opening])
        if bad := next((word for word in noun if word.kind not in ("word", "number")), None):
            raise Refusal(
                bad, f"A field's name is made of words, without {quote([bad])}. Each field needs a type in brackets."
            )
        if self._vocabulary.values_named(matched(noun), kind):
            raise Refusal(noun, f"{quote(noun)} is declared twice for this kind. Remove one.")
        self._mark(noun, "term")
        self._mark(words[opening + 1 : -1], "literal")
        # Even with a bad type it is a term, so that its uses are not reported as well.
        predicate = self._vocabulary.add_value(written(noun), (kind,), "", noun)
        self._vocabulary.update(predicate.key, is_input=True)
        source.mentions.append(Mention(noun[0].start, noun[-1].end, predicate.key))
        field_type, declared, optional = read_field_type(words[opening + 1 : -1] or words[opening:], self._vocabulary)
        self._vocabulary.update(predicate.key, type=field_type, declared=declared, optional=optional)
        if field_type.percent:
            source.objections += limits_without_percent(words[opening:])
        if optional:
            self._vocabulary.needs_test.add(predicate.key)

    def _flag(self, source: SourceText, kind: str, words: Sequence[Word], whole: Sequence[Word]) -> None:
        """Declare a yes/no input. `words` are those after `may or may not`."""
        if not words or words[0].kind != "word" or (words[0].key == "be" and len(words) == 1):
            raise Refusal(
                whole, f"{quote(whole)} does not say what. Write it like “A claim may or may not be receipted.”"
            )
        phrase = NewPhrase(third_person(words[0].key), words[0].key, list(words[1:]))
        parts = with_arguments(phrase, self._vocabulary, roles_in(whole, self._vocabulary), (), definite=False)
        check_new_phrase(phrase, parts, words, declared=True)
        predicate = self._vocabulary.add_statement(kind, phrase.verb, phrase.base, parts, words)
        if predicate.is_input:
            line = source.line_of(self._vocabulary.introduced_at[predicate.key][0].start)
            raise Refusal(words, f"{quote(whole)} is already declared at line {line}. Remove one.")
        self._vocabulary.update(predicate.key, is_input=True)
        source.mentions.append(Mention(words[0].start, words[-1].end, predicate.key))
        self._mark(words, "term")

    def _calendar(self, name: str, words: Sequence[Word], whole: Sequence[Word]) -> None:
        """Declare a calendar. `words` are those after `is any day`."""
        if name in self._vocabulary.calendars or name in TIME_UNITS:
            raise Refusal(
                whole, f"“{name}” already has a meaning. Give the calendar another name, such as “business day”."
            )
        if words and (words[0].key != "except" or len(words) == 1):
            raise Refusal(
                words,
                "Write a calendar like “A business day is any day except a Saturday, a Sunday or a bank holiday.”",
            )
        weekdays, lists = set(), []
        for item in _split(words[1:]):
            day = " ".join(keys(_without_article(item)))
            if day.removesuffix("s") in WEEKDAYS:
                weekdays.add(WEEKDAYS.index(day.removesuffix("s")))
            elif day in ("weekend", "weekends", "weekend day") or _near_weekday(day):
                raise Refusal(
                    item, f"{quote(item)} is not a day of the week. Name each, as in “a Saturday or a Sunday”."
                )
            elif any(word.kind != "word" for word in item) or (
                day in self._vocabulary.calendars and day not in self._vocabulary.days
            ):
                raise Refusal(
                    item, f"{quote(item)} must be a day of the week, or the name of a list such as “a bank holiday”."
                )
            else:
                lists.append(day)
        if len(weekdays) == len(WEEKDAYS):
            raise Refusal(whole, f"No day would be a {name}. Leave at least one day of the week.")
        self._vocabulary.add_calendar(name, Calendar(frozenset(weekdays), tuple(dict.fromkeys(lists))))
        for day_list in lists:
            # `X is a bank holiday` is read as: X is not a day of the calendar that leaves out only those.
            self._vocabulary.days.setdefault(day_list, set())
            self._vocabulary.add_calendar(day_list, Calendar(frozenset(), (day_list,)))

    def _zone(self, words: Sequence[Word]) -> None:
        if self._zone_given:
            raise Refusal(words, "The time zone is already given. Keep one of the two sentences.")
        self._zone_given = True
        name = words[0].text if len(words) == 1 else written(words)
        if name != "UTC" and not self._vocabulary.zone.is_recorded:
            known = shipped_zones()
            if name.casefold() not in known:
                advice = did_you_mean(suggestion := closest(name, known.values()))
                raise Refusal(
                    words, f"{quote(words)} is no time zone. Write one like “Europe/Berlin”.{advice}", suggestion
                )
            name = known[name.casefold()]
        self._vocabulary.zone.name = name

    def _completeness(self, words: Sequence[Word], *, closed: bool) -> None:
        """Note that there are no other records of a kind, or that there may be."""
        kind = self._vocabulary.kinds.get(matched(words))
        if kind is None or kind == DATE_KIND:
            kinds = listed(self._vocabulary.record_kinds) or "none yet"
            raise Refusal(words, f"{quote(words)} is not a kind of record. The policy declares: {kinds}.")
        if kind in (self.open_kinds if closed else self.closed_kinds):
            raise Refusal(
                words,
                f"The policy says both that there may be other {written(words)} and that there are none. Keep one.",
            )
        (self.closed_kinds if closed else self.open_kinds).add(kind)


def _without_article(words: Sequence[Word]) -> Sequence[Word]:
    return words[1:] if len(words) > 1 and words[0].key in ("a", "an") else words


def _near_weekday(day: str) -> bool:
    return day != "holiday" and " " not in day and closest(day, WEEKDAYS) is not None


def _fields(piece: Piece, at: int) -> Iterator[Sequence[Word]]:
    """Yield the words of each field that a declaration lists."""
    lines = [bullet.words for bullet in piece.bullets] or [piece.words[at + 1 :]]
    if not piece.bullets and keys(lines[0]) == (":",):
        raise Refusal(piece.words, "No fields follow. List each on its own line, like “- an amount (money in USD)”.")
    if piece.bullets and (keys(piece.words[at + 1 :]) not in ((), (":",)) or any(b.bullets for b in piece.bullets)):
        raise Refusal(piece.words, "List the fields in the sentence, or in one level of bullets under “has:”.")
    for words in lines:
        field: list[Word] = []
        for word in words:
            if field or word.key not in (",", "and"):
                field.append(word)
            if word.key == ")":
                yield field
                field = []
        if field:
            yield field


def _split(words: Sequence[Word]) -> Iterator[list[Word]]:
    """Yield the items of a list that is joined by commas, `or` or `and`."""
    item: list[Word] = []
    for word in (*words, None):
        if word is not None and word.key not in (",", "or", "and"):
            item.append(word)
        elif item:
            yield item
            item = []
