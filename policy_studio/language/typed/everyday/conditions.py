"""Choosing among the parses of an everyday sentence, and reading its lists of conditions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar, Final

from policy_studio.language.diagnostics import Refusal
from policy_studio.language.lowering.dialect import KindsOf
from policy_studio.language.lowering.rules import ParseContext, joining_word
from policy_studio.language.lowering.scope import Binding, SentenceScope
from policy_studio.language.syntax import parser
from policy_studio.language.syntax.lexer import Word, keys, quote
from policy_studio.language.syntax.parse_tree import Parse
from policy_studio.language.syntax.source import Piece, Role
from policy_studio.language.typed.everyday.descriptions import INNER_JOINS, MIXED, DescriptionReader
from policy_studio.language.typed.everyday.heads import head_noun, says_only_its_kind
from policy_studio.language.typed.everyday.optional_fields import without_repeated_tests
from policy_studio.language.typed.everyday.tagger import tag_everyday
from policy_studio.language.typed.everyday.verb_phrases import correlated
from policy_studio.language.typed.readers.operands import Operand, record_of
from policy_studio.language.typed.readers.outcomes import OutcomeReader
from policy_studio.language.typed.readers.verb_phrases import denied
from policy_studio.language.typed.types import argument_type
from policy_studio.language.typed.vocabulary import TypedVocabulary
from policy_studio.logic.terms import Condition, all_of

_OWN_WORDING: Final = frozenset(
    "VERB BASE_VERB MODAL_VERB PARTICIPLE COMPLEMENT PART LAST_PART ADJECTIVE WORDING_HEAD THING".split()
)
_CHOICES: Final = ("CHOICE", "CHOICES", "MODIFYING_CHOICES", "CHOICE_HEAD")
_FIELDS: Final = ("FIELD", "FIELD_HEAD", "FIELD_WORD", "MODIFYING_FIELD", "ATTRIBUTE", "COUNTED", "SHARED")
_COMPARING: Final = ("OF", "COMPARATOR", "BETWEEN", "WITHIN", "WITHIN_LAST", "OLDER", "FROM", "DIFFERENT")
_RANK_STEP: Final = 10_000  # This is more than the words in a sentence.


class EverydayConditionReader(OutcomeReader):
    """Parses by the everyday grammar, and reads the conditions that it adds."""

    GRAMMAR = "everyday"
    ROLES: ClassVar[dict[str, Role | None]] = {
        **OutcomeReader.ROLES,
        **dict.fromkeys(("DETERMINER", "HEAD", "THOSE"), "variable"),
        **dict.fromkeys((*_CHOICES, "NUMBER_WORD"), "literal"),
        **dict.fromkeys((*_FIELDS, "ADJECTIVE", "WORDING_HEAD", "THING", "FIELD_VERB", "FIELD_ACTION"), "term"),
    }

    def __init__(self, vocabulary: TypedVocabulary, kinds_of: Mapping[str, set[str]], in_data: KindsOf | None) -> None:
        super().__init__(vocabulary, kinds_of, in_data)
        self.values: DescriptionReader = DescriptionReader(vocabulary, kinds_of, in_data)
        self.values.conditions = self.conditions

    # Choosing a parse

    def tag(self, words: Sequence[Word], has_bullets: bool) -> parser.Lattice:
        return tag_everyday(words, self.vocabulary, self._roles[1], has_bullets)

    def parses(self, piece: Piece, start: str, scope: SentenceScope) -> Sequence[Parse]:
        trees = super().parses(piece, start, scope)
        meant = [tree for tree in trees if not _is_never_meant(tree, piece.words)] or trees
        return [tree for tree in meant if not self._takes_choice_for_record(tree, piece.words)] or meant

    def _takes_choice_for_record(self, tree: Parse, words: Sequence[Word]) -> bool:
        """Return whether the parse has the `Director` of `is Director` for a record that lacks its article."""
        compared = (it for node in tree.subtrees if node.name == "comparison" for it in node.children)
        heads = (head_noun(it, words, self.vocabulary) for it in compared if it.name == "description")
        return any(head.token.name == "CHOICE_HEAD" and not (head.determiner or head.is_plural) for head in heads)

    def rank(self, tree: Parse) -> int:
        """Rank by the fewest names, then the most words in the policy's own wordings, then the fewest choices.

        The last makes `Meal or Ticket` one list, and leaves a choice in quotation marks its strict reading.
        """
        own = sum(token.extent.stop - token.extent.start for token in tree.tokens if token.name in _OWN_WORDING)
        choices = sum(token.name in _CHOICES for token in tree.tokens)
        return (super().rank(tree) * _RANK_STEP - own) * _RANK_STEP + choices

    # Conditions

    def joiner(self, tree: Parse, context: ParseContext) -> str:
        """Return the word that joins a list of conditions, or "" if there is only one."""
        return joining_word(context.words(tree.children[-2])) if len(tree.children) > 1 else ""

    def condition_parts(self, tree: Parse, context: ParseContext) -> list[Condition]:
        joiner, items = self.joiner(tree, context), list[Any](tree.children[::2])

        def differs(node: Parse, *terminals: str) -> bool:
            tokens = (token for token in node.tokens if token.name in terminals)
            return any(joining_word(context.words(token)) not in (joiner, ",") for token in tokens)

        for item in items if joiner else ():
            if item.name == "coordinated" and item.child("MUTUAL") is None:
                subjects = item.children[0]
                if subjects.child("CORRELATIVE_2") is None and differs(subjects, "CORRELATIVE_JOIN_2"):
                    raise Refusal(context.words(tree), f"{MIXED} Or begin the subjects with “either” or “both”.")
        for item, following in pairwise(items):
            is_closed = context.piece.words[item.extent.stop].key == ","
            goes_on = following.name in ("bare", "verb_phrase") and differs(item, *INNER_JOINS)
            if not is_closed and (goes_on or differs(item, "CORRELATIVE_JOIN_1")):
                raise Refusal(context.words(tree), MIXED)
        return super().condition_parts(tree, context)

    def joined(self, tree: Parse, context: ParseContext, parts: Sequence[Condition]) -> Condition:
        return without_repeated_tests(super().joined(tree, context, parts))

    def denies(self, tree: Parse) -> bool:
        return tree.name in ("clause", "verb_phrase", "bare") and super().denies(tree)

    def _clause(self, tree: Any, context: ParseContext) -> Condition:
        if tree.name not in ("correlated", "coordinated"):
            return super()._clause(tree, context)
        if tree.name == "correlated":
            condition = correlated(tree, context, lambda item: self._whole_item(item, context))
        elif tree.child("MUTUAL") is not None:
            condition = self.values.mutual(tree, context)
        else:
            condition = self._coordinated(tree.children[0], tree.children[1], context)
        context.scope.subject, context.scope.last_verb = None, ""
        return condition

    def _whole_item(self, item: Parse, context: ParseContext) -> Condition:
        if item.name in ("group", "correlated"):
            raise Refusal(context.words(item), "One list cannot stand inside another on a line. Use bullets.")
        return self.item(item, context)

    def _coordinated(self, subjects: Parse, said: Parse, context: ParseContext) -> Condition:
        """Return what one verb phrase says of several subjects, as in `the owner or the holder is external`."""
        words = context.words(said)
        if denied(said, context):
            message = f"Of several subjects, {quote(words)} could deny each or only one. Write “neither … nor …”."
            raise Refusal(words, message)
        if self.joiner(subjects, context) == "and" and keys(words)[0] in ("is", "has", "was"):
            raise Refusal(words[0], f"{quote(words[:1])} is said of one subject, and here there are several.")

        def read(node: Parse) -> Condition:
            context.scope.subject = subject = self.values.operand(node, context)
            return self.values.verb_phrase(said, subject, context)

        return correlated(subjects, context, read)

    def _part(self, tree: Parse, context: ParseContext) -> Condition:
        description = tree.child("description")
        if description is None:
            return super()._part(tree, context)
        kinds, words = self.values.head(description, context).kinds, context.words(description)
        fitting = [it.variable for it in context.scope.bindings if not kinds or it.variable.kind in kinds]
        if len(fitting) != 1:
            raise Refusal(words, f"It is not clear which record {quote(words)} is about. Write “unless …”.")
        return self.values.excepted(description, Operand(words, fitting[0], argument_type(fitting[0].kind)), context)

    def _member(self, tree: Parse, context: ParseContext) -> Binding:
        description = tree.child("description")
        if description is None:
            return super()._member(tree, context)
        words, determiner = context.words(description), self.values.head(description, context).determiner
        if determiner not in ("", "no", "other"):
            raise Refusal(words[0], f"{quote(words[:1])} does not fit here. Remove it.")
        is_other = determiner == "other" or context.piece.words[description.extent.start - 1].key == "another"
        kind = self.values.kind_described(description, context)
        return self.values.binding(kind, words, description.child("ROLE"), context, other=is_other)

    def _where(self, tree: Parse, context: ParseContext, member: Binding) -> Condition:
        description = tree.child("description")
        if description is None:
            return super()._where(tree, context, member)
        record = record_of(member)
        described = all_of(member.distinct, self.values.described(description, record, context))
        return without_repeated_tests(super()._where(tree, context, member._replace(distinct=described)))


def _is_never_meant(tree: Parse, words: Sequence[Word]) -> bool:
    """Return whether the parse is one that nobody would take, where the same words have another."""
    conclusion = tree.child("conclusion")
    subject = (conclusion.child("clause") or conclusion).children[0] if conclusion else None
    opening = tree.child("IF")
    # The `where` after a total says which records it takes.
    if conclusion and conclusion.child("total") and opening and words[opening.extent][-1].key == "where":
        return True
    # In `with a discount of £5` the figure is the discount, and not some other amount of the record.
    compared = {token.extent.start for token in tree.tokens if token.name in _COMPARING}
    compared |= {
        token.extent.start for token in tree.tokens if token.name == "WITH" and words[token.extent][0].key == "of"
    }
    # In `with the same vendor and date` both are the same, and the second is not merely there.
    joined = {node.extent.stop + 1 for node in tree.subtrees if node.name == "likeness"}
    return any(
        (node.name == "possession" and node.extent.start in joined)
        or (node.name == "possession" and node.extent.stop in compared and words[node.extent.start - 1].key != "no")
        or (node.name == "description" and says_only_its_kind(node, words))
        or (node.name == "such_that" and not (subject and node in subject.subtrees))
        for node in tree.subtrees
    )
