"""Sentences over a declared vocabulary to rules and facts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.inflection import plural
from policy_studio.language.lowering.dialect import KindsOf
from policy_studio.language.lowering.rules import (
    Head,
    ParseContext,
    RuleDraft,
    RuleReader,
    differing_words,
    missing_stop,
)
from policy_studio.language.lowering.scope import Assertion, Binding, SentenceScope, Site
from policy_studio.language.syntax import parser
from policy_studio.language.syntax.lexer import Word, quote, written
from policy_studio.language.syntax.parse_tree import Parse, Token
from policy_studio.language.syntax.source import Piece, Role
from policy_studio.language.typed.checks import safety
from policy_studio.language.typed.learning.phrasing import roles_in
from policy_studio.language.typed.readers import calculations
from policy_studio.language.typed.readers.expressions import Untyped
from policy_studio.language.typed.readers.messages import why_unreadable
from policy_studio.language.typed.readers.operands import Operand, as_choice, fitted, record_of, typed
from policy_studio.language.typed.readers.text_tests import written_list
from policy_studio.language.typed.readers.verb_phrases import VerbPhraseReader
from policy_studio.language.typed.tagger import YIELDING, tag, with_irregular_plurals
from policy_studio.language.typed.types import argument_type, outside_declaration
from policy_studio.language.typed.vocabulary import UNTYPED, TypedVocabulary, Words, matched
from policy_studio.logic import limits
from policy_studio.logic.operators import AggregateOperator
from policy_studio.logic.rules import Mode, Predicate
from policy_studio.logic.terms import (
    DATE_KIND,
    Aggregate,
    Comparison,
    Condition,
    Constant,
    Expression,
    Not,
    Read,
    Some,
    Statement,
    Variable,
    all_of,
    free_variables,
)
from policy_studio.logic.values import NUMBER

# A slip in a declaration can spoil every sentence, and finding what each one meant is slow.
_MOST_SUGGESTIONS = 20
_AGGREGATES: dict[str, AggregateOperator] = {
    "total": "total", "average": "average", "highest": "highest", "lowest": "lowest",
    "latest": "highest", "earliest": "lowest",
}  # fmt: skip
# This stands for the outcome of a table's sentence, until its rows give theirs.
BY_TABLE = Constant(None, UNTYPED)


class TypedReader(RuleReader):
    """Reads rules and facts over a declared vocabulary, and checks their types."""

    GRAMMAR: ClassVar[str] = "typed"
    ROLES: ClassVar[dict[str, Role | None]] = {
        **dict.fromkeys(("NEW", "REFERENCE", "IT", "KIND", "KINDS", "ROLE", "NAMED", "DATES"), "variable"),
        **dict.fromkeys(("FIGURE", "QUOTED", "CLOCK", "CLOCK_TIME", "NONE", "WEEKDAY"), "literal"),
        **dict.fromkeys(("VERB", "BASE_VERB", "MODAL_VERB", "PARTICIPLE", "COMPLEMENT", "PART", "LAST_PART"), "term"),
        **dict.fromkeys(("NOUN", "NOUN_2", "POSSESSED", "POSSESSED_2", "ITS_VALUE", "ITS_VALUE_2", "CALENDAR"), "term"),
        **dict.fromkeys(("VALUE_OF", "VALUE_2_OF", "CONSTANT"), "term"),
        "NAME": "name",
    }

    def __init__(self, vocabulary: TypedVocabulary, kinds_of: Mapping[str, set[str]], in_data: KindsOf | None) -> None:
        self.vocabulary = vocabulary
        self.values = VerbPhraseReader(vocabulary, kinds_of, in_data)
        self.mode: Mode | None = "plain"  # of the rule being read; None for a guarantee
        self.finding_types = False  # only the type of a rule's outcome is wanted, so its conditions may wait
        self.suggestions_left = _MOST_SUGGESTIONS
        self._roles: tuple[Piece | None, Mapping[Words, str]] = None, {}

    # Choosing a parse

    def begin(self, sentence: Piece) -> None:
        """Start on a sentence, and find the names that it gives its variables in brackets."""
        if self._roles[0] is not sentence:
            self._roles = sentence, roles_in(sentence.all_words(), self.vocabulary)

    def tag(self, words: Sequence[Word], has_bullets: bool) -> parser.Lattice:
        return tag(words, self.vocabulary, self._roles[1], has_bullets)

    def _parse(self, words: Sequence[Word], start: str, has_bullets: bool) -> tuple[parser.Lattice, parser.Parsed]:
        tagged = self.tag(words, has_bullets)
        parsed = parser.parse(self.GRAMMAR, start, tagged)
        if not parsed.trees:
            retried = parser.parse(self.GRAMMAR, start, with_irregular_plurals(tagged, words, self.vocabulary))
            if retried.trees:
                return tagged, retried
        return tagged, parsed

    def parses(self, piece: Piece, start: str, scope: SentenceScope) -> Sequence[Parse]:
        tagged, parsed = self._parse(piece.words, start, bool(piece.bullets))
        if not parsed.trees and not scope.is_everyday:
            raise Refusal(piece.words, "")  # The everyday forms are tried next, and they say what is wrong.
        if not parsed.trees:
            run_on = missing_stop(
                piece.words, lambda words: bool(self._parse(words, start, False)[1].trees), parsed.reached
            )
            self.suggestions_left -= 1

            def reaches(words: Sequence[Word]) -> int:
                return self._parse(words, start, bool(piece.bullets))[1].reached

            search = reaches if self.suggestions_left >= 0 else None
            raise run_on or why_unreadable(piece.words, tagged, parsed, self.vocabulary, search)
        if parsed.trees[0].height > 2 * limits.NESTING:
            raise Refusal(
                piece.words, f"Terms nest at most {limits.NESTING} deep. Give a part of this a name of its own."
            )
        return parsed.trees

    def rank(self, tree: Parse) -> int:
        """Rank by the fewest forms that yield to the policy's own terms, and then by the fewest words read as names.

        A capital makes a name only where no known term fits.
        """
        names = sum(token.extent.stop - token.extent.start for token in tree.tokens if token.name == "NAME")
        return sum(token.name in YIELDING for token in tree.tokens) * (limits.SENTENCE_WORDS + 1) + names

    def ambiguity(self, piece: Piece, first: Parse, second: Parse) -> Refusal:
        words = differing_words(piece, first, second)
        return Refusal(
            words, f"{quote(words)} has two readings here. Use parentheses or bullets, or rename one of the terms."
        )

    def denies(self, tree: Parse) -> bool:
        verb_phrase = tree.children[-1] if tree.name == "clause" else tree
        return not isinstance(verb_phrase, Token) and verb_phrase.child("NOT") is not None

    # Conditions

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

    # Conclusions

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
