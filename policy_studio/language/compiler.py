"""A policy's text to its rulebook. One bad sentence does not stop the others from being read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from policy_studio.language import ordering
from policy_studio.language.dialect import Dialect, Opened, Statements, opened
from policy_studio.language.moments import read_moment
from policy_studio.language.plain.dialect import PlainDialect
from policy_studio.language.problems import Problem, Refusal
from policy_studio.language.scope import Scope
from policy_studio.language.source import Heading, Sentence, Source, Span
from policy_studio.language.structure import Draft
from policy_studio.language.words import Word, written
from policy_studio.logic import records
from policy_studio.logic.records import Fact
from policy_studio.logic.rules import Example, Expectation, Origin, Outcome, Question, Rule, Rulebook, What, Wording
from policy_studio.logic.terms import ALWAYS, Constant, Term, walk


@dataclass(frozen=True, slots=True)
class Compiled:
    """`book` is None if there is an error: a policy with an error decides nothing."""

    book: Rulebook | None
    dialect: Dialect
    problems: tuple[Problem, ...]
    spans: tuple[Span, ...]
    headings: tuple[Heading, ...]


class Reader:
    """Reads sentences, and reports on each instead of raising."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.uses: list[tuple[str, bool, Sequence[Word]]] = []

    @contextmanager
    def guard(self, sentence: Sentence) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.source.report(refusal)
        except RecursionError:
            self.source.report(
                Refusal(sentence, "This sentence nests too deeply. Give a part of it a rule of its own.")
            )

    def open_all(self, sentences: Sequence[Sentence]) -> list[Opened]:
        found = []
        for sentence in sentences:
            with self.guard(sentence):
                found.append(opened(sentence))
        return found

    @contextmanager
    def scope(self, sentence: Opened) -> Iterator[Scope]:
        if opening := sentence.opening:
            self.source.spans += [Span(w.start, w.end, "label" if w.kind == "label" else "keyword") for w in opening]
        with self.guard(sentence.sentence):
            yield (scope := Scope(sentence.body))
            self.source.spans += scope.spans
            self.uses += scope.uses
            for warning in scope.warnings:
                self.source.report(warning, "warning")

    def fact(self, sentence: Opened, drafts: Sequence[Draft], file: str) -> Fact | None:
        """A fact names everything that it speaks of, and has no conditions."""
        if not sentence.could_be_fact or len(drafts) != 1 or drafts[0].condition != ALWAYS:
            return None
        head = drafts[0].head
        arguments = tuple(argument.value for argument in head.arguments if isinstance(argument, Constant))
        if not arguments or len(arguments) < len(head.arguments) or not isinstance(head.outcome, bool | Constant):
            return None
        outcome = head.outcome if isinstance(head.outcome, bool) else head.outcome.value
        return Fact(
            head.wording, arguments, outcome, records.Source(file, "line", self.source.line_of(sentence.sentence.start))
        )

    def statements(self, dialect: Dialect, sentences: Sequence[Opened], file: str, where: str) -> Statements:
        found = Statements()
        for sentence in dialect.study(self.source, sentences, found):
            with self.scope(sentence) as scope:
                drafts = dialect.drafts(sentence, scope) if sentence.could_be_fact else []
                if (fact := self.fact(sentence, drafts, file)) is None:
                    raise Refusal(sentence.sentence, f"Only facts about named records belong {where}")
                found.facts.append(fact)
        return found


