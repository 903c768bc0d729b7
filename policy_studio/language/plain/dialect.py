"""A policy of plain sentences, as the compiler sees it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from policy_studio.language.dialect import KindsOf, Opened, Statements
from policy_studio.language.inflection import with_article
from policy_studio.language.memory import Recall, afresh
from policy_studio.language.moments import Zone
from policy_studio.language.plain.reader import PlainReader
from policy_studio.language.plain.simple import SimpleReader
from policy_studio.language.plain.vocabulary import Vocabulary
from policy_studio.language.plain.wordings import Spelling, key_of
from policy_studio.language.problems import Refusal, closest, did_you_mean
from policy_studio.language.scope import Scope
from policy_studio.language.source import Piece, Source
from policy_studio.language.structure import Built, Draft
from policy_studio.language.words import Word, quote
from policy_studio.logic.records import THING
from policy_studio.logic.rules import Query, Rulebook, Whether, Wording
from policy_studio.logic.terms import Condition

_STARTS = {"rule": "rule", "guarantee": "rule", "outcome": "outcome"}


class PlainDialect:
    def __init__(self, reader: PlainReader | None = None, recall: Recall = afresh, *, marking: bool = True) -> None:
        """Unless it is `marking`, some sentences leave no spans and no mentions."""
        self._marking = marking
        self._simple: SimpleReader | None = None
        self._recall = recall
        self._reader = reader or PlainReader()
        self.zone = Zone()

    @property
    def wordings(self) -> Mapping[str, Wording]:
        return self._reader.wordings.by_key

    @property
    def vocabulary(self) -> Vocabulary:
        return self._reader.vocabulary

    @property
    def tables(self) -> Sequence[object]:
        return self._reader.vocabulary, self._reader.wordings

    def study(self, source: Source, sentences: Sequence[Opened], stated: Statements) -> list[Opened]:
        starts = [(sentence.body, _STARTS[sentence.purpose]) for sentence in sentences if sentence.purpose in _STARTS]
        pieces = []
        for body, start in starts:
            pieces.append((body, start))
            pieces += [(bullet, "bullet") for bullet in body.flattened()[1:]] if body.bullets else ()
        self._reader.study(pieces)
        self._simple = None if self._marking else SimpleReader(self._reader.vocabulary, self._reader.wordings)
        return list(sentences)

    def drafts(self, opened: Opened, scope: Scope) -> list[Draft]:
        if opened.sentence.rows:
            message = (
                "A table gives a value of a declared kind. Declare one first, as in “An employee has a grade (a "
                "number).”"
            )
            raise Refusal(opened.body.words, message)
        reader = self._reader
        candidate = reader.only_parse(opened.body)
        if (
            self._simple
            and candidate
            and opened.purpose == "rule"
            and (found := self._simple.read(candidate, opened.body.words))
        ):
            scope.uses += found[1]
            return [found[0]]

        def read() -> tuple[Draft, list[Spelling]]:
            reader.wordings.met = []
            return reader.rule(opened.body, scope), reader.wordings.met

        choices = reader.choices(opened.body)
        draft, met = self._recall(opened.sentence, choices, [reader.vocabulary], scope, read)
        reader.wordings.keep(met)
        return [draft]

    def outcome(self, piece: Piece, scope: Scope) -> tuple[Whether, Condition]:
        return self._keeping(self._reader.outcome, piece, scope)

    def question(self, piece: Piece, scope: Scope) -> Query:
        return self._keeping(self._reader.question, piece, scope)

    def _keeping(self, read: Callable[[Piece, Scope], Built], piece: Piece, scope: Scope) -> Built:
        self._reader.wordings.met = met = list[Spelling]()
        built = read(piece, scope)
        self._reader.wordings.keep(met)
        return built

    def for_facts(self) -> PlainDialect:
        return PlainDialect(self._reader.for_facts(), self._recall, marking=self._marking)

    def for_question(self, kinds_of: KindsOf) -> PlainDialect:
        return PlainDialect(PlainReader(self._reader.vocabulary, self._reader.wordings.by_key))

    def complete(self, book: Rulebook, source: Source, uses: Sequence[tuple[str, bool, Sequence[Word]]]) -> Rulebook:
        said: set[tuple[str, object]] = {(fact.wording, fact.outcome) for fact in book.facts}
        said |= {(rule.wording, rule.outcome) for rule in book.rules if rule.mode != "contradiction"}
        said |= {(fact.wording, fact.outcome) for example in book.examples for fact in example.facts}
        spoken = {key for key, _ in said if key in book.wordings}
        phrases: list[str] = []
        self._warn_of_merged_words(source, uses)
        warned = set()
        for key, affirmed, words in uses:
            if (key, affirmed) in said or (key, affirmed) in warned or (book.closed_world and key in spoken):
                continue
            warned.add((key, affirmed))
            if key in spoken:
                advice = (
                    " Without “Whatever cannot be shown is false.”, a “not” holds only where it is stated or concluded."
                )
                advice = advice if not affirmed else ""
            else:
                phrases = phrases or [_phrase(book.wordings[other]) for other in spoken]
                advice = did_you_mean(closest(_phrase(book.wordings[key]), phrases) if len(warned) < 200 else None)
            wording = book.wordings[key]
            message = (
                f"Nothing here states or concludes that something {_phrase(wording, affirmed or key not in spoken)}, "
                f"which {quote(words)} asks. State it, or give it as data.{advice}"
            )
            source.report(Refusal(words, message), "warning")
        return replace(book, plain=True, kinds=(THING,), names={THING: book.names.get(THING, ())})

    def _warn_of_merged_words(self, source: Source, uses: Sequence[tuple[str, bool, Sequence[Word]]]) -> None:
        vocabulary = self.vocabulary
        merged = {key_of(("is", word)): word for word in vocabulary.adjectives if (word,) in vocabulary.classes}
        for key, _, words in uses if merged else ():
            if word := merged.pop(key, None):
                message = f"“is {word}” and “is {with_article(word)}” are one wording. If they differ, rename one."
                source.report(Refusal(words, message), "warning")


def _phrase(wording: Wording, affirmed: bool = True) -> str:
    parts = (wording.affirmed if affirmed else wording.denied)[1:]
    return " ".join("something" if isinstance(part, int) else part for part in parts)
