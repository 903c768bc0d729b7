"""What is said of a subject: a yes/no predicate, a comparison, or a test for none."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from policy_studio.language.diagnostics import Objection, Refusal, closest, did_you_mean
from policy_studio.language.literals import value_text
from policy_studio.language.lowering import periods
from policy_studio.language.lowering.deontic import affirmed_modal
from policy_studio.language.lowering.rules import ParseContext
from policy_studio.language.lowering.scope import PredicateUse, SentenceScope, Site
from policy_studio.language.objections.quoting import list_in_quotes
from policy_studio.language.printer import UNLISTED
from policy_studio.language.syntax.lexer import Word, keys, quote, written
from policy_studio.language.syntax.parse_tree import Parse, Token
from policy_studio.language.typed.readers.calculations import day_of, require_a_value
from policy_studio.language.typed.readers.expressions import ExpressionReader
from policy_studio.language.typed.readers.operands import Operand, as_choice, fitted, typed
from policy_studio.language.typed.readers.text_tests import spaced_text, text_test
from policy_studio.language.typed.tagger import COMPARATORS, DATE_COMPARATORS, NUMBER_COMPARATORS
from policy_studio.language.typed.types import argument_type, type_text
from policy_studio.language.typed.vocabulary import ARGUMENT, matched, matched_text
from policy_studio.logic.operators import ComparisonOperator
from policy_studio.logic.terms import (
    Comparison,
    Condition,
    Constant,
    Expression,
    Given,
    Not,
    Read,
    Statement,
    Term,
    Variable,
    opposite,
)
from policy_studio.logic.values import TIME_OF_DAY, Type

_DENIALS = ("NOT", "DO_NOT", "HAS_NO", "HAS_NOT")
_OPERATORS: dict[str, ComparisonOperator] = {**COMPARATORS, "between": "between", "one of": "one of"}
_COMPARE_WITH = {
    "number": "“more than”, “less than”, “at least” or “at most”",
    "text": "“is” or “is one of”",
    "record": "“is”",
}
_HAS_NO = (("has", "no"), ("have", "no"))


def denied(tree: Parse, context: ParseContext) -> bool:
    """Return whether a verb phrase has a `not` or a `has no`."""
    for node in tree.children:
        if node.name in _DENIALS or (node.name in ("HAVE", "phrase") and keys(context.words(node)[:2]) in _HAS_NO):
            return True
    return False


def _check_order(phrase: str, comparator: Sequence[Word], leader: Operand, of: Type) -> None:
    """Refuse to order texts or records, or to compare numbers in the words for dates, or dates in those for numbers."""
    base = "time" if of == TIME_OF_DAY else of.base
    unfit = DATE_COMPARATORS if base == "number" else NUMBER_COMPARATORS
    if base in ("text", "record") or phrase in unfit:
        advice = _COMPARE_WITH.get(base, "“before”, “after”, “on or before” or “on or after”")
        message = f"{leader.description}, so it cannot be {quote(comparator)} something. Compare it with {advice}."
        raise Refusal(comparator, message)


class VerbPhraseReader(ExpressionReader):
    """Reads verb phrases, and the values in them."""

    def verb_phrase(
        self, tree: Parse, subject: Operand, context: ParseContext, last: Operand | None = None
    ) -> Condition:
        """Return what a verb phrase says of the subject.

        The node is a `verb_phrase`, a `bare` one, or a question. `last` is a last argument that the words
        leave open.
        """
        is_denied, scope = denied(tree, context), context.scope
        with scope.under("not" if is_denied and not scope.in_conclusion else ""):
            condition = self.affirmed(tree, subject, last, is_denied, context)
        return opposite(condition) if is_denied else condition

    def affirmed(
        self, tree: Parse, subject: Operand, last: Operand | None, is_denied: bool, context: ParseContext
    ) -> Condition:
        """Return what a verb phrase says of the subject, but for its `not`."""
        core: Any = tree.children[-1]
        if core.name == "phrase":
            return self._statement(tree, subject, last, is_denied, context)
        if core.name == "text_test":
            return self._text_test(core, subject, context)
        if core.name == "stated":
            return self.given(typed(subject)[0], subject.words, context.scope)
        if core.name in ("weekday", "same_period"):
            return self._in_period(core, subject, context)
        if core.name != "possession":
            return self._comparison(core, subject, context)
        scope, words = context.scope, tuple(context.words(tree))
        noun, joiner, operands = self.value_parts(core, context)
        predicate, read = self.find_value(noun, joiner, [subject, *operands], words, scope)
        scope.uses.append(PredicateUse(predicate.key, True, words))
        test = Comparison("has", (read,))
        scope.sites.append(Site(test, (words,)))
        return test

    def _text_test(self, tree: Any, subject: Operand, context: ParseContext) -> Comparison:
        verb, words = map(context.words, tree.children)
        sought = spaced_text(words, verb) or self.operand(tree.children[1], context)
        test = text_test(subject, verb, sought)
        context.scope.sites.append(Site(test, (tuple(subject.words), tuple(words))))
        return test

    def given(self, asked: Term, words: Sequence[Word], scope: SentenceScope) -> Given:
        """Return the test whether the data states a field or a yes/no input."""
        predicate = self.vocabulary.predicates[asked.predicate] if isinstance(asked, Read | Statement) else None
        if not isinstance(asked, Read | Statement) or not (
            predicate and predicate.is_input and len(asked.arguments) == 1
        ):
            message = "is not a declared input of one record, and only such an input can be given in the data."
            raise Refusal(words, f"{quote(words)} {message}")
        # The test does not read the value, which therefore needs no test for none.
        scope.nullable[:] = [(read, place) for read, place in scope.nullable if read is not asked]
        return Given(asked.predicate, asked.arguments)

    def _in_period(self, tree: Parse, subject: Operand, context: ParseContext) -> Comparison:
        """Return `is a Sunday`, or `is in the same month as …`."""
        how = context.words(tree.children[0])
        day = day_of(subject, how)
        if tree.name == "weekday":
            return periods.on_weekday(day, how[1].key)
        name, other = how[3:-1], self.operand(tree.children[1], context)
        return periods.same_period(self.vocabulary.periods[matched(name)], written(name), day, day_of(other, how))

    def _statement(
        self, tree: Parse, subject: Operand, last: Operand | None, is_denied: bool, context: ParseContext
    ) -> Statement:
        """Return the yes/no predicate that the phrase names, with its arguments."""
        phrase = tree.children[-1]
        opening, *rest = phrase.children
        operands, tail = [subject], list[str]()
        for node in rest:
            words = context.words(node)
            if isinstance(node, Token):
                tail += matched(words)
            else:
                operands.append(subject if keys(words) == ("itself",) else self.operand(node, context))
                tail.append(ARGUMENT)
        if last:
            operands.append(last)
            tail.append(ARGUMENT)
        found = matched(context.words(opening))
        starts = self.vocabulary.openings.get((opening.name, found)) or self.vocabulary.irregular_openings[found]
        if (modal := tree.child("MODAL")) is not None:
            verb = context.words(modal)[0].key
            verb = affirmed_modal(verb) if is_denied else verb
            known, starts = min(starts), {(verb, *start[1:]) for start in starts}
        else:
            known = min(starts)
        options = [
            self.vocabulary.predicates[key]
            for start in sorted(starts)
            for key in self.vocabulary.statements.get((*start, *tail), ())
        ]
        words = context.words(tree)
        if not options:
            similar = [
                key
                for signature, known_keys in self.vocabulary.statements.items()
                if signature[: len(known)] == known
                for key in known_keys
            ]
            raise Refusal(
                words,
                f"{quote(words)} is neither declared nor concluded. The policy has “{similar[0]}”. Write it in that "
                "form.",
            )
        predicate, arguments = self.choose(options, operands, words, context.scope)
        context.scope.mention(predicate.key, context.words(phrase))
        if not context.scope.in_conclusion:
            context.scope.uses.append(PredicateUse(predicate.key, not is_denied, tuple(words)))
        return Statement(predicate.key, arguments)

    def _comparison(self, tree: Parse, subject: Operand, context: ParseContext) -> Condition:
        """Return a comparison of the subject with other values, with a calendar or with none."""
        first = tree.children[0]
        form, words = first.name, context.words(first)
        if form == "NONE":
            test = Comparison("has", (typed(subject)[0],))
            context.scope.sites.append(Site(test, (tuple(subject.words),)))
            return Not(test)
        if form == "CALENDAR":
            moment, of = typed(subject)
            if of.base not in ("date", "time"):
                raise Refusal(
                    subject.words, f"{subject.description}, and only a date can be {quote(words)}. Use a date."
                )
            name = next(name for name in self.vocabulary.calendars if matched_text(name) == matched(words[1:]))
            if name in self.vocabulary.days:  # A list is kept as the calendar of all the other days.
                return Not(Comparison("calendar", (moment,), name, sugar=UNLISTED))
            return Comparison("calendar", (moment,), name)
        others = [self.operand(node, context) for node in tree.children if not isinstance(node, Token)]
        phrase = " ".join(keys(words)) if isinstance(first, Token) else "equal to"
        return self.compare(phrase, words, subject, others, context.words(tree), context)

    def compare(
        self,
        phrase: str,
        comparator: Sequence[Word],
        subject: Operand,
        others: Sequence[Operand],
        words: Sequence[Word],
        context: ParseContext,
    ) -> Comparison:
        """Return the comparison that a phrase such as `at least` makes. `comparator` are the author's words for it."""
        operator = _OPERATORS[phrase]
        if operator == "one of" and len(others) == 1 and "," in others[0].words[-1].key:
            message = f"{quote(others[0].words)} reads as one number. For a list, put a space after each comma."
            raise Refusal(others[0].words, message)
        for operand in (subject, *others):
            if operand.type != TIME_OF_DAY:
                require_a_value(operand)
        leader = self._leader([subject, *others])
        of = typed(leader)[1]
        if operator not in ("=", "one of"):
            _check_order(phrase, comparator, leader, of)
        arguments = tuple(self._compared(operand, leader, of, context) for operand in (subject, *others))
        limits = [argument.value for argument in arguments[1:] if isinstance(argument, Constant)]
        if operator == "between" and len(limits) == 2 and limits[0] > limits[1]:  # type: ignore[operator]
            advice = "Write two conditions with “or”" if of == TIME_OF_DAY else "Put the lower end first"
            raise Refusal(words, f"Nothing is {quote(words)}. {advice}.")
        if isinstance(arguments[0], Variable) and others[0].expression is None and others[0].name and operator == "=":
            self._refuse_misspelt_phrase(others[0].words, others[0].name)
        if operator == "one of" and len(others) == 1:
            context.scope.objections += list_in_quotes(others[0].words)
        comparison = Comparison(operator, arguments)
        context.scope.sites.append(Site(comparison, tuple(tuple(operand.words) for operand in (subject, *others))))
        return comparison

    def _leader(self, operands: Sequence[Operand]) -> Operand:
        """Return the operand whose type the others must have, which is best one that is no literal."""
        with_types = [operand for operand in operands if operand.expression is not None]
        if with_types:
            return next((it for it in with_types if not isinstance(it.expression, Constant)), with_types[0])
        for operand in operands:
            if operand.name and len(kinds := self.kinds_of.get(operand.name, ())) == 1:
                of = argument_type(min(kinds))
                return Operand(operand.words, Constant(operand.name, of), of)
        return operands[0]

    def _compared(self, operand: Operand, leader: Operand, of: Type, context: ParseContext) -> Expression:
        """Return an operand as a value of the leader's type, or refuse it."""
        expression = fitted(operand, of, quote(leader.words))
        if not isinstance(leader.expression, Read):
            return expression
        expression, refusal = as_choice(operand, expression, of, quote(leader.words))
        if refusal and self.vocabulary.predicates[leader.expression.predicate].is_input:
            raise refusal
        if refusal:
            context.scope.objections.append(Objection(refusal, refusal.message, *refusal.remedies))
        figure = expression.value if isinstance(expression, Constant) and not expression.type.percent else 0
        if of.percent and isinstance(figure, int | Fraction) and figure > 1:
            message = (
                f"{quote(leader.words)} is {type_text(of)}, and {quote(operand.words)} would be "
                f"{value_text(figure, of)}. Add “%”."
            )
            raise Refusal(operand.words, message, f"{operand.words[-1].text}%")
        return expression

    def _refuse_misspelt_phrase(self, words: Sequence[Word], name: str) -> None:
        """Refuse `the claim is Payble`, which must not become a test of the claim's name."""
        phrases = [" ".join(signature[1:]) for signature in self.vocabulary.statements if signature[0] == "is"]
        if name not in self.kinds_of and (suggestion := closest(name, phrases)):
            message = f"{quote(words)} reads as a record's name. If it is one, put it in double quotes."
            raise Refusal(words, message + did_you_mean(suggestion), suggestion)
