"""Sentences in the everyday forms to rules: `no`, `only if`, `except`, an inline `otherwise`, and their conditions."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from policy_studio.language.diagnostics import Ambiguity, Refusal
from policy_studio.language.inflection import with_article
from policy_studio.language.lowering.dialect import OutcomeDraft
from policy_studio.language.lowering.rules import Head, ParseContext, RuleDraft, deny_uses
from policy_studio.language.lowering.scope import Binding, SentenceScope
from policy_studio.language.syntax.lexer import Word, keys, quote
from policy_studio.language.syntax.parse_tree import Parse
from policy_studio.language.syntax.source import Piece
from policy_studio.language.typed.checks.untied_variables import nothing_to_refer_to
from policy_studio.language.typed.everyday import optional_fields
from policy_studio.language.typed.everyday.conditions import EverydayConditionReader
from policy_studio.language.typed.everyday.fields import kind_of
from policy_studio.language.typed.learning.phrasing import mention_at
from policy_studio.language.typed.readers.operands import Operand, unclear_pronoun
from policy_studio.language.typed.readers.verb_phrases import denied
from policy_studio.language.typed.types import argument_type
from policy_studio.language.typed.vocabulary import TypedVocabulary, matched
from policy_studio.logic.rules import Predicate
from policy_studio.logic.terms import (
    ALWAYS,
    DATE_KIND,
    Condition,
    Expression,
    Read,
    Variable,
    all_of,
    free_variables,
    opposite,
)


class EverydayReader(EverydayConditionReader):
    """Reads the sentences that have no strict reading."""

    def outcome(self, piece: Piece, scope: SentenceScope) -> OutcomeDraft:
        outcome = super().outcome(piece, scope)
        for binding in scope.bindings:
            if binding.restriction != ALWAYS:
                kind = binding.variable.kind
                raise Refusal(
                    binding.words, f"Write “{with_article(kind)}”, and say after “if” which are to be decided."
                )
        return outcome

    def _rule(self, tree: Parse, context: ParseContext) -> RuleDraft:
        scope = context.scope
        # A table's author says what follows from none in a column, and a guarantee must claim no less than it says.
        scope.implies_tests = self.mode is not None and tree.child("conclusion").child("TABLE") is None
        before = scope.copy()
        draft = self._draft(tree, context)
        if tested := optional_fields.tested_in(scope) & set(scope.guarded):
            # The author tests a field further on, so no test of it is implied.
            scope.become(before)
            scope.tested = frozenset(tested)
            draft = self._draft(tree, context)
        self._check(draft, scope)
        alternatives = [node for node in tree.children if node.name == "alternative"]
        if alternatives:
            self._check_alternatives(alternatives, draft, context)
        draft = draft._replace(alternatives=tuple(self._alternative(node, draft, context) for node in alternatives))
        return draft if draft.exactly else _with_restriction_first(draft)

    def _check(self, draft: RuleDraft, scope: SentenceScope) -> None:
        if not self.finding_types:
            optional_fields.check_implied_tests(draft, scope, self.vocabulary)
        self.check(_with_restriction_first(draft), scope, ())

    def _draft(self, tree: Parse, context: ParseContext) -> RuleDraft:
        """Return the rule without its `otherwise`. Its restriction is the description of its subject."""
        scope, conclusion = context.scope, tree.child("conclusion")
        nodes = [node for node in tree.children if isinstance(node, Parse) and node.name != "alternative"]
        self._check_shape(tree, nodes, context)
        scope.conclusion_first = nodes[0] is conclusion or not _introduces(nodes[0], context, self.vocabulary)
        topic = self._topic(conclusion, context) if scope.conclusion_first and nodes[0] is not conclusion else None
        if scope.conclusion_first:
            nodes.sort(key=lambda node: node is not conclusion)
        parts: list[Condition] = []
        for node in nodes:
            if node is conclusion:
                head = self._concluded(tree, context)
                scope.subject, scope.last_verb = _left_out_subject(head, context.words(conclusion)), "is"
            else:
                parts.append(self._condition(node, tree, context))
        condition = optional_fields.without_repeated_tests(all_of(*parts))
        if topic and topic.variable not in free_variables(condition):
            raise nothing_to_refer_to(topic.words, topic.noun, SentenceScope(scope.sentence), self.vocabulary)
        described = [it for it in scope.bindings if it.variable in head.arguments and it.restriction != ALWAYS]
        restriction = all_of(*(binding.restriction for binding in described))
        exactly = tree.child("EXACTLY_WHEN") is not None
        if exactly and not head.predicate and any(it.restriction != ALWAYS for it in scope.bindings):
            raise Refusal(
                context.words(conclusion), "A guarantee with “exactly when” takes no description. Write “if”."
            )
        if not free_variables(restriction) <= set(head.arguments):
            if exactly or tree.child("alternative") is not None:
                words = described[0].words
                raise Refusal(words, f"{quote(words)} brings in another record. Put that among the conditions.")
            for binding in described:
                scope.restrict(binding, ALWAYS)
            condition = all_of(restriction, condition)
        return self.assemble(head, condition, scope, exactly=exactly)

    def _check_shape(self, tree: Parse, nodes: Sequence[Parse], context: ParseContext) -> None:
        """Refuse the rules whose parts readers would put together in different ways."""
        opening = tree.child("ONLY_IF", "EXACTLY_WHEN")
        others = [node for node in tree.children if node.name in ("exception", "alternative")]
        if (only := tree.child("conclusion").child("ONLY")) is not None and len(tree.children) > 1:
            message = "After “only”, a condition could narrow those who qualify, or the whole rule. Write “only if”."
            raise Ambiguity(context.words(only), message)
        if tree.child("conclusion").child("NO") is not None and (opening or tree.child("alternative")):
            words = context.words(opening or tree.child("alternative"))
            raise Ambiguity(
                words, f"After “no”, {quote(words)} could be read in two ways. Begin with “A”, or write “unless”."
            )
        if tree.child("ONLY_IF") is not None and others:
            words = context.words(others[0])
            message = f"After “only if”, {quote(words)} could lift the requirement or add to it. Write “or” or “and”."
            raise Ambiguity(words, message)
        for before, node in pairwise(nodes):
            words = context.words(node)
            is_loose = before.name == "conditions" and node.name in ("exception", "proviso")
            if is_loose and words[0].key not in (",", "unless") and self.joiner(before, context) == "or":
                message = (
                    f"{quote(words)} could go with the last condition or with all. For all, put a comma before it."
                )
                raise Ambiguity(words, message)

    def _topic(self, conclusion: Parse, context: ParseContext) -> Binding | None:
        """Introduce the record in `Where the amount is …, the order is …`, which its conditions take for granted."""
        token = next((it for it in conclusion.tokens if it.name in ("REFERENCE", "NEW", "DETERMINER", "HEAD")), None)
        words = context.words(token) if token and token.name == "REFERENCE" else []
        kind = self.vocabulary.kinds.get(matched(words[1:]), DATE_KIND)
        if kind == DATE_KIND:
            return None
        binding = self.values.binding(kind, words, None, context, other=False)
        context.scope.introduce(binding, "")
        return binding

    def _condition(self, node: Parse, rule: Parse, context: ParseContext) -> Condition:
        """Return what one part of a rule asks. The rule denies where the conditions after `only if` fail."""
        scope = context.scope
        if node.name != "conditions" or rule.child("ONLY_IF") is None:
            return self._part(node.child("conditions") if node.name == "proviso" else node, context)
        known = len(scope.uses)
        with scope.under("only if"):
            condition = self.conditions(node, context)
        deny_uses(scope, known)
        return opposite(optional_fields.without_repeated_tests(condition))

    # Conclusions

    def _concluded(self, rule: Parse, context: ParseContext) -> Head:
        """Return the rule's conclusion, which `no`, `only` and `only if` deny."""
        tree, scope = rule.child("conclusion"), context.scope
        clause = tree.child("clause")
        if clause is not None:
            self._check_clause(clause, context)
        known = len(scope.uses)
        head = self.conclusion(tree, context)
        denial = tree.child("NO", "ONLY") or rule.child("ONLY_IF")
        if denial is None:
            return head
        words = [word for word in context.words(denial) if word.key != ","]
        if clause is None or not isinstance(head.outcome, bool):
            raise Refusal(words, f"{quote(words)} denies a wording, and cannot give a value. Write “if”.")
        if denial.name == "NO" and (clause.children[0].name != "description" or clause.children[0].child("DETERMINER")):
            raise Refusal(words, "“No” goes before a kind of record, as in “No claim is payable unless …”.")
        if denial.name == "ONLY":
            subject = scope.bindings[0] if clause.children[0].name == "description" else None
            if subject is None or subject.restriction == ALWAYS or len(scope.bindings) > 1:
                raise Refusal(words, "“Only” goes before a description, as in “Only insured trips may be booked.”")
            scope.restrict(subject, opposite(optional_fields.without_repeated_tests(subject.restriction)))
            deny_uses(scope, known)
        said = clause.children[1]
        if denied(said, context):
            message = (
                f"With {quote(words)}, {quote(context.words(said))} is a double denial. Write it with “if” or “unless”."
            )
            raise Ambiguity(words, message)
        if context.words(said)[0].key == "must":
            message = f"With {quote(words)}, “must” could end as “must not” or as “need not”. Write the one you mean."
            raise Ambiguity(context.words(said)[0], message)
        if not head.predicate:
            return head._replace(claim=opposite(head.claim))
        scope.assertions[-1] = scope.assertions[-1]._replace(affirmed=False)
        return head._replace(outcome=False)

    def _check_clause(self, clause: Parse, context: ParseContext) -> None:
        """Refuse a conclusion that has a reading, but not the one that every reader would take."""
        subject, said = clause.children
        words, found = context.words(said), keys(context.words(said))
        if subject.name == "description" and context.words(subject)[0].key == "all" and denied(said, context):
            message = "“All … not” could mean none, or not all. Begin with “No”, or leave out “All”."
            raise Ambiguity(context.words(subject)[0], message)
        if "only" in found:
            message = (
                "“only” says when something fails, so it goes straight before “if”, as in “may be paid only if …”."
            )
            raise Refusal(words[found.index("only")], message)
        if subject.name == "reference" and subject.child("IT") is not None and len(context.scope.bindings) > 1:
            raise unclear_pronoun(self.values.operand(subject, context))
        last = context.scope.subject
        if (
            subject.child("IT") is not None
            and isinstance(last, Operand)
            and isinstance(last.expression, Read)
            and kind_of(last)
        ):
            fixes = [f"the {context.scope.bindings[0].noun}", self.values.in_full(last.expression)]
            message = f"{quote(context.words(subject))} could be “{fixes[0]}” or “{fixes[1]}”. Write the one you mean."
            raise Ambiguity(context.words(subject), message, *fixes)
        for node in said.subtrees:
            if node.name == "description" and self.values.head(node, context).is_plural:
                message = f"{quote(context.words(node))} could be some or all. Write “a …”, and say which after “if”."
                raise Refusal(context.words(node), message)

    def outcome_for(
        self, predicate: Predicate, operand: Operand | None, words: Sequence[Word], scope: SentenceScope
    ) -> Expression:
        outcome = super().outcome_for(predicate, operand, words, scope)
        if operand:
            self.values.note_choice(operand, outcome, predicate.key, scope)
        return outcome

    # An inline `otherwise`

    def _check_alternatives(self, alternatives: Sequence[Parse], draft: RuleDraft, context: ParseContext) -> None:
        words = context.words(alternatives[0])
        if self.mode not in ("plain", "otherwise") or draft.head.provided != ALWAYS:
            raise Refusal(words, "An “otherwise” does not fit in this sentence. Give it a sentence of its own.")
        if draft.restriction != ALWAYS:
            message = "This “otherwise” could cover only the records described, or all. Put the description after “if”."
            raise Ambiguity(words, message)
        for before, node in pairwise(alternatives):
            if node.child("NEXT_CASE") and not before.child("NEXT_CASE"):
                raise Refusal(context.words(node), "A case cannot follow an “otherwise”. Put that last.")
        for node in alternatives[:-1]:
            if node.child("IF") is None:
                raise Refusal(context.words(node), "Only the last “otherwise” can be without “if”. Add a condition.")

    def _alternative(self, tree: Parse, first: RuleDraft, context: ParseContext) -> RuleDraft:
        """Return the rule of an inline `otherwise`, or of a further case."""
        scope, words, head = context.scope, context.words(tree), first.head
        bindings = scope.bindings
        scope.bindings = [binding for binding in bindings if binding.variable in head.arguments]
        scope.nullable, scope.guarded, scope.untested, scope.records = [], [], [], []
        scope.subject, scope.conclusion_first = None, True
        said: Any = next((node for node in tree.children if isinstance(node, Parse)), None)
        if said is None:
            other = head._replace(outcome=False if head.outcome is True else head.outcome)
        elif said.name == "clause":
            other = self.conclusion(Parse("conclusion", [said]), context)
        elif isinstance(head.outcome, bool):
            other = head
        else:
            predicate = self.vocabulary.predicates[head.predicate]
            other = head._replace(outcome=self.outcome_for(predicate, self.values.operand(said, context), words, scope))
        if other._replace(outcome=head.outcome) != head or (isinstance(head.outcome, bool) and other == head):
            message = (
                "An “otherwise” gives another value, or the opposite of the same wording. Write a sentence for this."
            )
            raise Refusal(words, message)
        conditions = tree.child("conditions")
        condition = self.conditions(conditions, context) if conditions else ALWAYS
        draft = self.assemble(other, optional_fields.without_repeated_tests(condition), scope)
        self._check(draft, scope)
        scope.bindings = list(dict.fromkeys([*bindings, *scope.bindings]))
        return draft._replace(is_default=tree.child("NEXT_CASE") is None)


