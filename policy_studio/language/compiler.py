"""The one way into the language: from a policy's text to its rulebook.

`compile_policy` returns all that it found, faults included, as an editor needs. `read_policy` raises on an error, and
returns a policy that can go on to read questions and files of facts. One bad sentence never stops the others from being
read.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Final, NamedTuple

from policy_studio.language.diagnostics import PolicyError, Problem, Refusal, closest, did_you_mean, in_order
from policy_studio.language.examples import ExampleReader
from policy_studio.language.incremental import Memory, afresh
from policy_studio.language.lowering import priorities
from policy_studio.language.lowering.datetimes import Zone, read_moment
from policy_studio.language.lowering.dialect import Classified, Dialect, KindsOf, StatedFacts
from policy_studio.language.lowering.scope import SentenceNotes, SentenceScope
from policy_studio.language.lowering.usage import Usage
from policy_studio.language.objections.headings import rules_in_headings
from policy_studio.language.objections.unread import misworded_question
from policy_studio.language.plain.dialect import PlainDialect
from policy_studio.language.printer import English
from policy_studio.language.prose import capitalised
from policy_studio.language.sentences import Meaning, SentenceReader
from policy_studio.language.syntax.lexer import plain_forms, words_of
from policy_studio.language.syntax.reading_order import in_reading_order
from policy_studio.language.syntax.source import Heading, Piece, Sentence, SourceText, TextSpan
from policy_studio.language.typed.dialect import TypedDialect, declares_something
from policy_studio.language.typed.vocabulary import TypedVocabulary
from policy_studio.logic import records
from policy_studio.logic.errors import InputError
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.records import Fact
from policy_studio.logic.rules import (
    FORMAT,
    Example,
    Guarantee,
    Origin,
    Outcome,
    Predicate,
    Query,
    Question,
    RowRefusal,
    Rule,
    Rulebook,
    Whether,
)
from policy_studio.logic.terms import (
    Constant,
    Not,
    Statement,
    Term,
    bound_variables,
    substituted,
    walk,
)

_WHY: Final = re.compile(r"\s*why\s+(?=\w)", re.IGNORECASE)
_CONTRACTION: Final = re.compile(r"^\w+n['’]t\b|^cannot\b", re.IGNORECASE)


class Compiled(NamedTuple):
    """All that compiling a text has found. `book` is None if there is an error, so such a policy decides nothing."""

    book: Rulebook | None
    dialect: Dialect
    problems: tuple[Problem, ...]
    source: SourceText
    meanings: Mapping[Sentence, Meaning]  # of the sentences that could be read, other than declarations


def compile_policy(
    text: str, offsets: Mapping[str, str] | None = None, memory: Memory | None = None, *, format: str = FORMAT
) -> Compiled:
    """Compile a policy, and return its faults instead of raising them.

    `offsets` are those that a certificate recorded for the text's times, and overrule today's zone database. With a
    `memory`, only the sentences that have changed since its last text are read again.
    """
    return _Compiler(text, offsets, memory, format).compile()


def read_policy(
    text: str, name: str = "", offsets: Mapping[str, str] | None = None, format: str = FORMAT
) -> ReadPolicy:
    """Read a policy, or raise PolicyError. A stored policy is read under the `format` that it was stored with."""
    with collector_paused():
        compiled = compile_policy(text, offsets, format=format)
    if compiled.book is None:
        raise PolicyError(compiled.problems, name)
    return ReadPolicy(compiled.book, compiled.problems, compiled.dialect)


@dataclass(frozen=True, slots=True)
class ReadPolicy:
    """A policy without errors, which reads questions, facts and times in its own vocabulary."""

    book: Rulebook
    warnings: tuple[Problem, ...]
    dialect: Dialect

    def question(self, text: str, kinds_of: KindsOf = lambda name: ()) -> Question:
        """Read one question, or raise PolicyError.

        `kinds_of` tells the kinds of the names in the data, for a predicate that several kinds share.
        """
        try:
            return self._question(text, kinds_of)
        except PolicyError:
            if not (why := _WHY.match(plain_forms(text))):
                raise
        # Every answer comes with its reasons, so `Why is C2 not payable?` asks whether it is. Blanks keep the columns.
        question = self._question(" " * why.end() + _CONTRACTION.sub(_uncontracted, text[why.end() :]), kinds_of)
        if isinstance(question.query, Whether):
            asked = question.query.condition
            affirmed = asked.condition if isinstance(asked, Not) else asked
            if isinstance(affirmed, Statement):
                return self._in_own_words(Whether(affirmed), question.new_predicates)
        return replace(question, text=capitalised(question.text))

    def _in_own_words(self, query: Whether, new: tuple[Predicate, ...]) -> Question:
        """Return the question for one statement. Names are put in quotes if it would not be read back otherwise."""
        predicates = {**self.book.predicates, **{predicate.key: predicate for predicate in new}}
        text = English(predicates).question(query)
        if not self.reads_as(text, query):
            text = English(predicates, quoting=True).question(query)
        return self._question(text, lambda name: ())

    def _question(self, text: str, kinds_of: KindsOf) -> Question:
        source = SourceText(text, needs_stop=False)
        if len(source.sentences) != 1 and not source.problems:
            message = "Ask one question at a time." if source.sentences else "There is no question. Ask one."
            source.report(Refusal(TextSpan(0, len(text), "note"), message))
        if source.has_errors:
            raise PolicyError(source.problems, "question")
        (sentence,) = source.sentences
        words = sentence.head.words
        piece = Piece(words[:-1] if words[-1].key == "?" and len(words) > 1 else words, sentence.head.bullets)
        scope, usage = SentenceScope(piece), Usage(self.book)
        with source.guard(sentence):
            question = SentenceReader(source).question(self.dialect, piece, sentence.end, scope, kinds_of)
            source.objections += scope.objections
            source.objections += self.dialect.ambiguous_figures(words)
            source.objections += self.dialect.objections(usage, SentenceNotes(sites=scope.sites))
            source.objections += misworded_question(usage, question, piece.words)
            source.uphold_objections(self.book.format)
            if not source.has_errors:
                return question
        raise PolicyError(source.problems, "question")

    def reads_as(self, text: str, query: Query) -> bool:
        """Return whether the text is a question that means this query."""
        try:
            return self.question(text).query == query
        except PolicyError:
            return False

    def statements(self, text: str, file: str) -> StatedFacts:
        """Read a file of fact sentences, or raise PolicyError."""
        source = SourceText(text)
        reader = SentenceReader(source)
        where = "in a file of facts. Move this sentence to the policy."
        dialect = self.dialect.for_facts()
        stated = reader.facts(dialect, reader.classify_all(source.sentences), file, where)
        reader.check_literals(dialect)
        source.objections += dialect.objections(Usage(self.book), reader.notes)
        source.uphold_objections(self.book.format)
        if source.has_errors:
            raise PolicyError(sorted(source.problems, key=lambda problem: problem.start), file)
        return stated

    def moment(self, text: str) -> datetime:
        """Read an as-of date or time in the policy's zone, or raise InputError."""
        words = list(words_of(plain_forms(text)))
        try:
            return read_moment(words or list(words_of("?")), self.dialect.zone)
        except Refusal as refusal:
            raise InputError(f"The as-of time: {refusal.message}") from None

    def similar_predicate(self, key: str) -> str:
        """Return a “Did you mean …?” for a predicate that the policy lacks, or "" if none is like it."""
        return did_you_mean(closest(key, self.book.predicates))


