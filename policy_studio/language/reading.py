"""A policy that has been read without error, and the reading of questions and facts against it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from policy_studio.language.compiler import Reader, compile_policy
from policy_studio.language.dialect import Dialect, Statements
from policy_studio.language.moments import read_moment
from policy_studio.language.problems import PolicyError, Problem, Refusal, closest, did_you_mean
from policy_studio.language.scope import Scope
from policy_studio.language.source import Piece, Source, Span
from policy_studio.language.words import plain_forms, words_of
from policy_studio.logic.errors import InputError
from policy_studio.logic.rules import Query, Question, Rulebook, What
from policy_studio.logic.terms import wordings_in

_CODE = re.compile("[A-Z]{1,2}[0-9]+")


@dataclass(frozen=True, slots=True)
class ReadPolicy:
    book: Rulebook
    warnings: tuple[Problem, ...]
    dialect: Dialect

    def question(self, text: str) -> Question:
        """Its meaning depends on the policy alone, never on the data, so that a certificate can be read again."""
        source = Source(text, needs_stop=False)
        if len(source.sentences) != 1 and not source.problems:
            message = (
                "Ask one question at a time."
                if source.sentences
                else "There is no question. Ask one, like “Is Bob blue?”"
            )
            source.report(Refusal(Span(0, len(text), "note"), message))
        if source.problems:
            raise PolicyError(source.problems, "question")
        head, dialect = source.sentences[0].head, self.dialect.for_question(Statements())
        piece = Piece(
            head.words[:-1] if head.words[-1].key == "?" and len(head.words) > 1 else head.words, head.bullets
        )
        with Reader(source).guard(source.sentences[0]):
            query = dialect.question(piece, scope := Scope(piece))
        if source.problems:
            raise PolicyError(source.problems, "question")
        used = dict.fromkeys(wordings_in(query.value if isinstance(query, What) else query.condition))
        new = tuple(dialect.wordings[key] for key in used if key not in self.book.wordings)
        return Question(text.strip(), query, new, tuple(warning.message for warning in scope.warnings))

    def reads_as(self, text: str, query: Query, names: Sequence[str]) -> bool:
        """Whether the words mean the query. A name like C17 cannot be mistaken, so it is not read again."""
        if not self.book.plain and all(_CODE.fullmatch(name) for name in names):
            return True
        try:
            return self.question(text).query == query
        except PolicyError:
            return False

    def statements(self, text: str, file: str) -> Statements:
        """A file of fact sentences."""
        reader = Reader(source := Source(text))
        where = "in a file of facts. Move this sentence to the policy."
        stated = reader.statements(self.dialect.for_facts(), reader.open_all(source.sentences), file, where)
        if any(problem.severity == "error" for problem in source.problems):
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


def read_policy(text: str, name: str = "", offsets: Mapping[str, str] | None = None) -> ReadPolicy:
    compiled = compile_policy(text, offsets)
    if compiled.book is None:
        raise PolicyError(compiled.problems, name)
    return ReadPolicy(compiled.book, compiled.problems, compiled.dialect)
