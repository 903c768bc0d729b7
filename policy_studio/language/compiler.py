"""A policy's text to its rulebook. One bad sentence does not stop the others from being read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import NamedTuple, TypeAlias

from policy_studio.language.diagnostics import Located, PolicyError, Problem, Refusal, closest, did_you_mean, in_order
from policy_studio.language.incremental import Memory, afresh
from policy_studio.language.lowering import priorities
from policy_studio.language.lowering.datetimes import Zone, read_moment
from policy_studio.language.lowering.dialect import Dialect, KindsOf, Opened, Statements, opened
from policy_studio.language.lowering.rules import Draft
from policy_studio.language.lowering.scope import Notes, Scope
from policy_studio.language.objections.headings import rules_in_headings
from policy_studio.language.objections.quoting import punctuation_in_quotes
from policy_studio.language.objections.unread import misworded_question
from policy_studio.language.objections.usage import Usage
from policy_studio.language.plain.dialect import PlainDialect
from policy_studio.language.syntax.lexer import plain_forms, squeezed, words_of
from policy_studio.language.syntax.source import Heading, Piece, Sentence, Source, Span
from policy_studio.language.typed.dialect import TypedDialect, declares_something
from policy_studio.language.typed.terms import Terms
from policy_studio.logic import records
from policy_studio.logic.errors import InputError
from policy_studio.logic.gc_pause import collector_paused
from policy_studio.logic.records import Fact
from policy_studio.logic.rules import (
    FORMAT,
    Example,
    Expectation,
    Guarantee,
    Origin,
    Outcome,
    Predicate,
    Query,
    Question,
    Rule,
    Rulebook,
    What,
    Which,
)
from policy_studio.logic.terms import ALWAYS, Constant, Term, predicates_in, walk

# A time is an example's clock, and an origin is that of the closed world.
Meaning: TypeAlias = list[Rule] | Fact | Outcome | Guarantee | Expectation | datetime | Origin


class Compiled(NamedTuple):
    """`book` is None if there is an error: a policy with an error decides nothing."""

    book: Rulebook | None
    dialect: Dialect
    problems: tuple[Problem, ...]
    source: Source
    meanings: Mapping[Sentence, Meaning]  # of the sentences that could be read, other than declarations


class Reader:
    """Reads sentences, and reports on each instead of raising."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.notes = Notes()
        self.meanings: dict[Sentence, Meaning] = {}

    def open_all(self, sentences: Sequence[Sentence]) -> list[Opened]:
        found = []
        for sentence in sentences:
            with self.source.guard(sentence):
                found.append(opened(sentence))
        return found

    def check_literals(self, dialect: Dialect) -> None:
        """Object to the texts and figures that do not say what they seem to."""
        for sentence in self.source.sentences:
            words = sentence.all_words()
            self.source.objections += [*punctuation_in_quotes(words), *dialect.ambiguous_figures(words)]

    def read_each(self, sentences: Iterable[Opened], read: Callable[[Opened, Scope], Meaning]) -> None:
        source = self.source
        for sentence in sentences:
            for word in sentence.opening if sentence.body is not sentence.sentence.head else ():
                source.spans.append(Span(word.start, word.end, "label" if word.kind == "label" else "keyword"))
            with source.guard(sentence.sentence):
                self.meanings[sentence.sentence] = read(sentence, scope := Scope(sentence.body))
                source.spans += scope.spans
                source.mentions += scope.mentions
                source.objections += scope.objections
                self.notes.add(scope)
                for warning in scope.warnings:
                    source.report(warning, "warning")

    def fact(self, sentence: Opened, drafts: Sequence[Draft], file: str) -> Fact | None:
        """A fact names everything that it speaks of, and has no conditions."""
        if len(drafts) != 1 or drafts[0].condition != ALWAYS or not sentence.could_be_fact:
            return None
        head = drafts[0].head
        arguments = tuple([argument.value for argument in head.arguments if type(argument) is Constant])
        if not arguments or len(arguments) < len(head.arguments) or not isinstance(head.outcome, (bool, Constant)):
            return None
        outcome = head.outcome if isinstance(head.outcome, bool) else head.outcome.value
        return Fact(
            head.predicate,
            arguments,
            outcome,
            records.Source(file, "line", self.source.line_of(sentence.sentence.start)),
        )

    def question(self, dialect: Dialect, piece: Piece, end: int, scope: Scope, kinds_of: KindsOf) -> Question:
        """Its text is made to mean the same without the data, so that a certificate can be read again."""
        asker = dialect.for_question(kinds_of)
        query = asker.question(piece, scope)
        start = piece.words[0].start
        text = self.source.text[start:end]
        for words, predicate in sorted(
            {tuple(words): new for words, new in scope.rewrites}.items(), key=lambda item: -item[0][0].start
        ):
            text = text[: words[0].start - start] + predicate + text[words[-1].end - start :]
        used = dict.fromkeys(predicates_in(query.value if isinstance(query, What) else query.condition))
        new = tuple(asker.predicates[key] for key in used if key not in dialect.predicates)
        return Question(text, query, new)

    def statements(self, dialect: Dialect, sentences: Sequence[Opened], file: str, where: str) -> Statements:
        found, origins = Statements(file), dict[Fact, Located]()

        def read(sentence: Opened, scope: Scope) -> Meaning:
            if not sentence.could_be_fact or not (fact := self.fact(sentence, dialect.drafts(sentence, scope), file)):
                raise Refusal(sentence.sentence, f"Only facts about named records belong {where}")
            found.facts.append(fact)
            origins[fact] = sentence.sentence
            return fact

        self.read_each(dialect.study(self.source, sentences, found), read)
        self.refuse_near_names(dialect, found, origins)
        return found

    def refuse_near_names(self, dialect: Dialect, stated: Statements, places: Mapping[Fact, Located]) -> None:
        """A name that differs from a listed one only in case or spacing is a slip, and no further record."""

        exact = {entry[:2] for entry in stated.listed}
        listed = {(kind, squeezed(name)): name for kind, name in exact}
        for fact, place in places.items() if listed else ():
            for kind, name in records.names_in(fact, dialect.predicates.get(fact.predicate)):
                if (kind, name) not in exact and (meant := listed.get((kind, squeezed(name)))):
                    message = f"“{name}” differs from {meant} only in letter case or spacing. Write it as it is listed."
                    self.source.report(Refusal(place, message))


