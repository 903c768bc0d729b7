"""Questions and outcomes over a declared vocabulary."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.lowering.rules import Place
from policy_studio.language.lowering.scope import Scope, Use
from policy_studio.language.syntax.lexer import Word, quote
from policy_studio.language.syntax.parse_tree import Parse
from policy_studio.language.syntax.source import Piece
from policy_studio.language.typed import checks
from policy_studio.language.typed.operands import Operand, typed
from policy_studio.language.typed.reader import TypedReader
from policy_studio.language.typed.tagger import name_lengths
from policy_studio.language.typed.terms import matched
from policy_studio.language.typed.types import place_type
from policy_studio.logic.rules import DATE_PLACE, Query, What, Whether, Which
from policy_studio.logic.terms import (
    ALWAYS,
    Comparison,
    Condition,
    Constant,
    Not,
    Read,
    Statement,
    Variable,
    opposite,
)


class QuestionReader(TypedReader):
    def question(self, piece: Piece, scope: Scope) -> Query:
        self.begin(piece)
        if listing := self._listing(piece.words):
            return Whether(Comparison("=", (listing, listing)))  # True, once the record is known to exist
        return self.only_reading(piece, "question", scope, self._question)

    def _listing(self, words: Sequence[Word]) -> Constant | None:
        """`C1 is a claim.` or `Is C1 a claim?`"""
        inverted = words[0].key == "is" and len(words) > 1
        for length in [1] if words[inverted].kind == "quoted" else name_lengths(words, inverted):
            rest = ("is",) * inverted + matched(words[inverted + length :])
            if rest[:2] == ("is", "a") and self.terms.kinds.get(rest[2:], DATE_PLACE) != DATE_PLACE:
                return Constant(
                    " ".join(word.text for word in words[inverted:][:length]), place_type(self.terms.kinds[rest[2:]])
                )
        return None

    def _question(self, tree: Parse, place: Place) -> Query:
        scope, children = place.scope, list[Any](tree.children)
        if tree.name == "which":
            member = self._member(tree, place)
            scope.bindings.append(member)
            scope.subject = Operand(member.words, member.variable, place_type(member.variable.kind))
            if (said := children[-1]).name == "fronted":
                subject = self.values.operand(said.children[1], place)
                condition = self.values.verb_phrase(said, subject, place, last=scope.subject)
            else:
                condition = self.conditions(said, place)
            query: Query = Which(member.variable, condition)
        elif tree.name == "inverted":
            query = Whether(self.values.verb_phrase(tree, self.values.operand(children[1], place), place))
        elif tree.name == "what" or _is_lone_value(children[0]):
            value = children[1] if tree.name == "what" else children[0].children[0].children[0].children[0]
            query = What(typed(self.values.operand(value, place))[0])
        else:
            query = Whether(self.conditions(children[0], place))
        for binding in scope.bindings[isinstance(query, Which) :]:
            kinds = f"“Which {binding.variable.kind} …?”"
            raise Refusal(
                binding.words, f"{quote(binding.words)} names no record in particular. Ask about a name, or ask {kinds}"
            )
        return query

    def outcome(self, piece: Piece, scope: Scope) -> tuple[Whether | What, Condition]:
        def build(tree: Any, place: Place) -> Whether | What:
            place.scope.in_conclusion = True
            if len(tree.children) == 1:
                term: Any = typed(self.values.operand(tree.children[0], place))[0]
                query: Whether | What = What(term)
            else:
                query = Whether(term := self._clause(tree.children[1], place))
            core = opposite(term) if isinstance(term, Not) else term
            if not isinstance(core, Statement | Read) or not all(
                isinstance(a, Variable | Constant) for a in core.arguments
            ):
                raise Refusal(
                    piece.words,
                    "An outcome is one wording or one value. Write it like “Decide whether a claim is payable.” or "
                    "“Decide the excess of a claim.”",
                )
            checks.refuse_loose_dates(place.scope.bindings)
            place.scope.uses.append(Use(core.predicate, True, tuple(piece.words)))
            return query

        self.begin(piece)
        return self.only_reading(piece, "outcome", scope, build), ALWAYS


def _is_lone_value(conditions: Parse) -> bool:
    item: Any = conditions.children[0]
    if len(conditions.children) > 1 or item.name != "bare" or len(item.children) > 1:
        return False
    return bool(item.children[0].name == "comparison" and item.children[0].children[0].name == "value")
