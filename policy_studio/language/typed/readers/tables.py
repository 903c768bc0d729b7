"""Decision tables: one rule a row."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.lowering.rules import ParseContext, RuleDraft
from policy_studio.language.lowering.scope import SentenceScope
from policy_studio.language.syntax.lexer import Word, keys, quote
from policy_studio.language.syntax.parse_tree import Parse
from policy_studio.language.syntax.source import Piece, TableRow, TextSpan
from policy_studio.language.typed.checks import safety
from policy_studio.language.typed.readers.expressions import Untyped
from policy_studio.language.typed.readers.operands import Operand
from policy_studio.language.typed.readers.rules import TypedReader
from policy_studio.language.typed.types import argument_type
from policy_studio.language.typed.vocabulary import matched, matched_text
from policy_studio.logic.terms import ALWAYS, Condition, Constant, Expression, all_of, opposite


class DecisionTable:
    """The table under a sentence. `draft` is that sentence's rule, which each row completes."""

    def __init__(self, reader: TypedReader, draft: RuleDraft, scope: SentenceScope) -> None:
        self._reader = reader
        self._draft = draft
        self._scope = scope
        self._predicate = reader.vocabulary.predicates[draft.head.predicate]

    def drafts(self, rows: Sequence[TableRow]) -> list[RuleDraft]:
        """Return a rule for each row under the headings."""
        self._check_shape(rows)
        headings, *body = rows
        self._check_result_heading(headings.cells[-1])
        if self._reader.finding_types:
            return [
                self._draft._replace(head=self._draft.head._replace(outcome=outcome))
                for outcome in self._typed_results(body)
            ]
        known = len(self._scope.bindings)
        columns = [self._column(cell) for cell in headings.cells[:-1]]
        first_match = "first" in keys(self._scope.sentence.words[-8:])  # `the first matching row of this table:`
        drafts = []
        for number, row in enumerate(body, 1):
            tests = [self._cell(cell, column) for cell, column in zip(row.cells, columns, strict=False)]
            head = self._draft.head._replace(outcome=self._result(row.cells[-1]))
            condition = all_of(self._draft.condition, *tests)
            drafts.append(self._draft._replace(head=head, condition=condition, row=number, first_match=first_match))
        if len(self._scope.bindings) > known:
            binding = self._scope.bindings[known]
            raise Refusal(
                binding.words,
                f"A table cannot introduce {quote(binding.words)}. Conclude a wording from it, and use that as a "
                "heading.",
            )
        safety.check_none_is_tested(
            [draft.condition for draft in drafts], self._scope, self._reader.vocabulary, "column"
        )
        safety.check_dates(self._draft, self._scope)
        return drafts

    def _check_shape(self, rows: Sequence[TableRow]) -> None:
        """Refuse a table that has no rows under its headings, or a row that does not fill each column."""
        if len(rows) < 2:
            message = "A table needs a row of headings and at least one more, each on a line that starts with “|”."
            raise Refusal(self._scope.sentence.words[-4:], message)
        width = len(rows[0].cells)
        for row in rows:
            if len(row.cells) != width:
                cause = f"{len(row.cells)} cells under {width} headings"
            elif not all(row.cells):
                cause = "an empty cell"
            else:
                continue
            raise Refusal(row, f"This row has {cause}. Fill every cell, with “any” where it does not matter.")

    def _typed_results(self, body: Sequence[TableRow]) -> list[Expression]:
        """Return the results whose types are known, or raise Untyped if none of those shows the table's type."""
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
        """Return the record that the table is about, as the subject of a heading that has none."""
        arguments = self._draft.head.arguments
        if not arguments:
            raise Refusal(
                words,
                f"“{self._predicate.key}” is of no record, so {quote(words)} has no subject. "
                "Write the heading in full.",
            )
        return Operand(words, arguments[0], argument_type(self._predicate.argument_kinds[0]))

    def _check_result_heading(self, words: Sequence[Word]) -> None:
        """Refuse a last heading that names another of the policy's terms, and so is meant as a test."""
        others = [
            predicate
            for predicate in self._reader.vocabulary.values_named(matched(words))
            if predicate.argument_kinds[:1] == self._predicate.argument_kinds[:1]
        ]
        found, statements = matched(words), self._reader.vocabulary.statements
        is_test = found in statements or ("is", *found) in statements
        if (others or is_test) and found != matched_text(self._predicate.noun):
            raise Refusal(
                words,
                f"The last column is the result, but it is headed {quote(words)}. Add a last column "
                f"“{self._predicate.noun}”.",
            )
        self._scope.spans.append(TextSpan(words[0].start, words[-1].end, "term"))
        self._scope.mention(self._predicate.key, words)

    def _column(self, words: list[Word]) -> Operand | Condition:
        """Return what a heading says: a value to compare the cells with, or a yes/no condition."""
        values = self._reader.values

        def build(tree: Any, context: ParseContext) -> Operand | Condition:
            node = tree.children[0]
            if node.name in ("clause", "given"):
                return self._reader.item(node, context)
            if node.name in ("verb_phrase", "bare_phrase"):
                return values.verb_phrase(node, self._subject(words), context)
            if node.name != "own_value":
                return values.operand(node, context)
            if node.child("NOUN_2") is None:
                return values.path(node.children, self._subject(words), context)
            noun, joiner, operands = values.value_parts(node, context)
            return values.value(noun, joiner, [self._subject(words), *operands], words, context.scope)

        return self._reader.only_meaning(Piece(words), "column", self._scope, build)

    def _cell(self, words: list[Word], column: Operand | Condition) -> Condition:
        """Return the condition that a cell sets for its column."""
        found = keys(words)
        if found in (("any",), ("-",)) or not isinstance(column, Operand):
            self._scope.spans.append(TextSpan(words[0].start, words[-1].end, "keyword"))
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

        def build(tree: Parse, context: ParseContext) -> Condition:
            context.scope.subject, context.scope.last_verb = column, "cell"
            return self._reader.conditions(tree.child("conditions"), context)

        return self._reader.only_meaning(Piece(words), "cell", self._scope, build)

    def _result(self, words: list[Word]) -> Expression:
        """Return the value in a row's last cell."""
        if keys(words) == ("none",):
            if not self._predicate.is_input:
                self._reader.vocabulary.needs_test.add(self._predicate.key)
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
