"""Sentences over a declared vocabulary to rules and facts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.lowering.rules import (
    Head,
    ParseContext,
    RuleDraft,
)
from policy_studio.language.lowering.scope import Assertion, Binding, SentenceScope, Site
from policy_studio.language.syntax.lexer import Word, quote
from policy_studio.language.syntax.parse_tree import Parse, Token
from policy_studio.language.typed.checks import safety
from policy_studio.language.typed.readers import calculations
from policy_studio.language.typed.readers.conditions import ConditionReader
from policy_studio.language.typed.readers.expressions import Untyped
from policy_studio.language.typed.readers.operands import Operand, as_choice, fitted, typed
from policy_studio.language.typed.readers.text_tests import written_list
from policy_studio.language.typed.types import outside_declaration
from policy_studio.language.typed.vocabulary import UNTYPED
from policy_studio.logic.rules import Predicate
from policy_studio.logic.terms import (
    Comparison,
    Constant,
    Expression,
    Not,
    Read,
    Statement,
    Variable,
    all_of,
)

# This stands for the outcome of a table's sentence, until its rows give theirs.
BY_TABLE = Constant(None, UNTYPED)


class TypedReader(ConditionReader):
    """Reads the conclusions of rules and facts over a declared vocabulary, and checks their types."""

    def conclusion(self, tree: Parse, context: ParseContext) -> Head:
        scope = context.scope
        scope.in_conclusion = True
        known = len(scope.bindings)
        clause: Any = tree.child("clause") or tree
        subject, said = clause.children[0], clause.children[-1]
        if self.mode is None and clause is not tree:
            head = Head(
                "", (), True, claim=self.values.verb_phrase(said, self.values.operand(subject, context), context)
            )
        elif subject.name == "value" and (clause is tree or _gives_value(said)):
            head = self._value_head(subject, said, context)
        else:
            head = self._statement_head(subject, said, context, stands_alone=clause is tree)
        scope.in_conclusion = False
        if not scope.conclusion_first and self.mode in ("plain", None):
            _check_new_in_conclusion(scope, known)
        return head

    def _statement_head(self, subject: Parse, said: Any, context: ParseContext, *, stands_alone: bool) -> Head:
        """Return a conclusion that affirms or denies a statement, or that says that a value is none."""
        words = context.words(subject) + context.words(said)
        condition = (
            None if stands_alone else self.values.verb_phrase(said, self.values.operand(subject, context), context)
        )
        core = condition.condition if isinstance(condition, Not) else condition
        if isinstance(core, Statement):
            assertion = Assertion(
                core.predicate, core is condition, tuple(context.words(said)), tuple(context.words(subject))
            )
            context.scope.assertions.append(assertion)
            return self._head(core.predicate, core.arguments, core is condition, context.scope)
        if (
            isinstance(core, Comparison)
            and core.operator == "has"
            and core is not condition
            and isinstance(read := core.arguments[0], Read)
        ):
            # It gives the value none, and so neither reads it nor tests it.
            context.scope.uses.pop()
            context.scope.sites.pop()
            predicate = self.vocabulary.predicates[read.predicate]
            return self._head(
                read.predicate, read.arguments, self.outcome_for(predicate, None, words, context.scope), context.scope
            )
        raise Refusal(
            words,
            f"{quote(words)} is a test, and cannot be concluded. Conclude a wording, as in “A claim is late”, "
            "or give a value, as in “The excess of a claim is $0”.",
        )

    def _value_head(self, subject: Parse, said: Any, context: ParseContext) -> Head:
        """Return a conclusion that gives a value by an expression, a total or a table."""
        words, scope = context.words(subject), context.scope
        predicate, read = self.values.find_value(*self.values.value_parts(subject, context), words, scope)
        scope.assertions.append(Assertion(predicate.key, True, tuple(words)))
        scope.in_conclusion = False
        if isinstance(said, Token):
            return self._head(predicate.key, read.arguments, BY_TABLE, scope)
        if said.name == "total":
            total = self._total(said, context)
            operand: Operand | None = Operand(context.words(said), total, total.type)
        else:
            given = said.children[-1].children[0]
            operand = None if isinstance(given, Token) else self.values.operand(given, context)
        return self._head(predicate.key, read.arguments, self.outcome_for(predicate, operand, words, scope), scope)

    def outcome_for(
        self, predicate: Predicate, operand: Operand | None, words: Sequence[Word], scope: SentenceScope
    ) -> Expression:
        """Return the operand as what a rule gives for the value, or raise Refusal. No operand means none."""
        assert predicate.type is not None
        if operand and not predicate.type.is_list:
            calculations.require_a_value(operand)
        if operand is None:
            outcome: Expression = Constant(None, predicate.type)
        elif predicate.type.is_list:
            outcome = written_list(operand, predicate.type, predicate.key)
            _note_assignment(predicate, outcome, words, operand, scope)
        elif predicate.type is UNTYPED and not self.finding_types:
            raise Untyped(predicate.key)
        elif self.finding_types:
            return typed(operand)[0]
        else:
            where = f"“{predicate.key}”" + ("" if predicate.is_input else ", by its other rules,")
            outcome, refusal = as_choice(
                operand, fitted(operand, predicate.type, where), predicate.type, f"“{predicate.key}”"
            )
            if refusal and predicate.is_input:
                raise refusal
            _note_assignment(predicate, outcome, words, operand, scope)
        if isinstance(outcome, Constant) and (predicate.is_input or predicate.key not in self.vocabulary.needs_test):
            cause = None
            if predicate.is_input:
                cause = outside_declaration(predicate, outcome.value)
            elif outcome.value is None:
                cause = "no rule says that it can be"
            if cause:
                shown = quote(operand.words) if operand else "none"
                raise Refusal(
                    operand.words if operand else words,
                    f"“{predicate.key}” cannot be {shown}: {cause}. Correct one of the two.",
                )
        return outcome

    def _head(
        self, key: str, arguments: Sequence[Expression], outcome: bool | Expression, scope: SentenceScope
    ) -> Head:
        """Return a head whose arguments are variables and names.

        `a claim's claimant` becomes an employee who is that claimant.
        """
        simple: list[Variable | Constant] = []
        provided = []
        for argument, kind in zip(arguments, self.vocabulary.predicates[key].argument_kinds, strict=True):
            if not isinstance(argument, Variable | Constant):
                variable = scope.fresh(f"{kind} concerned", kind)
                provided.append(Comparison("=", (argument, variable)))
                argument = variable
            simple.append(argument)
        return Head(key, tuple(simple), outcome, all_of(*provided))

    def check(self, draft: RuleDraft, scope: SentenceScope, introduced: Sequence[Binding]) -> None:
        if not self.finding_types and draft.head.outcome is not BY_TABLE:
            safety.check_rule(draft, scope, self.vocabulary, self.mode)


def _note_assignment(
    predicate: Predicate, outcome: Expression, words: Sequence[Word], operand: Operand, scope: SentenceScope
) -> None:
    given = Comparison("=", (Read(predicate.key, ()), outcome))
    scope.sites.append(Site(given, (tuple(words), tuple(operand.words)), is_assignment=True))


def _check_new_in_conclusion(scope: SentenceScope, known: int) -> None:
    """Warn of `If …, then a claim is …`, which means every claim. Refuse it if the conditions have a claim too.

    `known` is the number of variables that the conditions introduced.
    """
    for new in scope.bindings[known:]:
        if new.words[0].key in ("every", "each", "all"):
            continue
        message = f"{quote(new.words)} is new in the conclusion, so it means every {new.variable.kind}."
        refusal = Refusal(new.words, f"{message} Write “the {new.noun}” or “every {new.variable.kind}”.")
        if any(earlier.variable.kind == new.variable.kind for earlier in scope.bindings[:known]):
            raise refusal
        scope.warnings.append(refusal)


def _gives_value(verb_phrase: Parse) -> bool:
    """Return whether the verb phrase is `is` and a value, or `is none`."""
    core: Any = verb_phrase.children[-1]
    plain = len(verb_phrase.children) == 2 and core.name == "comparison" and len(core.children) == 1
    return bool(plain and core.children[0].name != "CALENDAR")