class _Compiler(SentenceReader):
    """Gathers the rulebook of one text."""

    def __init__(self, text: str, offsets: Mapping[str, str] | None, memory: Memory | None, format: str) -> None:
        super().__init__(SourceText(text))
        self._format = format
        self._recall = memory.begin(text) if memory else afresh
        self._sentences = self.classify_all(in_reading_order(self.source))
        self._dialect: Dialect
        if declares_something(self._sentences):
            self._dialect = TypedDialect(TypedVocabulary(Zone(recorded=offsets)), recall=self._recall, format=format)
        else:
            self._dialect = PlainDialect(recall=self._recall)
        self._stated = StatedFacts()
        self._fact_origins: dict[Fact, Origin] = {}
        self._rules: dict[Classified, list[Rule]] = {}
        self._rule_count = self._sentence_count = 0
        self._guarantees: list[Guarantee] = []
        self._outcomes: list[Outcome] = []
        self._refusals: list[RowRefusal] = []
        self._closed_world: Origin | None = None
        self._example_readers: list[ExampleReader] = []

    def compile(self) -> Compiled:
        source, dialect = self.source, self._dialect
        outside_examples = [sentence for sentence in self._sentences if not sentence.sentence.in_example]
        self.read_each(dialect.study(source, outside_examples, self._stated), self._read)
        self.refuse_near_names(dialect, self._stated, self._fact_origins)
        predicates = dict(sorted(dialect.predicates.items()))
        rules = self._ordered_rules(predicates)
        dialect.take_rules(rules)
        names = {} if source.has_errors else self._names(predicates, rules)
        book = Rulebook(
            source.text,
            plain=False,
            kinds=(),
            predicates=predicates,
            rules=tuple(rules),
            facts=tuple(self._stated.facts),
            names=names,
            fact_origins=self._fact_origins,
            closed_world=self._closed_world,
            outcomes=tuple(self._outcomes),
            examples=self._read_examples(),
            guarantees=tuple(self._guarantees),
            refusals=tuple(self._refusals),
            format=self._format,
        )
        book = dialect.complete(book, source, self.notes.uses)
        for silenced in source.silenced:
            source.report(silenced)
        self._collect_objections(book)
        source.uphold_objections(self._format)
        return Compiled(None if source.has_errors else book, dialect, in_order(source.problems), source, self.meanings)

    def _read(self, sentence: Classified, scope: SentenceScope) -> Meaning:
        """Read a sentence outside the examples, keep what it says for the rulebook, and return that."""
        origin = self.source.origin(sentence.sentence)
        if sentence.purpose == "closed world":
            self._closed_world = self._closed_world or origin
            return origin
        if sentence.purpose == "expectation":
            message = "“Expect” belongs in an example. Put a heading such as “## Example: …” above it."
            raise Refusal(sentence.opening, message)
        if sentence.purpose == "outcome":
            query, among, within, grouping = self._dialect.outcome(sentence.body, scope)
            outcome = Outcome(
                tuple(binding.variable for binding in scope.bindings), query, origin, among, within, grouping
            )
            self._outcomes.append(outcome)
            return outcome
        if sentence.purpose == "refusal":
            self._refusals.append(RowRefusal(*self._dialect.refusal(sentence.body, scope), origin))
            return self._refusals[-1]
        drafts = self._dialect.drafts(sentence, scope)
        if sentence.purpose == "guarantee":
            guarantee = priorities.guarantee_of(drafts[0], [binding.variable for binding in scope.bindings], origin)
            self._guarantees.append(guarantee)
            return guarantee
        if fact := self.fact(sentence, drafts, ""):
            self._stated.facts.append(fact)
            self._fact_origins.setdefault(fact, origin)
            return fact
        rules = priorities.rules_of(sentence, drafts, origin, self._sentence_count + 1, self._rule_count + 1)
        self._sentence_count = rules[-1].sentence
        self._rules[sentence] = rules
        self._rule_count += len(rules)
        return rules

    def _ordered_rules(self, predicates: Mapping[str, Predicate]) -> list[Rule]:
        """Return the written rules with their priorities, followed by those that tie `must` to `must not`."""
        all_read = not self.source.has_errors
        ordering = priorities.Ordering(self.source, predicates, self._rules)
        rules = ordering.with_exceptions()
        start_of_text = Origin(1, 1, 0, 0, "")
        rules += priorities.contradictions(predicates, rules, start_of_text, self._closed_world is not None)
        ordering.check(rules, {fact.predicate for fact in self._stated.facts}, all_read=all_read)
        return list(map(_with_own_terms, rules))

    def _names(self, predicates: Mapping[str, Predicate], rules: Sequence[Rule]) -> dict[str, tuple[str, ...]]:
        """Return the names of the records that the policy itself mentions, by kind."""
        names: dict[str, set[str]] = defaultdict(set)
        for kind, name, _ in self._stated.listed:
            names[kind].add(name)
        for fact in self._stated.facts:
            for kind, name in records.names_in(fact, predicates[fact.predicate]):
                names[kind].add(name)
        terms: list[Term] = [term for rule in rules for term in (*rule.arguments, *rule.terms)]
        for part in walk(*terms):
            if type(part) is Constant and part.type.base == "record" and part.value is not None:
                names[part.type.unit].add(str(part.value))
        return {kind: tuple(sorted(found)) for kind, found in sorted(names.items())}

    def _read_examples(self) -> tuple[Example, ...]:
        headings = self.source.headings
        by_heading: dict[Heading, list[Classified]] = {heading: [] for heading in headings if heading.opens_example}
        for sentence in self._sentences:
            if sentence.sentence.heading in by_heading:
                by_heading[sentence.sentence.heading].append(sentence)
        examples = []
        for heading, sentences in by_heading.items():
            reader = ExampleReader(self.source, self._dialect, self._recall)
            examples.append(reader.read(heading, sentences))
            self.meanings |= reader.meanings
            self._example_readers.append(reader)
        return tuple(examples)

    def _collect_objections(self, book: Rulebook) -> None:
        """Look for sentences that have one meaning, but not the one that a person would take."""
        source = self.source
        self.check_literals(self._dialect)
        if source.has_errors:
            return  # What seems to be unread or absent may stand in a sentence that could not be read.
        usage = Usage(book)
        source.objections += rules_in_headings(source, self._dialect, book)
        source.objections += self._dialect.objections(usage, self.notes)
        for reader in self._example_readers:
            source.objections += reader.dialect.objections(usage, reader.notes)


def _uncontracted(denial: re.Match[str]) -> str:
    """Return the verb of `isn't` or `cannot`, in as many characters."""
    return words_of(plain_forms(denial.group()))[0].text.ljust(len(denial.group()))


def _with_own_terms(rule: Rule) -> Rule:
    """Return the rule with terms that no other shares, if it ranges over records. Its sites are told apart by those."""
    if not rule.existentials and not bound_variables(*rule.terms):
        return rule
    outcome = rule.outcome if isinstance(rule.outcome, bool) else substituted(rule.outcome, {})
    return replace(rule, condition=substituted(rule.condition, {}), outcome=outcome)