def _with_restriction_first(draft: RuleDraft) -> RuleDraft:
    """Return the draft with the description of its subject among its conditions."""
    if draft.restriction == ALWAYS:
        return draft
    condition = optional_fields.without_repeated_tests(all_of(draft.restriction, draft.condition))
    return draft._replace(restriction=ALWAYS, condition=condition)


def _introduces(conditions: Parse, context: ParseContext, vocabulary: TypedVocabulary) -> bool:
    """Return whether a rule's opening conditions bring in a variable, for its conclusion to refer to."""
    if conditions.name == "exception":
        return False
    for node in conditions.subtrees:
        if node.name == "new" or (node.name in ("clause", "value", "phrase") and node.child("description")):
            return True
    found = matched([word for bullet in context.piece.bullets for word in bullet.all_words()])
    mentions = (mention_at(found, at, vocabulary, {}) for at in range(len(found)))
    return any(mention and not mention.definite for mention in mentions)


def _left_out_subject(head: Head, words: Sequence[Word]) -> Operand | None:
    """Return the subject of `unless receipted`, which is that of a yes/no conclusion about one record."""
    if not isinstance(head.outcome, bool) or len(head.arguments) != 1 or head.provided != ALWAYS:
        return None
    (subject,) = head.arguments
    return Operand(words, subject, argument_type(subject.kind)) if isinstance(subject, Variable) else None
