"""Reading sentences one at a time, in a policy, an example, a file of facts or a question."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import TypeAlias

from policy_studio.language.diagnostics import Located, Refusal
from policy_studio.language.lowering.dialect import Classified, Dialect, KindsOf, StatedFacts, classify
from policy_studio.language.lowering.rules import RuleDraft
from policy_studio.language.lowering.scope import SentenceNotes, SentenceScope
from policy_studio.language.objections.quoting import punctuated_on_purpose, punctuation_in_quotes
from policy_studio.language.syntax.includes import is_include
from policy_studio.language.syntax.lexer import squeezed
from policy_studio.language.syntax.source import Piece, Sentence, SourceText, TextSpan
from policy_studio.logic import records
from policy_studio.logic.records import Fact
from policy_studio.logic.rules import (
    Expectation,
    Guarantee,
    Origin,
    Outcome,
    Question,
    RowRefusal,
    Rule,
    What,
)
from policy_studio.logic.terms import ALWAYS, Constant, predicates_in

# What a sentence says. A datetime sets an example's clock, and an Origin is that of the closed-world sentence.
Meaning: TypeAlias = list[Rule] | Fact | Outcome | RowRefusal | Guarantee | Expectation | datetime | Origin


class SentenceReader:
    """Reads the sentences of a text, and reports each fault to the text instead of raising it."""

    def __init__(self, source: SourceText) -> None:
        self.source = source
        self.notes = SentenceNotes()
        self.meanings: dict[Sentence, Meaning] = {}

    def classify_all(self, sentences: Sequence[Sentence]) -> list[Classified]:
        """Return the sentences with their purposes, leaving out those whose opening words are wrong."""
        classified = []
        for sentence in sentences:
            with self.source.guard(sentence):
                classified.append(classify(sentence))
        return classified

    def check_literals(self, dialect: Dialect) -> None:
        """Object to the texts and figures that do not say what they seem to."""
        for sentence in self.source.sentences:
            words = [] if sentence.file and sentence.in_example else sentence.all_words()
            self.source.objections += punctuation_in_quotes(words, self.source.punctuated)
            self.source.objections += dialect.ambiguous_figures(words)

    def read_each(self, sentences: Iterable[Classified], read: Callable[[Classified, SentenceScope], Meaning]) -> None:
        """Call `read` on each sentence with a new scope, and keep its meaning and all that it left in the scope."""
        source = self.source
        for sentence in sentences:
            for word in sentence.opening:
                source.spans.append(TextSpan(word.start, word.end, "label" if word.kind == "label" else "keyword"))
            source.spans += [
                TextSpan(it.start, it.end, "literal" if it.kind == "quoted" else "keyword") for it in sentence.reason
            ]
            with source.guard(sentence.sentence):
                scope = SentenceScope(sentence.body)
                self.meanings[sentence.sentence] = read(sentence, scope)
                source.spans += scope.spans
                source.mentions += scope.mentions
                source.inferences += scope.inferences
                if scope.is_everyday:
                    source.everyday.add(sentence.sentence.start)
                source.objections += scope.objections
                source.punctuated.update(punctuated_on_purpose(scope.sites))
                self.notes.add(scope)
                for warning in scope.warnings:
                    source.report(warning, "warning")

    def fact(self, sentence: Classified, drafts: Sequence[RuleDraft], file: str) -> Fact | None:
        """Return the sentence as a fact, or None unless it names everything that it speaks of and has no conditions."""
        if len(drafts) != 1 or drafts[0].condition != ALWAYS or not sentence.could_be_fact:
            return None
        head = drafts[0].head
        arguments = tuple([argument.value for argument in head.arguments if type(argument) is Constant])
        if not arguments or len(arguments) < len(head.arguments) or not isinstance(head.outcome, (bool, Constant)):
            return None
        outcome = head.outcome if isinstance(head.outcome, bool) else head.outcome.value
        line = self.source.line_of(sentence.sentence.start)
        return Fact(head.predicate, arguments, outcome, records.Source(file, "line", line))

    def question(self, dialect: Dialect, piece: Piece, end: int, scope: SentenceScope, kinds_of: KindsOf) -> Question:
        """Read a question that ends at the offset `end`.

        Its text is rewritten to mean the same without the data, so that a certificate can be read again.
        """
        asker = dialect.for_question(kinds_of)
        query = asker.question(piece, scope)
        start = piece.words[0].start
        text = self.source.text[start:end]
        rewrites = {tuple(words): wording for words, wording in scope.rewrites}
        # Working backwards keeps the offsets of the earlier words true.
        for words in sorted(rewrites, key=lambda words: words[0].start, reverse=True):
            text = text[: words[0].start - start] + rewrites[words] + text[words[-1].end - start :]
        used = dict.fromkeys(predicates_in(query.value if isinstance(query, What) else query.condition))
        new = tuple(asker.predicates[key] for key in used if key not in dialect.predicates)
        return Question(text, query, new)

    def facts(self, dialect: Dialect, sentences: Sequence[Classified], file: str, where: str) -> StatedFacts:
        """Read sentences that must all be facts. `where` ends the message about one that is not."""
        stated = StatedFacts(file)
        places: dict[Fact, Located] = {}

        def read(sentence: Classified, scope: SentenceScope) -> Meaning:
            could_be_fact = sentence.could_be_fact and not is_include(sentence.body.words)
            fact = self.fact(sentence, dialect.drafts(sentence, scope), file) if could_be_fact else None
            if fact is None:
                raise Refusal(sentence.sentence, f"Only facts about named records belong {where}")
            stated.facts.append(fact)
            places[fact] = sentence.sentence
            return fact

        self.read_each(dialect.study(self.source, sentences, stated), read)
        self.refuse_near_names(dialect, stated, places)
        return stated

    def refuse_near_names(self, dialect: Dialect, stated: StatedFacts, places: Mapping[Fact, Located]) -> None:
        """Report each name that differs from a listed one only in case or spacing, as a slip and no new record."""
        if not stated.listed:
            return
        exact = {(kind, name) for kind, name, _ in stated.listed}
        listed = {(kind, squeezed(name)): name for kind, name in exact}
        for fact, place in places.items():
            for kind, name in records.names_in(fact, dialect.predicates.get(fact.predicate)):
                if (kind, name) not in exact and (meant := listed.get((kind, squeezed(name)))):
                    message = f"“{name}” differs from {meant} only in letter case or spacing. Write it as it is listed."
                    self.source.report(Refusal(place, message))
