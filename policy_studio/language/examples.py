"""Reading the examples of a policy: their facts, their clock and what they expect."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property, partial
from typing import Final

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.incremental import Recall
from policy_studio.language.lowering.datetimes import read_moment
from policy_studio.language.lowering.dialect import Classified, Dialect
from policy_studio.language.lowering.scope import SentenceScope
from policy_studio.language.sentences import Meaning, SentenceReader
from policy_studio.language.syntax.source import Heading, SourceText, TextSpan
from policy_studio.logic.rules import (
    Example,
    Expectation,
    What,
    Which,
)

_NO_FACT_HERE: Final = "in an example. Put a heading that does not start with “Example” above this sentence."


class ExampleReader(SentenceReader):
    """Reads the sentences under one “Example” heading, once the policy's own have been read."""

    def __init__(self, source: SourceText, policy_dialect: Dialect, recall: Recall) -> None:
        super().__init__(source)
        self.dialect = policy_dialect.for_facts()
        self._policy_dialect = policy_dialect
        self._recall = recall
        self._kinds_by_name: dict[str, set[str]] = {}
        self._now: datetime | None = None
        self._expectations: list[Expectation] = []

    def read(self, heading: Heading, sentences: Sequence[Classified]) -> Example:
        # The facts come first, since they tell the kinds of the names in the expectations.
        facts = [sentence for sentence in sentences if sentence.purpose not in ("expectation", "clock")]
        stated = self.facts(self.dialect, facts, "", _NO_FACT_HERE)
        self._kinds_by_name = stated.kinds_by_name(self._policy_dialect.predicates)
        others = [sentence for sentence in sentences if sentence.purpose in ("expectation", "clock")]
        self.read_each(others, self._clock_or_expectation)
        if not any(sentence.purpose == "expectation" for sentence in sentences):
            message = "This example tests nothing. Add a sentence such as “Expect that …”."
            self.source.report(Refusal(heading, message), "warning")
        listed = tuple((kind, name) for kind, name, _ in stated.listed)
        return Example(heading.title, heading.line, tuple(stated.facts), listed, self._now, tuple(self._expectations))

    def _clock_or_expectation(self, sentence: Classified, scope: SentenceScope) -> Meaning:
        return self._clock(sentence, scope) if sentence.purpose == "clock" else self._expectation(sentence, scope)

    def _clock(self, sentence: Classified, scope: SentenceScope) -> datetime:
        if self._now is not None:
            raise Refusal(sentence.sentence, "This example has already set its clock. Keep one of the two.")
        words = sentence.body.words
        self._now = read_moment(words, self._policy_dialect.zone)
        scope.spans.append(TextSpan(words[0].start, words[-1].end, "literal"))
        return self._now

    def _expectation(self, sentence: Classified, scope: SentenceScope) -> Expectation:
        dialect, words = self._policy_dialect, sentence.body.words
        # A last `is unknown` is no part of the question.
        end = sentence.sentence.end if words[-1] == sentence.sentence.head.words[-1] else words[-1].end
        ask = partial(self.question, dialect, sentence.body, end, scope, self._kinds_by_name.get)
        question = self._recall(sentence.sentence, self._named_records, dialect.tables, scope, ask)
        if isinstance(question.query, Which) or (isinstance(question.query, What) and sentence.expected == "True"):
            raise Refusal(words, "Say what to expect, as in “Expect that the excess of C1 is $15.”")
        expectation = Expectation(question, sentence.expected, self.source.origin(sentence.sentence))
        self._expectations.append(expectation)
        return expectation

    @cached_property
    def _named_records(self) -> frozenset[tuple[str, str]]:
        """The names in the example's facts with their kinds, on which the meaning of an expectation depends."""
        return frozenset((name, kind) for name, kinds in self._kinds_by_name.items() for kind in kinds)
