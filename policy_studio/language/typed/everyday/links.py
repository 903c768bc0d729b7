"""Finding the field that words such as `held by` or `placed with` lead through."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Final

from policy_studio.language.diagnostics import Ambiguity, Refusal
from policy_studio.language.inflection import looks_plural, singular, with_article
from policy_studio.language.lowering.rules import ParseContext
from policy_studio.language.prose import listed
from policy_studio.language.syntax.lexer import Word, keys, quote, written
from policy_studio.language.typed.everyday.fields import FieldReader, kind_of
from policy_studio.language.typed.everyday_phrases import NEUTRAL_PARTICIPLES
from policy_studio.language.typed.field_index import is_participle, verb_root
from policy_studio.language.typed.readers.operands import Operand
from policy_studio.language.typed.vocabulary import Words, matched_text
from policy_studio.logic.rules import Predicate

# A field with such choices says which way something went, so `to` or `from` alone says more than who took part.
_DIRECTIONS: Final = frozenset(
    "given received sent offered in out inbound outbound incoming outgoing inward outward import export".split()
)


def linked_field(
    reader: FieldReader,
    link: Sequence[Word],
    owner: Operand,
    kinds: Collection[str],
    name: Words,
    target: Sequence[Word],
    context: ParseContext,
) -> Predicate:
    """Return the owner's field that holds the target, which is of one of the kinds. `name` is the field's, if given.

    A verb must be the field's own, as `held` is the holder's. A mere preposition leads only to a field that is called
    after its kind, since `a payment to a person` is not about the payer even if there is no other person.
    """
    said, kind = keys(link), kind_of(owner) or ""
    holding = [it for it in reader.inputs(kind) if it.type and it.type.base == "record" and it.type.unit in kinds]
    holding = [field for field in holding if not name or matched_text(field.noun) == name]
    verb = said[said[0] == "last"]
    has_verb = len(said) > 1 and (is_participle(verb) or verb in NEUTRAL_PARTICIPLES)
    fields = [
        field
        for field in reader.indexed("ROOT", (verb_root(verb),), kind)
        if has_verb and field in holding and said[-1] == ("to" if field.noun.endswith("ee") else "by")
    ]
    before = context.piece.words[: context.piece.words.index(link[0])][-1:]
    follows_verb = any(is_participle(word.key) for word in before)
    is_neutral = verb in NEUTRAL_PARTICIPLES if has_verb else not (follows_verb and said == ("by",))
    is_directed = said[-1] in ("to", "from", "by") and "or" not in said and _has_direction(reader.inputs(kind))
    if not fields and is_neutral and not is_directed:
        fields = [it for it in holding if name or (it.type and it.noun.casefold() == it.type.unit)]
    if len(fields) == 1:
        return fields[0]
    words = [*link, *target]
    if not holding:
        raise Refusal(words, f"{owner.description}, and no field of it holds {quote(target)}. Name the field you mean.")
    # The verb may be a choice of the owner's, as `received` is of a gift's direction.
    chosen = reader.indexed("CHOICE", (verb,), kind) if has_verb else []
    also = f"whose {chosen[0].noun} is {link[0].text.capitalize()} and " if len(chosen) == 1 else ""
    fixes = [f"{also}whose {field.noun} is {_as_one(target)}" for field in fields or holding]
    advice = listed([f"“{fix}”" for fix in fixes], "or")
    follows_noun = bool(before) and before[0].key not in ("is", "are", "not", "was", "were") and said[0][:2] != "ha"
    if not fields and (not is_neutral or is_directed) and not also:
        message = f"{quote(link)} says something that no field is known to record. Write {advice}"
        raise Refusal(words, f"{message}, and any more that is meant as a condition.", *fixes * follows_noun)
    message = f"{quote(words)} does not say which field is meant. Write {advice}."
    raise (Ambiguity if len(fixes) > 1 and not also else Refusal)(words, message, *fixes * follows_noun)


def _as_one(target: Sequence[Word]) -> str:
    """Return the words for a record as they stand after `is`, so that `interns` becomes `an intern`."""
    if len(target) == 1 and looks_plural(target[0].key):
        return with_article(singular(target[0].text))
    return written(target)


def _has_direction(fields: Sequence[Predicate]) -> bool:
    """Return whether one of the fields says which way something went."""
    for field in fields:
        choices = {choice.casefold() for choice in field.type.choices} if field.type else set()
        if choices and ("direction" in field.noun.casefold() or len(choices & _DIRECTIONS) > 1):
            return True
    return False
