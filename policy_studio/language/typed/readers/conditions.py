"""Conditions and totals over a declared vocabulary."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.inflection import plural
from policy_studio.language.lowering.rules import (
    ParseContext,
)
from policy_studio.language.lowering.scope import Binding
from policy_studio.language.syntax.lexer import quote, written
from policy_studio.language.syntax.parse_tree import Parse, Token
from policy_studio.language.typed.checks import safety
from policy_studio.language.typed.readers import calculations
from policy_studio.language.typed.readers.expressions import Untyped
from policy_studio.language.typed.readers.operands import Operand, record_of, typed
from policy_studio.language.typed.readers.parsing import TypedParser
from policy_studio.language.typed.types import argument_type
from policy_studio.language.typed.vocabulary import matched
from policy_studio.logic.operators import AggregateOperator
from policy_studio.logic.terms import (
    DATE_KIND,
    Aggregate,
    Comparison,
    Condition,
    Constant,
    Expression,
    Not,
    Some,
    Statement,
    all_of,
    free_variables,
)
from policy_studio.logic.values import NUMBER

_AGGREGATES: dict[str, AggregateOperator] = {
    "total": "total", "average": "average", "highest": "highest", "lowest": "lowest",
    "latest": "highest", "earliest": "lowest",
}  # fmt: skip


class ConditionReader(TypedParser):
    """Reads clauses, and all that ranges over records or dates: `there is`, `for every` and totals."""

    def item(self, tree: Parse, context: ParseContext) -> Condition:
        try:
            if tree.name == "given":
                return self._given(tree, context)
            return self._quantified(tree, context) if tree.name in ("some", "every") else self._clause(tree, context)
        except Untyped:
            if self.finding_types:
                return Statement("", tuple(binding.variable for binding in context.scope.bindings))
            raise

    def _given(self, tree: Parse, context: ParseContext) -> Condition:
        """Return `it is given whether …`, or `it is not given whether …`."""
        opening, clause = tree.children
        with context.scope.under("given"):
            statement = self._clause(clause, context)
        statement = statement.condition if isinstance(statement, Not) else statement  # Either way it is one question.
        if not isinstance(statement, Statement):
            message = f"{quote(context.words(clause))} is no yes/no input. Of a value, write “… is given”."
            raise Refusal(context.words(clause), message)
        test = self.values.given(statement, context.words(clause), context.scope)
        context.scope.subject, context.scope.last_verb = None, ""
        return Not(test) if "not" in matched(context.words(opening)) else test

    def _clause(self, tree: Any, context: ParseContext) -> Condition:
        """Return the condition of a clause, which may take its subject and its verb from the one before."""
        scope, words = context.scope, context.words(tree)
        if tree.name == "clause":
            scope.subject, scope.last_verb = None, ""
            scope.subject, tree = self.values.operand(tree.children[0], context), tree.children[1]
        elif self.finding_types and scope.subject is None:
            raise Untyped("")
        if not isinstance(scope.subject, Operand):
            raise Refusal(
                words,
                f"{quote(words)} is not a whole condition. Write its subject and its verb, as in “the claim is late”.",
            )
        core = tree.children[-1]
        equality = core.name == "comparison" and not isinstance(core.children[0], Token)
        if tree.name == "bare":
            joiner = context.piece.words[tree.extent.start - 1].key if tree.extent.start else ""
            # `is more than A and B` must never become "is more than A, and is B".
            follows = scope.last_verb == "cell" or (
                scope.last_verb == "equals" and (joiner in ("or", ",") or self.denies(tree))
            )
            if not scope.last_verb or (equality and not follows):
                raise Refusal(
                    words, f"{quote(words)} lacks its verb. Repeat it, as in “is more than A and is more than B”."
                )
        if scope.last_verb != "cell" or tree.name != "bare":
            if equality:
                scope.last_verb = "equals"
            elif tree.name == "bare" or tree.child("IS") is not None:
                scope.last_verb = "is"
            else:
                scope.last_verb = ""
        return self.values.verb_phrase(tree, scope.subject, context)

    def _member(self, tree: Parse, context: ParseContext) -> Binding:
        """Return the variable that `there is`, `for every`, `which` or a total ranges over."""
        if (dates := tree.child("dates")) is not None:
            return self._dates(dates, context)
        token = tree.child("KIND", "KINDS")
        found = matched(context.words(token))
        other = found not in self.vocabulary.kinds or context.piece.words[token.extent.start - 1].key == "another"
        kind = self.vocabulary.kinds[found if found in self.vocabulary.kinds else found[1:]]
        if kind == DATE_KIND:
            raise Refusal(
                context.words(token),
                "There are endless dates, so none can be searched for. Write “a date between … and …”.",
            )
        return self.values.binding(kind, context.words(token), tree.child("ROLE"), context, other=other)

    def _dates(self, tree: Parse, context: ParseContext) -> Binding:
        """Return the variable of `a date between A and B`, whose restriction is that range."""
        words, role = context.words(tree.children[0]), tree.child("ROLE")
        if role is None and any(binding.variable.kind == DATE_KIND for binding in context.scope.bindings):
            message = "This sentence already has a date, so the new one needs a name."
            raise Refusal(words, f"{message} Write “{written(words)} (the day)”, and later “the day”.")
        with context.scope.under("between"):
            ends = [self.values.operand(node, context) for node in tree.children if isinstance(node, Parse)]
        member = self.values.binding(DATE_KIND, words, role, context, other=False)
        days = (calculations.day_of(end, context.words(tree)[:1]) for end in ends)
        return member._replace(restriction=Comparison("between", (member.variable, *days)))

    def _where(self, tree: Parse, context: ParseContext, member: Binding) -> Condition:
        """Return the condition that a member must meet."""
        where = tree.child("where")
        if where is None:
            return member.distinct
        if where.child("BULLETS") is not None:
            return all_of(member.distinct, *self.bullets(context.words(where), context))
        return all_of(member.distinct, self._about(where.child("conditions"), context, member))

    def _about(self, tree: Parse, context: ParseContext, member: Binding, first: int = 0) -> Condition:
        """Return inline conditions. They run to the end, so each from `first` on must mention the member."""
        context.scope.subject = None
        parts = self.condition_parts(tree, context)
        for item, part in list(zip(tree.children[::2], parts, strict=True))[first:]:
            if member.variable not in free_variables(part) and (item.name != "group" or len(parts) > 1):
                raise Refusal(
                    context.words(item),
                    f"{quote(context.words(item))} does not mention the {member.noun}, so it may not be meant to fall "
                    "under “where”. Move it before that part, or use bullets.",
                )
        return self.joined(tree, context, parts)

    def _quantified(self, tree: Parse, context: ParseContext) -> Condition:
        """Return the condition of `there is`, `there is no` or `for every`."""
        scope, member = context.scope, self._member(tree, context)
        with scope.own(member) as outer:
            condition = self._where(tree, context, member)
            if tree.name == "every":
                known = len(scope.bindings)
                claim = self.within(self._about(tree.child("conditions"), context, member, 1), scope.bindings[known:])
                del scope.bindings[known:]
                # It is kept as one part, so that it can be said back as "for every".
                condition = all_of(condition, Not(claim))
            plain = len(scope.bindings) == outer + 1
            condition = all_of(member.restriction, self.within(condition, scope.bindings[outer + 1 :]))
            found = Some(member.variable, condition, tree.name == "every" and plain)
        return found if tree.child("THERE_IS") is not None else Not(found)

    def within(self, condition: Condition, bindings: Sequence[Binding]) -> Condition:
        safety.refuse_loose_dates(bindings)
        return super().within(condition, bindings)

    def _total(self, tree: Parse, context: ParseContext) -> Aggregate:
        """Return a total. For `the line with the highest …` it has the type of that record, and is lowered later."""
        scope, member = context.scope, self._member(tree, context)
        opening, kind = tree.children[0], member.variable.kind
        word = context.words(opening)[-1]
        amount: Expression = Constant(1, NUMBER)
        operator: AggregateOperator = "number"
        of = NUMBER
        with scope.own(member) as outer:
            if opening.name != "COUNT":
                tested = len(scope.nullable)
                operand = self._amount(tree, member, context)
                del scope.nullable[tested:]  # A total skips what is none.
                amount = typed(operand)[0]
                if opening.name == "DIFFERENT_VALUES":
                    operator = "different"
                else:
                    operator, of = _AGGREGATES[word.key], calculations.total_type(word, operand)
            condition = self.within(self._where(tree, context, member), scope.bindings[outer + 1 :])
        if opening.name == "RECORD_WITH":
            of, named = argument_type(kind), context.words(opening)[1:-3]
            if self.vocabulary.kinds.get(matched(named), self.vocabulary.kinds.get(matched(named[1:]))) != kind:
                raise Refusal(named, f"The record is one of the {plural(kind)}, so it cannot be {quote(named)}.")
        return Aggregate(operator, member.variable, all_of(member.restriction, condition), amount, of)

    def _amount(self, tree: Parse, member: Binding, context: ParseContext) -> Operand:
        """Return what a total takes of each member: a value's name, or an expression in parentheses."""
        if (node := tree.child("amount")) is None:
            path = [node for node in tree.children if isinstance(node, Token) and node.name in ("NOUN", "POSSESSED")]
            operand = self.values.path(path, record_of(member), context)
        else:
            with context.scope.under("the total"):
                operand = self.values.operand(node.children[1], context)
            if member.variable not in free_variables(typed(operand)[0]):
                message = f"{quote(operand.words)} does not mention the {member.noun}, so it is the same for each."
                raise Refusal(operand.words, f"{message} Use “the {member.noun}” in it.")
        calculations.require_a_value(operand)
        return operand
