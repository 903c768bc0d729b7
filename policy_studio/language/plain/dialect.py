"""A policy of plain sentences, as the compiler sees it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Final, NoReturn

from policy_studio.language.diagnostics import Objection, Refusal
from policy_studio.language.incremental import Recall, afresh
from policy_studio.language.lowering.datetimes import Zone
from policy_studio.language.lowering.dialect import Classified, KindsOf, OutcomeDraft, StatedFacts
from policy_studio.language.lowering.rules import Built, RuleDraft
from policy_studio.language.lowering.scope import PredicateUse, SentenceNotes, SentenceScope
from policy_studio.language.lowering.usage import Usage
from policy_studio.language.objections.unread import misspelt_conditions, misworded_assertions
from policy_studio.language.plain.candidates import candidates_of
from policy_studio.language.plain.individuals import classes_read_as_individuals
from policy_studio.language.plain.predicates import Spelling
from policy_studio.language.plain.reader import PlainReader
from policy_studio.language.plain.vocabulary import PlainVocabulary
from policy_studio.language.plain.warnings import warnings_about
from policy_studio.language.printer import AUXILIARIES
from policy_studio.language.syntax.lexer import Word
from policy_studio.language.syntax.source import Piece, SourceText
from policy_studio.logic.records import THING
from policy_studio.logic.rules import Predicate, Query, Rule, Rulebook

_STARTS = {"rule": "rule", "guarantee": "rule", "outcome": "outcome"}
_SENTENCE_WORDS = {*AUXILIARIES, *"are not if unless exactly a an every all".split()}

_DECLARE_ONE: Final = "Declare one first, as in “An employee has a grade (a number).”"


class PlainDialect:
    """The `Dialect` of a policy that declares nothing."""

    def __init__(self, reader: PlainReader | None = None, recall: Recall = afresh) -> None:
        self._recall = recall
        self._reader = reader or PlainReader()
        self.zone = Zone()

    @property
    def predicates(self) -> Mapping[str, Predicate]:
        return self._reader.predicates.by_key

    @property
    def vocabulary(self) -> PlainVocabulary:
        return self._reader.vocabulary

    @property
    def tables(self) -> Sequence[object]:
        return self._reader.vocabulary, self._reader.predicates

    def study(self, source: SourceText, sentences: Sequence[Classified], stated: StatedFacts) -> list[Classified]:
        pieces = []
        for sentence in sentences:
            if sentence.purpose in _STARTS:
                head, *bullets = sentence.body.flattened()
                pieces.append((head, _STARTS[sentence.purpose]))
                pieces += [(bullet, "bullet") for bullet in bullets]
        self._reader.study(pieces)
        return list(sentences)

    def drafts(self, classified: Classified, scope: SentenceScope) -> list[RuleDraft]:
        if classified.sentence.rows:
            raise Refusal(classified.body.words, f"A table gives a value of a declared kind. {_DECLARE_ONE}")
        if classified.reason:
            raise Refusal(classified.reason, f"A reason is for a rule about a declared kind. {_DECLARE_ONE}")
        reader = self._reader

        def read() -> tuple[RuleDraft, list[Spelling]]:
            reader.predicates.met = []
            return reader.rule(classified.body, scope), reader.predicates.met

        choices = reader.choices(classified.body)
        draft, met = self._recall(classified.sentence, choices, [reader.vocabulary], scope, read)
        reader.predicates.keep(met)
        return [draft]

    def outcome(self, piece: Piece, scope: SentenceScope) -> OutcomeDraft:
        return OutcomeDraft(*self._keeping(self._reader.outcome, piece, scope))

    def refusal(self, piece: Piece, scope: SentenceScope) -> NoReturn:
        raise Refusal(piece.words, f"Only a declared kind has rows to refuse. {_DECLARE_ONE}")

    def take_rules(self, rules: Sequence[Rule]) -> None:
        """Plain sentences give no reasons, so no question needs the rules."""

    def question(self, piece: Piece, scope: SentenceScope) -> Query:
        return self._keeping(self._reader.question, piece, scope)

    def _keeping(self, read: Callable[[Piece, SentenceScope], Built], piece: Piece, scope: SentenceScope) -> Built:
        """Call `read`, and keep the predicates that it met if it raises nothing."""
        self._reader.predicates.met = met = list[Spelling]()
        built = read(piece, scope)
        self._reader.predicates.keep(met)
        return built

    def for_facts(self) -> PlainDialect:
        return PlainDialect(self._reader.for_facts(), self._recall)

    def for_question(self, kinds_of: KindsOf) -> PlainDialect:
        return PlainDialect(PlainReader(self._reader.vocabulary, self._reader.predicates.by_key))

    def complete(self, book: Rulebook, source: SourceText, uses: Sequence[PredicateUse]) -> Rulebook:
        for warning in warnings_about(book, self.vocabulary, uses):
            source.report(warning, "warning")
        return replace(book, plain=True, kinds=(THING,), names={THING: book.names.get(THING, ())})

    def ambiguous_figures(self, words: Sequence[Word]) -> Iterator[Objection]:
        return iter(())  # Plain sentences have no figures.

    def objections(self, usage: Usage, notes: SentenceNotes) -> Iterator[Objection]:
        yield from misworded_assertions(usage, notes.assertions, self.predicates)
        yield from misspelt_conditions(usage, notes.uses)
        yield from classes_read_as_individuals(usage, notes.assertions, self.vocabulary)

    def reads_as_rule(self, sentence: Classified, *, is_whole: bool) -> bool:
        # Almost any two words parse, as “Travel expenses” does, so it also takes a known phrase or a sentence's word.
        words, vocabulary = sentence.body.words, self.vocabulary
        marked = any(word.key in _SENTENCE_WORDS for word in words)
        return any(
            marked or all(vocabulary.signature(phrase) in vocabulary.signatures for phrase in candidate.phrases)
            for candidate in candidates_of(words, "rule")
        )
