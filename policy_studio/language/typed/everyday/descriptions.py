"""Descriptions of records, such as `sole source orders over £5,000 from a supplier whose rating is High`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import permutations
from typing import Any, Final

from policy_studio.language.diagnostics import Ambiguity, Refusal
from policy_studio.language.lowering.rules import ParseContext, deny_uses, joining_word
from policy_studio.language.lowering.scope import Site
from policy_studio.language.prose import listed
from policy_studio.language.syntax.lexer import keys, quote, written
from policy_studio.language.syntax.parse_tree import Parse, Token
from policy_studio.language.typed.everyday.comparisons import DENIALS
from policy_studio.language.typed.everyday.fields import kind_of
from policy_studio.language.typed.everyday.heads import HeadNoun, head_noun
from policy_studio.language.typed.everyday.links import linked_field
from policy_studio.language.typed.everyday.optional_fields import has, without_repeated_tests
from policy_studio.language.typed.everyday.tagger import adjective_wordings, noun_wordings
from policy_studio.language.typed.everyday.verb_phrases import EverydayPhraseReader
from policy_studio.language.typed.readers.operands import Operand, typed
from policy_studio.language.typed.types import argument_type, type_text
from policy_studio.language.typed.vocabulary import matched
from policy_studio.logic.rules import Predicate
from policy_studio.logic.terms import ALWAYS, Comparison, Condition, Constant, Read, all_of, any_of, conjuncts, opposite

INNER_JOINS: Final = ("RELATIVE_JOIN", "WITH_JOIN", "QUALIFIER_JOIN")
MIXED: Final = "Mixing “and” with “or” has two readings. Put the conditions after “if”, in bullets."
_RELATIVES: Final = ("that", "whose", "such_that")


class DescriptionReader(EverydayPhraseReader):
    """Reads descriptions, as conditions on a record."""

    conditions: Callable[[Parse, ParseContext], Condition]  # reads a list of conditions, as the rule's reader does

    def head(self, tree: Parse, context: ParseContext) -> HeadNoun:
        return head_noun(tree, context.piece.words, self.vocabulary)

    def kind_described(self, tree: Parse, context: ParseContext) -> str:
        """Return the kind of record that a description stands for, where nothing around it tells."""
        head = self.head(tree, context)
        words = context.words(head.token)
        if len(head.kinds) > 1:
            kinds = listed([type_text(argument_type(kind)) for kind in head.kinds], "or")
            raise Ambiguity(words, f"{quote(words)} could be {kinds}. Name the kind, and put this after “if”.")
        if not head.kinds or head.token.name == "FIELD_HEAD":
            raise Refusal(words, f"{quote(words)} is no kind of record. Name the kind.")
        return head.kinds[0]

    def operand(self, tree: Parse, context: ParseContext) -> Operand:
        """Read a description as a new variable, which ranges over the records that fit it."""
        if tree.name != "description":
            return super().operand(tree, context)
        scope, words, head = context.scope, context.words(tree), self.head(tree, context)
        kind = self.kind_described(tree, context)
        if not (head.determiner or head.is_plural):
            raise Refusal(words, f"{quote(words)} lacks its article. Write “a …”, “every …” or the plural.")
        if not scope.in_conclusion and (head.is_plural or head.determiner in ("every", "each", "all", "no")):
            message = f"A condition cannot speak of {quote(words)} directly. Write “for every {kind} where …, …”."
            raise Refusal(words, message)
        is_other = head.determiner in ("another", "other")
        binding = self.binding(kind, words, tree.child("ROLE"), context, other=is_other)
        scope.introduce(binding, f"Write “there is no {kind} where …”.")
        record = Operand(words, binding.variable, argument_type(kind))
        scope.restrict(binding, self.described(tree, record, context))
        return record

    def affirmed(
        self, tree: Parse, subject: Operand, last: Operand | None, is_denied: bool, context: ParseContext
    ) -> Condition:
        core: Any = tree.children[-1]
        if core.name == "link":
            return self._link(core, [subject], context)
        return super().affirmed(tree, subject, last, is_denied, context)

    def test(
        self, tree: Parse, subject: Operand, context: ParseContext, fields: Sequence[Predicate] | None = None
    ) -> Condition:
        """Read `is a Director` or `is an external user` as a description of the subject itself."""
        description: Any = tree.children[0]
        if tree.name == "comparison" and description.name == "description" and description.child("ROLE") is None:
            head, words = self.head(description, context), context.words(description)
            if head.determiner == "a" or (head.is_plural and not head.determiner):
                if fields is not None or head.token.name in ("FIELD_HEAD", "THOSE"):
                    raise Refusal(words, f"{quote(words)} does not fit here. Name a kind of record or a choice.")
                if kind_of(subject) is None and [it.name for it in description.children[1:]] == ["CHOICE_HEAD"]:
                    return self.choices(head.token, (), subject, words, context)
                if (condition := self.described(description, subject, context)) == ALWAYS:
                    raise Refusal(words, f"{subject.description}, so {quote(words)} says nothing. Remove it.")
                return condition
        return super().test(tree, subject, context, fields)

    def described(
        self, tree: Parse, record: Operand, context: ParseContext, outer: Sequence[Operand] = ()
    ) -> Condition:
        """Return the condition that a record fits a description. Its later qualifiers may be about `outer` records."""
        scope, head = context.scope, self.head(tree, context)
        noun = context.words(head.token)
        if head.kinds and kind_of(record) not in head.kinds:
            raise Refusal(noun, f"{record.description}, so it is never {quote(noun)}.")
        saved = scope.subject, scope.last_verb, scope.in_conclusion
        scope.in_conclusion = False
        # `Cash and Voucher gifts` are those of either sort.
        is_union = head.is_plural or head.determiner in ("every", "each", "no")
        parts = [self._modifiers(node, record, context, is_union) for node in tree.children if node.name == "modifiers"]
        if head.token.name == "CHOICE_HEAD":
            parts.append(self.choices(head.token, (), record, noun, context, is_union=is_union))
        elif head.token.name == "WORDING_HEAD":
            parts.append(self.wording(noun_wordings(matched(noun), self.vocabulary)[0], record, noun, context))
        if (qualifiers := tree.child("qualifiers")) is not None:
            parts.append(self._qualifiers(qualifiers, [record, *outer], context, is_union))
        scope.subject, scope.last_verb, scope.in_conclusion = saved
        return all_of(*parts)

    # Before the noun

    def _modifiers(self, tree: Parse, record: Operand, context: ParseContext, is_union: bool) -> Condition:
        words = context.words(tree)
        joins = [context.words(node)[0].key for node in tree.children if isinstance(node, Token)]
        parts = [self._modifier(node, record, context, is_union) for node in tree.children if isinstance(node, Parse)]
        if "and" in joins and is_union:
            raise Ambiguity(words, f"{quote(words)} could mean either sort, or both at once. Write “or”, or a comma.")
        if "or" in joins and (len(joins) < len(parts) - 1 or joins[-1] != "or" or "and" in joins):
            raise Refusal(words, MIXED)
        return any_of(*parts) if "or" in joins else all_of(*parts)

    def _modifier(self, tree: Parse, record: Operand, context: ParseContext, is_union: bool) -> Condition:
        words, scope = context.words(tree), context.scope
        if tree.child("ADJECTIVE") is not None:
            wordings, is_denied = adjective_wordings(matched(words), self.vocabulary)
            with scope.under("not" if is_denied else ""):
                condition = self.wording(wordings, record, words, context)
            return opposite(condition) if is_denied else condition
        if (field := tree.child("MODIFYING_FIELD")) is not None:
            record = self.value(matched(context.words(field)), "", [record], context.words(field), scope)
        if (figure := tree.child("FIGURE")) is not None:
            value = self.operand(Parse("literal", [figure]), context)
            return self.related("equal to", words, record, [value], words, context)
        hint = tree.child("FIELD_WORD")
        hinted = matched(context.words(hint)) if hint else ()
        return self.choices(tree.child("MODIFYING_CHOICES"), hinted, record, words, context, is_union=is_union)

    # After the noun

    def _qualifiers(self, tree: Parse, records: Sequence[Operand], context: ParseContext, is_union: bool) -> Condition:
        """Return the qualifiers of the first record. Once one is about a further record, those before are closed."""
        nodes = [node for node in tree.children if isinstance(node, Parse)]
        joiner = self._joiner(tree, nodes, context)
        parts = []
        for node in nodes:
            is_adjacent = node is nodes[0] and node.name in _RELATIVES
            at, part = self._attached(node, records, context, is_union, is_adjacent, is_alternative=joiner == "or")
            if at and joiner == "or":
                raise Refusal(context.words(tree), MIXED)
            records = records[at:]
            parts.append(part)
        if joiner == "and" and _excludes_all(all_of(*parts)):
            words = context.words(tree)
            raise Ambiguity(words, f"Nothing is {quote(words)} at once. Write “or” if either is meant.")
        return any_of(*parts) if joiner == "or" else all_of(*parts)

    def _joiner(self, tree: Parse, nodes: Sequence[Parse], context: ParseContext) -> str:
        """Return the word that joins some qualifiers, or "". Refuse them if they could be grouped in two ways."""
        words = context.words(tree)
        joins = [joining_word(context.words(node)) for node in tree.children if isinstance(node, Token)]
        for before, join, after in zip(tree.children, tree.children[1:], tree.children[2:], strict=False):
            if isinstance(join, Token) and before.name in _RELATIVES and after.name == "qualifier":
                raise Refusal(words, MIXED)  # It continues the relative clause, as another parse has it.
            if isinstance(join, Token) and before.name == "having" and after.name == "qualifier" and "or" in joins:
                raise Refusal(words, MIXED)
            if "or" in joins and isinstance(join, Token) and before.child("NOT") and not after.child("NOT"):
                raise Refusal(words, f"In {quote(words)} the “not” could cover one part or both. Use “if” and bullets.")
        inner = [node.child("relative", "conditions") or node for node in nodes if len(nodes) > 1]
        inner_joins = {joining_word(context.words(it)) for node in inner for it in node.children if "JOIN" in it.name}
        gaps = {*joins, *inner_joins, *(["and"] if len(joins) < len(nodes) - 1 else [])}
        if "or" in gaps and len(gaps) > 1:
            raise Refusal(words, MIXED)
        return joins[0] if joins else ""

    def _attached(
        self,
        tree: Parse,
        records: Sequence[Operand],
        context: ParseContext,
        is_union: bool,
        is_adjacent: bool,
        *,
        is_alternative: bool,
    ) -> tuple[int, Condition]:
        """Return the place of the one record that a qualifier fits, and what it says of it.

        A relative clause straight after a noun is about that noun, if it can be.
        """
        fitting, refusals = [], []
        for at in range(len(records)):
            trial = ParseContext(context.piece, context.scope.copy())
            around = records[at : at + 1] if is_alternative else records[at:]
            try:
                fitting.append((at, self._qualifier(tree, around, trial, is_union and not at), trial.scope))
            except Ambiguity:
                raise
            except Refusal as refusal:
                refusals.append(refusal)
            if fitting and is_adjacent:
                break
        if not fitting:
            raise max(refusals, key=lambda refusal: refusal.start)
        if len(fitting) > 1:
            words = context.words(tree)
            options = listed([f"“{self.in_full(typed(records[at])[0])}”" for at, _, _ in fitting], "or")
            raise Ambiguity(words, f"{quote(words)} could be about {options}. Say which in a condition after “if”.")
        at, condition, scope = fitting[0]
        context.scope.become(scope)
        return at, condition

    def _qualifier(self, tree: Parse, records: Sequence[Operand], context: ParseContext, is_union: bool) -> Condition:
        """Return what one qualifier says of the first record."""
        record, scope, first, last = records[0], context.scope, tree.children[0], tree.children[-1]
        if tree.name in _RELATIVES:
            path = [node for node in tree.children if node.name in ("NOUN", "POSSESSED")]
            scope.subject = None if tree.name == "such_that" else self.path(path, record, context)
            scope.last_verb = ""
            return self.conditions(last, context)
        if tree.name == "having":
            return self._having(tree, record, context)
        if tree.name == "excepting":
            return self.excepted(tree.child("description"), record, context)
        if first.name == "link":
            return self._link(first, records, context)
        if first.name == "choices" and first.child("IN") is not None:
            hint = first.child("FIELD_WORD")
            hinted = matched(context.words(hint)) if hint else ()
            return self.choices(
                first.child("CHOICES"), hinted, record, context.words(first), context, is_union=is_union
            )
        is_equality = last.name == "comparison" and last.child("COMPARATOR", "BETWEEN") is None
        if first.name == "OF" and is_equality and [token.name for token in last.tokens] != ["FIGURE"]:
            raise Refusal(context.words(tree), f"{quote(context.words(tree))} names no field. Write “whose … is …”.")
        return self.verb_phrase(tree, record, context)

    def excepted(self, tree: Parse, record: Operand, context: ParseContext) -> Condition:
        """Return the condition that the record is not one of those described."""
        scope, words, known = context.scope, context.words(tree), len(context.scope.uses)
        with scope.under("except"):
            condition = self.described(tree, record, context)
        if condition == ALWAYS:
            raise Refusal(words, f"Without {quote(words)} nothing is left. Say which are excepted.")
        deny_uses(scope, known)
        return opposite(condition)

    def _having(self, tree: Parse, record: Operand, context: ParseContext) -> Condition:
        """Return `with …` or `without …`, which is what `has …` or `has no …` says."""
        words, parts = context.words(tree), []
        openings = [keys(context.words(node)) for node in tree.children[::2]]
        denials = [opening[0] == "without" or opening[-1] == "no" for opening in openings]
        joins = {joining_word(context.words(node)) for node in tree.children[2::2]}
        if len(joins) > 1:
            raise Refusal(words, MIXED)
        for at, opening in enumerate(openings[1:], 1):
            if denials[at - 1] and not denials[at] and (len(opening) == 1 or openings[0][0] == "without"):
                raise Refusal(words, f"In {quote(words)} the denial could cover one part or both. Repeat “with no”.")
        for is_denied, node in zip(denials, tree.children[1::2], strict=True):
            with context.scope.under("not" if is_denied else ""):
                condition = self.affirmed(Parse("bare", [node]), record, None, is_denied, context)
            parts.append(opposite(condition) if is_denied else condition)
        return any_of(*parts) if joins == {"or"} else all_of(*parts)

    def _link(self, tree: Parse, records: Sequence[Operand], context: ParseContext) -> Condition:
        """Return `held by an external user` or `placed with the supplier`, which speak of a record in a field."""
        scope, owner, target = context.scope, records[0], tree.children[1]
        link, words = context.words(tree.children[0]), context.words(tree)
        if target.name != "description":
            other = self.operand(target, context)
            if not (kind := kind_of(other)):
                raise Refusal(words, f"{quote(words)} names no field. Write “whose … is {written(other.words)}”.")
            field = linked_field(self, link, owner, (kind,), (), other.words, context)
            return self.related("equal to", link, self.implied([field], owner, link, context), [other], words, context)
        head = self.head(target, context)
        noun = context.words(head.token)
        is_indefinite = head.determiner in ("a", "any") or (head.is_plural and not head.determiner)
        if not is_indefinite or target.child("ROLE") is not None:
            raise Refusal(words, f"{quote(words)} names no field. Write “whose … is …”.")
        name = matched(noun) if head.token.name == "FIELD_HEAD" else ()
        field = linked_field(self, link, owner, head.kinds, name, context.words(target), context)
        record = self.implied([field], owner, noun if name else link, context)
        if name:
            scope.mention(field.key, noun)
        for called in {field.noun.casefold(), " ".join(matched(noun))}:
            scope.records.append((called, *typed(record)))
        record.words = noun
        read = record.expression
        assert isinstance(read, Read)
        # The link itself says that there is such a record, whatever its description goes on to deny.
        exists = field.key in self.vocabulary.needs_test
        if exists:
            scope.sites.append(Site(has(read), (tuple(words),)))
        condition = self.described(target, record, context, () if scope.barrier in DENIALS else records)
        if exists:
            return without_repeated_tests(all_of(self.guarded(has(read), scope), condition))
        if condition == ALWAYS:
            raise Refusal(words, f"Every record has its {field.noun}, so {quote(words)} says nothing. Remove it.")
        return condition


def _excludes_all(condition: Condition) -> bool:
    """Return whether two of the conditions ask a value to be below one figure and above a higher one, or two things."""
    limits: list[tuple[Any, str, Any]] = [
        (part.arguments[0], part.operator, part.arguments[1].value)
        for part in conjuncts(condition)
        if isinstance(part, Comparison) and len(part.arguments) == 2 and isinstance(part.arguments[1], Constant)
    ]
    return any(
        value == other and (low != high if {first, second} == {"="} else first[0] + second[0] == "><" and low > high)
        for (value, first, low), (other, second, high) in permutations(limits, 2)
    )
