"""The sentences that say what a batch decides, and which rows it refuses."""

from __future__ import annotations

from typing import Any, Final

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.inflection import counted
from policy_studio.language.lowering.dialect import OutcomeDraft
from policy_studio.language.lowering.rules import ParseContext
from policy_studio.language.lowering.scope import PredicateUse, SentenceScope
from policy_studio.language.printer import English
from policy_studio.language.syntax.lexer import quote
from policy_studio.language.syntax.parse_tree import Parse
from policy_studio.language.syntax.source import Piece
from policy_studio.language.typed.checks import safety
from policy_studio.language.typed.readers.operands import fitted, record_of, typed
from policy_studio.language.typed.readers.questions import QuestionReader
from policy_studio.language.typed.types import argument_type
from policy_studio.logic.rules import Grouping, What, Whether
from policy_studio.logic.terms import (
    ALWAYS,
    DATE_KIND,
    Comparison,
    Condition,
    Constant,
    Given,
    Not,
    Operation,
    Read,
    Statement,
    Term,
    Variable,
    all_of,
    opposite,
    variable_bound_by,
    walk,
)

_ONE_WORDING: Final = (
    "An outcome is one wording or one value. Write it like “Decide whether a claim is payable.” or "
    "“Decide the excess of a claim.”"
)


class OutcomeReader(QuestionReader):
    """Reads `Decide …` and `Refuse the row of …`, as well as questions and rules."""

    def outcome(self, piece: Piece, scope: SentenceScope) -> OutcomeDraft:
        self.begin(piece)
        return self.only_meaning(piece, "outcome", scope, self._outcome)

    def _outcome(self, tree: Any, context: ParseContext) -> OutcomeDraft:
        scope = context.scope
        scope.in_conclusion = True
        if tree.children[0].name == "WHETHER":
            term: Any = self._clause(tree.children[1], context)
            query: Whether | What = Whether(term)
        else:
            term = typed(self.values.operand(tree.children[0], context))[0]
            query = What(term)
        core = opposite(term) if isinstance(term, Not) else term
        if not isinstance(core, Statement | Read) or not all(
            isinstance(it, Variable | Constant) for it in core.arguments
        ):
            raise Refusal(context.piece.words, _ONE_WORDING)
        scope.in_conclusion, scope.subject = False, None
        scope.uses.append(PredicateUse(core.predicate, True, tuple(context.piece.words)))
        grouping = self._grouping(tree.child("grouping"), context) if tree.child("grouping") else None
        if grouping is None:
            safety.refuse_loose_dates(scope.bindings)
        scope.nullable.clear()
        conditions = [node for node in tree.children if node.name in ("conditions", "exception")]
        return OutcomeDraft(query, ALWAYS, self._about_the_variables(conditions, context), grouping)

    def _grouping(self, tree: Parse, context: ParseContext) -> Grouping:
        """Return `for the payer and the booking date of each deposit`."""
        places, member = list(context.scope.bindings), self._member(tree, context)
        paths = [node for node in tree.children if node.name == "group_value"]
        if len(paths) != len(places):
            message = f"The outcome has {counted(len(places), 'place')}, so “for” takes one value for each, in order."
            raise Refusal(context.words(tree), message)
        record = record_of(member)
        values = []
        for path, place in zip(paths, places, strict=True):
            # In `the buyer of the order`, the first noun is the last that is read.
            the = path.children.index(path.child("THE"))
            operand = self.values.path(
                list[Any]([*path.children[the + 1 :], *path.children[:the][::-1]]), record, context
            )
            values.append(fitted(operand, argument_type(place.variable.kind), quote(place.words)))
        return Grouping(member.variable, tuple(values))

    def _about_the_variables(self, parts: list[Any], context: ParseContext) -> Condition:
        """Return what some conditions and exceptions say of the sentence's variables, for some choice of any others."""
        scope, known = context.scope, len(context.scope.bindings)
        condition = self.within(all_of(*(self._part(part, context) for part in parts)), scope.bindings[known:])
        del scope.bindings[known:]
        safety.check_none_is_tested([condition], scope, self.vocabulary)
        return condition

    def refusal(self, piece: Piece, scope: SentenceScope) -> tuple[Variable, Condition]:
        """Read what follows `Refuse the row of`, and return the record's variable with the condition."""
        self.begin(piece)
        return self.only_meaning(piece, "refusal", scope, self._refusal)

    def _refusal(self, tree: Parse, context: ParseContext) -> tuple[Variable, Condition]:
        row = typed(self.values.operand(Parse("new", [tree.children[0]]), context))[0]
        assert isinstance(row, Variable)
        if row.kind == DATE_KIND:
            raise Refusal(context.words(tree.children[0]), "A date has no row. Name a kind of record.")
        condition = self._about_the_variables([node for node in tree.children if isinstance(node, Parse)], context)
        if foreign := next(filter(None, (self._beyond_the_row(part, row) for part in walk(condition))), None):
            message = f"A row is judged by its own cells alone, and {foreign} is none of those."
            raise Refusal(
                context.words(tree)[len(context.words(tree.children[0])) + 1 :],
                f"{message} Make this a rule, or a condition of “Decide”.",
            )
        return row, condition

    def _beyond_the_row(self, term: Term, row: Variable) -> str:
        """Return the words for a term that needs more than the row's own cells, or "" if it does not."""
        english = English(self.vocabulary.predicates)
        if isinstance(term, Read | Statement | Given):
            is_own = self.vocabulary.predicates[term.predicate].is_input and term.arguments == (row,)
            return (
                "" if is_own else f"“{english.expression(term) if isinstance(term, Read) else english.condition(term)}”"
            )
        if isinstance(term, Operation) and not term.arguments:
            return f"“{term.operator}”"
        name = term.unit if isinstance(term, Operation) else term.calendar if isinstance(term, Comparison) else ""
        if name in self.vocabulary.calendars and not self.vocabulary.recurring_days.keys() >= {
            *self.vocabulary.calendars[name].lists
        }:
            return f"the list of days behind “{name}”"
        bound = variable_bound_by(term)
        return ("a range of dates" if bound.kind == DATE_KIND else f"another {bound.kind}") if bound else ""
