"""Everyday comparisons: `over £5`, `£5 or less`, `differs from`, `within 30 days of`, `12 months ago`, `is High`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any, Final

from policy_studio.language.diagnostics import Ambiguity, Refusal
from policy_studio.language.inflection import plural_forms
from policy_studio.language.lowering.rules import ParseContext
from policy_studio.language.lowering.scope import SentenceScope
from policy_studio.language.printer import English
from policy_studio.language.syntax.lexer import Word, quote
from policy_studio.language.syntax.parse_tree import Parse, Token
from policy_studio.language.typed import everyday_phrases as phrases
from policy_studio.language.typed import tagger
from policy_studio.language.typed.everyday.fields import FieldReader, kind_of
from policy_studio.language.typed.everyday.optional_fields import has, optional_reads, tested_in
from policy_studio.language.typed.everyday.tagger import ChoiceList, choice_lists, choice_words
from policy_studio.language.typed.field_index import verb_root
from policy_studio.language.typed.readers import calculations
from policy_studio.language.typed.readers.expressions import Untyped
from policy_studio.language.typed.readers.operands import Operand, typed
from policy_studio.language.typed.vocabulary import UNTYPED, Words, matched, matched_text
from policy_studio.logic.rules import Predicate
from policy_studio.logic.terms import Condition, Constant, Expression, Not, Operation, Read, all_of, opposite
from policy_studio.logic.values import DATE, NUMBER, TIME, Text, Type

DENIALS: Final = ("not", "neither")
# `more than 60 days after X` is after that day, and `more than 60 days before X` is before that one.
_IN_DATE_WORDS: Final = {
    "after": {">": "after", ">=": "on or after", "<": "before", "<=": "on or before"},
    "before": {">": "before", ">=": "on or before", "<": "after", "<=": "on or after"},
}
_STRICT: Final = {**phrases.COMPARATORS, **phrases.COMPARING_VERBS, **phrases.OPEN_BOUNDS}


def _phrase(words: Sequence[Word]) -> str:
    return " ".join(matched(words))


def _clock(words: Sequence[Word], has_time: bool) -> Operand:
    of = TIME if has_time else DATE
    return Operand(words, Operation("now" if has_time else "today", (), of), of)


def _is_time(operand: Operand) -> bool:
    return operand.type is not None and operand.type.base == "time"


class ComparisonReader(FieldReader):
    """Reads the everyday comparisons as strict ones. A record stands for the field that the comparison implies."""

    def operand(self, tree: Parse, context: ParseContext) -> Operand:
        if tree.name != "ago":
            return super().operand(tree, context)
        unit, subject = context.words(tree.children[1]), context.scope.subject
        has_time = unit[-1].key.removesuffix("s") in ("minute", "hour") or (
            isinstance(subject, Operand) and _is_time(subject)
        )
        return self._from_clock(tree, context, has_time)

    def _from_clock(self, tree: Parse, context: ParseContext, has_time: bool) -> Operand:
        """Return the moment that `12 months ago`, `30 days from now` or `older than 12 months` counts to."""
        words = context.words(tree)
        amount = next(self.operand(node, context) for node in tree.children if isinstance(node, Parse))
        direction = "after" if words[-1].key in ("now", "today", "future") else "before"
        unit = context.words(tree.child("TIME_UNIT"))
        return self._shifted(words, amount, unit, direction, _clock(words, has_time))

    def _shifted(
        self, words: Sequence[Word], amount: Operand, unit: Sequence[Word], direction: str, start: Operand
    ) -> Operand:
        return calculations.shifted(
            words, amount, unit, unit[-1]._replace(key=direction, text=""), start, self.vocabulary
        )

    # Optional fields

    def guarded(self, test: Condition, scope: SentenceScope, *, is_difference: bool = False) -> Condition:
        """Return the test, after a test for each optional field in it that the author has not tested.

        A difference is a denial in the logic, which none would meet, so it has those tests in any case.
        """
        guards: list[Condition] = []
        for read in dict.fromkeys(optional_reads(test, self.vocabulary)):
            is_field = self.vocabulary.predicates[read.predicate].is_input
            if read not in tested_in(scope):
                if scope.barrier in DENIALS or not is_field or not scope.implies_tests:
                    scope.untested.append(read)
                else:
                    words = next((words for found, words in scope.nullable if found == read), scope.sentence.words)
                    meant = English(self.vocabulary.predicates).condition(has(read))
                    self.infer("has", words, read.predicate, meant, scope)
                    scope.guarded.append(read)
                    guards.append(has(read))
                    continue
            if is_difference:
                guards.append(has(read))
        return all_of(*guards, test)

    # Comparisons

    def test(
        self, tree: Parse, subject: Operand, context: ParseContext, fields: Sequence[Predicate] | None = None
    ) -> Condition:
        """Return what a comparison says of the subject. `fields` are those that other words have pointed to."""
        if tree.name == "choices":
            hint = tree.child("FIELD_WORD")
            hinted = matched(context.words(hint)) if hint else ()
            return self.choices(tree.child("CHOICES"), hinted, subject, context.words(tree), context, fields)
        if tree.name == "window":
            return self._window(tree, subject, context, fields)
        first: Any = tree.children[0]
        if first.name in ("NONE", "CALENDAR"):
            with context.scope.under("not" if first.name == "NONE" else ""):
                return self.guarded(self._comparison(tree, subject, context), context.scope)
        words, nodes = context.words(tree), [node for node in tree.children if isinstance(node, Parse)]
        if [token.name for token in nodes[0].tokens] == ["VALUE_OF", "FIGURE"]:
            # `under the age of 18` names the field and gives its figure.
            noun, nodes = matched(context.words(nodes[0].children[0]))[1:-1], [nodes[0].children[1], *nodes[1:]]
            subject = self.value(noun, "", [subject], words, context.scope)
        is_age = first.name == "OLDER" or (nodes[0].name == "ago" and context.words(nodes[0])[-1].key == "old")
        if is_age and (kind := kind_of(subject)):
            dates = [field for root in ("dat", "birth") for field in self.indexed("ROOT", (root,), kind)]
            subject = self.implied(dates, subject, words, context)
        comparator, strict = self._comparator(tree, context)
        if first.name == "OLDER":
            others = [self._from_clock(tree, context, _is_time(subject))]
        else:
            if fields and len(fields) == 1:
                subject = self.implied(fields, subject, words, context)
            others = self._others(nodes, subject, context)
            if counts := self._counts(others, subject):
                subject = self.implied(counts, subject, words, context) if kind_of(subject) else subject
                others = list(map(_without_unit, others))
            if (kind := kind_of(subject)) and others[0].type and others[0].type.base != "record":
                subject = self.implied(self._fitting(others[0], kind, fields), subject, words, context)
                others = self._others(nodes, subject, context) if nodes[0].name == "ago" else others
        if is_age and strict == "equal to":
            raise Refusal(words, f"{quote(words)} would be true on one day only. Write “at least …” or “less than …”.")
        if first.name == "OLDER" or nodes[0].name in ("ago", "shift"):
            strict = _as_dates(strict, others[0])
        elif _phrase(comparator).startswith("up to") and typed(subject)[1].base in ("date", "time"):
            if _phrase(comparator) == "up to" and tree.child("INCLUSIVE") is None:
                message = "“up to” may include that day or not. Write “on or before” or “before”."
                raise Ambiguity(comparator, message, "on or before", "before")
            strict = "on or before" if strict == "at most" else "before"
        return self.related(strict, comparator, subject, others, words, context)

    def _others(self, nodes: Sequence[Parse], subject: Operand, context: ParseContext) -> list[Operand]:
        """Return what the subject is compared with. These may take a field's name or the clock's type from it."""
        scope = context.scope
        outer, scope.subject = scope.subject, subject
        others = [self.operand(node, context) for node in nodes]
        scope.subject = outer
        return others

    def _counts(self, figures: Sequence[Operand], subject: Operand) -> list[Predicate]:
        """Return the fields that count what the last figure names, as `number of nights` does for `7 nights`."""
        last = figures[-1]
        if not all(isinstance(it.expression, Constant) and it.words[0].kind == "number" for it in figures):
            return []
        if len(last.words) != 2 or last.words[1].key in self.vocabulary.units:
            return []
        keys = self.vocabulary.index.keys("COUNTED", matched(last.words[1:]))
        if isinstance(subject.expression, Read) and not kind_of(subject):
            return [self.vocabulary.predicates[key] for key in keys if key == subject.expression.predicate]
        return self.indexed("COUNTED", matched(last.words[1:]), kind_of(subject) or "")

    def _fitting(self, value: Operand, kind: str, fields: Sequence[Predicate] | None) -> list[Predicate]:
        """Return the fields that a record's comparison with this value could be about."""
        expression, of = typed(value)
        if fields and all(it.type and it.type.base == "date" for it in fields):
            return list(fields)
        if isinstance(expression, Constant) and of.base == "text":
            fitting = self.indexed("CHOICE", matched_text(str(expression.value)), kind)
        else:
            fitting = self.fields_for(value, kind)
        return [field for field in fitting if fields is None or field in fields]

    def _comparator(self, tree: Parse, context: ParseContext) -> tuple[Sequence[Word], str]:
        """Return the words that say how a comparison compares, and the strict words for them."""
        token = tree.child("COMPARATOR", "COMPARING_VERB", "OR_MORE", "DIFFERENT", "OLDER", "BETWEEN", "FROM", "ONE_OF")
        if token is None:
            return context.words(tree), "equal to"
        words = context.words(token)
        fixed = {"DIFFERENT": "different from", "BETWEEN": "between", "FROM": "between", "ONE_OF": "one of"}
        strict = fixed.get(token.name) or _STRICT.get(_phrase(words), _phrase(words))
        if token.name == "OLDER":
            strict = "more than" if words[0].key == "older" else "less than"
        if tree.child("INCLUSIVE") is not None and tagger.COMPARATORS.get(strict) in ("<", ">", "="):
            whole = context.words(tree)
            raise Refusal(
                whole, f"{quote(whole)} both includes its end and leaves it out. Write “at least” or “at most”."
            )
        return words, strict

    def related(
        self,
        strict: str,
        comparator: Sequence[Word],
        subject: Operand,
        others: Sequence[Operand],
        words: Sequence[Word],
        context: ParseContext,
    ) -> Condition:
        """Return the comparison that a strict comparator, or `different from`, makes of these operands."""
        is_difference = strict == "different from"
        others = [_in_type_of(subject, other, strict) for other in others]
        test = self.compare("equal to" if is_difference else strict, comparator, subject, others, words, context)
        test = replace(test, arguments=tuple(map(_as_declared, test.arguments)))
        read = test.arguments[0]
        for operand, given in zip(others, test.arguments[1:], strict=True):
            if isinstance(read, Read):
                self.note_choice(operand, given, read.predicate, context.scope)
        return self.guarded(Not(test) if is_difference else test, context.scope, is_difference=is_difference)

    def _window(
        self, tree: Parse, subject: Operand, context: ParseContext, fields: Sequence[Predicate] | None
    ) -> Condition:
        """Return `within 30 days of X`, which runs both ways, or a span that runs one way from X or from the clock."""
        words, unit = context.words(tree), context.words(tree.child("TIME_UNIT"))
        if kind := kind_of(subject):
            subject = self.implied(self._fitting(_clock(words, False), kind, fields), subject, words, context)
        operands = [self.operand(node, context) for node in tree.children if isinstance(node, Parse)]
        if tree.child("WITHIN") is not None:
            amount, start = operands
            side = context.words(tree.child("WITHIN_OF"))[0].key
        else:
            side = context.words(tree.children[0])[-1].key
            if not operands and (words[0].key != "within" or side in ("previous", "preceding")):
                message = f"{quote(words)} could be the calendar's, or run from today. Write a number, or two dates."
                raise Refusal(words, message)
            amount = operands[0] if operands else Operand(unit, Constant(1, NUMBER), NUMBER)
            start = _clock(words, _is_time(subject))
        looks_ahead = side in ("after", "from", "following", "next", "coming")
        first = start if looks_ahead else self._shifted(words, amount, unit, "before", start)
        last = self._shifted(words, amount, unit, "after", start) if looks_ahead or side == "of" else start
        if typed(subject)[1].base not in ("date", "time"):
            raise Refusal(words, f"{subject.description}, and only a date can be {quote(words)}. Use a date.")
        ends = (("on or after", first), ("on or before", last))
        return all_of(*(self.related(strict, words, subject, [end], words, context) for strict, end in ends))

    def measured(self, tree: Parse, subject: Operand, context: ParseContext) -> Condition:
        """Return a comparison after a verb that points to its field, as in `dated before …` or `worth over …`."""
        verb, kind = context.words(tree.children[0]), kind_of(subject)
        if kind is None:
            raise Refusal(verb, f"{subject.description}, and only a record can be {quote(verb)}. Leave that out.")
        root = verb_root(verb[verb[0].key == "last"].key)
        fields = [it for it in self.indexed("ROOT", (root,), kind) if it.type and it.type.base != "record"]
        if tree.children[0].name == "FIELD_ACTION":
            fields = [it for it in fields if it.type and it.type.base != "text"]
        if not fields and any(_phrase(verb)[:4] == known[:4] for known in phrases.AMOUNT_VERBS.split(" | ")):
            fields = [it for it in self.inputs(kind) if it.type and it.type.money]
        elif not fields and root == "dat":
            # None is plainly the record's own date, so even a lone date is only offered.
            dates = self.fields_for(_clock(verb, False), kind)
            if dates:
                raise self.several_fields(dates, subject, context.words(tree), context)
        if not fields:
            self.implied(fields, subject, verb, context)
        return self.test(tree.children[1], subject, context, fields)

    # Choices

    def choice_list(self, token: Token, context: ParseContext) -> tuple[list[Sequence[Word]], ChoiceList | None]:
        """Return the words of each choice in a token, and its list. A word such as `high-risk` has no list."""
        words = context.piece.words
        lists = choice_lists(words, matched(words), token.extent.start, self.vocabulary)
        found = next((it for it in lists if it.end == token.extent.stop), None)
        if found:
            return [words[item] for item in found.items], found
        (word,) = context.words(token)
        text = word.text.rpartition("-")[0]
        return [[word._replace(text=text, key=text.casefold(), end=word.start + len(text))]], None

    def fields_with(self, choice: Sequence[Word]) -> list[str]:
        """Return the keys of the fields that have this choice, which may be in the plural."""
        index, words = self.vocabulary.index, choice_words(choice)
        return index.keys("CHOICE", words) or index.keys("CHOICE_PLURAL", words)

    def choices(
        self,
        token: Token,
        hint: Words,
        subject: Operand,
        words: Sequence[Word],
        context: ParseContext,
        fields: Sequence[Predicate] | None = None,
        *,
        is_union: bool = False,
    ) -> Condition:
        """Return the condition that the subject is one of these choices. `hint` is a part of the field's name.

        `is_union` says that the words describe many records, so that `and` may join the choices.
        """
        scope, (items, found) = context.scope, self.choice_list(token, context)
        joiner = found.joiner if found else ""
        hint = hint if found else (context.words(token)[0].key.rpartition("-")[2],)
        if joiner == "and" and not is_union:
            raise Refusal(words, f"Nothing is {quote(words)} at once. Write “or”.")
        if joiner and scope.barrier in DENIALS and token.name != "MODIFYING_CHOICES":
            message = f"“not” could cover one of {quote(words)} or all. Write “neither … nor …” for all."
            raise Refusal(words, message)
        hinted = self.vocabulary.index.keys("FIELD_WORD", hint)
        if kind := kind_of(subject):
            common = [key for key in self.fields_with(items[0]) if all(key in self.fields_with(it) for it in items)]
            options = [self.vocabulary.predicates[key] for key in common if not hint or key in hinted]
            options = [it for it in options if it.argument_kinds == (kind,) and (fields is None or it in fields)]
            subject = self.implied(options, subject, words, context)
        read, of = typed(subject)
        if of is UNTYPED and isinstance(read, Read):
            raise Untyped(read.predicate)
        if not of.choices or (hint and not (isinstance(read, Read) and read.predicate in hinted)):
            raise Refusal(words, f"{subject.description}, with no choice {quote(words)}. Put text in double quotes.")
        others = [self.choice(item, _spelling(item, of.choices)) for item in items]
        with scope.under("neither" if joiner == "nor" else ""):
            test = self.related("one of" if joiner else "equal to", words, subject, others, words, context)
        return opposite(test) if joiner == "nor" else test


