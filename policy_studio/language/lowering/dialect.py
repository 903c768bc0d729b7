"""What the compiler needs of a way of writing: plain sentences, or sentences over a declared vocabulary."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from policy_studio.language.diagnostics import Objection, Refusal
from policy_studio.language.lowering.datetimes import Zone
from policy_studio.language.lowering.rules import RuleDraft
from policy_studio.language.lowering.scope import PredicateUse, SentenceNotes, SentenceScope
from policy_studio.language.lowering.usage import Usage
from policy_studio.language.syntax.lexer import Word, begins, keys, quote
from policy_studio.language.syntax.source import Piece, Sentence, SourceText
from policy_studio.logic.records import Fact, names_in
from policy_studio.logic.rules import Grouping, Mode, Predicate, Query, Rule, Rulebook, What, Whether
from policy_studio.logic.terms import ALWAYS, Condition, Variable

# The kinds of which the data has a record with this name.
KindsOf = Callable[[str], Collection[str] | None]
Purpose = Literal["rule", "guarantee", "outcome", "expectation", "clock", "closed world", "refusal"]


@dataclass(slots=True, eq=False)
class Classified:
    """A sentence with its purpose, which its opening words (`Otherwise`, `Decide`, …) give. `body` is the rest."""

    sentence: Sentence
    purpose: Purpose
    body: Piece
    mode: Mode = "plain"
    despite: list[Word] = field(default_factory=list)
    expected: Literal["True", "Unknown", "Conflict"] = "True"
    reason: list[Word] = field(default_factory=list)  # `(reason: "…")`, which is taken out of the body

    @property
    def opening(self) -> list[Word]:
        """The words in front of the body."""
        words = self.sentence.head.words
        return words[: len(words) - len(self.body.words) - len(self.reason)]

    @property
    def could_be_fact(self) -> bool:
        """Whether it has neither opening words nor a table."""
        return (
            self.purpose == "rule" and len(self.body.words) == len(self.sentence.head.words) and not self.sentence.rows
        )


class OutcomeDraft(NamedTuple):
    """What follows `Decide`. The fields are those of an `Outcome`."""

    query: Whether | What
    among: Condition = ALWAYS
    scope: Condition = ALWAYS
    grouping: Grouping | None = None


@dataclass(slots=True)
class StatedFacts:
    """What some sentences of fact say: the facts, the records that they list and the kinds that they close."""

    file: str = ""  # empty for the policy itself
    facts: list[Fact] = field(default_factory=list)
    listed: list[tuple[str, str, int]] = field(default_factory=list)  # `C1 is a claim`: kind, name and line
    closed_kinds: set[str] = field(default_factory=set)  # `There are no other claims.`

    def kinds_by_name(self, predicates: Mapping[str, Predicate]) -> dict[str, set[str]]:
        """Return the kinds of each name that is listed, or that stands in a fact about one of the predicates."""
        found: dict[str, set[str]] = {}
        for kind, name, _ in self.listed:
            found.setdefault(name, set()).add(kind)
        for fact in self.facts:
            if fact.predicate in predicates:
                for kind, name in names_in(fact, predicates[fact.predicate]):
                    found.setdefault(name, set()).add(kind)
        return found


class Dialect(Protocol):
    """One way of writing a policy. Its methods that read a sentence raise Refusal if it is wrong."""

    @property
    def predicates(self) -> Mapping[str, Predicate]: ...

    @property
    def zone(self) -> Zone: ...

    def study(self, source: SourceText, sentences: Sequence[Classified], stated: StatedFacts) -> list[Classified]:
        """Learn the vocabulary, note the records that are listed, and return the sentences that are left to read."""

    def drafts(self, classified: Classified, scope: SentenceScope) -> list[RuleDraft]:
        """Read a rule, a fact or a guarantee. A table gives one draft for each row."""

    def outcome(self, piece: Piece, scope: SentenceScope) -> OutcomeDraft:
        """Read what follows `Decide`."""

    def refusal(self, piece: Piece, scope: SentenceScope) -> tuple[Variable, Condition]:
        """Read what follows `Refuse the row of`, and return the record's variable with the condition."""

    def take_rules(self, rules: Sequence[Rule]) -> None:
        """Note the policy's finished rules, about whose reasons questions may ask."""

    @property
    def tables(self) -> Sequence[object]:
        """The objects that hold all that reading a question may look up."""

    def question(self, piece: Piece, scope: SentenceScope) -> Query: ...

    def for_facts(self) -> Dialect:
        """Return a dialect for further sentences of fact, which cannot change what the policy means."""

    def for_question(self, kinds_of: KindsOf) -> Dialect:
        """Return a dialect for one question.

        `kinds_of` tells the kinds of the names in the data, for a predicate that several kinds share.
        """

    def complete(self, book: Rulebook, source: SourceText, uses: Sequence[PredicateUse]) -> Rulebook:
        """Return the rulebook with what the declarations say, and report the faults of the policy as a whole."""

    def ambiguous_figures(self, words: Sequence[Word]) -> Iterator[Objection]:
        """Object to each figure among the words that could be read as two numbers."""

    def objections(self, usage: Usage, notes: SentenceNotes) -> Iterator[Objection]:
        """Object to what these sentences say, in the light of the whole policy."""

    def reads_as_rule(self, sentence: Classified, *, is_whole: bool) -> bool:
        """Return whether words in a heading have the form of a rule or a fact.

        `is_whole` says that they have a full stop or a condition, and so need not have every term right.
        """


