"""Questions over a declared vocabulary."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final

from policy_studio.language.diagnostics import Refusal, closest, did_you_mean
from policy_studio.language.lowering.rules import ParseContext
from policy_studio.language.lowering.scope import SentenceScope
from policy_studio.language.syntax.lexer import Word, in_quotes, quote, written
from policy_studio.language.syntax.parse_tree import Parse
from policy_studio.language.syntax.source import Piece
from policy_studio.language.typed.readers.calculations import require_a_value
from policy_studio.language.typed.readers.operands import record_of, typed
from policy_studio.language.typed.readers.rules import TypedReader
from policy_studio.language.typed.tagger import name_lengths
from policy_studio.language.typed.types import argument_type
from policy_studio.language.typed.vocabulary import matched
from policy_studio.logic.rules import Query, What, Whether, Which
from policy_studio.logic.terms import (
    DATE_KIND,
    Aggregate,
    Comparison,
    Condition,
    Constant,
    Not,
    Statement,
    all_of,
    opposite,
)
from policy_studio.logic.values import NUMBER, TIME_OF_DAY

# These start with `the`, so that an example can expect them to be unknown.
_NAMED_VALUES: Final = ("value", "period_end", "band", "measure", "pick", "date_part")


class QuestionReader(TypedReader):
    """Reads questions, as well as rules."""

    def question(self, piece: Piece, scope: SentenceScope) -> Query:
        self.begin(piece)
        if listing := self._listing(piece.words):
            return Whether(Comparison("=", (listing, listing)))  # This is True once the record is known to exist.
        return self.only_meaning(piece, "question", scope, self._question)

    def _listing(self, words: Sequence[Word]) -> Constant | None:
        """Return the record in `C1 is a claim.` or `Is C1 a claim?`, or None for any other question."""
        inverted = words[0].key == "is" and len(words) > 1
        if inverted:
            words = words[1:]
        lengths = [1] if words[0].kind == "quoted" else name_lengths(words, 0)
        for length in lengths:
            rest = matched(words[length:])
            if inverted:
                rest = ("is", *rest)
            kind = self.vocabulary.kinds.get(rest[2:], DATE_KIND)
            if rest[:2] == ("is", "a") and kind != DATE_KIND:
                return Constant(" ".join(word.text for word in words[:length]), argument_type(kind))
        return None

    def _question(self, tree: Parse, context: ParseContext) -> Query:
        scope, children = context.scope, list[Any](tree.children)
        if tree.name == "which":
            member = self._member(tree, context)
            scope.bindings.append(member)
            scope.subject = record_of(member)
            asked, condition = scope.subject, self._where(tree, context, member)
            scope.subject = asked
            if (said := children[-1]).name == "fronted":
                subject = self.values.operand(said.children[1], context)
                condition = all_of(condition, self.values.verb_phrase(said, subject, context, last=asked))
            elif said.name == "conditions":
                condition = all_of(condition, self.conditions(said, context))
            query: Query = Which(member.variable, condition)
        elif tree.name == "reason":
            query = Whether(self._reason(tree, context))
        elif tree.name == "asked_given":
            query = Whether(self._given(tree, context))
        elif tree.name == "inverted":
            query = Whether(self.values.verb_phrase(tree, self.values.operand(children[1], context), context))
        elif value := (children[1] if tree.name == "what" else _lone_value(children[0])):
            expression, of = typed(asked := self.values.operand(value, context))
            if of == TIME_OF_DAY:
                require_a_value(asked)
            query = What(expression)
        else:
            query = Whether(self.conditions(children[0], context))
        unasked = scope.bindings[1:] if isinstance(query, Which) else scope.bindings
        if unasked:
            binding = unasked[0]
            kinds = f"“Which {binding.variable.kind} …?”"
            raise Refusal(
                binding.words, f"{quote(binding.words)} names no record in particular. Ask about a name, or ask {kinds}"
            )
        if isinstance(query, Which) and tree.child("HOW_MANY") is not None:
            return What(Aggregate("number", query.variable, query.condition, Constant(1, NUMBER), NUMBER))
        return query

    def _reason(self, tree: Parse, context: ParseContext) -> Condition:
        """Return the condition under which a message is a reason for a conclusion."""
        message, said = context.words(tree.child("QUOTED")), tree.child("clause")
        conclusion = self._clause(said, context)
        statement = opposite(conclusion) if isinstance(conclusion, Not) else conclusion
        if not isinstance(statement, Statement) or not all(isinstance(it, Constant) for it in statement.arguments):
            raise Refusal(context.words(said), "A reason is for a yes/no conclusion about named records. Write one.")
        tests = [
            it for it in self.vocabulary.reasons.get(statement.predicate, ()) if it.outcome == (statement is conclusion)
        ]
        for test in tests:
            if test.message.casefold() == message[0].text.casefold():
                applies = test.about(statement.arguments)
                return opposite(applies) if "not" in matched(context.words(tree.children[1])) else applies
        meant = closest(message[0].text, (test.message for test in tests))
        fix = meant and in_quotes(meant)
        raise Refusal(
            message,
            f"No rule gives {quote(message)} as a reason why {written(context.words(said))}.{did_you_mean(fix)}",
            fix,
        )


def _lone_value(conditions: Parse) -> Parse | None:
    """Return the node of the value, if that is all that a question consists of."""
    item = conditions.children[0]
    if len(conditions.children) > 1 or item.name != "bare" or len(item.children) > 1:
        return None
    (complement,) = item.children
    if complement.name != "comparison":
        return None
    first: Parse = complement.children[0]
    return first if first.name in _NAMED_VALUES else None
