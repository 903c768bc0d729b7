"""A policy with a declared vocabulary, as the compiler sees it."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from policy_studio.language.diagnostics import Objection, Refusal, Silenced
from policy_studio.language.incremental import Recall, afresh
from policy_studio.language.inflection import looks_inflected
from policy_studio.language.lowering.datetimes import Zone, moment_length, read_date_or_time
from policy_studio.language.lowering.dialect import KindsOf, Opened, Statements
from policy_studio.language.lowering.rules import Draft
from policy_studio.language.lowering.scope import Notes, Scope, Use
from policy_studio.language.objections.unread import misworded_assertions
from policy_studio.language.objections.usage import Usage
from policy_studio.language.printer import AUXILIARIES, English
from policy_studio.language.syntax import parser
from policy_studio.language.syntax.lexer import Word, quote
from policy_studio.language.syntax.source import STRAY_TABLE, Piece, Source, Span
from policy_studio.language.typed import checks, nones, plain_numbers, subjects, untied_variables
from policy_studio.language.typed.choices import misspelt_choices
from policy_studio.language.typed.conclusions import Conclusion
from policy_studio.language.typed.declarations import Declarations, form_of
from policy_studio.language.typed.expressions import Untyped
from policy_studio.language.typed.figures import ambiguous_figures, currency_of
from policy_studio.language.typed.intervals import reversed_ends
from policy_studio.language.typed.phrasing import roles_in
from policy_studio.language.typed.questions import QuestionReader
from policy_studio.language.typed.reader import BY_TABLE
from policy_studio.language.typed.tables import Table
from policy_studio.language.typed.tagger import name_lengths, tag
from policy_studio.language.typed.terms import UNTYPED, Terms, matched, matched_text
from policy_studio.language.typed.types import compatible, joined
from policy_studio.logic import records
from policy_studio.logic.records import Fact
from policy_studio.logic.rules import DATE_PLACE, Predicate, Query, Rulebook, What, Whether
from policy_studio.logic.terms import Condition, Constant, Read, Statement, Total, walk

Kinds = dict[str, set[str]]  # by name


def declares_something(sentences: Sequence[Opened]) -> bool:
    """A declaration, or a figure with a name such as `The meal limit is $75.`"""
    return any(form_of(s.body) or _names_a_figure(s.body.words) for s in sentences if s.purpose == "rule")


def _names_a_figure(words: Sequence[Word]) -> bool:
    if words[0].key != "the":
        return False
    after_is = [b for a, b in itertools.pairwise(words) if b.kind != "word" and a.key == "is"]
    return any(b.kind in ("number", "date", "time") or (b.kind == "mark" and currency_of(b)) for b in after_is)


class TypedDialect:
    def __init__(
        self, terms: Terms, kinds_of: Kinds | None = None, in_data: KindsOf | None = None, recall: Recall = afresh
    ) -> None:
        """With `kinds_of`, the vocabulary is finished, and this reads facts and questions against it."""
        self.terms = terms
        self._finished = kinds_of is not None
        self.kinds_of = {} if kinds_of is None else kinds_of
        self._recall = recall
        self._reader = QuestionReader(terms, self.kinds_of, in_data)
        self._declarations = Declarations(terms)
        self._type_faults: dict[str, list[Opened]] = defaultdict(list)

    @property
    def predicates(self) -> Mapping[str, Predicate]:
        return self.terms.predicates

    @property
    def zone(self) -> Zone:
        return self.terms.zone

    @property
    def tables(self) -> Sequence[object]:
        return self, self.terms, self.terms.phrases, self.terms.zone, self._reader.values

    def for_facts(self) -> TypedDialect:
        dialect = TypedDialect(self.terms, dict(self.kinds_of), None, self._recall)
        dialect._declarations.open_kinds = self._declarations.open_kinds
        dialect._reader.suggestions_left = self._reader.suggestions_left
        return dialect

    def for_question(self, kinds_of: KindsOf) -> TypedDialect:
        return TypedDialect(self.terms, self.kinds_of, kinds_of)

    # The first passes

    def study(self, source: Source, sentences: Sequence[Opened], stated: Statements) -> list[Opened]:
        left = []
        for sentence in self._declare(source, sentences):
            with source.guard(sentence.sentence):
                left += [] if self._lists(sentence, source, stated) else [sentence]
        if self._finished:
            stated.closed_kinds |= self._declarations.closed_kinds
            return left
        found = {sentence: Conclusion(sentence, self.terms) for sentence in left if sentence.purpose == "rule"}
        sound = {sentence for sentence in left if sentence not in found}
        valued = []
        for sentence, conclusion in found.items():
            with source.guard(sentence.sentence):
                conclusion.introduce_value()
                valued.append(sentence)
        # A phrase with a name in it is a predicate of its own only if no other has a place there.
        for sentence in sorted(valued, key=lambda sentence: found[sentence].has_names):
            with source.guard(sentence.sentence):
                found[sentence].introduce_statement()
                sound.add(sentence)
        self._find_types([(sentence, key) for sentence in valued if (key := found[sentence].value_key)])
        return [sentence for sentence in left if sentence in sound]

    def _declare(self, source: Source, sentences: Sequence[Opened]) -> list[Opened]:
        forms = {s: form for s in sentences if s.could_be_fact and (form := form_of(s.body))}
        for sentence, form in forms.items():
            with source.guard(sentence.sentence):
                if self._finished and form[0] != "closed":
                    message = (
                        "A declaration belongs in the policy itself, and not in an example or the data. Move it there."
                    )
                    raise Refusal(sentence.sentence, message)
                self._declarations.name_kind(sentence.body, *form)
        for sentence, form in forms.items():
            if not self._finished or form[0] == "closed":
                self._declarations.declare(source, sentence.sentence, *form)
        return [sentence for sentence in sentences if sentence not in forms]

    def _lists(self, sentence: Opened, source: Source, stated: Statements) -> bool:
        """`C1 is a claim.` and `2026-12-25 is a bank holiday.`"""
        words = sentence.body.words
        if not sentence.could_be_fact or sentence.body.bullets or "a" not in (found := matched(words))[2:]:
            return False
        line = source.line_of(sentence.sentence.start)
        lengths = [1] if words[0].kind == "quoted" or words[0].key.isdigit() else name_lengths(words, 0)
        for length in (moment_length(words, 0), *lengths):
            if not length or found[length : length + 2] != ("is", "a"):
                continue
            noun, name = found[length + 2 :], " ".join(word.text for word in words[:length])
            day_list = next((name for name in self.terms.days if matched_text(name) == noun), None)
            if day_list and length == moment_length(words, 0):
                day = read_date_or_time(words[:length], self.zone)
                if isinstance(day, datetime):
                    raise Refusal(words[:length], f"A {day_list} is a whole day. Leave out the time.")
                if self._finished:
                    stated.facts.append(Fact(day_list, (day,), True, records.Source(stated.file, "line", line)))
                else:
                    self.terms.days[day_list].add(day)
            elif name and self.terms.kinds.get(noun, DATE_PLACE) != DATE_PLACE:
                stated.listed.append((self.terms.kinds[noun], name, line))
                self.kinds_of[name] = {*self.kinds_of.get(name, ()), self.terms.kinds[noun]}
            else:
                continue
            source.spans.append(Span(words[0].start, words[length - 1].end, "literal" if day_list else "name"))
            source.spans.append(Span(words[length].start, words[length].end, "keyword"))
            source.spans.append(Span(words[length + 1].start, words[-1].end, "variable"))
            return True
        return False

    def _find_types(self, definitions: Sequence[tuple[Opened, str]]) -> None:
        """A defined value takes its type from its rules, which may read values that are defined further down."""
        terms, waiting = self.terms, defaultdict[str, list[tuple[Opened, str]]](list)
        pending = [(sentence, key) for sentence, key in reversed(definitions) if not terms.predicates[key].is_input]
        # What is wrong here is reported when the sentence is read again.
        self._reader.finding_types, suggestions, self._reader.suggestions_left = True, self._reader.suggestions_left, 0
        while pending:
            sentence, key = pending.pop()
            try:
                scope = Scope(sentence.body)
                read = partial(self._read, sentence, scope)
                drafts = self._recall(sentence.sentence, "types", self.tables, scope, read)
            except Untyped as untyped:
                waiting[untyped.key].append((sentence, key))
                continue
            except (Refusal, RecursionError):
                self._type_faults[key].append(sentence)
                continue
            for outcome in (draft.head.outcome for draft in drafts if draft.head.predicate == key):
                if isinstance(outcome, bool) or (isinstance(outcome, Constant) and outcome.value is None):
                    continue
                if isinstance(outcome, Total) and outcome.operator not in ("total", "number"):
                    terms.needs_test.add(key)
                of, known = replace(English(terms.predicates).type_of(outcome), whole=False), terms.predicates[key].type
                assert known is not None
                terms.update(
                    key, type=of if known is UNTYPED else joined(known, of) if compatible(known, of) else known
                )
                pending += waiting.pop(key, ())
        self._reader.finding_types, self._reader.suggestions_left = False, suggestions

    # Reading

    def _read(self, sentence: Opened, scope: Scope) -> list[Draft]:
        reader = self._reader
        reader.mode = None if sentence.purpose == "guarantee" else sentence.mode
        reader.begin(sentence.body)
        draft = reader.rule(sentence.body, scope)
        if draft.head.outcome is not BY_TABLE:
            if sentence.sentence.rows:
                raise Refusal(sentence.sentence.rows[0], STRAY_TABLE)
            return [draft]
        if reader.mode in (None, "presumption"):
            raise Refusal(
                sentence.opening, f"A table cannot follow {quote(sentence.opening)}. Write its rows as sentences."
            )
        return Table(reader, draft, scope).drafts(sentence.sentence.rows)

    def _untyped(self, key: str, words: Sequence[Word]) -> Refusal:
        """Its own definition is reported, unless nothing is wrong there but that it needs itself."""
        if self._type_faults or self.terms.predicates[key].is_input:
            return Silenced(words, f"This cannot be checked until “{key}” is mended.")
        message = (
            f"Nothing shows what type “{key}” has. Add a rule that gives it a value without needing it, such as an "
            "“Otherwise”."
        )
        return Refusal(self.terms.introduced_at[key], message)

    def drafts(self, opened: Opened, scope: Scope) -> list[Draft]:
        return self._recall(opened.sentence, self._finished, self.tables, scope, partial(self._drafts, opened, scope))

    def _drafts(self, opened: Opened, scope: Scope) -> list[Draft]:
        try:
            drafts = self._read(opened, scope)
        except Untyped as untyped:
            if any(opened in sentences for sentences in self._type_faults.values()):
                self._reader.finding_types = True
                try:
                    self._read(opened, Scope(opened.body))  # raises what kept its type from being found
                finally:
                    self._reader.finding_types = False
            raise self._untyped(untyped.key, opened.body.words) from None
        if self._finished and self.terms.predicates[drafts[0].head.predicate].argument_kinds[:1] == (DATE_PLACE,):
            raise Refusal(opened.body.words, "A fact about a date belongs in the policy itself. Move it there.")
        if opened.purpose == "rule":
            scope.objections += untied_variables.untied_variables(drafts, scope, self.terms)
            scope.objections += subjects.classes_read_as_names(opened.body.words, drafts[0], self.terms, self.kinds_of)
        scope.sites[:] = nones.without_guards(scope.sites, [draft.condition for draft in drafts])
        return drafts

    def outcome(self, piece: Piece, scope: Scope) -> tuple[Whether | What, Condition]:
        try:
            return self._reader.outcome(piece, scope)
        except Untyped as untyped:
            raise self._untyped(untyped.key, piece.words) from None

    def question(self, piece: Piece, scope: Scope) -> Query:
        try:
            return self._reader.question(piece, scope)
        except Untyped as untyped:
            raise self._untyped(untyped.key, piece.words) from None

    # The policy as a whole

    def complete(self, book: Rulebook, source: Source, uses: Sequence[Use]) -> Rulebook:
        terms = self.terms
        for key in checks.values_that_can_be_none(book.rules, terms.needs_test):
            terms.update(key, optional=True)
        for key in terms.predicates:
            terms.update(key, line=source.line_of(terms.introduced_at[key][0].start))
        whole = not source.has_errors and not source.silenced
        terms.zone.noting = False
        for key in (key for key, predicate in terms.predicates.items() if predicate.type is UNTYPED and whole):
            source.report(self._untyped(key, terms.introduced_at[key]))
        reads = {
            rule: [part for part in walk(*rule.terms) if isinstance(part, (Read, Statement))] for rule in book.rules
        }
        for refusal in checks.computed_arguments(terms.predicates, reads):
            source.report(refusal)
        if whole:
            source.objections += nones.untested_nones(book, terms, source.mentions)
        used = {key for key, _, _ in uses}
        used |= {read.predicate for rule in book.rules if rule.sentence > 0 for read in reads[rule]}
        for refusal, near_miss in checks.unused_conclusions(terms, used):
            if whole or (
                near_miss and not any(problem.start <= refusal.start < problem.end for problem in source.problems)
            ):
                source.report(refusal, "error" if near_miss else "warning")
        return replace(
            book,
            kinds=tuple(terms.record_kinds),
            predicates=dict(sorted(terms.predicates.items())),
            closed_kinds=frozenset(self._declarations.closed_kinds),
            open_kinds=frozenset(self._declarations.open_kinds),
            calendars=dict(sorted(terms.calendars.items())),
            days={name: frozenset(days) for name, days in sorted(terms.days.items())},
            zone=terms.zone.name,
            offsets=dict(sorted(terms.zone.used.items())),
        )

    def ambiguous_figures(self, words: Sequence[Word]) -> Iterator[Objection]:
        return ambiguous_figures(words, self.terms)

    def objections(self, usage: Usage, notes: Notes) -> Iterator[Objection]:
        yield from misworded_assertions(usage, notes.assertions, self.predicates)
        yield from misspelt_choices(usage, notes.sites)
        for site in notes.sites:
            yield from nones.needless_test(site, usage)
            yield from reversed_ends(site, usage)
            yield from plain_numbers.beside_percentages(site, usage)
            yield from plain_numbers.plain_thousands(site, usage)

    def reads_as_rule(self, sentence: Opened, *, is_whole: bool) -> bool:
        words = sentence.body.words
        if form := form_of(sentence.body):
            return form[0] in ("zone", "open", "closed")
        if parser.parse("typed", "rule", tag(words, self.terms, roles_in(words, self.terms), False)).trees:
            return True
        return is_whole and (_names_a_figure(words) or self._opens_with_subject_and_verb(sentence))

    def _opens_with_subject_and_verb(self, sentence: Opened) -> bool:
        found = matched(Conclusion(sentence, self.terms).words)
        # The subject may have an adjective, as in “Late claims are not payable.”
        if any(predicate.affirmed[1:] == ("is", *found[:1]) for predicate in self.terms.predicates.values()):
            found = found[1:]
        for terminal, end in self.terms.phrases.at(found, 0):
            verb = found[end] if end + 1 < len(found) else ""
            if terminal in ("NEW", "REFERENCE", "KINDS") and verb in (*AUXILIARIES, "are", "need"):
                return True
            if terminal == "NEW" and looks_inflected(verb):  # without `a`, “Claim limits …” would be a sentence
                return True
        return False