class _Compiler(Reader):
    def __init__(self, text: str, offsets: Mapping[str, str]) -> None:
        super().__init__(Source(text))
        self.sentences = self.open_all(self.source.sentences)
        self.dialect: Dialect = PlainDialect()
        self.stated = Statements()
        self.fact_origins: dict[Fact, Origin] = {}
        self.rules: dict[Opened, list[Rule]] = {}
        self.rule_count = 0
        self.guarantees: list[Rule] = []
        self.outcomes: list[Outcome] = []
        self.closed_world: Origin | None = None

    def compile(self) -> Compiled:
        source, dialect = self.source, self.dialect
        main = [sentence for sentence in self.sentences if not sentence.sentence.in_example]
        for sentence in dialect.study(source, main, self.stated):
            with self.scope(sentence) as scope:
                self._read(sentence, scope)
        wordings, uses = dict(sorted(dialect.wordings.items())), list(self.uses)
        whole = not any(problem.severity == "error" for problem in source.problems)
        order = ordering.Ordering(source, wordings, self.rules)
        rules = order.with_exceptions()
        rules += ordering.contradictions(wordings, rules, Origin(1, 1, 0, 0, ""), self.closed_world is not None)
        order.check(rules, {fact.wording for fact in self.stated.facts}, whole=whole)
        by_example: dict[Heading, list[Opened]] = {heading: [] for heading in source.headings if heading.opens_example}
        for sentence in self.sentences:
            if sentence.sentence.heading in by_example:
                by_example[sentence.sentence.heading].append(sentence)
        book = Rulebook(
            source.text,
            plain=False,
            kinds=(),
            wordings=wordings,
            rules=tuple(rules),
            facts=tuple(self.stated.facts),
            names=self._names(wordings, rules),
            fact_origins=self.fact_origins,
            closed_world=self.closed_world,
            outcomes=tuple(self.outcomes),
            examples=tuple(self._example(heading, sentences) for heading, sentences in by_example.items()),
            guarantees=tuple(self.guarantees),
        )
        book = dialect.complete(book, source, uses)
        problems = tuple(sorted(dict.fromkeys(source.problems), key=lambda problem: problem.start))
        failed = any(problem.severity == "error" for problem in problems)
        return Compiled(
            None if failed else book, dialect, problems, tuple(sorted(source.spans)), tuple(source.headings)
        )

    def _read(self, sentence: Opened, scope: Scope) -> None:
        origin = self.source.origin(sentence.sentence)
        if sentence.purpose == "closed world":
            self.closed_world = self.closed_world or origin
        elif sentence.purpose == "expectation":
            raise Refusal(
                sentence.opening, "“Expect” belongs in an example. Put a heading such as “## Example: …” above it."
            )
        elif sentence.purpose == "outcome":
            query, among = self.dialect.outcome(sentence.body, scope)
            self.outcomes.append(Outcome(tuple(binding.variable for binding in scope.bindings), query, origin, among))
        elif sentence.purpose == "guarantee":
            drafts = self.dialect.drafts(sentence, scope)
            self.guarantees += ordering.rules_of(sentence, drafts, origin, 0, len(self.guarantees) + 1)
        else:
            drafts = self.dialect.drafts(sentence, scope)
            if fact := self.fact(sentence, drafts, ""):
                self.stated.facts.append(fact)
                self.fact_origins.setdefault(fact, origin)
            else:
                rules = ordering.rules_of(sentence, drafts, origin, len(self.rules) + 1, self.rule_count + 1)
                self.rules[sentence] = rules
                self.rule_count += len(rules)

    def _names(self, wordings: Mapping[str, Wording], rules: Sequence[Rule]) -> dict[str, tuple[str, ...]]:
        names: dict[str, set[str]] = defaultdict(set)
        mentioned = [(kind, name) for kind, name, _ in self.stated.listed]
        mentioned += [pair for fact in self.stated.facts for pair in records.names_in(fact, wordings[fact.wording])]
        terms: list[Term] = [term for rule in rules for term in (*rule.arguments, *rule.terms)]
        for constant in (part for term in terms for part in walk(term) if isinstance(part, Constant)):
            if constant.type.base == "record" and constant.value is not None:
                mentioned.append((constant.type.unit, str(constant.value)))
        for kind, name in mentioned:
            names[kind].add(name)
        return {kind: tuple(sorted(found)) for kind, found in sorted(names.items())}

    def _example(self, heading: Heading, sentences: Sequence[Opened]) -> Example:
        dialect = self.dialect.for_facts()
        facts = [sentence for sentence in sentences if sentence.purpose not in ("expectation", "clock")]
        where = "in an example. Put a heading that does not start with “Example” above this sentence."
        stated = self.statements(dialect, facts, "", where)
        now: datetime | None = None
        expectations = []
        for sentence in sentences:
            if sentence.purpose not in ("expectation", "clock"):
                continue
            with self.scope(sentence) as scope:
                words = sentence.body.words
                if sentence.purpose == "clock":
                    if now is not None:
                        raise Refusal(sentence.sentence, "This example has already set its clock. Keep one of the two.")
                    now = read_moment(words, self.dialect.zone)
                    scope.spans.append(Span(words[0].start, words[-1].end, "literal"))
                    continue
                # Read as any question is, so that the certificate's question means the same when it is read again.
                asker = self.dialect.for_question(stated)
                query = asker.question(sentence.body, scope)
                if isinstance(query, What) and sentence.expected == "True":
                    raise Refusal(words, "Say what to expect, as in “Expect that the excess of C1 is $15.”")
                new = tuple(wording for key, wording in asker.wordings.items() if key not in self.dialect.wordings)
                question = Question(written(words) + ".", query, new)
                expectations.append(Expectation(question, sentence.expected, self.source.origin(sentence.sentence)))
        if not any(sentence.purpose == "expectation" for sentence in sentences):
            self.source.report(
                Refusal(heading, "This example tests nothing. Add a sentence such as “Expect that …”."), "warning"
            )
        listed = tuple((kind, name) for kind, name, _ in stated.listed)
        return Example(heading.title, heading.line, tuple(stated.facts), listed, now, tuple(expectations))


def compile_policy(text: str, offsets: Mapping[str, str] | None = None) -> Compiled:
    """`offsets` are those that a certificate recorded for the text's times, and overrule today's zone database."""
    return _Compiler(text, offsets or {}).compile()
