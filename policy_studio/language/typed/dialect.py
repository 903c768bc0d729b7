"""A policy with a declared vocabulary, as the compiler sees it."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from policy_studio.language.diagnostics import Objection, Refusal, Silenced
from policy_studio.language.incremental import Recall, Result, afresh
from policy_studio.language.inflection import looks_inflected
from policy_studio.language.lowering.datetimes import Zone, moment_length, read_date_or_time
from policy_studio.language.lowering.dialect import Classified, KindsOf, OutcomeDraft, StatedFacts
from policy_studio.language.lowering.rules import RuleDraft
from policy_studio.language.lowering.scope import PredicateUse, SentenceNotes, SentenceScope
from policy_studio.language.lowering.usage import Usage
from policy_studio.language.objections.unread import misworded_assertions
from policy_studio.language.printer import AUXILIARIES, English
from policy_studio.language.syntax import parser
from policy_studio.language.syntax.lexer import Word, quote
from policy_studio.language.syntax.source import STRAY_TABLE, Piece, SourceText, TextSpan
from policy_studio.language.typed.checks import nones, plain_numbers, safety, subjects, untied_variables
from policy_studio.language.typed.checks.choices import misspelt_choices
from policy_studio.language.typed.checks.intervals import reversed_ends
from policy_studio.language.typed.checks.missing_defaults import missing_defaults
from policy_studio.language.typed.checks.swallowed_conditions import swallowed_conditions
from policy_studio.language.typed.everyday import optional_fields
from policy_studio.language.typed.everyday.rules import EverydayReader
from policy_studio.language.typed.figures import ambiguous_figures, currency_of
from policy_studio.language.typed.learning.conclusions import ConclusionWords
from policy_studio.language.typed.learning.declarations import Declarations, declaration_form
from policy_studio.language.typed.learning.phrasing import roles_in
from policy_studio.language.typed.readers.expressions import Untyped
from policy_studio.language.typed.readers.outcomes import OutcomeReader
from policy_studio.language.typed.readers.rules import BY_TABLE
from policy_studio.language.typed.readers.tables import DecisionTable
from policy_studio.language.typed.record_picks import with_picks_lowered
from policy_studio.language.typed.tagger import name_lengths, tag
from policy_studio.language.typed.types import compatible, joined
from policy_studio.language.typed.vocabulary import UNTYPED, TypedVocabulary, matched, matched_text
from policy_studio.language.typed.wordings import WordingLearner
from policy_studio.logic import records
from policy_studio.logic.reasons import reason_tests
from policy_studio.logic.records import Fact
from policy_studio.logic.rules import FORMAT, MIXED_LIST, Predicate, Query, Rule, Rulebook
from policy_studio.logic.terms import DATE_KIND, Aggregate, Condition, Constant, Read, Statement, Variable, walk

Kinds = dict[str, set[str]]  # by name


def declares_something(sentences: Sequence[Classified]) -> bool:
    """Return whether there is a declaration, or a figure with a name such as `The meal limit is $75.`"""
    return any(declaration_form(s.body) or _names_a_figure(s.body.words) for s in sentences if s.purpose == "rule")


def _names_a_figure(words: Sequence[Word]) -> bool:
    if words[0].key != "the":
        return False
    after_is = [b for a, b in itertools.pairwise(words) if b.kind != "word" and a.key == "is"]
    return any(b.kind in ("number", "date", "time") or (b.kind == "mark" and currency_of(b)) for b in after_is)


class TypedDialect:
    """The `Dialect` of a policy with a declared vocabulary."""

    def __init__(
        self,
        vocabulary: TypedVocabulary,
        kinds_of: Kinds | None = None,
        in_data: KindsOf | None = None,
        recall: Recall = afresh,
        format: str = FORMAT,
    ) -> None:
        """With `kinds_of`, the vocabulary is finished, and this reads facts and questions against it."""
        self.vocabulary = vocabulary
        self._finished = kinds_of is not None
        self.kinds_of = {} if kinds_of is None else kinds_of
        self._recall = recall
        self._format = format
        self._strict = OutcomeReader(vocabulary, self.kinds_of, in_data)
        self._reader = EverydayReader(vocabulary, self.kinds_of, in_data)
        self._declarations = Declarations(vocabulary)
        self._type_faults: dict[str, list[Classified]] = defaultdict(list)

    @property
    def predicates(self) -> Mapping[str, Predicate]:
        return self.vocabulary.predicates

    @property
    def zone(self) -> Zone:
        return self.vocabulary.zone

    @property
    def tables(self) -> Sequence[object]:
        vocabulary = self.vocabulary
        terms = vocabulary, vocabulary.phrases, vocabulary.index, vocabulary.index.phrases, vocabulary.zone
        return self, *terms, self._strict.values, self._reader.values

    def for_facts(self) -> TypedDialect:
        dialect = TypedDialect(self.vocabulary, dict(self.kinds_of), None, self._recall)
        dialect._declarations.open_kinds = self._declarations.open_kinds
        dialect._reader.suggestions_left = self._reader.suggestions_left
        return dialect

    def for_question(self, kinds_of: KindsOf) -> TypedDialect:
        return TypedDialect(self.vocabulary, self.kinds_of, kinds_of)

    # The first passes

    def study(self, source: SourceText, sentences: Sequence[Classified], stated: StatedFacts) -> list[Classified]:
        left = []
        for sentence in self._declare(source, sentences):
            with source.guard(sentence.sentence):
                if not self._lists(sentence, source, stated):
                    left.append(sentence)
        if self._finished:
            stated.closed_kinds |= self._declarations.closed_kinds
            return left
        self.vocabulary.index_inputs()
        learner = WordingLearner(self.vocabulary, self.kinds_of, self._remember)
        learner.learn([sentence for sentence in left if sentence.purpose == "rule"], everyday=self._format != "1")
        for refusal in learner.refusals.values():
            source.report(refusal)
        self._find_types([(sentence, key) for sentence, it in learner.conclusions.items() if (key := it.value_key)])
        return [sentence for sentence in left if sentence not in learner.refusals]

    def _remember(self, sentence: Classified, attempt: int, find: Callable[[], Result]) -> Result:
        return self._recall(sentence.sentence, ("wording", attempt), self.tables, SentenceScope(sentence.body), find)

    def _declare(self, source: SourceText, sentences: Sequence[Classified]) -> list[Classified]:
        """Read the declarations among the sentences, and return the others."""
        forms = {it: found for it in sentences if it.could_be_fact and (found := declaration_form(it.body))}
        for sentence, (form, subject_end) in forms.items():
            with source.guard(sentence.sentence):
                if self._finished and form != "closed":
                    message = (
                        "A declaration belongs in the policy itself, and not in an example or the data. Move it there."
                    )
                    raise Refusal(sentence.sentence, message)
                self._declarations.name_kind(sentence.body, form, subject_end)
        # A day joins a list that a calendar has named, which may stand further down.
        for sentence, (form, subject_end) in sorted(forms.items(), key=lambda item: item[1][0] == "recurring day"):
            if not self._finished or form == "closed":
                self._declarations.declare(source, sentence.sentence, form, subject_end)
        return [sentence for sentence in sentences if sentence not in forms]

    def _lists(self, sentence: Classified, source: SourceText, stated: StatedFacts) -> bool:
        """Take in `C1 is a claim.` or `2026-12-25 is a bank holiday.`, and return whether it was such a sentence."""
        words = sentence.body.words
        if not sentence.could_be_fact or sentence.body.bullets or "a" not in (found := matched(words))[2:]:
            return False
        line = source.line_of(sentence.sentence.start)
        lengths = [1] if words[0].kind == "quoted" or words[0].key.isdigit() else name_lengths(words, 0)
        for length in (moment_length(words, 0), *lengths):
            if not length or found[length : length + 2] != ("is", "a"):
                continue
            noun, name = found[length + 2 :], " ".join(word.text for word in words[:length])
            day_list = next((name for name in self.vocabulary.days if matched_text(name) == noun), None)
            if day_list and length == moment_length(words, 0):
                day = read_date_or_time(words[:length], self.zone)
                if isinstance(day, datetime):
                    raise Refusal(words[:length], f"A {day_list} is a whole day. Leave out the time.")
                if day_list in self.vocabulary.recurring_days:
                    raise Refusal(words[:length], MIXED_LIST.format(day_list))
                if self._finished:
                    stated.facts.append(Fact(day_list, (day,), True, records.Source(stated.file, "line", line)))
                else:
                    self.vocabulary.days[day_list].add(day)
            elif name and self.vocabulary.kinds.get(noun, DATE_KIND) != DATE_KIND:
                stated.listed.append((self.vocabulary.kinds[noun], name, line))
                self.kinds_of[name] = {*self.kinds_of.get(name, ()), self.vocabulary.kinds[noun]}
            else:
                continue
            source.spans.append(TextSpan(words[0].start, words[length - 1].end, "literal" if day_list else "name"))
            source.spans.append(TextSpan(words[length].start, words[length].end, "keyword"))
            source.spans.append(TextSpan(words[length + 1].start, words[-1].end, "variable"))
            return True
        return False

    def _find_types(self, definitions: Sequence[tuple[Classified, str]]) -> None:
        """Give each defined value the type of its rules, which may read values that are defined further down."""
        vocabulary, waiting = self.vocabulary, defaultdict[str, list[tuple[Classified, str]]](list)
        pending = [
            (sentence, key) for sentence, key in reversed(definitions) if not vocabulary.predicates[key].is_input
        ]
        # What is wrong here is reported when the sentence is read again.
        suggestions = self._reader.suggestions_left
        self._reader.finding_types, self._reader.suggestions_left = True, 0
        while pending:
            sentence, key = pending.pop()
            try:
                scope = SentenceScope(sentence.body)
                read = partial(self._read, sentence, scope)
                drafts = self._recall(sentence.sentence, "types", self.tables, scope, read)
            except Untyped as untyped:
                waiting[untyped.key].append((sentence, key))
                continue
            except (Refusal, RecursionError):
                self._type_faults[key].append(sentence)
                continue
            drafts = [it for draft in drafts for it in (draft, *draft.alternatives)]
            for outcome in (draft.head.outcome for draft in drafts if draft.head.predicate == key):
                if isinstance(outcome, bool) or (isinstance(outcome, Constant) and outcome.value is None):
                    continue
                if isinstance(outcome, Aggregate) and outcome.operator not in ("total", "number", "different"):
                    vocabulary.needs_test.add(key)
                found = replace(English(vocabulary.predicates).type_of(outcome), whole=False)
                known = vocabulary.predicates[key].type
                assert known is not None
                if known is UNTYPED:
                    vocabulary.update(key, type=found)
                elif compatible(known, found):
                    vocabulary.update(key, type=joined(known, found))
                pending += waiting.pop(key, ())
        self._reader.finding_types, self._reader.suggestions_left = False, suggestions

    # Reading

    def _either_way(self, scope: SentenceScope, read: Callable[[OutcomeReader, SentenceScope], Result]) -> Result:
        """Return what the strict reader makes of a sentence, or else the everyday one. So a strict reading wins."""
        self._strict.finding_types = self._reader.finding_types
        trial = scope.copy()
        try:
            result = read(self._strict, trial)
        except Refusal:
            scope.is_everyday = True
        else:
            scope.become(trial)
            return result
        return read(self._reader, scope)

    def _read(self, sentence: Classified, scope: SentenceScope) -> list[RuleDraft]:
        return self._either_way(scope, partial(self._read_with, sentence))

    def _read_with(self, sentence: Classified, reader: OutcomeReader, scope: SentenceScope) -> list[RuleDraft]:
        reader.mode = None if sentence.purpose == "guarantee" else sentence.mode
        reader.begin(sentence.body)
        draft = reader.rule(sentence.body, scope)
        if reader is self._strict and not self._finished and self._format != "1":
            subjects.refuse_plural_as_name(sentence.body.words, draft, self.vocabulary, self.kinds_of)
        if draft.head.outcome is not BY_TABLE:
            if sentence.sentence.rows:
                raise Refusal(sentence.sentence.rows[0], STRAY_TABLE)
            return [draft]
        if reader.mode in (None, "presumption"):
            raise Refusal(
                sentence.opening, f"A table cannot follow {quote(sentence.opening)}. Write its rows as sentences."
            )
        return DecisionTable(reader, draft, scope).drafts(sentence.sentence.rows)

    def _untyped(self, key: str, words: Sequence[Word]) -> Refusal:
        """Return the refusal of words that read a value without a type.

        It is silenced by a fault in the value's own definition, unless nothing is wrong there but that it needs itself.
        """
        if self._type_faults or self.vocabulary.predicates[key].is_input:
            return Silenced(words, f"This cannot be checked until “{key}” is mended.")
        message = (
            f"Nothing shows what type “{key}” has. Add a rule that gives it a value without needing it, such as an "
            "“Otherwise”."
        )
        return Refusal(self.vocabulary.introduced_at[key], message)

    def drafts(self, classified: Classified, scope: SentenceScope) -> list[RuleDraft]:
        read = partial(self._drafts, classified, scope)
        drafts = self._recall(classified.sentence, self._finished, self.tables, scope, read)
        if self._finished or classified.purpose != "rule":
            return drafts
        lowered = [it for draft in drafts for it in with_picks_lowered(draft, classified.body.words, self.vocabulary)]
        if len(lowered) > len(drafts) and (classified.mode == "presumption" or drafts[0].alternatives):
            raise Refusal(
                classified.body.words, "“the … with the …” stands alone in a rule. Give it a sentence of its own."
            )
        return lowered

    def _drafts(self, classified: Classified, scope: SentenceScope) -> list[RuleDraft]:
        try:
            drafts = self._read(classified, scope)
        except Untyped as untyped:
            if any(classified in sentences for sentences in self._type_faults.values()):
                self._reader.finding_types = True
                try:
                    self._read(
                        classified, SentenceScope(classified.body)
                    )  # This raises what kept its type from being found.
                finally:
                    self._reader.finding_types = False
            raise self._untyped(untyped.key, classified.body.words) from None
        if self._finished and self.vocabulary.predicates[drafts[0].head.predicate].argument_kinds[:1] == (DATE_KIND,):
            raise Refusal(classified.body.words, "A fact about a date belongs in the policy itself. Move it there.")
        if classified.purpose == "rule":
            every = [it for draft in drafts for it in (draft, *draft.alternatives)]
            scope.objections += untied_variables.untied_variables(every, scope, self.vocabulary)
            scope.objections += untied_variables.places_meant_as_fields(drafts[0], scope, self.vocabulary)
            scope.objections += subjects.classes_read_as_names(
                classified.body.words, drafts[0], self.vocabulary, self.kinds_of
            )
        scope.sites[:] = nones.without_guards(scope.sites, [draft.condition for draft in drafts])
        return drafts

    def outcome(self, piece: Piece, scope: SentenceScope) -> OutcomeDraft:
        return self._once_typed(piece, scope, lambda reader, own: reader.outcome(piece, own))

    def refusal(self, piece: Piece, scope: SentenceScope) -> tuple[Variable, Condition]:
        return self._once_typed(piece, scope, lambda reader, own: reader.refusal(piece, own))

    def question(self, piece: Piece, scope: SentenceScope) -> Query:
        return self._once_typed(piece, scope, lambda reader, own: reader.question(piece, own))

    def _once_typed(
        self, piece: Piece, scope: SentenceScope, read: Callable[[OutcomeReader, SentenceScope], Result]
    ) -> Result:
        """Read a sentence that defines nothing, and so cannot wait for a value's type."""
        try:
            return self._either_way(scope, read)
        except Untyped as untyped:
            raise self._untyped(untyped.key, piece.words) from None

    # The policy as a whole

    def take_rules(self, rules: Sequence[Rule]) -> None:
        self.vocabulary.reasons = reason_tests(rules)

    def complete(self, book: Rulebook, source: SourceText, uses: Sequence[PredicateUse]) -> Rulebook:
        vocabulary = self.vocabulary
        for key in safety.values_that_can_be_none(book.rules, vocabulary.needs_test):
            vocabulary.update(key, optional=True)
        for key in vocabulary.predicates:
            vocabulary.update(key, line=source.line_of(vocabulary.introduced_at[key][0].start))
        all_read = not source.has_errors and not source.silenced
        vocabulary.zone.noting = False
        for key, predicate in vocabulary.predicates.items():
            if all_read and predicate.type is UNTYPED:
                source.report(self._untyped(key, vocabulary.introduced_at[key]))
        reads = {
            rule: [part for part in walk(*rule.terms) if isinstance(part, (Read, Statement))] for rule in book.rules
        }
        for refusal in safety.computed_arguments(vocabulary.predicates, reads):
            source.report(refusal)
        for refusal in safety.ranges_in_recursion(reads):
            source.report(refusal)
        for refusal in optional_fields.settled_by_defaults(book, source.inferences, vocabulary):
            source.report(refusal)
        if all_read:
            source.objections += nones.untested_nones(book, vocabulary, source.mentions)
            for refusal in missing_defaults(Usage(book)):
                source.report(refusal, "warning")
        used = {key for key, _, _ in uses}
        used |= {read.predicate for rule in book.rules if rule.sentence > 0 for read in reads[rule]}
        for refusal, near_miss in safety.unused_conclusions(vocabulary, used):
            if all_read or (
                near_miss and not any(problem.start <= refusal.start < problem.end for problem in source.problems)
            ):
                source.report(refusal, "error" if near_miss else "warning")
        return replace(
            book,
            kinds=tuple(vocabulary.record_kinds),
            predicates=dict(sorted(vocabulary.predicates.items())),
            closed_kinds=frozenset(self._declarations.closed_kinds),
            open_kinds=frozenset(self._declarations.open_kinds),
            calendars=dict(sorted(vocabulary.calendars.items())),
            days={
                name: frozenset(days)
                for name, days in sorted(vocabulary.days.items())
                if name not in vocabulary.recurring_days
            },
            recurring_days=dict(sorted(vocabulary.recurring_days.items())),
            zone=vocabulary.zone.name,
            offsets=dict(sorted(vocabulary.zone.used.items())),
        )

    def ambiguous_figures(self, words: Sequence[Word]) -> Iterator[Objection]:
        return ambiguous_figures(words, self.vocabulary)

    def objections(self, usage: Usage, notes: SentenceNotes) -> Iterator[Objection]:
        yield from misworded_assertions(usage, notes.assertions, self.predicates)
        yield from swallowed_conditions(usage, notes.assertions, self.vocabulary)
        yield from misspelt_choices(usage, notes.sites)
        for site in notes.sites:
            yield from nones.needless_test(site, usage)
            yield from reversed_ends(site, usage)
            yield from plain_numbers.beside_percentages(site, usage)
            yield from plain_numbers.plain_thousands(site, usage)

    def reads_as_rule(self, sentence: Classified, *, is_whole: bool) -> bool:
        words = sentence.body.words
        if form := declaration_form(sentence.body):
            return form[0] in ("zone", "open", "closed")
        if parser.parse("typed", "rule", tag(words, self.vocabulary, roles_in(words, self.vocabulary), False)).trees:
            return True
        return is_whole and (_names_a_figure(words) or self._opens_with_subject_and_verb(sentence))

    def _opens_with_subject_and_verb(self, sentence: Classified) -> bool:
        found = matched(ConclusionWords(sentence, self.vocabulary).words)
        # The subject may have an adjective, as in “Late claims are not payable.”
        if any(predicate.affirmed[1:] == ("is", *found[:1]) for predicate in self.vocabulary.predicates.values()):
            found = found[1:]
        for terminal, end in self.vocabulary.phrases.at(found, 0):
            verb = found[end] if end + 1 < len(found) else ""
            if terminal in ("NEW", "REFERENCE", "KINDS") and verb in (*AUXILIARIES, "are", "need"):
                return True
            if terminal == "NEW" and looks_inflected(verb):  # Without `a`, “Claim limits …” would be a sentence.
                return True
        return False
