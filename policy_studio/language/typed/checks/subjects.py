"""A first word whose capital makes it a record's name, although it stands for many records."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from typing import Final

from policy_studio.language.diagnostics import Objection, Refusal
from policy_studio.language.inflection import with_article
from policy_studio.language.lowering.rules import RuleDraft
from policy_studio.language.objections.resemblance import class_nouns, normal_form, stem
from policy_studio.language.syntax.lexer import Word, quote, written
from policy_studio.language.typed.vocabulary import TypedVocabulary, matched, matched_text
from policy_studio.logic.terms import Constant

_QUANTIFIERS: Final = frozenset("anybody anyone anything everybody everything nobody nothing somebody".split())


def classes_read_as_names(
    words: Sequence[Word], draft: RuleDraft, vocabulary: TypedVocabulary, listed: Container[str]
) -> Iterator[Objection]:
    """Object to `Auditors must not accept gifts`, which would be a fact about one record called Auditors."""
    subject = draft.head.arguments[0] if draft.head.arguments else None
    if not isinstance(subject, Constant) or subject.type.base != "record" or subject.value in listed:
        return
    name, kind = str(subject.value), subject.type.unit
    own = words[: len(name.split())]
    if own[0].kind != "word" or " ".join(word.text for word in own) != name:
        return
    noun = tuple(stem(word.key) for word in own)
    descriptions = set(_descriptions(kind, vocabulary))
    nouns = class_nouns(noun, lambda word: (word,) in descriptions)
    if own[0].key in _QUANTIFIERS or not descriptions.isdisjoint(nouns):
        yield Objection(
            own,
            f"{quote(own)} would be the name of one {kind}. Begin with “Every {kind}” or "
            f"“{with_article(kind).capitalize()}”, and say which in a condition after “if”. If it is a name, put it in "
            "double quotes.",
        )


def refuse_plural_as_name(
    words: Sequence[Word], draft: RuleDraft, vocabulary: TypedVocabulary, listed: Container[str]
) -> None:
    """Refuse the strict reading of `Orders need approval`, a fact about one record, so that the plural is read."""
    subject = draft.head.arguments[0] if draft.head.arguments else None
    if not isinstance(subject, Constant) or subject.type.base != "record" or subject.value in listed:
        return
    own, kind = words[: len(str(subject.value).split())], subject.type.unit
    if own[0].kind != "word" or written(own) != subject.value or matched(words[len(own) :])[0] in ("is", "has", "'s"):
        return
    found = matched(own[1:] if own[0].key in ("only", "no", "all") else own)
    choices = (vocabulary.predicates[key] for key in vocabulary.index.keys("CHOICE_PLURAL", found))
    is_plural = vocabulary.kinds.get(found) == kind and found != matched_text(kind)
    is_plural |= any(field.argument_kinds == (kind,) for field in choices)
    is_plural |= any(vocabulary.statements.get(signature) for signature in vocabulary.irregular_openings.get(found, ()))
    if is_plural:
        raise Refusal(own, f"{quote(own)} stands for many records.")


def _descriptions(kind: str, vocabulary: TypedVocabulary) -> Iterator[tuple[str, ...]]:
    """Yield the words for what a record of the kind can be: the kind, its `is …` predicates and its choices."""
    yield from (tuple(map(stem, words)) for words, named in vocabulary.kinds.items() if named == kind)
    for predicate in vocabulary.predicates.values():
        if predicate.argument_kinds != (kind,):
            continue
        if predicate.type:
            yield from (tuple(map(stem, choice.casefold().split())) for choice in predicate.type.choices)
        elif predicate.affirmed[1] == "is":
            yield normal_form(predicate).core[1:]