class _Compiler(Reader):
    def __init__(self, text: str, offsets: Mapping[str, str] | None, memory: Memory | None, format: str) -> None:
        super().__init__(Source(text))
        self.format = format
        self.recall = memory.begin(text) if memory else afresh
        self.sentences = self.open_all(self.source.sentences)
        self.dialect: Dialect = PlainDialect(recall=self.recall)
        if declares_something(self.sentences):
            self.dialect = TypedDialect(Terms(Zone(recorded=offsets)), recall=self.recall)
        self.stated = Statements()
        self.fact_origins: dict[Fact, Origin] = {}
        self.rules: dict[Opened, list[Rule]] = {}
        self.rule_count = 0
        self.guarantees: list[Guarantee] = []
        self.outcomes: list[Outcome] = []
        self.closed_world: Origin | None = None
        self.example_notes: list[tuple[Dialect, Notes]] = []

    def compile(self) -> Compiled:
        source, dialect = self.source, self.dialect
        main = [sentence for sentence in self.sentences if not sentence.sentence.in_example]
        self.read_each(dialect.study(source, main, self.stated), self._read)
        self.refuse_near_names(dialect, self.stated, self.fact_origins)
        predicates, notes = dict(sorted(dialect.predicates.items())), self.notes
        whole = not source.has_errors
        order = priorities.Ordering(source, predicates, self.rules)
        rules = order.with_exceptions()
        rules += priorities.contradictions(predicates, rules, Origin(1, 1, 0, 0, ""), self.closed_world is not None)
        order.check(rules, {fact.predicate for fact in self.stated.facts}, whole=whole)
        by_example: dict[Heading, list[Opened]] = {heading: [] for heading in source.headings if heading.opens_example}
        for sentence in self.sentences:
            if sentence.sentence.heading in by_example:
                by_example[sentence.sentence.heading].append(sentence)
        book = Rulebook(
            source.text,
            plain=False,
            kinds=(),
            predicates=predicates,
            rules=tuple(rules),
            facts=tuple(self.stated.facts),
            names={} if source.has_errors else self._names(predicates, rules),
            fact_origins=self.fact_origins,
            closed_world=self.closed_world,
            outcomes=tuple(self.outcomes),
            examples=tuple(self._example(heading, sentences) for heading, sentences in by_example.items()),
            guarantees=tuple(self.guarantees),
            format=self.format,
        )
        book = dialect.complete(book, source, notes.uses)
        for silenced in source.silenced:
            source.report(silenced)
        self._object(book, notes)
        source.uphold_objections(self.format)
        return Compiled(None if source.has_errors else book, dialect, in_order(source.problems), source, self.meanings)

    def _object(self, book: Rulebook, notes: Notes) -> None:
        """Look for sentences that have a reading, but not the one that a person would take."""
        source = self.source
        self.check_literals(self.dialect)
        if source.has_errors:
            return  # what seems to be unread or absent may stand in a sentence that could not be read
        usage = Usage(book)
        source.objections += rules_in_headings(source, self.dialect, book)
        for dialect, own in [(self.dialect, notes), *self.example_notes]:
            source.objections += dialect.objections(usage, own)

    def _read(self, sentence: Opened, scope: Scope) -> Meaning:
        origin = self.source.origin(sentence.sentence)
        if sentence.purpose == "closed world":
            self.closed_world = self.closed_world or origin
            return origin
        if sentence.purpose == "expectation":
            raise Refusal(
                sentence.opening, "“Expect” belongs in an example. Put a heading such as “## Example: …” above it."
            )
        if sentence.purpose == "outcome":
            query, among = self.dialect.outcome(sentence.body, scope)
            self.outcomes.append(Outcome(tuple(binding.variable for binding in scope.bindings), query, origin, among))
            return self.outcomes[-1]
        drafts = self.dialect.drafts(sentence, scope)
        if sentence.purpose == "guarantee":
            self.guarantees.append(priorities.guarantee_of(drafts[0], [b.variable for b in scope.bindings], origin))
            return self.guarantees[-1]
        if fact := self.fact(sentence, drafts, ""):
            self.stated.facts.append(fact)
            self.fact_origins.setdefault(fact, origin)
            return fact
        self.rules[sentence] = priorities.rules_of(sentence, drafts, origin, len(self.rules) + 1, self.rule_count + 1)
        self.rule_count += len(self.rules[sentence])
        return self.rules[sentence]

    def _names(self, predicates: Mapping[str, Predicate], rules: Sequence[Rule]) -> dict[str, tuple[str, ...]]:
        names: dict[str, set[str]] = defaultdict(set)
        mentioned = [(kind, name) for kind, name, _ in self.stated.listed]
        mentioned += [pair for fact in self.stated.facts for pair in records.names_in(fact, predicates[fact.predicate])]
        terms: list[Term] = [term for rule in rules for term in (*rule.arguments, *rule.terms)]
        for constant in [part for part in walk(*terms) if type(part) is Constant]:
            if constant.type.base == "record" and constant.value is not None:
                mentioned.append((constant.type.unit, str(constant.value)))
        for kind, name in mentioned:
            names[kind].add(name)
        return {kind: tuple(sorted(found)) for kind, found in sorted(names.items())}

    def _example(self, heading: Heading, sentences: Sequence[Opened]) -> Example:
        dialect, self.notes = self.dialect.for_facts(), Notes()
        self.example_notes.append((dialect, self.notes))
        facts = [sentence for sentence in sentences if sentence.purpose not in ("expectation", "clock")]
        where = "in an example. Put a heading that does not start with “Example” above this sentence."
        stated = self.statements(dialect, facts, "", where)
        now: datetime | None = None
        expectations: list[Expectation] = []
        kinds = stated.kinds_by_name(self.dialect.predicates)

        def read(sentence: Opened, scope: Scope) -> Meaning:
            nonlocal now
            words = sentence.body.words
            if sentence.purpose == "clock":
                if now is not None:
                    raise Refusal(sentence.sentence, "This example has already set its clock. Keep one of the two.")
                now = read_moment(words, self.dialect.zone)
                scope.spans.append(Span(words[0].start, words[-1].end, "literal"))
                return now
            # A last `is unknown` is no part of the question.
            end = sentence.sentence.end if words[-1] == sentence.sentence.head.words[-1] else words[-1].end
            ask = partial(self.question, self.dialect, sentence.body, end, scope, kinds.get)
            question = self.recall(sentence.sentence, records_named, self.dialect.tables, scope, ask)
            if isinstance(question.query, Which) or (isinstance(question.query, What) and sentence.expected == "True"):
                raise Refusal(words, "Say what to expect, as in “Expect that the excess of C1 is $15.”")
            expectations.append(Expectation(question, sentence.expected, self.source.origin(sentence.sentence)))
            return expectations[-1]

        records_named = frozenset((name, kind) for name in kinds for kind in kinds[name])
        self.read_each((sentence for sentence in sentences if sentence.purpose in ("expectation", "clock")), read)
        if not any(sentence.purpose == "expectation" for sentence in sentences):
            self.source.report(
                Refusal(heading, "This example tests nothing. Add a sentence such as “Expect that …”."), "warning"
            )
        listed = tuple((kind, name) for kind, name, _ in stated.listed)
        return Example(heading.title, heading.line, tuple(stated.facts), listed, now, tuple(expectations))


def compile_policy(
    text: str, offsets: Mapping[str, str] | None = None, memory: Memory | None = None, *, format: str = FORMAT
) -> Compiled:
    """`offsets` are those that a certificate recorded for the text's times, and overrule today's zone database."""
    return _Compiler(text, offsets, memory, format).compile()


@dataclass(frozen=True, slots=True)
class ReadPolicy:
    book: Rulebook
    warnings: tuple[Problem, ...]
    dialect: Dialect

    def question(self, text: str, kinds_of: KindsOf = lambda name: ()) -> Question:
        """`kinds_of` tells the kinds of the names in the data, for a predicate that several kinds share."""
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

    def similar_predicate(self, key: str) -> str:
        return did_you_mean(closest(key, self.book.predicates))


def read_policy(
    text: str, name: str = "", offsets: Mapping[str, str] | None = None, format: str = FORMAT
) -> ReadPolicy:
    """Read a policy, or raise PolicyError. A stored policy is read under the `format` that it was stored with."""
    with collector_paused():
        book, dialect, problems = compile_policy(text, offsets, format=format)[:3]
    if book is None:
        raise PolicyError(problems, name)
    return ReadPolicy(book, problems, dialect)
