"""Decision tables: one rule a row."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.lowering.rules import Draft, Place
from policy_studio.language.lowering.scope import Scope
from policy_studio.language.syntax.lexer import Word, keys, quote
from policy_studio.language.syntax.parse_tree import Parse
from policy_studio.language.syntax.source import Piece, Row, Span
from policy_studio.language.typed import checks
from policy_studio.language.typed.expressions import Untyped
from policy_studio.language.typed.operands import Operand
from policy_studio.language.typed.reader import TypedReader
from policy_studio.language.typed.terms import matched, matched_text
from policy_studio.language.typed.types import place_type
from policy_studio.logic.terms import ALWAYS, Condition, Constant, Expression, all_of, opposite


class Table:
    def __init__(self, reader: TypedReader, draft: Draft, scope: Scope) -> None:
        self._reader = reader
        self._draft = draft
        self._scope = scope
        self._predicate = reader.terms.predicates[draft.head.predicate]

    def drafts(self, rows: Sequence[Row]) -> list[Draft]:
        words = self._scope.sentence.words
        if len(rows) < 2:
            raise Refusal(
                words[-4:],
                "A table needs a row of headings and at least one more, each on a line that starts with “|”.",
            )
        headings, *body = rows
        for row in rows:
            if len(row.cells) != len(headings.cells) or not all(row.cells):
                cause = (
                    "an empty cell"
                    if len(row.cells) == len(headings.cells)
                    else f"{len(row.cells)} cells under {len(headings.cells)} headings"
                )
                raise Refusal(row, f"This row has {cause}. Fill every cell, with “any” where it does not matter.")
        self._check_result_heading(headings.cells[-1])
        if self._reader.finding_types:
            return [
                self._draft._replace(head=self._draft.head._replace(outcome=outcome))
                for outcome in self._typed_results(body)
            ]
        known = len(self._scope.bindings)
        columns = [self._column(cell) for cell in headings.cells[:-1]]
        drafts = []
        for number, row in enumerate(body, 1):
            tests = [self._cell(cell, column) for cell, column in zip(row.cells, columns, strict=False)]
            head = self._draft.head._replace(outcome=self._result(row.cells[-1]))
            condition = all_of(self._draft.condition, *tests)
            drafts.append(
                self._draft._replace(
                    head=head,
                    condition=condition,
                    row=number,
                    first_match="first" in keys(words[-8:]),
                )
            )
        for binding in self._scope.bindings[known:]:
            raise Refusal(
                binding.words,
                f"A table cannot introduce {quote(binding.words)}. Conclude a wording from it, and use that as a "
                "heading.",
            )
        checks.check_none_is_tested([draft.condition for draft in drafts], self._scope, self._reader.terms, "column")
        checks.check_dates(self._draft, self._scope)
        return drafts

    def _typed_results(self, body: Sequence[Row]) -> list[Expression]:
        outcomes, waiting = [], None
        for row in body:
            try:
                outcomes.append(self._result(row.cells[-1]))
            except Untyped as untyped:
                waiting = untyped
        if waiting and all(isinstance(outcome, Constant) and outcome.value is None for outcome in outcomes):
            raise waiting
        return outcomes

    def _subject(self, words: Sequence[Word]) -> Operand:
        arguments = self._draft.head.arguments
        if not arguments:
            raise Refusal(
                words,
                f"“{self._predicate.key}” is of no record, so {quote(words)} has no subject. "
                "Write the heading in full.",
            )
        return Operand(words, arguments[0], place_type(self._predicate.argument_kinds[0]))

    def _check_result_heading(self, words: Sequence[Word]) -> None:
        others = [
            predicate
            for predicate in self._reader.terms.values_named(matched(words))
            if predicate.argument_kinds[:1] == self._predicate.argument_kinds[:1]
        ]
        found, statements = matched(words), self._reader.terms.statements
        is_test = found in statements or ("is", *found) in statements
        if (others or is_test) and found != matched_text(self._predicate.noun):
            raise Refusal(
                words,
                f"The last column is the result, but it is headed {quote(words)}. Add a last column "
                f"“{self._predicate.noun}”.",
            )
        self._scope.spans.append(Span(words[0].start, words[-1].end, "term"))
        self._scope.mention(self._predicate.key, words)

    def _column(self, words: list[Word]) -> Operand | Condition:
        values = self._reader.values

        def build(tree: Any, place: Place) -> Operand | Condition:
            node = tree.children[0]
            if node.name == "clause":
                return self._reader.item(node, place)
            if node.name in ("predicate", "bare_phrase"):
                return values.verb_phrase(node, self._subject(words), place)
            if node.name != "own_value":
                return values.operand(node, place)
            if node.child("NOUN_2") is None:
                return values.path(node.children, self._subject(words), place)
            noun, joiner, operands = values.value_parts(node, place)
            return values.value(noun, joiner, [self._subject(words), *operands], words, place.scope)

        return self._reader.only_reading(Piece(words), "column", self._scope, build)

    def _cell(self, words: list[Word], column: Operand | Condition) -> Condition:
        found = keys(words)
        if found in (("any",), ("-",)) or not isinstance(column, Operand):
            self._scope.spans.append(Span(words[0].start, words[-1].end, "keyword"))
        if found in (("any",), ("-",)):
            return ALWAYS
        if not isinstance(column, Operand):
            if found not in (("yes",), ("no",)):
                raise Refusal(
                    words,
                    f"This column is a yes/no wording, so {quote(words)} does not fit. Write “yes”, “no” or “any”.",
                )
            return column if found == ("yes",) else opposite(column)
        if found in (("yes",), ("no",)):
            raise Refusal(
                words, f"{column.description}, so it is never {quote(words)}. Write a value, a comparison or “any”."
            )

        def build(tree: Parse, place: Place) -> Condition:
            place.scope.subject, place.scope.last_verb = column, "cell"
            return self._reader.conditions(tree.child("conditions"), place)

        return self._reader.only_reading(Piece(words), "cell", self._scope, build)

    def _result(self, words: list[Word]) -> Expression:
        if keys(words) == ("none",):
            if not self._predicate.is_input:
                self._reader.terms.needs_test.add(self._predicate.key)
            return self._reader.outcome_for(self._predicate, None, words, self._scope)
        if keys(words) in (("yes",), ("no",), ("any",)):
            raise Refusal(
                words,
                f"A table's result is a value, and {quote(words)} is none. Put text in double quotes, or write rules "
                "with “if”.",
            )
        operand = self._column(words)
        if not isinstance(operand, Operand):
            raise Refusal(
                words, f"A table's result is a value, and {quote(words)} is a condition. Put text in double quotes."
            )
        return self._reader.outcome_for(self._predicate, operand, words, self._scope)