_OPENINGS: dict[str, tuple[Purpose, Mode]] = {
    "whatever can not be shown is false": ("closed world", "plain"),
    "guarantee that": ("guarantee", "plain"),
    "expect that": ("expectation", "plain"),
    "decide": ("outcome", "plain"),
    "refuse the row of": ("refusal", "plain"),
    "unless shown otherwise": ("rule", "presumption"),
    "otherwise": ("rule", "otherwise"),
}
_EXPECTED_ANSWERS: dict[str, Literal["Unknown", "Conflict"]] = {
    "it is unknown whether": "Unknown",
    "there is a conflict over whether": "Conflict",
    "there is a conflict over": "Conflict",
}
_AFTER_A_CONCLUSION = frozenset(
    "if when whenever where provided unless except only exactly once providing as so".split()
)
_OPENING_WORDS = {"today", "now", "despite", *(opening.split()[0] for opening in _OPENINGS)}


def classify(sentence: Sentence) -> Classified:
    """Tell a sentence's purpose from its opening words, and set its reason apart. Raise Refusal if they are wrong."""
    classified = _by_opening(sentence)
    words = classified.body.words
    for at in range(1, len(words)):
        if begins(words, "( reason", at) and any(it.key == ":" or it.kind == "quoted" for it in words[at + 2 : at + 3]):
            return _with_reason(classified, at)
    return classified


def _with_reason(classified: Classified, at: int) -> Classified:
    """Return the sentence without the `(reason: "…")` that starts at this position in its body."""
    words = classified.body.words
    before, reason, after = words[:at], words[at : at + 5], words[at + 5 :]
    if (
        len(reason) < 5
        or reason[2].key != ":"
        or reason[3].kind != "quoted"
        or not reason[3].text
        or reason[4].key != ")"
    ):
        raise Refusal(reason, 'Write a reason as one text in double quotes, like “(reason: "Filed late")”.')
    if classified.purpose != "rule" or classified.mode != "plain":
        raise Refusal(reason, f"A reason belongs to a rule with “if”, and cannot follow {quote(classified.opening)}.")
    following = next((word.key for word in after if word.key != ","), "if")
    follows_conditions = "if" in keys(before[1:]) and not begins(before, "if")
    if following not in _AFTER_A_CONCLUSION or follows_conditions:
        raise Refusal(reason, "A rule has one reason, straight after its conclusion. Move it there.")
    classified.body, classified.reason = Piece([*before, *after], classified.body.bullets), reason
    return classified


def _by_opening(sentence: Sentence) -> Classified:
    head = sentence.head
    if head.words[0].key not in _OPENING_WORDS:
        return Classified(sentence, "rule", head)
    if sentence.in_example and (begins(head.words, "today is") or begins(head.words, "now is")):
        return Classified(sentence, "clock", head.without(2))
    result = _despite(sentence) if head.words[0].key == "despite" else Classified(sentence, "rule", head)
    for phrase, (purpose, mode) in _OPENINGS.items():
        if length := begins(result.body.words, phrase):
            if result.despite:
                raise Refusal(
                    result.body.words[:length], "“Despite” goes before an ordinary rule only. Remove one of the two."
                )
            result = Classified(sentence, purpose, head.without(length + begins(head.words, ",", length)), mode)
            break
    if result.purpose == "expectation":
        _take_expected_answer(result)
    if result.purpose == "closed world" and (result.body.words or head.bullets):
        raise Refusal(head.words, "Write exactly “Whatever cannot be shown is false.”")
    if result.purpose != "closed world" and not result.body.words:
        raise Refusal(head.words, f"Nothing follows {quote(head.words)}. Finish the sentence.")
    return result


def _take_expected_answer(expectation: Classified) -> None:
    """Move the words that expect Unknown or Conflict out of the body, which is then a question."""
    for phrase, expected in _EXPECTED_ANSWERS.items():
        if length := begins(expectation.body.words, phrase):
            expectation.body, expectation.expected = expectation.body.without(length), expected
    words = expectation.body.words
    if begins(words, "the") and begins(words, "is unknown", len(words) - 2):
        expectation.body, expectation.expected = Piece(words[:-2]), "Unknown"


def _despite(sentence: Sentence) -> Classified:
    words, position, labels = sentence.head.words, 1, []
    while position < len(words) and (words[position].kind == "label" or words[position].key in (",", "and")):
        if words[position].kind == "label":
            labels.append(words[position])
        position += 1
    if not labels:
        raise Refusal(words[0], "“Despite” needs the label of a rule, as in “Despite [Standard], …”.")
    return Classified(sentence, "rule", sentence.head.without(position), despite=labels)