def _in_type_of(subject: Operand, figure: Operand, strict: str) -> Operand:
    """Return `zero` in the subject's unit, and a year as the date at which `before 2020` or `after 2020` turns."""
    of, word = subject.type, figure.words[0]
    if of is None or len(figure.words) > 1:
        return figure
    if word.key == "zero" and of.base == "number":
        return Operand(figure.words, Constant(0, of), of)
    day = {"before": (1, 1), "on or after": (1, 1), "after": (12, 31), "on or before": (12, 31)}.get(strict)
    if of.base == "date" and day and re.fullmatch("[12][0-9]{3}", word.key):
        return Operand(figure.words, Constant(date(int(word.key), *day), DATE), DATE)
    return figure


def _as_declared(value: Expression) -> Expression:
    """Return a choice with a type that has its declared spelling too, so that `open` and `Open` give equal terms."""
    if isinstance(value, Constant) and isinstance(value.value, Text):
        return Constant(value.value, Type("text", choices=(str(value.value),)))
    return value


def _without_unit(figure: Operand) -> Operand:
    assert isinstance(figure.expression, Constant)
    return Operand(figure.words, Constant(figure.expression.value, NUMBER), NUMBER)


def _spelling(item: Sequence[Word], choices: Sequence[str]) -> str:
    """Return the choice that these words write, perhaps in the plural, or "" if they write none."""
    words = choice_words(item)
    by_words = {matched_text(choice): choice for choice in choices}
    plurals = {many: choice for one, choice in by_words.items() if one for many in plural_forms(one)}
    return by_words.get(words) or plurals.get(words) or ""


def _as_dates(strict: str, shift: Operand) -> str:
    """Return the comparator for dates that `more than` or the like is before this shift."""
    operator = tagger.NUMBER_COMPARATORS.get(strict)
    if operator is None or not isinstance(shift.expression, Operation):
        return strict
    return _IN_DATE_WORDS[shift.expression.operator][operator]
