"""From the parse of a value to its expression."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.inflection import with_article
from policy_studio.language.lowering.datetimes import read_clock_time
from policy_studio.language.lowering.dialect import KindsOf
from policy_studio.language.lowering.rules import ParseContext
from policy_studio.language.lowering.scope import Binding, PredicateUse, SentenceScope, Site
from policy_studio.language.syntax.lexer import Word, quote, written
from policy_studio.language.syntax.parse_tree import Parse, Token
from policy_studio.language.typed.checks.untied_variables import nothing_to_refer_to
from policy_studio.language.typed.figures import read_figure
from policy_studio.language.typed.readers import calculations
from policy_studio.language.typed.readers.operands import Operand, choose_predicate, typed
from policy_studio.language.typed.types import argument_type
from policy_studio.language.typed.vocabulary import UNTYPED, TypedVocabulary, Words, joiner_of, matched, value_noun
from policy_studio.logic.rules import Predicate
from policy_studio.logic.terms import DATE_KIND, Comparison, Constant, Expression, Not, Operation, Read, all_of
from policy_studio.logic.values import DATE, TIME, TIME_OF_DAY, Text, Type


class Untyped(Exception):
    """A value is read whose type its own rules have not shown yet."""

    def __init__(self, key: str) -> None:
        super().__init__(key)
        self.key = key


def _noted(result: Operand, operands: Sequence[Operand], scope: SentenceScope) -> Operand:
    """Note the operation as a site, and return it."""
    operation = result.expression
    assert isinstance(operation, Operation)
    arguments = tuple(typed(operand)[0] for operand in operands)
    scope.sites.append(Site(replace(operation, arguments=arguments), tuple(tuple(it.words) for it in operands)))
    return result


class ExpressionReader:
    """Reads the values in a sentence. `kinds_of` and `in_data` give the kinds of the names that it may use."""

    def __init__(self, vocabulary: TypedVocabulary, kinds_of: Mapping[str, set[str]], in_data: KindsOf | None) -> None:
        self.vocabulary = vocabulary
        self.kinds_of = kinds_of  # of the names that the text lists
        self._in_data = in_data  # and of those in the data, for a question

    def choose(
        self, options: Sequence[Predicate], operands: Sequence[Operand], words: Sequence[Word], scope: SentenceScope
    ) -> tuple[Predicate, tuple[Expression, ...]]:
        """Return the one predicate among the options that the operands fit, with its arguments."""
        if len(options) == 1:
            return choose_predicate(options, operands, {}, words)
        in_data = {o.name: self._in_data(o.name) or () for o in operands if o.name and self._in_data}
        names = [operand.name for operand in operands if operand.name]
        kinds_of = {name: {*self.kinds_of.get(name, ()), *in_data.get(name, ())} for name in names}
        predicate, arguments = choose_predicate(options, operands, kinds_of, words)
        for operand, kind in zip(operands, predicate.argument_kinds, strict=True):
            if operand.name and in_data.get(operand.name):
                scope.rewrites.append((operand.words, f"the {kind} {written(operand.words)}"))
        return predicate, arguments

    def operand(self, tree: Parse, context: ParseContext) -> Operand:
        """Read a node of the grammar's values.

        In `parts`, a child is its words if it is a token, or else its operand.
        """
        words, form = context.words(tree), tree.name
        simple = {"literal": self._literal, "new": self._new, "reference": self._reference, "named": self._named}
        if form in simple:
            return simple[form](tree, words, context)
        if form == "value":
            return self.value(*self.value_parts(tree, context), words, context.scope)
        parts: list[Any] = [
            context.words(node) if isinstance(node, Token) else self.operand(node, context) for node in tree.children
        ]
        if form == "parenthesised":
            inner: Operand = parts[1]
            return Operand(words, inner.expression, inner.type, inner.name, inner.referents)
        for part in parts:
            if isinstance(part, Operand):
                calculations.require_a_value(part)
        if form == "band":
            return calculations.band(words, parts[0], parts[1::2])
        if form == "period_end":
            return calculations.period_end(words, parts[0], parts[1], self.vocabulary)
        if form == "time_of_day":
            return calculations.time_of_day(words, *parts)
        if form == "pick":
            return _noted(calculations.picked(words, parts[0], parts[1::2]), parts[1::2], context.scope)
        if form == "shift":
            return calculations.shifted(words, parts[0], parts[1], parts[2][0], parts[3], self.vocabulary)
        if form == "measure":
            return calculations.measured(words, parts[0], parts[1], parts[3])
        if form == "date_part":
            return calculations.date_part(words, *parts)
        calculate = calculations.rounded if form == "rounded" else calculations.arithmetic
        return _noted(calculate(words, *parts), parts[::2], context.scope)

    def _literal(self, tree: Parse, words: Sequence[Word], context: ParseContext) -> Operand:
        form = tree.children[0].name
        if form == "CLOCK":
            of = DATE if words[0].key == "today" else TIME
            return Operand(words, Operation("today" if of is DATE else "now", (), of), of)
        if form == "CLOCK_TIME":
            return Operand(words, Constant(read_clock_time(words), TIME_OF_DAY), TIME_OF_DAY)
        if form == "NAME":
            return Operand(words, name=" ".join(word.text for word in words))
        if form == "QUOTED":
            if not words[0].text:
                raise Refusal(
                    words,
                    "There is nothing between these quotes. To test for a blank, declare the field optional and "
                    "write “has no …”.",
                )
            of = Type("text", choices=(words[0].text,))
            return Operand(words, Constant(Text(words[0].text), of), of, words[0].text)
        figure = read_figure(words, self.vocabulary)
        if isinstance(figure.value, datetime) and self.vocabulary.zone.name != "UTC":
            context.scope.rewrites.append((words, figure.value.isoformat()))
        return Operand(
            words, figure, figure.type, words[0].text if len(words) == 1 and words[0].key.isdigit() else None
        )

    def _named(self, tree: Parse, words: Sequence[Word], context: ParseContext) -> Operand:
        """Read a name with its kind, such as `the claim C1`."""
        opening, name = (context.words(node) for node in tree.children)
        kind = matched(opening)
        if kind not in self.vocabulary.kinds:
            kind = kind[1:]  # It starts with `the`.
        of = Type("record", self.vocabulary.kinds[kind])
        if tree.children[1].name == "FIGURE" and not (len(name) == 1 and name[0].key.isdigit()):
            raise Refusal(name, f"{quote(name)} is a figure. If it is a name, put it in double quotes.")
        return Operand(words, Constant(" ".join(word.text for word in name), of), of)

    def _new(self, tree: Parse, words: Sequence[Word], context: ParseContext) -> Operand:
        """Read words that introduce a variable, such as `a claim`."""
        opening, scope = context.words(tree.children[0]), context.scope
        kind = self.vocabulary.kinds[matched(opening[1:])]
        if opening[0].key in ("every", "each") and not scope.in_conclusion:
            raise Refusal(
                opening, f"A condition cannot speak of {quote(opening)} directly. Write “for every {kind} where …, …”."
            )
        binding = self.binding(kind, words, tree.child("ROLE"), context, other=opening[0].key == "another")
        scope.introduce(binding, f"Write “there is no {kind} where …”.")
        return Operand(words, binding.variable, argument_type(kind))

    def binding(
        self, kind: str, words: Sequence[Word], role: Token | None, context: ParseContext, *, other: bool
    ) -> Binding:
        """Return a new variable of the kind. `role` is a name for it in brackets, and `other` is set by `another`."""
        scope = context.scope
        noun = f"other {kind}" if other else kind
        if role is not None:
            noun = " ".join(matched(context.words(role)[2:-1]))  # It stands in `(the …)`.
        if role is not None and any(binding.noun == noun for binding in scope.bindings):
            raise Refusal(
                context.words(role), f"“the {noun}” already names something in this sentence. Choose another name."
            )
        variable = scope.fresh(noun, kind)
        earlier = [binding.variable for binding in scope.bindings if binding.variable.kind == kind] if other else []
        if other and not earlier:
            raise Refusal(words, f"{quote(words)} follows no first {kind}. Write “{with_article(kind)}”.")
        return Binding(
            variable, noun, tuple(words), distinct=all_of(*(Not(Comparison("=", (variable, v))) for v in earlier))
        )

    def _reference(self, tree: Parse, words: Sequence[Word], context: ParseContext) -> Operand:
        if tree.children[0].name == "IT":
            return self.pronoun(words, context.scope)
        noun = " ".join(matched(words[1:]))
        if binding := context.scope.called(noun, words):
            return Operand(words, binding.variable, argument_type(binding.variable.kind))
        raise nothing_to_refer_to(words, noun, context.scope, self.vocabulary)

    def pronoun(self, words: Sequence[Word], scope: SentenceScope) -> Operand:
        """Return an operand for `it`, which could be any variable that is not a date."""
        referents = tuple(binding for binding in scope.bindings if binding.variable.kind != DATE_KIND)
        if not referents:
            raise Refusal(words, f"{quote(words)} has nothing to refer to. Write “a claim” or the like, or a name.")
        return Operand(words, referents=referents)

    def value_parts(self, tree: Parse, context: ParseContext) -> tuple[Words, str, list[Operand]]:
        """Return a value's noun, the word before its second argument, and its arguments."""
        noun: Words = ()
        joiner, operands = "", []
        for node in tree.children:
            words = context.words(node)
            if not isinstance(node, Token):
                operands.append(self.operand(node, context))
            elif node.name == "ARGUMENT_WORD":
                joiner = words[0].key
            else:
                noun = value_noun(node.name, matched(words))
                if node.name.startswith("ITS"):
                    operands.append(self.pronoun(words[:1], context.scope))
        return noun, joiner, operands

    def find_value(
        self, noun: Words, joiner: str, operands: Sequence[Operand], words: Sequence[Word], scope: SentenceScope
    ) -> tuple[Predicate, Read]:
        """Return the predicate that names this value, and the read of it, without noting that it is used."""
        options = [it for it in self.vocabulary.values_named(noun) if len(it.argument_kinds) == len(operands)]
        matching = [predicate for predicate in options if joiner_of(predicate) == joiner]
        if not matching:
            known = (options or self.vocabulary.values_named(noun))[0]
            raise Refusal(
                words, f"The policy has “{known.key}”, which {quote(words)} does not fit. Write it in that form."
            )
        predicate, arguments = self.choose(matching, operands, words, scope)
        scope.mention(predicate.key, words)
        return predicate, Read(predicate.key, arguments)

    def value(
        self, noun: Words, joiner: str, operands: Sequence[Operand], words: Sequence[Word], scope: SentenceScope
    ) -> Operand:
        """Return the operand that reads a value, and note its use. Raise Untyped if its type is not known yet."""
        predicate, read = self.find_value(noun, joiner, operands, words, scope)
        if predicate.type is UNTYPED:
            raise Untyped(predicate.key)
        scope.uses.append(PredicateUse(predicate.key, True, tuple(words)))
        scope.nullable.append((read, tuple(words)))
        return Operand(words, read, predicate.type)

    def path(self, tokens: Sequence[Token], start: Operand, context: ParseContext) -> Operand:
        """Read `claimant's grade` of the record that a total or a table's column is about."""
        operand, words = start, list[Word]()
        for token in tokens:
            words = [*words, *context.words(token)]
            noun = value_noun(token.name, matched(context.words(token)))
            operand = self.value(noun, "", [operand], words, context.scope)
        return operand
