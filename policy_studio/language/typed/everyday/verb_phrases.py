"""Everyday verb phrases: `has a value of £5 or more`, `is in the same department as …`, `is either … or …`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Final

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.lowering.rules import ParseContext, deny_uses
from policy_studio.language.lowering.scope import PredicateUse
from policy_studio.language.syntax.lexer import Word, quote
from policy_studio.language.syntax.parse_tree import Parse, Token
from policy_studio.language.typed import everyday_phrases as phrases
from policy_studio.language.typed.everyday.comparisons import DENIALS, ComparisonReader
from policy_studio.language.typed.everyday.fields import kind_of
from policy_studio.language.typed.everyday.tagger import possession_wordings
from policy_studio.language.typed.readers.operands import Operand, typed
from policy_studio.language.typed.types import argument_type
from policy_studio.language.typed.vocabulary import Words, matched, matched_text
from policy_studio.logic.rules import Predicate
from policy_studio.logic.terms import Condition, Statement, all_of, any_of, opposite

_PARTNERS: Final = {"either": "or", "neither": "nor", "both": "and"}
_CONNECTIVES: Final = {"equal to": ("as",), "different from": ("from", "to", "than")}


def correlated(tree: Parse, context: ParseContext, read: Callable[[Parse], Condition]) -> Condition:
    """Return the parts of a node as `either`, `neither`, `both` or a plain `and` or `or` joins them."""
    scope, words = context.scope, context.words(tree)
    tokens = [context.words(node)[-1].key for node in tree.children if isinstance(node, Token)]
    opening = tokens.pop(0) if isinstance(tree.children[0], Token) else ""
    joiner = _PARTNERS.get(opening, tokens[-1])
    if {*tokens} - {","} != {joiner} or tokens[-1] == "," or (joiner == "nor" and not opening):
        raise Refusal(
            words, f"{quote(words)} mixes its joining words. Write “either … or”, “neither … nor” or “both … and”."
        )
    if scope.barrier in DENIALS:
        raise Refusal(
            words, f"A denial could cover each part of {quote(words)}, or the whole. Write “neither … nor …”."
        )
    known = len(scope.uses)
    with scope.under("neither" if joiner == "nor" else ""):
        parts = [read(node) for node in tree.children if isinstance(node, Parse)]
    if joiner == "nor":
        deny_uses(scope, known)
        return all_of(*map(opposite, parts))
    return any_of(*parts) if joiner == "or" else all_of(*parts)


class EverydayPhraseReader(ComparisonReader):
    """Reads what the everyday forms say of a subject."""

    def affirmed(
        self, tree: Parse, subject: Operand, last: Operand | None, is_denied: bool, context: ParseContext
    ) -> Condition:
        core: Any = tree.children[-1]
        if core.name in ("phrase", "possession", "text_test", "stated", "weekday", "same_period"):
            condition = super().affirmed(tree, subject, last, is_denied, context)
            return condition if context.scope.in_conclusion else self.guarded(condition, context.scope)
        if core.name == "measured":
            return self.measured(core, subject, context)
        if core.name == "attribute":
            return self._attribute(core, subject, context)
        if core.name == "placed":
            return self._likeness(core.children[1], subject, context)
        if core.name == "complements":
            return correlated(core, context, lambda node: self.verb_phrase(Parse("bare", [node]), subject, context))
        return self.test(core, subject, context)

    def wording(
        self, options: Sequence[Predicate], record: Operand, words: Sequence[Word], context: ParseContext
    ) -> Condition:
        """Return the statement that one of these wordings makes of the record."""
        scope = context.scope
        predicate, arguments = self.choose(options, [record], words, scope)
        scope.mention(predicate.key, words)
        scope.uses.append(PredicateUse(predicate.key, scope.barrier not in DENIALS, tuple(words)))
        return self.guarded(Statement(predicate.key, arguments), scope)

    def _attribute(self, tree: Parse, subject: Operand, context: ParseContext) -> Condition:
        """Return what follows `has` or `with`: a field and its value, a count, a choice or a wording."""
        first, last = tree.children[0], tree.children[-1]
        words = context.words(first)
        if first.name == "THING":
            return self.wording(possession_wordings(matched(words), self.vocabulary), subject, words, context)
        if first.name == "likeness":
            return self._likeness(first, subject, context)
        if first.name == "ATTRIBUTE":
            return self.test(last, self.value(matched(words), "", [subject], words, context.scope), context)
        kind = kind_of(subject)
        if kind is None:
            raise Refusal(words, f"{subject.description}, so it cannot have {quote(words)}. Write “is”.")
        if first.name == "choices":
            return self.test(first, subject, context)
        if first.name == "comparison" and len(first.children) == 1:
            message = f"{quote(context.words(tree))} could mean exactly that many, or at least. Write which."
            raise Refusal(words, message)
        counted = context.words(last)
        return self.test(
            first, self.implied(self.indexed("COUNTED", matched(counted), kind), subject, counted, context), context
        )

    def _likeness(self, tree: Parse, subject: Operand, context: ParseContext) -> Condition:
        """Return `the same department as …` or `a higher grade than …`, which compare fields of two records."""
        names = [context.words(node) for node in tree.children if node.name == "NOUN"]
        return all_of(*(self._alike(tree, name, subject, context) for name in names))

    def _alike(self, tree: Parse, name: Sequence[Word], subject: Operand, context: ParseContext) -> Condition:
        """Return what a likeness says of the field with this name."""
        scope, words, comparator = context.scope, context.words(tree), context.words(tree.children[0])
        strict, noun = phrases.LIKENESSES[" ".join(matched(comparator))], matched(name)
        own = self.value(noun, "", [subject], name, scope)
        if tree.child("THAN") is None:
            record = typed(subject)[0]
            others = [
                it for it in scope.bindings if it.variable != record and self.fields_named(noun, it.variable.kind)
            ]
            if len(others) != 1:
                raise Refusal(words, f"{quote(words)} does not say what it is compared with. Add “as …” or “than …”.")
            other = Operand(words, others[0].variable, argument_type(others[0].variable.kind))
        elif context.words(tree.child("THAN"))[0].key not in _CONNECTIVES.get(strict, ("than",)):
            raise Refusal(words, f"{quote(words)} is no comparison. Write “the same … as” or “a higher … than”.")
        else:
            node = tree.children[-1]
            (other,) = self._others([node], own, context)
            if node.name == "elided" or (other.type and not kind_of(other)):
                return self.related(strict, comparator, own, [other], words, context)
        theirs = self.value(noun, "", [other], name, scope)
        return self.related(strict, comparator, own, [theirs], words, context)

    def mutual(self, tree: Parse, context: ParseContext) -> Condition:
        """Return `A and B are the same`, `A and B are in different departments` or the like."""
        subjects, said, words = tree.children[0], context.words(tree.children[1]), context.words(tree)
        found, shared = matched(said), tree.child("SHARED")
        needs_field = found[0] in ("have", "share") or "in" in found
        if [matched(context.words(it)) for it in subjects.children if isinstance(it, Token)] != [("and",)]:
            raise Refusal(words, f"{quote(said)} compares two things. Write them with “and” between.")
        if needs_field and shared is None:
            raise Refusal(said, f"{quote(said)} lacks the name of a field. Add it.")
        one, other = (self.operand(node, context) for node in subjects.children[::2])
        if shared is not None:
            name = context.words(shared)
            one, other = (self.value(self._singular(name), "", [it], name, context.scope) for it in (one, other))
        strict = "different from" if {"different", "differ"} & {*found} else "equal to"
        return self.related(strict, said, one, [other], words, context)

    def _singular(self, name: Sequence[Word]) -> Words:
        """Return the name of the field that these words give, perhaps in the plural."""
        found = matched(name)
        if self.vocabulary.values_named(found):
            return found
        return matched_text(self.vocabulary.predicates[self.vocabulary.index.keys("SHARED", found)[0]].noun)
