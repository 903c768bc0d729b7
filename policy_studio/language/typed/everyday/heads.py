"""The noun of a description, which tells the kind of record that it describes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from policy_studio.language.syntax.lexer import Word
from policy_studio.language.syntax.parse_tree import Parse, Token
from policy_studio.language.typed.everyday.tagger import HEADS, choice_lists, choice_words, noun_wordings
from policy_studio.language.typed.vocabulary import TypedVocabulary, matched, matched_text


class HeadNoun(NamedTuple):
    """The noun of a description: a kind, a choice (`Directors`), a wording (`split purchases`) or a field's name."""

    token: Token
    kinds: tuple[str, ...]  # that it could describe; none for `those`, which takes its kind from around it
    is_plural: bool
    determiner: str  # such as "a", "all" or "no", or "" if there is none


def head_noun(description: Parse, words: Sequence[Word], vocabulary: TypedVocabulary) -> HeadNoun:
    """Return the noun of a description among these words."""
    token, everything = description.child(*HEADS), matched(words)
    found, start = everything[token.extent], description.extent.start
    if token.name == "HEAD":
        kinds = [vocabulary.kinds[found]]
        is_plural = found != matched_text(kinds[0])
    elif token.name == "CHOICE_HEAD":
        lists = choice_lists(words, everything, token.extent.start, vocabulary)
        choices = max((it for it in lists if it.end == token.extent.stop), key=lambda it: it.is_plural)
        keys = vocabulary.index.keys(
            "CHOICE_PLURAL" if choices.is_plural else "CHOICE", choice_words(words[choices.items[-1]])
        )
        kinds, is_plural = [vocabulary.predicates[key].argument_kinds[0] for key in keys], choices.is_plural
    elif token.name == "WORDING_HEAD":
        wordings, is_plural = noun_wordings(found, vocabulary)
        kinds = [wording.argument_kinds[0] for wording in wordings]
    elif token.name == "FIELD_HEAD":
        kinds = [it.type.unit for it in vocabulary.values_named(found) if it.type and it.type.base == "record"]
        is_plural = False
    else:
        kinds, is_plural = [], found == ("those",)
    determiner = everything[start] if description.child("DETERMINER") is not None else ""
    if not determiner and everything[:start][-1:] == ("no",):
        determiner = "no"
    return HeadNoun(token, tuple(sorted(set(kinds))), is_plural, determiner)


def says_only_its_kind(description: Parse, words: Sequence[Word]) -> bool:
    """Return whether a description is no more than `a claim` or `an approver`, which the strict forms can say."""
    names = [node.name for node in description.children if node.name != "ROLE"]
    is_bare = names in (["DETERMINER", "HEAD"], ["DETERMINER", "FIELD_HEAD"])
    return is_bare and words[description.extent.start].key not in ("all", "any", "other")
