"""A policy that has been read without error, and the reading of questions and facts against it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from policy_studio.language.compiler import Reader, compile_policy
from policy_studio.language.dialect import Dialect, KindsOf, Statements
from policy_studio.language.moments import read_moment
from policy_studio.language.problems import PolicyError, Problem, Refusal, closest, did_you_mean
from policy_studio.language.scope import Notes, Scope
from policy_studio.language.source import Piece, Source, Span
from policy_studio.language.unread import misworded_question
from policy_studio.language.usage import Usage
from policy_studio.language.words import plain_forms, words_of
from policy_studio.logic.collector import collector_paused
from policy_studio.logic.errors import InputError
from policy_studio.logic.rules import FORMAT, Query, Question, Rulebook


@dataclass(frozen=True, slots=True)
class ReadPolicy:
    book: Rulebook
    warnings: tuple[Problem, ...]
    dialect: Dialect

    def question(self, text: str, kinds_of: KindsOf = lambda name: ()) -> Question:
        """`kinds_of` tells the kinds of the names in the data, for a wording that several kinds share."""
        source = Source(text, needs_stop=False)
        if len(source.sentences) != 1 and not source.problems:
            message = "Ask one question at a time." if source.sentences else "There is no question. Ask one."
            source.report(Refusal(Span(0, len(text), "note"), message))
        for sentence in () if source.has_errors else source.sentences:
            words = sentence.head.words
            piece = Piece(words[:-1] if words[-1].key == "?" and len(words) > 1 else words, sentence.head.bullets)
            with source.guard(sentence):
                question = Reader(source).question(self.dialect, piece, sentence.end, scope := Scope(piece), kinds_of)
                usage = Usage(self.book)
                source.objections += [
                    *scope.objections,
                    *self.dialect.ambiguous_figures(words),
                    *self.dialect.objections(usage, Notes(sites=scope.sites)),
                    *misworded_question(usage, question, piece.words),
                ]
                source.uphold_objections(self.book.format)
                if not source.has_errors:
                    return question
        raise PolicyError(source.problems, "question")

    def reads_as(self, text: str, query: Query) -> bool:
        try:
            return self.question(text).query == query
        except PolicyError:
            return False

    def statements(self, text: str, file: str) -> Statements:
        """A file of fact sentences."""
        reader = Reader(source := Source(text))
        where = "in a file of facts. Move this sentence to the policy."
        dialect = self.dialect.for_facts()
        stated = reader.statements(dialect, reader.open_all(source.sentences), file, where)
        reader.check_literals(dialect)
        source.objections += dialect.objections(Usage(self.book), reader.notes)
        source.uphold_objections(self.book.format)
        if source.has_errors:
            raise PolicyError(sorted(source.problems, key=lambda problem: problem.start), file)
        return stated

    def moment(self, text: str) -> datetime:
        """An as-of date or time, read in the policy's zone."""
        words = list(words_of(plain_forms(text)))
        try:
            return read_moment(words or list(words_of("?")), self.dialect.zone)
        except Refusal as refusal:
            raise InputError(f"The as-of time: {refusal.message}") from None

    def similar_wording(self, key: str) -> str:
        return did_you_mean(closest(key, self.book.wordings))


def read_policy(
    text: str, name: str = "", offsets: Mapping[str, str] | None = None, format: str = FORMAT
) -> ReadPolicy:
    """Read a policy, or raise PolicyError. A stored policy is read under the `format` that it was stored with."""
    with collector_paused():
        book, dialect, problems = compile_policy(text, offsets, format=format)[:3]
    if book is None:
        raise PolicyError(problems, name)
    return ReadPolicy(book, problems, dialect)
