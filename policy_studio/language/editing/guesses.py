"""What the author of a refused sentence may have meant. A guess is offered only if the sentence can then be read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Final, NamedTuple

from policy_studio.language.diagnostics import Located, TextEdit
from policy_studio.language.inflection import with_article
from policy_studio.language.objections.resemblance import stem
from policy_studio.language.prose import capitalised
from policy_studio.language.syntax.lexer import Word, in_quotes, keys, written
from policy_studio.language.typed.everyday_phrases import EVERYDAY_PHRASES
from policy_studio.language.typed.field_index import is_participle
from policy_studio.language.typed.figures import currency_of
from policy_studio.language.typed.tagger import SET_PHRASES
from policy_studio.language.typed.vocabulary import TypedVocabulary, matched, matched_text
from policy_studio.logic.rules import Predicate
from policy_studio.logic.terms import DATE_KIND
from policy_studio.logic.values import Type

_OWNERS: Final = frozenset({"the", "its", "their", "'s", "whose"})
_DATE_WORDS: Final = frozenset("before after within ago today earlier later".split())
_CLAUSE_ENDS: Final = frozenset({"and", "or", "if", "unless", ",", "then"})
_MOST_FIELDS: Final = 4


class Guess(NamedTuple):
    """An edit of the sentence, or a declaration that the policy may lack."""

    edit: TextEdit | None = None
    declaration: str = ""


class Guesser:
    """Guesses at the words of one sentence or bullet, around the place where they were refused."""

    def __init__(self, words: Sequence[Word], place: Located, kind: str, vocabulary: TypedVocabulary) -> None:
        """`kind` is that of the record which the sentence is about, or "" if it names none."""
        self._words, self._found, self._kind, self._vocabulary = words, matched(words), kind, vocabulary
        self._at = next((at for at, word in enumerate(words) if word.end > place.start), len(words) - 1)
        self._end = max(self._at + 1, sum(word.start < place.end for word in words))

    def guesses(self) -> Iterator[Guess]:
        """Yield the guesses, likeliest first."""
        yield from self._requirement()
        yield from self._field()
        yield from self._verb_for_a_field()
        yield from self._wording()

    def _replacing(self, start: int, end: int, text: str) -> Guess:
        return Guess(TextEdit(self._words[start].start, self._words[end - 1].end, text))

    def _field(self) -> Iterator[Guess]:
        """Take `the total cost` for a field that shares a word with it or has a fitting type, or for a new one."""
        found = self._found
        start = self._at + (found[self._at] in _OWNERS)
        owner = next((at for at in range(start - 1, max(start - 4, -1), -1) if found[at] in _OWNERS), None)
        if owner is None or any(word.kind != "word" for word in self._words[owner + 1 : self._end]):
            return
        noun = found[owner + 1 : self._end]
        if (
            not noun
            or "the" in noun
            or self._vocabulary.values_named(noun)
            or any(map(self._is_set_phrase, range(owner + 1, start)))
        ):
            return
        kind, wanted = self._owner_kind(owner), self._compared_with(self._end)
        stems = set(map(stem, noun)) - {"of", "date"}
        fields = [it for it in self._fields(kind) if wanted is None or _is_like(it, wanted)]
        named = [it for it in fields if stems & set(map(stem, matched_text(it.noun)))]
        is_distinctive = wanted is not None and (wanted.money or wanted.percent or wanted.base == "date")
        for field in named[:_MOST_FIELDS] or (fields if is_distinctive and len(fields) == 1 else ()):
            yield self._replacing(owner + 1, self._end, field.noun)
        if kind and wanted and not named:
            field_name = with_article(written(self._words[owner + 1 : self._end]))
            yield Guess(declaration=f"{capitalised(with_article(kind))} has {field_name} ({_type_words(wanted)}).")

    def _verb_for_a_field(self) -> Iterator[Guess]:
        """Take `earning more than £5` for `whose salary is more than £5`."""
        at, wanted = self._at, self._compared_with(self._at + 1)
        if wanted and at and is_participle(self._found[at]) and self._found[at - 1] in self._plural_or_singular():
            for field in [it for it in self._fields(self._kind) if _is_like(it, wanted)][:_MOST_FIELDS]:
                yield self._replacing(at, at + 1, f"whose {field.noun} is")

    def _wording(self) -> Iterator[Guess]:
        """Take what follows `is` for a text, or for a yes/no input that is yet to be declared."""
        at, term = self._at, self._words[self._at : self._end]
        verb = at - 1 - (self._found[at - 1] == "not")
        if (
            verb < 1
            or self._found[verb] not in ("is", "are")
            or any(word.kind != "word" or word.key in _CLAUSE_ENDS for word in term)
        ):
            return
        yield self._replacing(at, self._end, in_quotes(written(term)))
        fields = self._values_ending_at(verb)
        kind = fields[0].type.unit if fields and fields[0].type else self._kind
        if kind in self._vocabulary.record_kinds and not any(word.capitalised for word in term):
            yield Guess(declaration=f"{capitalised(with_article(kind))} may or may not be {written(term)}.")

    def _requirement(self) -> Iterator[Guess]:
        """Take `The cost of a trip must not exceed £5` for a rule that says which trips fail to comply."""
        found, words = self._found, self._words
        must = next((at for at, word in enumerate(found) if word in ("must", "shall", "should", "may", "can")), 0)
        is_denied = found[must + 1 : must + 2] == ("not",)
        verb = must + 1 + is_denied
        articles = [at for at in range(must) if found[at] in ("a", "every", "each", "any")]
        if len(articles) != 1 or not self._kind or verb + 1 >= len(found) or {"if", "unless"} & {*found}:
            return
        if found[verb] not in ("be", "exceed") or not (is_denied or found[must] in ("must", "shall", "should")):
            return
        subject = [word._replace(text="the") if at in (0, *articles) else word for at, word in enumerate(words[:must])]
        breach = {("be", True): "is", ("be", False): "is not", ("exceed", True): "exceeds"}
        said = breach.get((found[verb], is_denied), "does not exceed")
        conclusion = f"{capitalised(with_article(self._kind))} is not compliant"
        yield self._replacing(0, verb + 1, f"{conclusion} if {written(subject)} {said}")

    def _plural_or_singular(self) -> set[str]:
        """Return the last word of each way to name the sentence's kind."""
        return {words[-1] for words, kind in self._vocabulary.kinds.items() if kind == self._kind}

    def _is_set_phrase(self, at: int) -> bool:
        return any(length == 1 for it in (SET_PHRASES, EVERYDAY_PHRASES) for _, length in it.at(self._found, at))

    def _values_ending_at(self, end: int) -> list[Predicate]:
        """Return the values that have the longest name which ends just before this position."""
        nouns = (self._found[start:end] for start in range(max(end - 5, 0), end))
        return next(filter(None, map(self._vocabulary.values_named, nouns)), [])

    def _owner_kind(self, owner: int) -> str:
        """Return the kind whose field follows the `its`, `the` or `'s` at this position."""
        if self._found[owner] in ("'s", "whose"):
            for field in self._values_ending_at(owner):
                if field.type and field.type.base == "record":
                    return field.type.unit
        return self._kind

    def _fields(self, kind: str) -> list[Predicate]:
        return [it for it in self._vocabulary.predicates.values() if it.type and it.argument_kinds == (kind,)]

    def _compared_with(self, at: int) -> Type | None:
        """Return the type that the rest of the clause suggests for its subject, or None if it suggests none."""
        rest = list(takewhile(lambda word: word.key not in _CLAUSE_ENDS, self._words[at:]))
        if currency := next(filter(None, map(currency_of, rest)), None):
            return Type("number", currency, money=True)
        if _DATE_WORDS & {*keys(rest)} or any(word.kind == "date" for word in rest):
            return Type("date")
        if any(word.kind == "number" for word in rest):
            return Type("number", percent="%" in keys(rest))
        return Type("text") if any(word.kind == "quoted" for word in rest) else None


def subject_kind(words: Sequence[Word], vocabulary: TypedVocabulary) -> str:
    """Return the first kind of record that the words name, or "" if they name none."""
    found = matched(words)
    for at in range(len(found)):
        for terminal, length in reversed(vocabulary.phrases.at(found, at)):
            kind = vocabulary.kinds.get(found[at : at + length], DATE_KIND)
            if terminal == "KINDS" and kind != DATE_KIND:
                return kind
    return ""


def _is_like(field: Predicate, wanted: Type) -> bool:
    of = field.type
    assert of is not None
    base = "date" if of.base == "time" else of.base
    return (base, of.money, of.percent) == (wanted.base, wanted.money, wanted.percent)


def _type_words(of: Type) -> str:
    if of.money:
        return f"money in {of.unit}"
    return "a percentage" if of.percent else {"number": "a number", "date": "a date", "text": "text"}[of.base]
