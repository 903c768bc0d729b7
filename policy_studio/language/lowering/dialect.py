"""What the compiler needs of a way of writing: plain sentences, or sentences over a declared vocabulary."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from policy_studio.language.diagnostics import Objection, Refusal
from policy_studio.language.lowering.datetimes import Zone
from policy_studio.language.lowering.rules import Draft
from policy_studio.language.lowering.scope import Notes, Scope, Use
from policy_studio.language.objections.usage import Usage
from policy_studio.language.syntax.lexer import Word, begins, quote
from policy_studio.language.syntax.source import Piece, Sentence, Source
from policy_studio.logic.records import Fact, names_in
from policy_studio.logic.rules import Mode, Predicate, Query, Rulebook, What, Whether
from policy_studio.logic.terms import Condition

# The kinds of which the data has a record with this name.
KindsOf = Callable[[str], Collection[str] | None]
Purpose = Literal["rule", "guarantee", "outcome", "expectation", "clock", "closed world"]


@dataclass(slots=True, eq=False)
class Opened:
    """A sentence with its opening words (`Otherwise`, `Decide`, …) read and taken off."""

    sentence: Sentence
    purpose: Purpose
    body: Piece
    mode: Mode = "plain"
    despite: list[Word] = field(default_factory=list)
    expected: Literal["True", "Unknown", "Conflict"] = "True"

    @property
    def opening(self) -> list[Word]:
        words = self.sentence.head.words
        return words[: len(words) - len(self.body.words)]

    @property
    def could_be_fact(self) -> bool:
        return (
            self.purpose == "rule" and len(self.body.words) == len(self.sentence.head.words) and not self.sentence.rows
        )


@dataclass(slots=True)
class Statements:
    """What some sentences of fact say."""

    file: str = ""  # empty for the policy itself
    facts: list[Fact] = field(default_factory=list)
    listed: list[tuple[str, str, int]] = field(default_factory=list)  # `C1 is a claim`: kind, name and line
    closed_kinds: set[str] = field(default_factory=set)  # `There are no other claims.`

    def kinds_by_name(self, predicates: Mapping[str, Predicate]) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        mentioned = (
            pair
            for fact in self.facts
            for pair in names_in(fact, predicates.get(fact.predicate))
            if fact.predicate in predicates
        )
        for kind, name in (*(entry[:2] for entry in self.listed), *mentioned):
            found.setdefault(name, set()).add(kind)
        return found


class Dialect(Protocol):
    @property
    def predicates(self) -> Mapping[str, Predicate]: ...

    @property
    def zone(self) -> Zone: ...

    def study(self, source: Source, sentences: Sequence[Opened], stated: Statements) -> list[Opened]:
        """Learn the vocabulary, and note the records that are listed. Returns the sentences that are left to read."""

    def drafts(self, opened: Opened, scope: Scope) -> list[Draft]: ...

    def outcome(self, piece: Piece, scope: Scope) -> tuple[Whether | What, Condition]: ...

    @property
    def tables(self) -> Sequence[object]:
        """The objects that hold all that a question's reading may look up."""

    def question(self, piece: Piece, scope: Scope) -> Query: ...

    def for_facts(self) -> Dialect:
        """One for further sentences of fact, which cannot change what the policy means."""

    def for_question(self, kinds_of: KindsOf) -> Dialect:
        """`kinds_of` tells the kinds of the names in the data, for a predicate that several kinds share."""

    def complete(self, book: Rulebook, source: Source, uses: Sequence[Use]) -> Rulebook:
        """Add what its declarations say, and report the faults of the policy as a whole."""

    def ambiguous_figures(self, words: Sequence[Word]) -> Iterator[Objection]:
        """Object to each figure among the words that could be read as two numbers."""

    def objections(self, usage: Usage, notes: Notes) -> Iterator[Objection]:
        """Object to what these sentences say, in the light of the whole policy."""

    def reads_as_rule(self, sentence: Opened, *, is_whole: bool) -> bool:
        """Return whether words in a heading have the form of a rule or a fact.

        `is_whole` says that they have a full stop or a condition, and so need not have every term right.
        """


_OPENINGS: dict[str, tuple[Purpose, Mode]] = {
    "whatever can not be shown is false": ("closed world", "plain"),
    "guarantee that": ("guarantee", "plain"),
    "expect that": ("expectation", "plain"),
    "decide": ("outcome", "plain"),
    "unless shown otherwise": ("rule", "presumption"),
    "otherwise": ("rule", "otherwise"),
}
_OPENING_WORDS = {"today", "now", "despite", *(opening.split()[0] for opening in _OPENINGS)}


def opened(sentence: Sentence) -> Opened:
    head = sentence.head
    if head.words[0].key not in _OPENING_WORDS:
        return Opened(sentence, "rule", head)
    if sentence.in_example and (begins(head.words, "today is") or begins(head.words, "now is")):
        return Opened(sentence, "clock", head.without(2))
    result = _despite(sentence) if head.words[0].key == "despite" else Opened(sentence, "rule", head)
    for phrase, (purpose, mode) in _OPENINGS.items():
        if length := begins(result.body.words, phrase):
            if result.despite:
                raise Refusal(
                    result.body.words[:length], "“Despite” goes before an ordinary rule only. Remove one of the two."
                )
            result = Opened(sentence, purpose, head.without(length + begins(head.words, ",", length)), mode)
            break
    if result.purpose == "expectation":
        for phrase, expected in (
            ("it is unknown whether", "Unknown"),
            ("there is a conflict over whether", "Conflict"),
            ("there is a conflict over", "Conflict"),
        ):
            if length := begins(result.body.words, phrase):
                result.body, result.expected = result.body.without(length), expected  # type: ignore[assignment]
        if begins(result.body.words, "is unknown", len(result.body.words) - 2) and begins(result.body.words, "the"):
            result.body, result.expected = Piece(result.body.words[:-2]), "Unknown"
    if result.purpose == "closed world" and (result.body.words or head.bullets):
        raise Refusal(head.words, "Write exactly “Whatever cannot be shown is false.”")
    if result.purpose != "closed world" and not result.body.words:
        raise Refusal(head.words, f"Nothing follows {quote(head.words)}. Finish the sentence.")
    return result


def _despite(sentence: Sentence) -> Opened:
    words, position, labels = sentence.head.words, 1, []
    while position < len(words) and (words[position].kind == "label" or words[position].key in (",", "and")):
        labels += [words[position]] if words[position].kind == "label" else []
        position += 1
    if not labels:
        raise Refusal(words[0], "“Despite” needs the label of a rule, as in “Despite [Standard], …”.")
    return Opened(sentence, "rule", sentence.head.without(position), despite=labels)
